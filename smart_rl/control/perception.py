"""What the control loop knows of the present tick, and whether that can be driven on."""

from __future__ import annotations

import math
import uuid
from collections.abc import Mapping

from smart_rl.control.ports import Inputs
from smart_rl.control.senses import Senses
from smart_rl.robot.episode import Observation, Rule
from smart_rl.robot.geometry import Pose
from smart_rl.tasks.task import Task

LONGEST_PAUSE = 3.0  # s; a longer gap in the senses ends the episode


class Perception:
    def __init__(self, task: Task, stale_after: float) -> None:
        self.senses = Senses(task.robot)
        self.now, self.bump = 0.0, False
        self.rule, self.fault = Rule.STALE, "no odom is arriving"
        self._task, self._stale_after = task, stale_after
        self._signals: Mapping[str, float] = {}
        self._sound_at = -math.inf
        self._name = uuid.uuid4().hex[:12]

    @property
    def is_lost(self) -> bool:
        """Whether the fault has lasted too long for an episode to go on after it."""
        return bool(self.fault) and self.now - self._sound_at > LONGEST_PAUSE

    @property
    def odometry_run(self) -> str:
        """A name for the present odometry frame, which changes whenever that breaks."""
        return f"{self._name}-{self.senses.jumps}"

    def update(self, now: float, inputs: Inputs) -> None:
        senses, jumps, went_back = self.senses, self.senses.jumps, now < self.now
        self.now, self._signals, self.bump = now, inputs.signals, inputs.bump
        for odometry in inputs.odometry:
            senses.add_odometry(now, odometry)
        if inputs.scan:
            senses.add_scan(now, inputs.scan)
        if senses.jumps > jumps or went_back:
            self.rule, self.fault = Rule.POSE_JUMP, "odometry or the clock jumped"
        elif stale := senses.stale(now, self._stale_after) or self._task.missing_signal(inputs.signals):
            self.rule, self.fault = Rule.STALE, f"no {stale} is arriving"
        elif senses.scan is not None and senses.scan.blind:
            self.rule, self.fault = Rule.BLIND, "nearly every beam of the scan is invalid or hits the robot"
        else:
            self.rule, self.fault = Rule.NONE, ""
            self._sound_at = min(senses.scan_arrived, senses.odometry_arrived)

    def seen_from(self, start: Pose) -> Observation:
        return self.senses.observe(self.now, start, self._signals)
