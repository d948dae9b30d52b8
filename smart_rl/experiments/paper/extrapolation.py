"""Why HEDGER: the same plain Q-learning on other regressors, with values set against the true bound.

Each sweep fits Q(s, a) to r + gamma max Q(s', .) over ten demonstrations of `corridor`. Nothing is clipped.
No true value can exceed the one reward, or fall below zero.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.figure import Figure
from sklearn.linear_model import LinearRegression
from sklearn.neural_network import MLPRegressor

from smart_rl.experiments.paper.study import Claim, Row, arena_for, curve, grouped, interval, seeds
from smart_rl.experiments.training import Training
from smart_rl.learning.memory import pair_store, pairs, remember
from smart_rl.robot.geometry import Array
from smart_rl.tasks.task import Task

WIDTHS = {"HEDGER": 1.0, "HEDGER without its hull": 1.0, "HEDGER, narrow kernel": 0.33}
REGRESSORS = (*WIDTHS, "linear", "MLP")
PROBES = 300  # pairs drawn from a box twice as wide as the data's
EVERY = 10  # sweeps between readings
TOLERANCE = 1.1  # times the bound


def plan(quick: bool) -> list[Row]:
    job = {"shown": 3, "sweeps": 40} if quick else {"shown": 10, "sweeps": 200}
    return [
        {"regressor": name, "seed": seed, **job} for name in REGRESSORS for seed in seeds(1 if quick else 5)
    ]


def run(regressor: str, seed: int, shown: int, sweeps: int) -> Row:
    """The largest size of a value, over the bound: where a backup reads it, and anywhere near the data."""
    training = Training(arena_for("corridor", "hedger", seed))
    for _ in range(shown):
        training.show("sloppy")
    task, rng = training.arena.task, np.random.default_rng(seed)
    steps = remember(task, training.episodes, None, training.arena.settings.memory).steps
    points, grid = pairs(steps), task.action_grid
    following = np.hstack([np.repeat(steps.next_states, len(grid), axis=0), np.tile(grid, (len(steps), 1))])
    middle, span = (points.max(axis=0) + points.min(axis=0)) / 2, np.ptp(points, axis=0)
    probes = middle + span * rng.uniform(-1, 1, (PROBES, len(span)))
    estimate = _estimator(regressor, task, points, np.vstack([following, probes]), seed)
    targets = rewards = steps.rewards / task.rewards.success
    visited, anywhere = [], []
    for sweep in range(1, sweeps + 1):
        values = estimate(targets)
        best = values[: len(following)].reshape(len(steps), -1).max(axis=1)
        targets = rewards + task.discount * ~steps.terminal * best
        if sweep % EVERY == 0:
            visited.append(float(np.abs(best).max()))
            anywhere.append(float(np.abs(values).max()))
    return {"visited": visited, "anywhere": anywhere}


def summarise(rows: Sequence[Row]) -> Row:
    """Geometric means, since a diverging value grows by a factor each sweep."""

    def geometric(values: Sequence[float]) -> Row:
        return {key: None if log is None else 10**log for key, log in interval(np.log10(values)).items()}

    return {
        name: {
            where: [geometric(seen) for seen in zip(*(run[where] for run in runs), strict=True)]
            for where in ("visited", "anywhere")
        }
        for name, runs in grouped(rows, "regressor").items()
    }


def claims(result: Row) -> list[Claim]:
    last = {name: one["anywhere"][-1]["mean"] for name, one in result.items()}
    narrow = last["HEDGER, narrow kernel"]
    others = ["linear", "MLP", "HEDGER without its hull"]
    return [
        Claim(
            "A regressor that extrapolates gives impossible values",
            "largest value over the true bound: " + ", ".join(f"{name} {last[name]:.3g}" for name in others),
            all(last[name] > TOLERANCE for name in others),
        ),
        Claim(
            "HEDGER does not",
            f"{last['HEDGER']:.3g} times the bound; with a narrow kernel, {narrow:.3g}",
            last["HEDGER"] <= TOLERANCE,
        ),
    ]


def draw(result: Row, figure: Figure) -> None:
    figure.set_size_inches(8, 3)
    titles = {"visited": "At visited states", "anywhere": "In a box twice as wide as the data"}
    for axes, (where, title) in zip(figure.subplots(1, 2, sharey=True), titles.items(), strict=True):
        for name, one in result.items():
            curve(axes, [EVERY * (1 + n) for n in range(len(one[where]))], one[where], name)
        axes.axhline(1, color="black", ls=":", label="true bound")
        axes.set(title=title, xlabel="sweeps", yscale="log", ylim=(0.1, 1000))
    figure.axes[0].set_ylabel("largest value, over the bound")
    figure.axes[0].legend(fontsize="small")


def _estimator(name: str, task: Task, points: Array, queries: Array, seed: int) -> Callable[[Array], Array]:
    """From targets at `points` to estimates at `queries`."""
    if name in WIDTHS:
        store = pair_store(task, 30, WIDTHS[name])
        store.hull = "without" not in name
        weights = store.fit(points, np.zeros(len(points))).weights(queries)
        return lambda targets: weights @ targets
    known, asked = ((rows - points.mean(axis=0)) / points.std(axis=0) for rows in (points, queries))
    if name == "linear":
        return lambda targets: LinearRegression().fit(known, targets).predict(asked)
    network = MLPRegressor(hidden_layer_sizes=(32, 32), learning_rate_init=0.003, random_state=seed)

    def estimate(targets: Array) -> Array:
        for _ in range(3):
            network.partial_fit(known, targets)
        return network.predict(asked)

    return estimate
