"""A model-free learner's working memory: real steps, in strides of about one length, and not too many."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from smart_rl.learning.hedger import Hedger
from smart_rl.learning.transitions import Transitions, join, replay
from smart_rl.robot.episode import Episode
from smart_rl.robot.geometry import Array
from smart_rl.tasks.task import USUAL_SPEED, Task

_ROOM = 0.9  # a full memory is thinned to this share, so that it is not thinned after every episode
_SHARPEST = 1.5  # the most turn that a stride is credited with, as a share of the task's limit


@dataclass(frozen=True)
class Memory:
    steps: Transitions  # `paces` is how many of the learner's own decisions each stride is worth
    episodes: int  # how many have been taken in


def remember(task: Task, episodes: Sequence[Episode], earlier: Memory | None, capacity: int) -> Memory:
    """The strides of `episodes`, of which `earlier` already holds the first few."""
    parts = [earlier.steps] if earlier else []
    count = sum(map(len, parts))
    for number in range(earlier.episodes if earlier else 0, len(episodes)):
        parts.append(strides(task, replay(task, episodes[number], number)))
        count += len(parts[-1])
        if count > capacity:
            parts = [thinned(task, join(task, parts), int(_ROOM * capacity))]
            count = len(parts[0])
    return Memory(join(task, parts), len(episodes))


def strides(task: Task, steps: Transitions) -> Transitions:
    """One episode's steps as the learner would have taken them, where the task fixes its speed.

    A person creeps, waits and turns on the spot; a slow robot's states lie too close to tell apart. So steps
    are joined until they have covered a stride, and are timed by the ground covered and the angle turned.
    """
    if not task.fixed_speed or not len(steps):
        return steps
    stride = max(1, round(USUAL_SPEED / task.robot.max_speed))
    # Reversing is nothing the learner can do. It is left out, unless something was earned by it.
    steps = steps.take((steps.paces > -0.1) | (steps.rewards != 0) | steps.terminal)
    if not len(steps):
        return steps
    firsts, covered = [], np.inf
    for row, (pace, goes_on) in enumerate(zip(steps.paces, [False, *unbroken(steps)], strict=True)):
        if covered >= 0.75 * stride or not goes_on:
            firsts.append(row)
            covered = 0.0
        covered += max(pace, abs(steps.actions[row, 0]) / _SHARPEST)
    lasts = np.array([*firsts[1:], len(steps)]) - 1
    turned = np.add.reduceat(steps.actions, firsts)
    paces = np.maximum(np.add.reduceat(steps.paces, firsts), np.abs(turned[:, 0]) / _SHARPEST).clip(0.5)
    return replace(
        steps.take(lasts),
        states=steps.states[firsts],
        actions=turned / paces[:, None],
        rewards=np.add.reduceat(steps.rewards, firsts),
        feedback=np.add.reduceat(steps.feedback, firsts),
        paces=paces,
    )


def unbroken(steps: Transitions) -> Array:
    """For each step but the last, whether the next row carries on from it."""
    return (steps.next_states[:-1] == steps.states[1:]).all(axis=1) & ~steps.terminal[:-1]


def following(steps: Transitions) -> tuple[Array, Array]:
    """Every state met, once each and the steps' own first; and which of them each step led to."""
    after = np.arange(1, len(steps) + 1)
    loose = np.flatnonzero(~np.append(unbroken(steps), False))
    after[loose] = len(steps) + np.arange(len(loose))
    return np.vstack([steps.states, steps.next_states[loose]]), after


def thinned(task: Task, steps: Transitions, keep: int) -> Transitions:
    """`keep` of the steps. The oldest in the most crowded places go first; rare rewards go last."""
    kinds = [steps.terminal, np.sign(steps.rewards), np.sign(steps.feedback)]
    cells = np.column_stack([np.floor(2 * steps.states / task.scales), np.rint(2 * steps.actions), *kinds])
    newer = _later_in_group(np.unique(cells, axis=0, return_inverse=True)[1].ravel())
    kind = np.unique(np.column_stack(kinds), axis=0, return_inverse=True)[1].ravel()
    rare = _later_in_group(kind) < keep // 20
    return steps.take(np.sort(np.lexsort((-np.arange(len(steps)), newer, ~rare))[:keep]))


def pairs(steps: Transitions) -> Array:
    return np.hstack([steps.states, steps.actions])


def pair_store(task: Task, neighbours: int, bandwidth: float) -> Hedger:
    """An empty HEDGER over states and actions together."""
    columns = task.action_grid.shape[1]
    return Hedger(neighbours, bandwidth, [*task.scales, *[0.6] * columns], [*task.angles, *[False] * columns])


def _later_in_group(groups: Array) -> Array:
    """For each row, how many later rows share its group."""
    order = np.argsort(groups, kind="stable")
    later = np.empty(len(groups), dtype=int)
    later[order] = np.cumsum(np.bincount(groups))[groups[order]] - 1 - np.arange(len(groups))
    return later
