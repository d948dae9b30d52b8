"""How a learner departs from its best action in phase 2."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from smart_rl.learning.transitions import WATCHED
from smart_rl.robot.episode import Episode, Outcome
from smart_rl.robot.geometry import Array
from smart_rl.settings import Settings
from smart_rl.tasks.scene import Situation
from smart_rl.tasks.task import Task

HALVED_AFTER = 40  # practice episodes
CHECK_EVERY = 4  # one practice episode in this many does not explore, since noise can hide a fault
HELD = 0.8  # share of the noise's variance that lasts for some steps
_UNPRESSED = 10  # episodes with no press at all, after which the task is plainly not taught by button
_WAVES = np.geomspace(0.8, 9.0, 6)  # rad for each metre driven


def exploration(task: Task, settings: Settings, episodes: Sequence[Episode]) -> float:
    """The setting, over 1 + n / 40 after n practice episodes. None counts until a goal has been reached."""
    return settings.exploration / (1 + _practised(task, episodes) / HALVED_AFTER)


def _practised(task: Task, episodes: Sequence[Episode]) -> int:
    practised, found = 0, not (task.goal or task.success)
    for episode in episodes:
        found = found or episode.summary.outcome is Outcome.SUCCESS
        practised += found and episode.summary.phase == 2
    return practised


def draw_waves(
    task: Task, settings: Settings, episodes: Sequence[Episode], rng: np.random.Generator
) -> Array:
    """The noise for the next episode, (waves, 1 or 2): each wave's size and phase as one complex number."""
    phases = rng.uniform(0, 2 * np.pi, (len(_WAVES), task.action_grid.shape[1]))
    is_check = (_practised(task, episodes) + 1) % CHECK_EVERY == 0
    return (not is_check) * exploration(task, settings, episodes) * np.exp(1j * phases)


def draw_whim(
    task: Task, settings: Settings, episodes: Sequence[Episode], rng: np.random.Generator
) -> int | None:
    """An action to hold for an episode, where only the button pays and the last episode did not please.

    Noise stays near what is already done, and no model can imagine a press. Without this, the robot would
    settle on whatever is merely not punished.
    """
    if task.goal or task.success or task.rewards.terms or not episodes:
        return None
    pressed = [episode for episode in episodes if episode.summary.presses]
    watched = any(episode.summary.presses for episode in episodes[-1 - WATCHED :])
    praised = watched and any((episode.columns.reward > 0).any() for episode in reversed(pressed))
    untaught = not pressed and len(episodes) < _UNPRESSED
    displeased = untaught or (praised and episodes[-1].columns.reward.sum() <= 0)
    tries = displeased and rng.random() < 2 * settings.exploration
    return int(rng.integers(len(task.action_grid))) if tries else None


def explored(
    task: Task, at: Situation, action: Array, waves: Array, rng: np.random.Generator | None
) -> Array:
    """`action` plus noise, inside the task's limits. No `rng`, no noise.

    Most of the noise wanders with the distance driven: the body's lag would swallow a fresh draw each step.
    """
    if rng is None:
        return action
    held = (np.exp(1j * _WAVES * at.scene.travelled) @ waves).real * np.sqrt(2 * HELD / len(_WAVES))
    fresh = rng.normal(0, np.abs(waves[0]) * np.sqrt(1 - HELD))
    return allowed(task, action + held + fresh)


def allowed(task: Task, actions: Array) -> Array:
    return np.clip(actions, task.action_grid.min(axis=0), task.action_grid.max(axis=0))


def plainest_best(task: Task, actions: Array, values: Array) -> int:
    """The row of the greatest value. Of equals, as where nothing is known, the most middling action's."""
    return int(np.lexsort((np.abs(actions - task.action_grid.mean(axis=0)).sum(axis=1), -values))[0])
