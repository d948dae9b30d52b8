"""What the experiments share: their contract, their arenas, and means with 95% intervals."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Protocol

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike
from scipy import stats

from smart_rl.experiments.evaluation import best_seconds, evaluate
from smart_rl.experiments.trials import Arena
from smart_rl.learning.policy import Policy
from smart_rl.robot.description import load_robot
from smart_rl.robot.geometry import Array, Pose
from smart_rl.settings import Settings
from smart_rl.sim.scenarios import make_stage
from smart_rl.tasks.reading import load_task

Row = dict[str, Any]
FIRST_SEED = 4000
TEST_SEED = 2000  # of the starts on which policies are scored
LEARNERS = {
    "hedger": Settings(learner="hedger"),
    "published": Settings(learner="hedger", update="published"),
    "tabular": Settings(learner="tabular"),
    "lookahead": Settings(learner="lookahead"),
}


@dataclass(frozen=True)
class Claim:
    claim: str
    ours: str
    holds: bool | None  # None where the paper asked, and claimed nothing


class Experiment(Protocol):
    def plan(self, quick: bool) -> list[Row]:
        """The keyword arguments of each `run`."""

    def run(self, *args: Any, **job: Any) -> Row:
        """One seed of one condition, in plain JSON types."""

    def summarise(self, rows: Sequence[Row]) -> Row:
        """The experiment's result, from each run's arguments and results together."""

    def claims(self, result: Row) -> list[Claim]: ...

    def draw(self, result: Row, figure: Figure) -> None: ...


def seeds(count: int) -> range:
    return range(FIRST_SEED, FIRST_SEED + count)


def arena_for(name: str, learner: str, seed: int, distance: float = 0.0, world: str = "") -> Arena:
    """A shipped task on the generic robot, with no safety stop, and its goal at `distance` if given."""
    task = load_task(name, load_robot("generic"))
    if distance and task.goal:
        task = replace(task, goal=replace(task.goal, default=Pose(distance)))
    return Arena(
        task, LEARNERS[learner], make_stage(task, task.default_aim(), world), seed, safety_stop=False
    )


def score(arena: Arena, driver: str | Policy, episodes: int) -> Row:
    """Success rate, and the successes' mean seconds, from starts that no run trains on."""
    result = evaluate(replace(arena, seed=TEST_SEED), driver, episodes)
    return {"success": result.success_rate, "seconds": result.mean_seconds}


@cache
def optimum(name: str, episodes: int, distance: float = 0.0) -> float:
    """The least mean seconds over the starts that `score` uses."""
    seconds = best_seconds(arena_for(name, "hedger", TEST_SEED, distance), episodes)
    assert seconds is not None
    return seconds


def grouped(rows: Iterable[Row], *keys: str) -> dict[str, list[Row]]:
    groups: dict[str, list[Row]] = {}
    for row in rows:
        groups.setdefault(", ".join(str(row[key]) for key in keys), []).append(row)
    return groups


def interval(values: Iterable[float | None], least: float = -np.inf, most: float = np.inf) -> Row:
    """The mean over seeds and its 95% interval by Student's t, cut to what is possible. Skips None."""
    known = np.array([value for value in values if value is not None], dtype=float)
    if not len(known):
        return dict.fromkeys(("mean", "low", "high", "min", "max"))
    mean = float(known.mean())
    low = high = None
    if len(known) > 1:
        half = float(stats.t.ppf(0.975, len(known) - 1) * stats.sem(known))
        low, high = max(least, mean - half), min(most, mean + half)
    return {"mean": mean, "low": low, "high": high, "min": float(known.min()), "max": float(known.max())}


def scores(rows: Iterable[Row]) -> Row:
    """Several seeds' `score`s as intervals."""
    rows = list(rows)
    return {
        "success": interval((row["success"] for row in rows), 0, 1),
        "seconds": interval((row["seconds"] for row in rows), 0),
    }


def told(scored: Row) -> str:
    """`scores` in words."""
    seconds = scored["seconds"]["mean"]
    return f"{scored['success']['mean']:.0%}" + (f" in {seconds:.1f} s" if seconds else "")


def curve(axes: Axes, x: Sequence[float], intervals: Sequence[Row], label: str) -> None:
    """Means with whiskers. Each curve's whiskers stand a little aside, so that none hides another."""
    mean, low, high = _columns(intervals)
    aside = 0.007 * len(axes.collections) * np.ptp(x)
    (line,) = axes.plot(x, mean, label=label, marker="o", markersize=3)
    axes.vlines(np.add(x, aside), low, high, color=line.get_color(), alpha=0.35, linewidth=1)


def bars(axes: Axes, x: ArrayLike, intervals: Sequence[Row], label: str, width: float = 0.25) -> None:
    mean, low, high = _columns(intervals)
    axes.bar(x, mean, width, yerr=np.nan_to_num([mean - low, high - mean]), label=label, ecolor="0.3")


def _columns(intervals: Sequence[Row]) -> list[Array]:
    return [np.array([one[key] for one in intervals], dtype=float) for key in ("mean", "low", "high")]
