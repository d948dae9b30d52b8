"""Teach a mobile robot a task from a reward and a few minutes of imperfect driving.

These names are the public API (docs/python.md). Each is imported at its first use, so that the command
line starts quickly and no optional package is needed until it is used.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from smart_rl.errors import UserError
    from smart_rl.experiments.api import make_env, open_skill
    from smart_rl.experiments.importing import import_bags
    from smart_rl.experiments.jobs import evaluate, inspect, train
    from smart_rl.experiments.report.page import report
    from smart_rl.learning.estimator import Hedger
    from smart_rl.learning.transitions import replay
    from smart_rl.settings import Physics
    from smart_rl.store.merge import merge

__all__ = [
    "Hedger",
    "Physics",
    "UserError",
    "evaluate",
    "import_bags",
    "inspect",
    "make_env",
    "merge",
    "open_skill",
    "replay",
    "report",
    "train",
]
_HOMES = {
    "errors": ["UserError"],
    "experiments.api": ["make_env", "open_skill"],
    "experiments.importing": ["import_bags"],
    "experiments.jobs": ["evaluate", "inspect", "train"],
    "experiments.report.page": ["report"],
    "learning.estimator": ["Hedger"],
    "learning.transitions": ["replay"],
    "settings": ["Physics"],
    "store.merge": ["merge"],
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module '{__name__}' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
