"""Raw episodes, replayed through a task into states, actions and rewards."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from smart_rl.robot.episode import Columns, Driver, Episode, Outcome, Rule, observations, onsets, takeovers
from smart_rl.robot.geometry import Array
from smart_rl.tasks.scene import Situation
from smart_rl.tasks.task import Task

PENALISED = (Rule.OBSTACLE, Rule.BUMP)  # each run of steps under these costs one collision
PRESS_WINDOW = (0.4, 0.8)  # s by which a press follows what it is about
TAKEOVER_WINDOW = (0.0, 1.0)  # s by which a takeover does
WATCHED = 3  # episodes after one with feedback in which someone is taken to be watching still


@dataclass(frozen=True)
class Transitions:
    """One row for each real step, in the order in which they happened."""

    states: Array  # (n, features), unscaled
    actions: Array  # (n, 1 or 2), as `Task.actions_of` gives them
    rewards: Array  # the task's own
    feedback: Array  # reward from presses and takeovers, which must never be mirrored
    next_states: Array
    terminal: Array  # a time-out is not terminal: bootstrap through it
    drivers: Array
    episodes: Array  # the number of the step's episode
    paces: Array  # in a fixed-speed task, the speed driven as a share of the task's own; else 1

    def __len__(self) -> int:
        return len(self.rewards)

    def take(self, rows: Array | slice) -> Transitions:
        return Transitions(*(getattr(self, column.name)[rows] for column in fields(self)))

    def mirrored(self, task: Task) -> Transitions:
        return replace(
            self,
            states=self.states * task.mirror,
            actions=task.mirror_actions(self.actions),
            next_states=self.next_states * task.mirror,
        )


def join(task: Task, parts: Sequence[Transitions]) -> Transitions:
    states, numbers = np.zeros((0, len(task.features))), np.zeros(0, dtype=int)
    actions, rewards = task.action_grid[:0], np.zeros(0)
    none = Transitions(states, actions, rewards, rewards, states, numbers > 0, numbers, numbers, rewards)
    parts = [none, *parts]
    return Transitions(*(np.concatenate([getattr(p, c.name) for p in parts]) for c in fields(Transitions)))


def replay(task: Task, episode: Episode, number: int = 0) -> Transitions:
    """The episode's steps as this task sees them, up to the first at which it would have ended."""
    summary, columns = episode.summary, episode.columns
    aim = task.completed(summary.aim)
    if task.goal and aim.goal is None:
        return join(task, [])
    tracker = task.tracker(aim, np.reshape(summary.unseen, (-1, 2)))
    states, rewards, own_speeds = [], [], []
    ending = None
    before: Situation | None = None
    for seen in observations(summary, columns):
        at = tracker.observe(seen)
        states.append(task.state(at)[0])
        own_speeds.append(task.commands(at, task.action_grid[:1])[0, 0, 0] if task.fixed_speed else 0.0)
        if before is not None:
            earned, ending = judge_move(task, before, at)
            rewards.append(earned)
            if ending is not None:
                break
        before = at
    count = len(rewards)
    if not count:
        return join(task, [])
    reward, terminal = np.array(rewards), np.zeros(count, dtype=bool)
    stopped = onsets(np.isin(columns.rule[:count], PENALISED))
    reward[stopped] += task.rewards.collision
    if ending is None and summary.marked:
        ending = task.rewards.success
    if ending is not None:
        reward[-1] += ending
    terminal[-1] = ending is not None or summary.outcome in (Outcome.COLLISION, Outcome.INTERVENTION)
    state = np.array(states)
    steps = Transitions(
        state[:-1],
        task.actions_of(columns.requested[:count]),
        reward,
        feedback(task, columns)[:count],
        state[1:],
        terminal,
        columns.driver[:count].astype(int),
        np.full(count, number),
        columns.requested[:count, 0] / own_speeds[:count] if task.fixed_speed else np.ones(count),
    )
    known = np.isfinite(state).all(axis=1)
    usable = (steps.drivers != Driver.NOBODY) & known[:-1] & known[1:] & np.isfinite(reward)
    if terminal[-1] and usable.any() and steps.drivers[-1] == Driver.NOBODY:
        # A person stops, then marks the goal: the ending belongs to the last step that they drove.
        last = np.flatnonzero(usable)[-1]
        reward[last], terminal[last] = reward[last] + reward[-1], True
    return steps.take(usable)


def judge_move(task: Task, before: Situation, at: Situation) -> tuple[float, float | None]:
    """What one real step earns, and the reward for the ending that it reaches, if any."""
    # Both ends in one scene: a newly seen wall lengthens the route, but that is not the move's doing.
    same_scene = Situation(task.robot, at.scene, before.poses, before.velocities)
    earned = float(task.earned(same_scene, at, task.period)[0])
    if task.failed(at)[0]:
        return earned, task.rewards.failure
    return earned, task.rewards.success if task.succeeded(at)[0] else None


def feedback(task: Task, columns: Columns) -> Array:
    """Presses and takeovers, each spread over the steps that it was probably about."""
    total = np.zeros(len(columns.time))
    for events, (soonest, latest), offset in (
        (columns.reward * task.rewards.button, PRESS_WINDOW, task.period / 2),
        (takeovers(columns.driver) * task.rewards.takeover, TAKEOVER_WINDOW, 0.0),
    ):
        for row in np.flatnonzero(events):
            # A step is judged by where it ends.
            lateness = columns.time[row] + offset - columns.time[1 : row + 2]
            share = np.maximum(
                (latest - soonest + task.period) / 2 - np.abs(lateness - (latest + soonest) / 2), 0
            )
            share = np.minimum(share, task.period)
            if not share.any():
                share[0] = 1.0
            total[: len(share)] += events[row] * share / share.sum()
    return total
