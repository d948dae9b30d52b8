"""The episodes that one request starts: a single one, or a run of practice with turns between."""

from __future__ import annotations

import uuid
from dataclasses import replace

from smart_rl.control.attempt import Attempt
from smart_rl.control.hazards import hazard_points
from smart_rl.control.ledger import Ledger
from smart_rl.control.perception import Perception
from smart_rl.control.practice import Practice
from smart_rl.robot.episode import Aim, Driver, Outcome, Recording
from smart_rl.tasks.task import Task

_GOES_ON = (Outcome.SUCCESS, Outcome.FAILURE, Outcome.INTERVENTION, Outcome.TIMEOUT)
_AT_ONCE = 1.0  # s; a robot that is stopped so soon is pinned, and more episodes would end the same way


class Series:
    """With a `practice` and no `attempt`, the robot is turning round. With neither, nothing runs."""

    def __init__(self, task: Task, ledger: Ledger, perception: Perception) -> None:
        self.attempt: Attempt | None = None
        self.practice: Practice | None = None
        self._task, self._ledger, self._perception = task, ledger, perception

    def why_not_start(self, aim: Aim) -> str:
        task, perception = self._task, self._perception
        if not task.start or (task.goal and not aim.goal):
            return ""
        return task.why_not_start(task.tracker(aim).observe(perception.seen_from(perception.senses.pose)))

    def begin(self, aim: Aim, learned: Task) -> Attempt:
        """`learned` is the task as its driver has it: perhaps capped in speed, or with a learned aversion."""
        perception, footprint = self._perception, self._task.robot.footprint
        start, scan = perception.senses.pose, perception.senses.scan
        assert scan is not None
        hazards = hazard_points(footprint, self._ledger.bumps, aim, start, perception.odometry_run, scan)
        task = replace(self._task, aversion=learned.aversion) if learned.aversion else self._task
        seconds = replace(task, robot=learned.robot).seconds_allowed(aim)
        self.attempt = Attempt(task, aim, start, hazards, seconds)
        self.attempt.begin_step(perception.seen_from(start), Driver.NOBODY)
        return self.attempt

    def end(self, outcome: Outcome, reason: str, **facts: object) -> Recording | None:
        """The episode that was running, if any. `practice` stays only if another is to follow."""
        perception, attempt, practice = self._perception, self.attempt, self.practice
        self.attempt = self.practice = None
        if attempt is None:
            return None
        last = None if perception.fault else perception.seen_from(attempt.start)
        facts["odometry_run"] = perception.odometry_run
        episode = attempt.finish(last, uuid.uuid4().hex[:12], outcome, reason, **facts)
        self._ledger.add(episode.summary)
        stopped = outcome is Outcome.INTERVENTION
        pinned = stopped and episode.summary.seconds < _AT_ONCE
        if practice and practice.remaining and outcome in _GOES_ON and not pinned:
            practice.turn_round(perception.now, perception.senses.pose, attempt, stopped)
            self.practice = practice
        return episode
