"""Any lidar's beams, turned into one form: 360 ranges by bearing from the robot's front."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from smart_rl.robot.footprint import Footprint
from smart_rl.robot.geometry import Array

BINS = 360
BIN_WIDTH = math.tau / BINS
FARTHEST = 30.0  # m; some drivers report a range_max of 100, and 65.5 for "nothing"
_FARTHEST_MOUNT = 3.0  # m
_BEARINGS = np.arange(BINS) * BIN_WIDTH
_DIRECTIONS = np.column_stack([np.cos(_BEARINGS), np.sin(_BEARINGS)])
_BEHIND = slice(150, 211)
_BLIND_SHARE = 0.95


@dataclass(frozen=True)
class Mount:
    """Where the lidar sits on the robot."""

    x: float = 0.0
    y: float = 0.0
    yaw: float = 0.0
    upside_down: bool = False

    @property
    def is_plausible(self) -> bool:
        """False for what was probably given in degrees or centimetres."""
        return abs(self.yaw) <= math.tau and math.hypot(self.x, self.y) <= _FARTHEST_MOUNT


@dataclass(frozen=True)
class Beams:
    """One LaserScan, as the driver sent it."""

    ranges: Array
    angle_min: float
    angle_increment: float
    range_min: float = 0.0
    range_max: float = math.inf


@dataclass(frozen=True)
class Scan:
    """`ranges[i]` is measured from `origin`, i degrees left of ahead. inf is clear and NaN unknown."""

    ranges: Array
    origin: tuple[float, float] = (0.0, 0.0)
    sees_behind: bool = True
    blind: bool = False

    @cached_property
    def points(self) -> Array:
        """The returns (n, 2), in the robot's frame."""
        hit = np.isfinite(self.ranges)
        return self.ranges[hit, None] * _DIRECTIONS[hit] + self.origin

    @cached_property
    def nearest(self) -> float:
        """A lower bound on the distance from the robot's axle to any return."""
        shortest = float(np.fmin.reduce(self.ranges, initial=math.inf))
        return shortest - math.hypot(*self.origin)

    def depth_beyond(self, points: Array) -> Array:
        """How far past each point (robot's frame) the scan sees; negative if hidden, NaN if unknown."""
        offsets = points - self.origin
        bins = bin_of(np.arctan2(offsets[:, 1], offsets[:, 0]))
        widened = np.fmin(self.ranges, np.fmin(np.roll(self.ranges, 1), np.roll(self.ranges, -1)))
        return widened[bins] - np.hypot(offsets[:, 0], offsets[:, 1])


def bin_of(bearings: Array) -> Array:
    return np.rint(bearings / BIN_WIDTH).astype(np.intp) % BINS


def read_beams(beams: Beams, mount: Mount, footprint: Footprint) -> Scan:
    """Bin beams by bearing, keeping the nearest in each bin and leaving out the robot's own body.

    As REP 117 says, -inf is an obstacle too close to measure. 0, NaN and readings under `range_min`
    are unknown; readings past `range_max` are clear.
    """
    ranges = np.full(BINS, np.nan)
    origin = (mount.x, mount.y)
    if not len(beams.ranges) or not math.isfinite(beams.angle_min + beams.angle_increment):
        return Scan(ranges, origin, sees_behind=False, blind=True)
    order, starts, bins, body, sees_behind = _layout(
        len(beams.ranges), beams.angle_min, beams.angle_increment, mount, footprint
    )
    raw = np.asarray(beams.ranges)[order]
    usable = (raw > body) & (raw >= beams.range_min)
    farthest = beams.range_max if 0 < beams.range_max < FARTHEST else FARTHEST
    clean = np.where(usable, raw, np.nan)
    clean[clean >= farthest] = np.inf
    too_close = raw == -np.inf
    clean[too_close] = body[too_close] + 0.01
    # Rounded as an episode stores them, so that a replay sees exactly what the robot saw.
    ranges[bins] = np.fmin.reduceat(clean, starts).astype(np.float16)
    return Scan(ranges, origin, sees_behind, blind=int(usable.sum()) < (1 - _BLIND_SHARE) * len(raw))


@lru_cache(maxsize=16)
def _layout(
    count: int, angle_min: float, increment: float, mount: Mount, footprint: Footprint
) -> tuple[Array, Array, Array, Array, bool]:
    angles = angle_min + increment * np.arange(count)
    beam_bins = bin_of(mount.yaw + (-angles if mount.upside_down else angles))
    order = np.argsort(beam_bins, kind="stable")
    bins, starts = np.unique(beam_bins[order], return_index=True)
    covered = np.zeros(BINS)
    covered[bins] = max(1.0, abs(increment) / BIN_WIDTH)
    sees_behind = bool(covered[_BEHIND].mean() > 0.8)
    return order, starts, bins, _body_ranges(mount, footprint)[beam_bins[order]], sees_behind


@lru_cache(maxsize=16)
def _body_ranges(mount: Mount, footprint: Footprint) -> Array:
    """For each bin, the range up to which a return lies on the robot itself."""
    steps = np.arange(0.0, 2 * footprint.reach + math.hypot(mount.x, mount.y), 0.002)
    along = steps[:, None, None] * _DIRECTIONS + (mount.x, mount.y)
    inside = footprint.distance(along[..., 0], along[..., 1]) <= 0
    return np.max(inside * steps[:, None], axis=0)
