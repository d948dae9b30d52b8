"""The nodes' own parameters, beside those of `settings`. Launch files read them, so this needs no ROS."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from smart_rl.documents import read_document
from smart_rl.errors import UserError
from smart_rl.settings import Conduct, Declared, Physics, Settings, setting

_TYPES = ("auto", "Twist", "TwistStamped")


@dataclass(frozen=True)
class Subject(Declared):
    """What is taught, to which robot, and where it is kept."""

    task: str = setting("", "A shipped task or a YAML file. Empty: the skill's, or `navigate`.")
    robot: str = setting("", "A preset or a YAML file. Empty: the skill's, or `generic`.")
    skill: str = setting("", "The skill's folder. Empty: a new one under $ROS_HOME/smart_rl.")
    allow_code: str = setting("", "The `package.module:name`s that the skill's task may run, with commas.")
    goal_radius: float = setting(
        0.0, "For this sitting, in place of the task's. 0: the task's.", "m", high=10
    )
    time_limit: float = setting(
        0.0, "For this sitting, in place of the task's. 0: the task's.", "s", high=3600
    )


@dataclass(frozen=True)
class Wiring(Declared):
    """How the learner meets the robot and its operator."""

    pad: str = setting("game_controller", "Layout of `joy`: also xbox, f710, ps4, ps5, or a YAML file.")
    pad_speed: float = setting(0.5, "Speed at full stick, if the robot can go as fast.", "m/s", 0.01, 10)
    pad_turn_rate: float = setting(2.0, "Turn rate at full stick, likewise.", "rad/s", 0.05, 12)
    teleop_hold: float = setting(
        0.0,
        "How long a message on `cmd_vel_teleop` holds. 0: as long as the base would hold it.",
        "s",
        high=3600,
    )
    cmd_vel_type: str = setting("auto", "`auto`: whichever the base subscribes to.", choices=_TYPES)
    teleop_type: str = setting("auto", "`auto`: whichever is published on `cmd_vel_teleop`.", choices=_TYPES)
    zero_stamp: bool = setting(False, "Leave TwistStamped's stamp zero, for a base whose clock differs.")
    lidar_from_tf: bool = setting(True, "False takes the lidar's pose from the robot file, whatever tf says.")


@dataclass(frozen=True)
class Programme(Declared):
    """The episodes that a simulator node runs through the learner's topics and services."""

    unattended: bool = setting(True, "False only simulates: you start the episodes.")
    demos: int = setting(0, "Episodes in phase 1. 0: until the learner is ready.", high=10_000)
    episodes: int = setting(10, "Episodes in phase 2.", high=100_000)
    rematch: bool = setting(True, "At the end, the learner drives the teacher's starts, with learning off.")
    speedup: float = setting(
        0.0, "Most simulated seconds a second. 0: 1 for a person, else no limit.", high=1000
    )
    stay: bool = setting(True, "After the last episode, go on simulating until interrupted.")
    summary: str = setting("", "A JSON file to write the results to.")
    seed: int = setting(0, "Seed for worlds and noise.", high=2**32)


@dataclass(frozen=True)
class Scenery(Declared):
    world: str = setting("", "A generated world. Empty: the task's own.")
    map: str = setting("", "A Nav2 map's YAML file, in place of generated worlds.")
    gazebo: bool = setting(False, "Simulate in Gazebo, in place of the built-in simulator.")
    gui: bool = setting(False, "Show Gazebo's window.")


@dataclass(frozen=True)
class Watch(Declared):
    timeout: float = setting(0.5, "Silence on `cmd_vel` after which the robot is stopped.", "s", 0.1, 60)
    cmd_vel_type: str = setting("auto", "`auto`: whichever the base subscribes to.", choices=_TYPES)


LEARNER: tuple[type[Declared], ...] = (Subject, Settings, Conduct, Wiring)
SIMULATOR: tuple[type[Declared], ...] = (Subject, Settings, Programme, Scenery, Physics)
TOPICS = (
    "scan",
    "odom",
    "cmd_vel",
    "cmd_vel_teleop",
    "joy",
    "goal_pose",
    "bump",
    "opponent_pose",
    "tf",
    "tf_static",
)


def parameters_in(file: Path) -> dict[str, Any] | None:
    """What a ROS parameter file sets, for whatever node; None if only rcl, by its own rules, can read it."""

    def leaves(values: dict[Any, Any]) -> Iterator[tuple[str, Any]]:
        for key, value in values.items():
            yield from leaves(value) if isinstance(value, dict) else [(key, value)]

    try:
        return dict(leaves(read_document(file).values))
    except UserError:
        return None


def spelt(value: object, unit: str) -> str:
    return str(value).lower() if isinstance(value, bool) else f"{value} {unit}".strip()


def helps(*groups: type[Declared], defaults: Mapping[str, str] | None = None) -> dict[str, str]:
    """Each parameter's name, and its help with unit and default. `defaults` replace the declared ones."""
    lines = {}
    for declared in (declared for group in groups for declared in fields(group)):
        shown = spelt((defaults or {}).get(declared.name, declared.default), declared.metadata["unit"])
        lines[declared.name] = declared.metadata["help"] + (f" Default: {shown}." if shown else "")
    return lines
