"""The skill that a node's parameters name. Apart from `parameters`, so that the watchdog loads no learner."""

from __future__ import annotations

import os
import time
from pathlib import Path

from smart_rl.ros.options import Subject
from smart_rl.ros.parameters import Parameters
from smart_rl.settings import Settings
from smart_rl.store.skill import Skill
from smart_rl.tasks.task import Task


def open_subject(parameters: Parameters) -> tuple[Skill, Task]:
    """The skill, and its task with this sitting's endings."""
    subject, settings = parameters.read(Subject), parameters.given(Settings)
    allowed = subject.allow_code.replace(",", " ").split()
    skill = Skill.resume(subject.skill or _new_folder(), subject.task, subject.robot, settings, allowed)
    return skill, skill.task.ending_at(subject.goal_radius or None, subject.time_limit or None)


def _new_folder() -> Path:
    home = Path(os.environ.get("ROS_HOME") or "~/.ros").expanduser()
    return home / "smart_rl" / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}"
