"""A flat world of walls and pillars: the truth, which only simulators may read."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from smart_rl.robot.footprint import Footprint
from smart_rl.robot.geometry import Array, Pose

_PILLAR_SIDES = 24
_TILE = 2.0  # m
_CROP_ABOVE = 600  # segments


@dataclass(frozen=True, eq=False)
class World:
    walls: Array = field(default_factory=lambda: np.zeros((0, 4)))  # x0, y0, x1, y1
    pillars: Array = field(default_factory=lambda: np.zeros((0, 3)))  # x, y, radius
    _crops: dict[tuple[int, int, float], tuple[Array, Array]] = field(default_factory=dict, repr=False)

    @cached_property
    def segments(self) -> tuple[Array, Array]:
        """The two ends of every surface, as complex numbers."""
        rim = np.exp(1j * np.linspace(0, math.tau, _PILLAR_SIDES + 1))
        rims = (self.pillars[:, :2] @ (1, 1j))[:, None] + self.pillars[:, 2:] * rim
        return (
            np.concatenate([self.walls[:, :2] @ (1, 1j), rims[:, :-1].ravel()]),
            np.concatenate([self.walls[:, 2:] @ (1, 1j), rims[:, 1:].ravel()]),
        )

    def outline(self, spacing: float) -> Array:
        """Points (n, 2) along every surface."""
        return _points_along(*self.segments, spacing)

    def cast(self, lidar: Pose, angle_min: float, increment: float, beams: int, reach: float) -> Array:
        """The range of each beam; inf where it meets nothing within `reach`."""
        first, last = self._near(lidar, reach)
        turn = np.exp(-1j * (lidar.yaw + angle_min))
        here = complex(lidar.x, lidar.y)
        first, last = (first - here) * turn, (last - here) * turn
        # Each segment is tried only against the few beams that it spans.
        spanned = first.conj() * last
        sweep = np.angle(spanned)
        begin = np.angle(np.where(sweep >= 0, first, last)) % math.tau
        begin = np.concatenate([begin, begin - math.tau]) / increment
        low = np.maximum(np.ceil(begin - 1e-9), 0).astype(np.intp)
        high = np.minimum(begin + np.tile(np.abs(sweep), 2) / increment + 1e-9, beams - 1)
        counts = np.maximum(np.floor(high).astype(np.intp) - low + 1, 0)
        segment = np.repeat(np.arange(len(counts)), counts)
        beam = np.arange(len(segment)) + (low + counts - np.cumsum(counts))[segment]
        segment %= max(len(first), 1)
        across = (np.exp(-1j * increment * np.arange(beams))[beam] * (last - first)[segment]).imag
        ranges = np.full(beams, np.inf)
        np.minimum.at(ranges, beam, np.abs(spanned.imag[segment]) / np.maximum(np.abs(across), 1e-12))
        ranges[ranges > reach] = np.inf
        return ranges

    def clearance(self, pose: Pose, footprint: Footprint) -> float:
        """From the footprint to the nearest surface: exact when close, else a lower bound."""
        sight = footprint.reach + 1.0
        first, last = self._near(pose, sight)
        distance = _distances(complex(pose.x, pose.y), first, last)
        gap = float(distance.min(initial=sight)) - footprint.reach
        if footprint.is_round or gap > 0:
            return gap
        close = distance < footprint.reach + 0.05
        points = _points_along(first[close], last[close], 0.01)
        return min(float(footprint.distances(np.array([pose]), points).min()), 0.05)

    def holds(self, pose: Pose, footprint: Footprint) -> bool:
        """Whether a body there touches nothing, and is within the span of the walls, if there are any."""
        place, ends = np.array(pose[:2]), self.walls.reshape(-1, 2)
        within = (place > ends).any(axis=0).all() and (place < ends).any(axis=0).all()
        in_pillar = (np.hypot(*(self.pillars[:, :2] - place).T) < self.pillars[:, 2]).any()
        return bool((within or not len(ends)) and not in_pillar and self.clearance(pose, footprint) > 0)

    def _near(self, pose: Pose, reach: float) -> tuple[Array, Array]:
        first, last = self.segments
        if len(first) <= _CROP_ABOVE:
            return first, last
        key = (round(pose.x / _TILE), round(pose.y / _TILE), reach)
        if key not in self._crops:
            if len(self._crops) > 256:
                self._crops.clear()
            near = _distances(complex(*key[:2]) * _TILE, first, last) < reach + _TILE * 0.71
            self._crops[key] = first[near], last[near]
        return self._crops[key]


def _distances(place: complex, first: Array, last: Array) -> Array:
    share = np.clip(((place - first) / (last - first)).real, 0, 1)
    return np.abs(first + share * (last - first) - place)


def _points_along(first: Array, last: Array, spacing: float) -> Array:
    counts = np.ceil(np.abs(last - first) / spacing).astype(np.intp) + 1
    segment = np.repeat(np.arange(len(counts)), counts)
    share = (np.arange(len(segment)) - (np.cumsum(counts) - counts)[segment]) / (counts - 1)[segment]
    points = first[segment] + share * (last - first)[segment]
    return np.column_stack([points.real, points.imag])
