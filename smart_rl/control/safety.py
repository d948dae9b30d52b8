"""The last stage before `cmd_vel`, for every driver. It is not a certified safety function."""

from __future__ import annotations

import math
from collections import deque

import numpy as np

from smart_rl.control.senses import Senses
from smart_rl.robot.body import MARGIN, TICK, Response, ramp, roll
from smart_rl.robot.description import Robot
from smart_rl.robot.episode import Rule
from smart_rl.robot.geometry import STILL, Array, Velocity, thin

_DELAYS = range(2, 11)  # ticks that a command may take to reach the wheels; the least is always allowed for
_AT_REST = (0.02, 0.05)  # m/s, rad/s; less is noise, which must not pin a robot that stands near a wall
_SHORT_STOP = 0.35  # m; a longer stop can curl round an obstacle, onto the side that the lidar cannot see
_DEPTH = 0.3  # m that obstacles are then taken to extend behind their visible face
_BODY, _CRISP = Response(), Response(lag=0.01)
_FOLLOWING = 1 - math.exp(-TICK / _BODY.lag)
_SETTLING = 3 * _BODY.lag


class _DelayGauge:
    """How late this base answers, by which shift of the commands best explains the speeds measured.

    The robot must speed up before it needs to brake, so the evidence is always there in time. A base that
    accelerates more weakly than its robot file says shows up as a late one.
    """

    def __init__(self) -> None:
        self._expected = deque([0.0] * 80, maxlen=80)
        self._errors = [0.0] * len(_DELAYS)

    def sent(self, speed: float) -> None:
        self._expected.append(self._expected[-1] + _FOLLOWING * (speed - self._expected[-1]))

    def ticks(self, measured: float, age: int) -> int:
        self._errors = [
            0.998 * error + (self._expected[-1 - age - delay] - measured) ** 2
            for delay, error in zip(_DELAYS, self._errors, strict=True)
        ]
        return _DELAYS[self._errors.index(min(self._errors))]


class Guard:
    """Passes a command only if the robot could follow it and still brake short of every scan point."""

    def __init__(self, robot: Robot, stop_for_obstacles: bool = True) -> None:
        self._robot = robot
        self._stop_for_obstacles = stop_for_obstacles
        # What the base has been working toward at each past tick, within its acceleration limits.
        self._drives = deque([STILL] * 80, maxlen=80)
        self._delay = _DelayGauge()
        self.last = STILL

    def halt(self) -> Velocity:
        return self._send(STILL)

    def check(self, now: float, wanted: Velocity, senses: Senses, bump: bool) -> tuple[Velocity, Rule]:
        """The command to send, and the rule that changed it. `senses` must be fresh."""
        assert senses.scan is not None
        wanted, rule = self._robot.clip(wanted), Rule.NONE
        if wanted == STILL:
            return self.halt(), rule
        if bump and wanted.speed > 0:
            return self.halt(), Rule.BUMP
        if wanted.speed < 0 and not senses.scan.sees_behind:
            wanted, rule = Velocity(0.0, wanted.turn), Rule.UNSEEN
        command = self._robot.accelerate(self.last, wanted, TICK)
        age = round((now - senses.odometry_arrived) / TICK)
        late = age + self._delay.ticks(senses.velocity.speed, age)
        if not self._stop_for_obstacles or self._is_clear(command, senses, late):
            return self._send(command), rule
        turn_only = Velocity(0.0, command.turn)
        may_turn = command.speed != 0 and command.turn != 0 and self._is_clear(turn_only, senses, late)
        return self._send(turn_only if may_turn else STILL), Rule.OBSTACLE

    def _send(self, command: Velocity) -> Velocity:
        self._drives.append(self._robot.accelerate(self._drives[-1], command, TICK))
        self._delay.sent(self._drives[-1].speed)
        self.last = command
        return command

    def _is_clear(self, command: Velocity, senses: Senses, late: int) -> bool:
        robot, footprint, drives = self._robot, self._robot.footprint, self._drives
        drive = robot.accelerate(drives[-1], command, TICK)
        fastest = max(abs(drive.speed), abs(drives[-late].speed), abs(senses.velocity.speed))
        braking = fastest / robot.acceleration
        distance = fastest * ((late + 2) * TICK + braking / 2 + _BODY.lag)
        points = senses.points_within(footprint.reach + MARGIN + distance)
        if not len(points):
            return True
        if distance > _SHORT_STOP:
            points = _with_depth(points, min(distance - _SHORT_STOP, _DEPTH))
        seconds = max(braking, abs(drive.turn) / robot.turn_acceleration) + _SETTLING
        in_flight = np.array([drives[tick] for tick in range(-late, 0)])
        paths = self._stopping_paths(distance > _SHORT_STOP, in_flight, drive, senses.velocity, seconds)
        gaps = footprint.distances(paths, points)
        # A point that is already inside the margin only forbids moves that close in on it.
        allowed = np.minimum(MARGIN, footprint.distance(points[:, 0], points[:, 1]) - 1e-6)
        return bool((gaps >= allowed).all())

    def _stopping_paths(
        self, is_long: bool, in_flight: Array, drive: Velocity, velocity: Velocity, seconds: float
    ) -> Array:
        """Poses on one more tick of `drive` and then the brakes: for a prompt base, and a late one."""
        times = np.arange(seconds / TICK + len(in_flight)) * TICK
        prompt = ramp(self._robot, np.array(drive), np.zeros(2), times)
        delayed = np.concatenate([in_flight, prompt[: -len(in_flight)]])
        start = np.zeros(3), np.where(np.abs(velocity) < _AT_REST, 0, velocity)
        paths = roll(_BODY, *start, np.stack([prompt, delayed]))[0].reshape(-1, 3)
        # Wheels that follow at once turn sooner, and at speed that cuts a corner by more than the margin.
        return np.vstack([paths, roll(_CRISP, *start, prompt)[0]]) if is_long else paths


def _with_depth(points: Array, depth: float) -> Array:
    sparse = points[thin(points, 0.04)]
    away = depth * sparse / np.linalg.norm(sparse, axis=1, keepdims=True)
    return np.vstack([points, sparse + away / 2, sparse + away])
