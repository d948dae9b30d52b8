"""The contract between the control loop and the learners."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np

from smart_rl.robot.episode import Columns, Episode
from smart_rl.robot.geometry import Array, Velocity
from smart_rl.settings import Settings
from smart_rl.tasks.scene import Situation
from smart_rl.tasks.task import Task


@dataclass(frozen=True)
class Readiness:
    """Whether phase 1 has shown enough; if not, `waiting_for` says what to show next."""

    waiting_for: str = ""

    @property
    def ready(self) -> bool:
        return not self.waiting_for


@dataclass(frozen=True)
class Choice:
    """A decision, and what it was chosen from."""

    command: Velocity
    candidates: Array  # (k, 2) commands
    values: Array  # (k,)


class Policy(Protocol):
    """What has been learned. Immutable, and picklable so that it can leave the trainer's process."""

    @property
    def task(self) -> Task: ...

    @property
    def readiness(self) -> Readiness: ...

    def value(self, states: Array) -> Array:
        """The value of each of `states` (n, features)."""

    def act(self, at: Situation, last: Velocity, rng: np.random.Generator | None) -> Choice:
        """Decide at one pose. `last` is the command in force. It explores only if given an `rng`."""

    def arrays(self) -> dict[str, Array]:
        """Plain arrays from which its module's `restore` makes a policy that acts just as this one does."""


@runtime_checkable
class ModelsBody(Protocol):
    """A policy that predicts how the base answers, and so must suit the base that it finds itself on."""

    def retimed(self, driven: Columns) -> Policy:
        """Itself, with the lag and delay that the episode so far shows. Nothing of this is stored."""


class Learner(Protocol):
    """A module that is listed in `settings.LEARNERS`."""

    def restore(
        self, task: Task, settings: Settings, arrays: Mapping[str, Array], readiness: Readiness
    ) -> Policy:
        """The policy that gave `arrays`. It is never passed to `fit` as `previous`."""

    def fit(
        self,
        task: Task,
        settings: Settings,
        episodes: Sequence[Episode],
        previous: Policy | None,
        rng: np.random.Generator,
    ) -> Policy:
        """Fit all `episodes`, oldest first; there may be none.

        `previous` was fitted on the first few of them. It only saves work: a skill that is opened afresh
        is fitted with None, and must drive as well.
        """
