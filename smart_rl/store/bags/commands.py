"""What a bag's robot was told to do. Measured velocity stands in where no command explains its motion."""

from __future__ import annotations

import math
from collections import deque

from smart_rl.robot.description import Robot
from smart_rl.robot.geometry import STILL, Velocity

_HOLD = 0.6  # s for which a command is taken to explain the motion; a keyboard sends one at each key press
_BRAKING = 1.5  # s after which motion under a zero command must be another topic's doing
_GARBAGE = 10  # times the robot's limits; teleop's defaults are often a few times too fast


class Commands:
    """A Twist has no stamp, so it is placed between two odometry messages by the recorder's clock."""

    def __init__(self, robot: Robot) -> None:
        self.impossible = self.clipped = 0
        self._robot = robot
        self._heard: deque[tuple[float, Velocity | None]] = deque(maxlen=1000)
        self._latest: Velocity | None = None
        self._heard_at = self._driven_at = self._recorded_at = -math.inf

    def hear(self, recorded_at: float, command: Velocity) -> None:
        robot = self._robot
        shares = abs(command.speed) / robot.max_speed, abs(command.turn) / robot.max_turn_rate
        possible = all(share <= _GARBAGE for share in shares)
        self.impossible += not possible
        self.clipped += possible and robot.clip(command) != command
        self._heard.append((recorded_at, command if possible else None))

    def mean(self, now: float, recorded_at: float, measured: Velocity) -> Velocity:
        """What reached the wheels since the last call. `now` is by odometry's clock."""
        changes = [
            (self._recorded_at, self._latest if 0 <= now - self._heard_at <= _HOLD else None),
            *self._heard,
        ]
        if self._heard:
            self._latest, self._heard_at = self._heard[-1][1], now
        if any(command != STILL for _, command in self._heard):
            self._driven_at = now
        self._heard.clear()
        self._recorded_at, span = recorded_at, recorded_at - self._recorded_at
        if measured.is_still:
            measured = STILL
        if not (0 <= now - self._driven_at <= _BRAKING and 0 < span < math.inf):
            return measured
        # A robot that outran the given limits shows that they were not the ones that held its wheels.
        fastest = max(self._robot.max_speed, abs(measured.speed))
        sharpest = max(self._robot.max_turn_rate, abs(measured.turn))
        speed = turn = 0.0
        ends = [time for time, _ in changes[1:]] + [recorded_at]
        for (start, command), end in zip(changes, ends, strict=True):
            asked, share = command or measured, (end - start) / span
            speed += share * max(-fastest, min(fastest, asked.speed))
            turn += share * max(-sharpest, min(sharpest, asked.turn))
        return Velocity(speed, turn)
