"""Planar poses (x, y, yaw), in metres and radians."""

from __future__ import annotations

import math
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Angle = TypeVar("Angle", float, Array)


def wrap(angle: Angle) -> Angle:
    return (angle + math.pi) % math.tau - math.pi


class Velocity(NamedTuple):
    """A command or a measurement: m/s forward, rad/s to the left."""

    speed: float = 0.0
    turn: float = 0.0

    @property
    def is_still(self) -> bool:
        """Of a measurement: whether it is no more than noise."""
        return abs(self.speed) < 0.005 and abs(self.turn) < 0.02


STILL = Velocity()


class Pose(NamedTuple):
    x: float = 0.0
    y: float = 0.0
    yaw: float = 0.0

    def compose(self, local: Pose) -> Pose:
        """Where `local`, given in this pose's frame, lies in the outer frame."""
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return Pose(
            self.x + cos * local.x - sin * local.y,
            self.y + sin * local.x + cos * local.y,
            wrap(self.yaw + local.yaw),
        )

    def relative(self, outer: Pose) -> Pose:
        """Where `outer` lies in this pose's frame."""
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        dx, dy = outer.x - self.x, outer.y - self.y
        return Pose(cos * dx + sin * dy, cos * dy - sin * dx, wrap(outer.yaw - self.yaw))

    def distance(self, other: Pose) -> float:
        return math.hypot(other.x - self.x, other.y - self.y)

    def to_outer(self, points: Array) -> Array:
        """Points (..., 2) given in this pose's frame, in the outer frame."""
        return points @ self._rotation() + (self.x, self.y)

    def to_local(self, points: Array) -> Array:
        return (points - (self.x, self.y)) @ self._rotation().T

    def _rotation(self) -> Array:
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return np.array([[cos, sin], [-sin, cos]])


ORIGIN = Pose()


def seen_from(poses: Array, points: Array) -> tuple[Array, Array]:
    """How far ahead and to the left `points` (..., 2) lie from `poses` (..., 3). The two broadcast."""
    cos, sin = np.cos(poses[..., 2]), np.sin(poses[..., 2])
    dx, dy = points[..., 0] - poses[..., 0], points[..., 1] - poses[..., 1]
    return cos * dx + sin * dy, cos * dy - sin * dx


def thin(points: Array, cell: float) -> Array:
    """Indices of the first of the `points` (n, 2) in each square of side `cell`."""
    cells = np.floor(points / cell).astype(np.int64)
    return np.unique(cells[:, 0] * 2**31 + cells[:, 1], return_index=True)[1]
