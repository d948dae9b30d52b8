"""Obstacle points kept from earlier scans, for places that the lidar cannot see now."""

from __future__ import annotations

import numpy as np

from smart_rl.robot.geometry import Array, Pose, thin
from smart_rl.robot.scan import Scan, bin_of

_FORGET_AFTER = 10.0  # s for which a point is kept where the lidar says nothing
_BESIDE = 1.0  # m
_HIDDEN = 0.1  # m by which a point lies behind a return before it counts as hidden by it


class PointMemory:
    def __init__(self, sight: float) -> None:
        self._sight = sight  # m; farther returns are left out
        self._held = np.zeros((0, 3))  # x, y, and when the point was last seen or hidden

    def update(self, time: float, scan: Scan, pose: Pose) -> Array:
        """The points (n, 2) known after a scan taken at `pose`, in that pose's outer frame."""
        points = pose.to_outer(scan.points[np.hypot(*scan.points.T) < self._sight])
        old = self._held
        local = pose.to_local(old[:, :2])
        depth = scan.depth_beyond(local)
        if not scan.sees_behind:
            # A corner may swing into what lies close on the blind side, so that counts as hidden however long
            # the robot stands. So does a return at the edge of view, or a slow turn would wipe them all out.
            bins, unread = bin_of(np.arctan2(*(local - scan.origin).T[::-1])), np.isnan(scan.ranges)
            at_edge = (np.roll(unread, 1) | np.roll(unread, -1))[bins] & (depth < _HIDDEN)
            depth[(unread[bins] | at_edge) & (np.hypot(*local.T) < _BESIDE)] = -np.inf
        old[depth < -_HIDDEN, 2] = time
        old = old[~(depth >= -_HIDDEN) & (old[:, 2] > time - _FORGET_AFTER)]
        self._held = np.vstack(
            [np.column_stack([points, np.full(len(points), time)]), old[thin(old[:, :2], 0.03)]]
        )
        return self._held[:, :2].copy()
