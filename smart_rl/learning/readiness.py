"""Whether phase 1 has shown enough, judged from the logged episodes alone."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from smart_rl.learning.policy import Readiness
from smart_rl.learning.transitions import Transitions
from smart_rl.robot.episode import Episode, observations
from smart_rl.tasks.task import Task

ARRIVALS = 3
LEAST_STEPS = 80
LEAST_MOVING = 20  # steps, from which `lookahead` fits the body
LEAST_STEERING = 0.1  # deviation of the turns shown, as a share of the task's limit
NEAR = 1.0  # m from the footprint
NEAR_SCANS = 10  # that show something near, on each side unless the task is symmetric
_RECENT, _ROWS = 30, 200  # episodes, and scans of each, that are looked through


def of_steps(task: Task, steps: Transitions, arrivals: int = ARRIVALS) -> Readiness:
    """For a model-free learner: it knows only the rewards that were met and the actions that were tried."""
    if not len(steps):
        return Readiness("nothing has been shown yet: drive one episode")
    if (task.goal or task.success) and task.rewards.success > 0:
        reached = int(np.count_nonzero(steps.terminal & (steps.rewards > 0)))
        if not reached:
            return Readiness("no episode has reached the goal")
        if reached < arrivals:
            return Readiness(f"{reached} of the {arrivals} episodes needed have reached the goal: show more")
    elif not (steps.rewards.any() or steps.feedback.any()):
        return Readiness("nothing has earned a reward yet")
    if len(steps) < LEAST_STEPS:
        return Readiness("too little driving: show another episode")
    turns = steps.actions[:, -1]
    if turns.std() < LEAST_STEERING:
        return Readiness("the steering has hardly varied: start at other angles, and weave a little")
    for side, sign in (("left", 1), ("right", -1)):
        if not task.symmetric and np.count_nonzero(sign * turns > LEAST_STEERING) < 5:
            return Readiness(f"no turn to the {side} has been shown")
    return Readiness()


def of_scenes(task: Task, episodes: Sequence[Episode]) -> Readiness:
    """For `lookahead`: it needs scenes to rehearse in and a body to fit, but no success."""
    if not episodes:
        return Readiness("nothing has been shown yet: drive one episode")
    moving, near = 0, np.zeros(2, dtype=int)
    for episode in reversed(episodes[-_RECENT:]):
        columns = episode.columns
        rows = np.flatnonzero((np.abs(columns.velocity) > 0.1 * task.limits).any(axis=1))
        moving += len(rows)
        for seen in observations(episode.summary, columns, rows[:: 1 + len(rows) // _ROWS].tolist()):
            x, y = seen.scan.points.T
            close = y[task.robot.footprint.distance(x, y) < NEAR]
            near += [(close > 0).any(), (close < 0).any()]
        missing = _unseen(task, moving, *near)
        if not missing:
            break
    return Readiness(missing)


def _unseen(task: Task, moving: int, left: int, right: int) -> str:
    if moving < LEAST_MOVING:
        return "too little driving: show another episode"
    if not any("clearance" in feature.name or "closeness" in feature.name for feature in task.features):
        return ""
    if max(left, right) < NEAR_SCANS:
        return f"nothing seen closer than {NEAR:g} m: drive past an obstacle"
    if not task.symmetric and min(left, right) < NEAR_SCANS:
        return f"nothing seen closer than {NEAR:g} m on the {'left' if left < right else 'right'}"
    return ""
