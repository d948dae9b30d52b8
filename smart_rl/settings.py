"""Each setting, declared once. ROS parameters, flags and the reference table come from here."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, fields, replace
from typing import Any, TypeVar

from smart_rl.documents import Section
from smart_rl.errors import UserError

T = TypeVar("T", bound="Declared")


def setting(
    default: Any,
    help: str,
    unit: str = "",
    low: float = 0,
    high: float = math.inf,
    choices: tuple[str, ...] = (),
) -> Any:
    return field(
        default=default, metadata={"help": help, "unit": unit, "low": low, "high": high, "choices": choices}
    )


@dataclass(frozen=True)
class Declared:
    """A group of settings whose values are converted and checked by their declarations."""

    def updated(self: T, given: Section) -> T:
        """A copy with the values that `given` holds; an unknown key or a bad value is an error."""
        given.allow(*(declared.name for declared in fields(self)))
        changes: dict[str, Any] = {}
        for declared in fields(self):
            name, rules = declared.name, declared.metadata
            if name not in given or given.values[name] == "":
                continue
            if isinstance(declared.default, bool):
                changes[name] = given.flag(name, False)
            elif isinstance(declared.default, str):
                changes[name] = given.choice(name, rules["choices"]) if rules["choices"] else given.text(name)
            else:
                number = given.number(name, low=rules["low"], high=rules["high"])
                if isinstance(declared.default, int) and not number.is_integer():
                    given.fail(name, f"expected a whole number, not {number:g}.")
                changes[name] = int(number) if isinstance(declared.default, int) else number
        return replace(self, **changes)


# Each learner's name, and the module in `learning` that holds its `fit`.
LEARNERS = {"lookahead": "lookahead", "hedger": "q_learning", "tabular": "tabular"}


@dataclass(frozen=True)
class Settings(Declared):
    """How to learn. A skill stores these, and supplies them when it is resumed."""

    learner: str = setting("", "Which learner. Empty: the task's own.", choices=tuple(LEARNERS))
    update: str = setting(
        "swept", "The form of `hedger`'s backup: ours, or the paper's.", choices=("swept", "published")
    )
    exploration: float = setting(
        0.4, "Noise on the actions of a model-free learner in phase 2, at first.", "share of range", high=1
    )
    max_speed: float = setting(
        0.0, "Cap for phase 2. 0: the fastest that a person drove, or else the robot's.", "m/s", high=20
    )
    length: float = setting(0.0, "Length of a run such as `corridor`. 0: the task's own.", "m", high=1000)
    memory: int = setting(
        20_000, "Most steps in working memory. Stored episodes are never deleted.", "steps", 500, 1_000_000
    )


@dataclass(frozen=True)
class Conduct(Declared):
    """How one sitting is run. These are not stored with the skill."""

    teacher: str = setting(
        "teleop", "Who drives in phase 1: `teleop`, `watch`, `coded`, `sloppy` or `package.module:name`."
    )
    auto_hand_over: bool = setting(False, "Take control once ready, unasked.")
    learn: bool = setting(True, "False runs a skill without changing what it has learned.")
    start_driving: bool = setting(False, "Begin in phase 2. The robot still waits for a goal or a request.")
    practice: int = setting(0, "Episodes to run after one request, turning round after each.", high=10_000)
    stale_after: float = setting(0.5, "A longer gap in scans or odometry stops the robot.", "s", 0.1, 3)
    seed: int = setting(0, "Seed for exploration, rehearsal and coded teachers.", high=2**32)


@dataclass(frozen=True)
class Physics(Declared):
    """How the simulated robot falls short of an ideal one."""

    lag: float = setting(0.15, "Time constant with which the wheels follow a command.", "s", 0.01, 1)
    delay: float = setting(0.0, "Time before a command reaches the wheels.", "s", high=1)
    drift: float = setting(0.01, "Spread of odometry's error in distance; a fifth of it, in rad/m.", high=0.2)
    lidar_noise: float = setting(0.01, "Standard deviation of each range.", "m", high=0.2)
    left_wheel: float = setting(
        1.0, "Share of its commanded speed that the left wheel reaches.", low=0.1, high=2
    )

    def __post_init__(self) -> None:
        if not self.lag > 0:  # Python's callers do not pass through `updated`
            raise UserError("Physics: lag must be above 0. For wheels that follow at once, give 0.01.")
