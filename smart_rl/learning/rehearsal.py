"""Imagined experience: poses and goals drawn inside the scenes that the robot has really scanned."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from smart_rl.learning.model import Model, imagine
from smart_rl.robot.episode import Aim, Episode, Observation, observations
from smart_rl.robot.geometry import Array, Pose
from smart_rl.tasks.scene import Situation
from smart_rl.tasks.task import Task

SCENES = 60
PAIRS = 40_000  # pose-action pairs imagined in all
MOST_POSES = 2000
_MOST_EPISODES = 12
_NEVER = 1e4  # m


@dataclass(frozen=True)
class Rehearsal:
    """n drawn states, and what each of the k actions leads to from each."""

    states: Array  # (n, features)
    next_states: Array  # (n, k, features)
    returns: Array  # (n, k)
    felt: Array  # (n, k)
    discounts: Array  # (n, k)


def rehearse(model: Model, episodes: Sequence[Episode], rng: np.random.Generator) -> Rehearsal:
    task = model.task
    count = min(MOST_POSES, PAIRS // len(task.action_grid)) // SCENES
    none = np.zeros((0, len(task.action_grid), len(task.features)))
    parts = [(none[:, 0], none, none[..., 0], none[..., 0], none[..., 0])]
    for (earlier, seen), logged in _scenes(episodes, rng):
        tracker = task.tracker(_draw_aim(task, seen, logged, rng))
        if "opponent" in task.needs:
            tracker.observe(earlier)  # for its velocity
        at = _draw_poses(task, tracker.observe(seen), seen, count, rng)
        if len(at.poses):
            ahead = imagine(model, at, at.velocities)
            # The model itself sees an ending that is one hold away. In the store, a doomed state would only
            # blur the values round it, and so would an arrival where no feature tells how near the goal is.
            kept = ~ahead.fatal.all(axis=1) & ~(ahead.arrives.any(axis=1) & _runs_on_terms(task))
            columns = task.state(at), ahead.states, ahead.returns, ahead.felt, ahead.discounts
            parts.append(tuple(column[kept] for column in columns))  # type: ignore[arg-type]
    return Rehearsal(*map(np.concatenate, zip(*parts, strict=True)))


def _runs_on_terms(task: Task) -> bool:
    """Whether reward comes along the way, with no feature that tells how near the finish is."""
    ending = {bound.measure.name for bound in task.success} | {"goal_distance", "route_length"}
    return bool(task.rewards.terms) and not ending & {feature.name for feature in task.features}


def _scenes(episodes: Sequence[Episode], rng: np.random.Generator) -> Iterator[tuple[list[Observation], Aim]]:
    if not episodes:
        return
    steps = np.array([episode.summary.steps for episode in episodes], dtype=float)
    chosen = rng.choice(
        len(episodes), min(len(episodes), _MOST_EPISODES), replace=False, p=steps / steps.sum()
    )
    for index, count in zip(
        chosen, rng.multinomial(SCENES, steps[chosen] / steps[chosen].sum()), strict=True
    ):
        summary, columns = episodes[index].summary, episodes[index].columns
        rows = ((np.arange(count) + rng.random()) * len(columns.time) / max(count, 1)).astype(int)
        for row in rows:
            yield list(observations(summary, columns, [max(row - 1, 0), row])), summary.aim


def _draw_aim(task: Task, seen: Observation, logged: Aim, rng: np.random.Generator) -> Aim:
    # Well beyond the start: values at the edge of what was rehearsed are too high, and would lure it back.
    length = rng.uniform(-0.3, 1.5 * max(logged.length, task.length) + 1) if task.length else 0.0
    if task.length and _runs_on_terms(task):
        length = _NEVER
    if not task.goal:
        return Aim(None, length)
    if logged.goal and rng.random() < 0.3:
        return Aim(logged.goal, length)
    usual = logged.goal or task.goal.default
    farthest = min(6.0, math.hypot(*usual[:2]) + 1) if usual else 4.0
    distances, bearings = rng.uniform(farthest / 3, farthest, 20), rng.uniform(-math.pi, math.pi, 20)
    if len(seen.scan.points):
        # Goals past an obstacle teach the most, and open ground has few of them.
        toward = np.arctan2(*seen.scan.points[rng.integers(len(seen.scan.points), size=20)].T[::-1])
        bearings = toward + rng.normal(0, 0.4, 20)
    places = distances[:, None] * np.column_stack([np.cos(bearings), np.sin(bearings)])
    room = np.linalg.norm(places[:, None] - seen.scan.points, axis=2).min(axis=1, initial=math.inf)
    x, y = places[np.argmax(room > task.robot.footprint.reach + 0.25)].tolist()
    return Aim(seen.scan_pose.compose(Pose(x, y, rng.uniform(-math.pi, math.pi))), length)


def _draw_poses(
    task: Task, real: Situation, seen: Observation, count: int, rng: np.random.Generator
) -> Situation:
    """Up to `count` poses from which the episode could go on, thickest where driving would take the robot."""
    draws, goal = 4 * count, real.scene.aim.goal
    places = real.poses[:, :2] + rng.normal(0, 0.6, (draws, 2))
    if goal and task.goal and not _runs_on_terms(task):
        places += rng.uniform(-0.1, 1.0, (draws, 1)) * (np.array(goal[:2]) - real.poses[0, :2])
        # Rehearse the arrival even if no demonstration made it.
        near = rng.random(draws) < 0.15
        spread = task.goal.radius + rng.uniform(0, 0.4, (near.sum(), 1))
        places[near] = goal[:2] + spread * rng.normal(size=(near.sum(), 2))
    poses = np.column_stack([places, rng.uniform(-math.pi, math.pi, draws)])
    if bearing := next((feature for feature in task.features if feature.is_angle), None):
        aimed = rng.random(draws) < 0.8
        turn = bearing.of(replace(real, poses=poses, velocities=np.zeros((draws, 2))))
        poses[aimed, 2] += (turn + rng.normal(0, 0.6, draws))[aimed]
    at = replace(real, poses=poses, velocities=np.zeros((draws, 2)))
    actions = rng.integers(len(task.action_grid), size=draws)
    velocities = task.commands(at, task.action_grid)[np.arange(draws), actions] * (1.0, 0.5)
    at = replace(at, velocities=velocities)
    possible = (at.nearest[0] > 0.01) & ~task.succeeded(at) & ~task.failed(at)
    possible &= np.isfinite(task.state(at)).all(axis=1)
    if not goal:
        possible &= ~(seen.scan.depth_beyond(seen.scan_pose.to_local(places)) < 0)
    return at.take(np.flatnonzero(possible)[:count])
