"""What a person's presses and takeovers say about situations: rewards that no scene explains."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from smart_rl.learning.transitions import WATCHED, Transitions, join, replay
from smart_rl.robot.episode import Aim, Driver, Episode, Observation
from smart_rl.robot.geometry import ORIGIN, STILL, Array, Pose
from smart_rl.robot.scan import BINS, Scan
from smart_rl.tasks.measures import MEASURES, Measure
from smart_rl.tasks.route import Aversion
from smart_rl.tasks.scene import Situation
from smart_rl.tasks.task import Task

HALF_LIFE = 8  # watched episodes, after which an older one counts half where the two disagree
QUICK_HALF_LIFE = 2.5  # `hedger`'s, given both praise and blame: it needs time to practise the new way
# What a person tends to react to, whatever the task's own features are.
NOTICED = ("clearance", "left_clearance", "right_clearance", "speed", "turn_rate")
_TREES, _DEPTH, _LEAF = 16, 6, 8
_DOUBT = 3  # with this many presses, a preference has half its full strength
_DETOUR = 6.0  # hesitating at a disliked gap costs more than passing it does, so go round sooner
_STRAYING = 0.08  # m by which the robot may be nearer to a side than its route is
_NOTHING_SEEN = Observation(0.0, ORIGIN, STILL, Scan(np.full(BINS, np.inf)), ORIGIN)


@dataclass(frozen=True)
class Preferences:
    """Extra trees as plain arrays, one row a node. A leaf's children are itself."""

    roots: Array
    feature: Array
    threshold: Array
    children: Array  # (nodes, 2)
    reward: Array

    def felt(self, task: Task, at: Situation) -> Array:
        """The feedback to expect for a step that ends at each pose."""
        return self.predict(np.column_stack([measure.of(at) for measure in _noticed(task)]))

    def predict(self, inputs: Array) -> Array:
        flat, rows = inputs.ravel(), np.arange(0, inputs.size, inputs.shape[1])[:, None]
        nodes = self.roots[None, :]
        for _ in range(_DEPTH):
            nodes = self.children.ravel()[
                2 * nodes + (flat[rows + self.feature[nodes]] > self.threshold[nodes])
            ]
        return self.reward[nodes].mean(axis=1)

    def bend_route(self, task: Task) -> Task:
        """The task with a route that goes round what is disliked, judged by imagined runs past a post."""
        per_metre = sum(
            term.reward for term in task.rewards.terms if term.progress and "route" in term.progress.needs
        )
        if per_metre <= 0:
            return task
        clearances, speeds = np.arange(0.05, 0.7, 0.05), task.limits[0] * np.array([0.25, 0.5, 1.0])
        costs = np.zeros((2, len(clearances)))
        for side, row in zip((1, -1), costs, strict=True):
            for column, clearance in enumerate(clearances):
                post = np.array([[0.0, side * (task.robot.footprint.half_width + clearance)]])
                at = task.tracker(Aim(Pose(3.0), task.length), post).observe(_NOTHING_SEEN)
                at = replace(at, poses=np.zeros((len(speeds), 3)), velocities=np.outer(speeds, (1, 0)))
                # At the speed that suits best: slowing down may answer the complaint more cheaply.
                slowness = speeds[-1] / speeds - 1
                row[column] = np.min(
                    slowness - _DETOUR * self.felt(task, at) / (per_metre * speeds * task.period)
                )
        costs = np.maximum(costs - costs[:, -1:], 0)
        return replace(task, aversion=Aversion(clearances + _STRAYING, *costs))


def judged_steps(
    task: Task, episodes: Sequence[Episode], known: Mapping[str, Transitions], memory: int
) -> dict[str, Transitions]:
    """The newest `memory` steps of the episodes that someone watched, by episode id, oldest first.

    Long silence says nothing, since nobody may have been there. So a preference outlasts any amount of
    unattended driving.
    """
    judged: dict[str, Transitions] = {}
    spoke = [bool(episode.summary.presses or episode.summary.takeovers) for episode in episodes]
    for number, episode in reversed(list(enumerate(episodes))):
        summary = episode.summary
        if memory > 0 and any(spoke[max(0, number - WATCHED) : number + 1]):
            steps = known[summary.id] if summary.id in known else replay(_noticing(task), episode)
            # A person who has taken over is busy putting things right, and does not also complain.
            judged[summary.id] = steps if summary.presses else steps.take(steps.drivers == Driver.LEARNER)
            memory -= len(steps)
    return dict(reversed(judged.items()))


def fit_preferences(
    task: Task, judged: Sequence[Transitions], rng: np.random.Generator
) -> Preferences | None:
    steps = join(_noticing(task), judged)
    ages = np.repeat(np.arange(len(judged))[::-1], [len(part) for part in judged]) / HALF_LIFE
    return _regress(task, steps.next_states, steps.feedback, ages, rng) if steps.feedback.any() else None


def expected_feedback(task: Task, steps: Transitions) -> Array:
    """What the person would now say of each real step, whether or not they pressed for it at the time."""
    if not steps.feedback.any():
        return steps.feedback
    spoke = np.unique(steps.episodes[steps.feedback != 0])
    watched = np.isin(steps.episodes, spoke[:, None] + np.arange(WATCHED + 1))
    order = np.unique(steps.episodes[watched], return_inverse=True)[1]
    inputs, rng = np.hstack([steps.next_states, steps.actions]), np.random.default_rng(0)
    ages = (order.max() - order) / (
        QUICK_HALF_LIFE if steps.feedback.min() < 0 < steps.feedback.max() else HALF_LIFE
    )
    return _regress(task, inputs[watched], steps.feedback[watched], ages, rng).predict(inputs)


def _regress(
    task: Task, inputs: Array, feedback: Array, ages: Array, rng: np.random.Generator
) -> Preferences:
    """`ages` are in half-lives."""
    from sklearn.ensemble import ExtraTreesRegressor  # slow to import, and most skills never need it

    weights = np.maximum(0.5**ages, 1e-3)
    forest = ExtraTreesRegressor(
        _TREES, max_depth=_DEPTH, min_samples_leaf=_LEAF, random_state=rng.integers(2**31)
    )
    forest.fit(inputs, feedback, weights)
    # How often someone presses says more of their attention than of their wishes, so a step like those that
    # they did press for is worth one press, however many others they missed.
    press = abs(task.rewards.button or task.rewards.takeover)
    pressed = np.abs(feedback)
    typical = np.average(np.abs(forest.predict(inputs)), weights=pressed * weights)
    count = pressed.sum() / press
    scale = press / max(typical, 1e-9) * count / (count + _DOUBT)

    trees = [member.tree_ for member in forest.estimators_]
    roots = np.cumsum([0] + [tree.node_count for tree in trees[:-1]])
    children = [
        root + np.where(pairs < 0, np.arange(len(pairs))[:, None], pairs)
        for root, tree in zip(roots, trees, strict=True)
        for pairs in [np.column_stack([tree.children_left, tree.children_right])]
    ]
    return Preferences(
        roots=roots,
        feature=np.concatenate([np.maximum(tree.feature, 0) for tree in trees]),
        threshold=np.concatenate([tree.threshold for tree in trees]),
        children=np.vstack(children),
        reward=scale * np.concatenate([tree.value.ravel() for tree in trees]),
    )


def _noticed(task: Task) -> tuple[Measure, ...]:
    own = {feature.name for feature in task.features}
    return (*task.features, *(MEASURES[name] for name in NOTICED if name not in own))


def _noticing(task: Task) -> Task:
    return replace(task, features=_noticed(task))
