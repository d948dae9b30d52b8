"""The episode in progress: its steps so far, and whether it is over."""

from __future__ import annotations

import math
from dataclasses import replace

from smart_rl.control.hazards import find_hazard, hazard_arc
from smart_rl.robot.episode import Aim, Columns, Driver, Observation, Outcome, Recording, Rule, Step, record
from smart_rl.robot.geometry import STILL, Array, Pose, Velocity
from smart_rl.tasks.scene import Situation
from smart_rl.tasks.task import Task

_PATIENCE = 4  # a person is allowed this many times the task's time limit
_REVIEWS = (12, 30, 100)  # steps


class Attempt:
    def __init__(self, task: Task, aim: Aim, start: Pose, hazards: Array, seconds_allowed: float) -> None:
        self.task, self.aim, self.start = task, aim, start
        self.situation: Situation | None = None
        self.driver = Driver.NOBODY
        self._hazards = hazards
        self._tracker = task.tracker(aim, hazards)
        self._steps: list[Step] = []
        self._ticks: list[tuple[Velocity, Velocity]] = []
        self._seconds_left = seconds_allowed
        self._next_decision = -math.inf

    @property
    def has_aim(self) -> bool:
        """False for a demonstration that is still to get its goal from a mark."""
        return self.task.goal is None or self.aim.goal is not None

    def is_due(self, now: float, driver: Driver) -> bool:
        return now >= self._next_decision or driver is not self.driver

    def begin_step(self, seen: Observation, driver: Driver) -> Situation:
        if self.driver is Driver.NOBODY and len(self._steps) == 1 and not self._ticks:
            self._steps.clear()  # the row that stood in for the start until the first decision
        if self._steps:
            elapsed = seen.time - self._steps[-1].observation.time
            if self.driver is not Driver.NOBODY:
                patient = self.driver is Driver.PERSON and not self.task.survive
                self._seconds_left -= elapsed / (_PATIENCE if patient else 1)
            self._close_step()
        # Less half a tick, so that a timer's jitter does not push a decision to the next one.
        self._next_decision = seen.time + self.task.period - 0.025
        self.driver = driver
        self._steps.append(Step(seen, driver))
        self.situation = self._tracker.observe(seen)
        return self.situation

    def review(self) -> Columns | None:
        """The steps so far, a few times early in the episode; else None."""
        return Columns.of(self._steps) if len(self._steps) in _REVIEWS else None

    def pause(self) -> None:
        """The step in progress is broken by a gap in the senses, so nothing is learned from it."""
        self.driver = Driver.NOBODY
        self._steps[-1].driver = Driver.NOBODY

    def note(self, requested: Velocity, applied: Velocity, rule: Rule) -> None:
        self._ticks.append((requested, applied))
        self._steps[-1].rule = max(self._steps[-1].rule, rule)

    def reward(self, amount: float) -> None:
        self._steps[-1].reward += amount

    def verdict(self) -> tuple[Outcome, str] | None:
        """How the task judges the latest observation, if it ends the episode."""
        assert self.situation is not None
        if self.has_aim and self.task.failed(self.situation)[0]:
            return Outcome.FAILURE, "the task's failure condition was met"
        if self.has_aim and self.task.succeeded(self.situation)[0]:
            return Outcome.SUCCESS, "reached the goal"
        if self._seconds_left > 1e-6:
            return None
        if self.task.survive:
            return Outcome.SUCCESS, "lasted until the time limit"
        return Outcome.TIMEOUT, "ran out of time"

    def mark(self, seen: Observation) -> None:
        """Make the place of `seen` what this episode was aiming for."""
        scene = self.begin_step(seen, Driver.NOBODY).scene
        if self.task.goal:
            self.aim = replace(self.aim, goal=seen.pose)
        if self.task.length and (length := scene.walls.travelled if scene.walls else scene.travelled) > 0:
            self.aim = replace(self.aim, length=length)

    def finish(
        self, last: Observation | None, id: str, outcome: Outcome, reason: str, **facts: object
    ) -> Recording:
        """The finished episode. `last` is None where nothing can be trusted since the step began."""
        if last is not None and last.time > self._steps[-1].observation.time:
            self._close_step()
            self._steps.append(Step(last))
            self.situation = self._tracker.observe(last)
        elif len(self._steps) > 1:
            # The last row is only an observation: what happened since belongs to the step that led to it.
            self._steps[-2].rule = max(self._steps[-2].rule, self._steps[-1].rule)
        self._steps[-1].driver, self._steps[-1].rule = Driver.NOBODY, Rule.NONE
        footprint, unseen = self.task.robot.footprint, self._hazards.tolist()
        if outcome is Outcome.COLLISION and last is not None:
            facts["hazard"] = hazard = find_hazard(footprint, self._steps[0].observation, last)
            unseen += hazard_arc(footprint, hazard).tolist() if hazard else []
        facts |= {"start": self.start, "unseen": tuple(map(tuple, unseen))}
        return record(self._steps, id, outcome, reason, self.aim, **facts)

    def _close_step(self) -> None:
        step, ticks, self._ticks = self._steps[-1], self._ticks, []
        if ticks:
            step.requested, step.applied = (_mean(commands) for commands in zip(*ticks, strict=True))
        speed, turn = step.observation.velocity
        if step.driver is Driver.PERSON and step.requested == STILL and abs(speed) + abs(turn) < 0.02:
            step.driver = Driver.NOBODY  # silence is not a demonstration


def _mean(commands: tuple[Velocity, ...]) -> Velocity:
    return Velocity(*(sum(values) / len(commands) for values in zip(*commands, strict=True)))
