"""What is known of the surroundings at one moment, and robot poses, real or imagined, within it."""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.spatial import cKDTree

from smart_rl.robot.description import Robot
from smart_rl.robot.episode import OPPONENT, Aim, Observation
from smart_rl.robot.geometry import Array, Pose, seen_from, thin
from smart_rl.robot.memory import PointMemory
from smart_rl.tasks.route import Aversion, Planner, Route
from smart_rl.tasks.walls import Walls, follow_walls

FAR = 2.0  # m; clearances are capped here
SPOT = 0.05  # m within which the robot counts as staying where it is
NEARBY = 0.5  # m within which it counts as getting nowhere
NO_POINTS = np.zeros((0, 2))
_SIGHT = 8.0  # m; farther returns are too sparse to plan round
_SMOOTHING = 0.3  # s over which the opponent's velocity is averaged
_FEW_PAIRS = 20_000  # below this many pose-point pairs, building a tree costs more than it saves


@dataclass(frozen=True)
class Scene:
    """Everything is in the episode's frame, whose origin is the pose at its start."""

    points: Array
    aim: Aim
    pose: Pose  # where the robot really stood
    travelled: float = 0.0  # m driven so far
    stalled: float = 0.0  # s for which the robot has stayed in one spot
    lingered: float = 0.0  # s that it has lately spent near where it is now
    route: Route | None = None
    walls: Walls | None = None
    signals: Mapping[str, float] = field(default_factory=dict)
    opponent: Array | None = None  # (2, 2): its place, and its velocity
    sees_behind: bool = False

    @cached_property
    def tree(self) -> cKDTree:
        return cKDTree(self.points, balanced_tree=False)

    @cached_property
    def middle(self) -> Array:
        evenly = self.points[thin(self.points, 0.3)]  # or the nearest wall, with most beams, would weigh most
        return evenly.mean(axis=0) if len(evenly) else np.array(self.pose[:2])


@dataclass(frozen=True)
class Situation:
    """A batch of robot `poses` (n, 3) and `velocities` (n, 2) in one scene. Measures are functions of it."""

    robot: Robot
    scene: Scene
    poses: Array
    velocities: Array
    ahead: Array | None = None  # (n,) s into the future, for imagined poses

    def take(self, rows: Array | slice) -> Situation:
        ahead = None if self.ahead is None else self.ahead[rows]
        return Situation(self.robot, self.scene, self.poses[rows], self.velocities[rows], ahead)

    @cached_property
    def nearest(self) -> tuple[Array, Array]:
        """Clearance from the footprint to the nearest point, at most FAR, and that point's bearing."""
        points, footprint = self.scene.points, self.robot.footprint
        if not len(points):
            return np.full(len(self.poses), FAR), np.zeros(len(self.poses))
        if len(self.poses) * len(points) < _FEW_PAIRS:
            nearest = points[footprint.distances(self.poses, points).argmin(axis=1)]
        else:
            distance, index = self.scene.tree.query(self.poses[:, :2])
            nearest = points[index]
            if not footprint.is_round:
                self._mend_corners(nearest, distance)
        ahead, left = seen_from(self.poses, nearest)
        clearance = footprint.distance(ahead, left)
        return np.minimum(clearance, FAR), np.where(clearance < FAR, np.arctan2(left, ahead), 0.0)

    def least_clearance(self, margin: float) -> Array:
        """What a move from each pose must keep: `margin`, or from inside that, about what it has now."""
        return np.minimum(margin, self.nearest[0] - 0.001)

    def nearest_to(self, ahead: float, left: float) -> tuple[Array, Array]:
        """How far ahead and to the left lies the point nearest to a spot that moves with the robot."""
        if not len(self.scene.points):
            return np.full(len(self.poses), -np.inf), np.zeros(len(self.poses))
        if (ahead, left) not in self._probed:
            cos, sin = np.cos(self.poses[:, 2]), np.sin(self.poses[:, 2])
            spots = self.poses[:, :2] + np.column_stack([cos * ahead - sin * left, sin * ahead + cos * left])
            self._probed[ahead, left] = seen_from(
                self.poses, self.scene.points[self.scene.tree.query(spots)[1]]
            )
        return self._probed[ahead, left]

    @cached_property
    def _probed(self) -> dict[tuple[float, float], tuple[Array, Array]]:
        return {}

    def _mend_corners(self, nearest: Array, distance: Array) -> None:
        """Close in, the point nearest to a box need not be the one nearest to its axle."""
        footprint = self.robot.footprint
        close = np.flatnonzero((distance < footprint.reach + 0.1) & (distance > footprint.half_width / 2))
        for start in range(0, len(close), 128):
            rows = close[start : start + 128]
            poses = self.poses[rows]
            low, high = poses[:, :2].min(axis=0), poses[:, :2].max(axis=0)
            outside = np.maximum(low - self.scene.points, self.scene.points - high).max(axis=1)
            points = self.scene.points[outside < footprint.reach + 0.1]
            nearest[rows] = points[footprint.distances(poses, points).argmin(axis=1)]


class Tracker:
    """Turns one episode's observations, in order, into situations.

    `needs` names the costly parts to keep up: "route" and "walls". `hazards` are points that no scan shows.
    """

    def __init__(
        self, robot: Robot, needs: frozenset[str], aim: Aim, hazards: Array, aversion: Aversion | None
    ) -> None:
        self._aversion = aversion
        self._robot, self._needs, self._aim, self._hazards = robot, needs, aim, hazards
        self._planner: Planner | None = None
        self._last: Scene | None = None
        self._spot: Observation | None = None
        self._time = 0.0
        self._trail: deque[tuple[float, float, float]] = deque(maxlen=200)  # x, y, and the time spent there
        self._memory = PointMemory(_SIGHT)

    def observe(self, seen: Observation) -> Situation:
        points = seen.scan_pose.to_outer(seen.scan.points)
        last = self._last
        walls = route = None
        if "walls" in self._needs:
            walls = follow_walls(last.walls if last else None, seen.pose, points)
        if "route" in self._needs:
            points = self._memory.update(seen.time, seen.scan, seen.scan_pose)
        if len(self._hazards):
            points = np.vstack([points, self._hazards])
        if "route" in self._needs and self._aim.goal is not None:
            self._planner = self._planner or Planner(
                self._robot.footprint, seen.pose, self._aim.goal, self._aversion
            )
            route = self._planner.update(seen.time, seen.pose, points)
        travelled = last.travelled + last.pose.relative(seen.pose).x if last else 0.0
        if self._spot is None or self._spot.pose.distance(seen.pose) > SPOT:
            self._spot = seen
        stalled = seen.time - self._spot.time
        x, y, _ = seen.pose
        self._trail.append((x, y, min(seen.time - self._time, 1.0) if last else 0.0))
        lingered = sum(spent for u, v, spent in self._trail if (u - x) ** 2 + (v - y) ** 2 < NEARBY**2)
        opponent = self._follow_opponent(seen) if "opponent" in self._needs else None
        self._last = Scene(
            points,
            self._aim,
            seen.pose,
            travelled,
            stalled,
            lingered,
            route,
            walls,
            seen.signals,
            opponent,
            seen.scan.sees_behind,
        )
        self._time = seen.time
        return Situation(self._robot, self._last, np.array([seen.pose]), np.array([seen.velocity]))

    def _follow_opponent(self, seen: Observation) -> Array:
        place = np.array([seen.signals.get(name, np.nan) for name in OPPONENT])
        last = self._last.opponent if self._last else None
        if last is None or seen.time <= self._time or not np.isfinite(last).all():
            return np.array([place, (0.0, 0.0)])
        elapsed = seen.time - self._time
        blend = min(1.0, elapsed / _SMOOTHING) if last[1].any() else 1.0
        return np.array([place, last[1] + blend * ((place - last[0]) / elapsed - last[1])])
