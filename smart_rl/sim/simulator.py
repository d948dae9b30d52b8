"""A differential-drive robot in a scenario, with an imperfect body, odometry and lidar."""

from __future__ import annotations

import math
from collections import deque

import numpy as np

from smart_rl.control.ports import Inputs
from smart_rl.control.senses import Odometry, StampedScan
from smart_rl.robot.body import TICK
from smart_rl.robot.description import Robot
from smart_rl.robot.episode import OPPONENT
from smart_rl.robot.geometry import STILL, Pose, Velocity
from smart_rl.robot.scan import Beams, read_beams
from smart_rl.settings import Physics
from smart_rl.sim.scenarios import Scenario

SCAN_EVERY = 2  # ticks


class Simulator:
    def __init__(
        self, robot: Robot, scenario: Scenario, rng: np.random.Generator, physics: Physics, time: float = 0.0
    ) -> None:
        self.robot, self.scenario, self.time = robot, scenario, time
        self.pose = scenario.start
        self.velocity = STILL
        self.opponent = scenario.opponent
        self.touching = False
        self.collided = False
        self._rng, self._physics = rng, physics
        self._drive = STILL
        self._pending = deque([STILL] * round(physics.delay / TICK))
        self._ticks = 0
        self._free_run = 0.0  # m that any point of the robot can move before contact needs checking
        # Real odometry starts anywhere, and is wrong in scale and veers.
        self._odometry = Pose(*(rng.uniform(-1, 1, 3) * (50, 50, math.pi)).tolist())
        self._errors = (rng.normal(size=3) * physics.drift * (1.0, 0.2, 0.2)).tolist()

    @property
    def odometry(self) -> Odometry:
        return Odometry(self.time, self._odometry, self.velocity)

    @property
    def scan_is_due(self) -> bool:
        return self._ticks % SCAN_EVERY == 0

    @property
    def is_still(self) -> bool:
        return self.velocity.is_still

    @property
    def signals(self) -> dict[str, float]:
        """The numbers that this world publishes on topics."""
        if self.opponent is None:
            return {}
        place = self._odometry.compose(self.pose.relative(self.opponent.pose))
        return dict(zip(OPPONENT, place[:2], strict=True))

    def inputs(self) -> Inputs:
        """This tick's sensor readings, as the control loop takes them."""
        scan = None
        if self.scan_is_due:
            scan = StampedScan(self.time, read_beams(self.beams(), self.robot.mount, self.robot.footprint))
        return Inputs([self.odometry], scan, bump=self.touching, signals=self.signals)

    def beams(self) -> Beams:
        lidar, mount = self.robot.lidar, self.robot.mount
        angle_min, increment = -lidar.field_of_view / 2, lidar.field_of_view / lidar.beams
        pose = self.pose.compose(Pose(mount.x, mount.y, mount.yaw))
        first = angle_min + increment if mount.upside_down else angle_min
        ranges = self.scenario.world.cast(pose, first, increment, lidar.beams, lidar.range_max)
        ranges += self._rng.normal(0, self._physics.lidar_noise, lidar.beams)
        ranges[ranges < lidar.range_min] = -np.inf
        return Beams(
            ranges[:: -1 if mount.upside_down else 1], angle_min, increment, lidar.range_min, lidar.range_max
        )

    def step(self, command: Velocity) -> None:
        """Advance by one tick."""
        self._pending.append(self.robot.clip(command))
        before, self.velocity = self.velocity, self._respond(self._pending.popleft())
        distance = (before.speed + self.velocity.speed) / 2 * TICK
        angle = (before.turn + self.velocity.turn) / 2 * TICK
        moved = self.pose.compose(_arc(distance, angle))
        self._free_run -= abs(distance) + abs(angle) * self.robot.footprint.reach
        if self._free_run <= 0:
            worlds = filter(None, (self.scenario.world, self.scenario.unseen))
            self._free_run = min(world.clearance(moved, self.robot.footprint) for world in worlds)
        self.touching = self._free_run <= 0
        if self.touching:
            self.collided, self.velocity, self._drive = True, STILL, STILL
        else:
            self.pose = moved
            stretch, overturn, veer = self._errors
            believed = _arc(distance * (1 + stretch), angle * (1 + overturn) + distance * veer)
            self._odometry = self._odometry.compose(believed)
        if self.opponent:
            self.opponent = self.opponent.after(TICK, self.pose)
        self._ticks += 1
        self.time += TICK

    def _respond(self, command: Velocity) -> Velocity:
        robot, drive = self.robot, self._drive
        self._drive = drive = robot.accelerate(drive, command, TICK)
        half_track = robot.footprint.half_width
        lost = (1 - self._physics.left_wheel) * (drive.speed - drive.turn * half_track) / 2
        blend = 1 - math.exp(-TICK / self._physics.lag)
        speed, turn = self.velocity
        return Velocity(
            speed + blend * (drive.speed - lost - speed),
            turn + blend * (drive.turn + lost / half_track - turn),
        )


def _arc(distance: float, angle: float) -> Pose:
    return Pose(distance * math.cos(angle / 2), distance * math.sin(angle / 2), angle)
