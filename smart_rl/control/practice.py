"""Episodes run back and forth after one request, always within the stretch that the first one covered."""

from __future__ import annotations

import math
from dataclasses import replace

from smart_rl.control.attempt import Attempt
from smart_rl.robot.description import Robot
from smart_rl.robot.episode import Aim
from smart_rl.robot.geometry import Pose, Velocity, wrap

_GIVE_UP = 30.0  # s of trying to turn round
_BACKING_SPEED, _BACKING_SECONDS = 0.15, 2.5


class Practice:
    def __init__(self, robot: Robot, episodes: int, first: Attempt) -> None:
        self.remaining = episodes - 1
        self._turn_rate = min(robot.max_turn_rate, 1.0)
        self._backing = Velocity(-min(robot.max_speed, _BACKING_SPEED), 0.0)
        self._aim = first.aim
        goal = first.aim.goal
        self._ends = [first.start, first.start.compose(goal)] if goal else []
        self._target = first.start
        self._deadline, self._backs_until = math.inf, -math.inf

    def turn_round(self, now: float, pose: Pose, finished: Attempt, stopped: bool) -> None:
        """Make for the further end of the stretch, after backing up if the safety stop has `stopped` it."""
        # Left beside what set the safety stop off, it would set it off again at once.
        backs = stopped and finished.situation and finished.situation.scene.sees_behind
        self._backs_until = now + _BACKING_SECONDS if backs else -math.inf
        walls = finished.situation.scene.walls if finished.situation else None
        if walls and self._aim.length:
            # From the walls as last seen, since odometry's heading drifts over many lengths.
            ahead = finished.aim.length - walls.travelled
            centre = finished.start.compose(walls.centre)
            self._ends = [centre.compose(Pose(ahead)), centre.compose(Pose(ahead - self._aim.length))]
        # A one-sided task, such as following a wall, carries on the way that it was going.
        far_off = pose.compose(Pose(-1000.0 if finished.task.symmetric else 1000.0))
        self._target = max(self._ends or [far_off], key=pose.distance)
        self._deadline = now + _GIVE_UP
        self.remaining -= 1

    def is_stuck(self, now: float) -> bool:
        return now > self._deadline

    def command(self, now: float, pose: Pose, velocity: Velocity) -> Velocity | None:
        """The command that turns the robot; None once it is at rest, facing its target."""
        if now < self._backs_until:
            return self._backing
        error = wrap(math.atan2(self._target.y - pose.y, self._target.x - pose.x) - pose.yaw)
        if abs(error) < 0.15 and abs(velocity.turn) < 0.3 and abs(velocity.speed) < 0.05:
            return None
        return Velocity(0.0, max(-self._turn_rate, min(self._turn_rate, 1.5 * error)))

    def next_aim(self, pose: Pose) -> Aim:
        if self._aim.goal:
            return replace(self._aim, goal=pose.relative(self._target))
        return replace(self._aim, length=min(self._aim.length, pose.distance(self._target)))
