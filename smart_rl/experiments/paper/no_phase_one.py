"""What skipping phase 1 costs: hours of robot time to the first reward, and to a good policy."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure

from smart_rl.experiments.paper.study import Claim, Row, arena_for, bars, grouped, interval, seeds
from smart_rl.experiments.training import Training
from smart_rl.robot.episode import Outcome

DISTANCES = (1.0, 2.0, 3.0)
CONDITIONS = {"hedger, 5 shown": ("hedger", 5), "hedger": ("hedger", 0), "published": ("published", 0)}
HOURS = 0.3  # at which a run stops, unless it tests one of the paper's own figures
PAPER_HOURS = {("corridor", 8.0, "published"): 2.0, ("obstacle_paper", 2.0, "published"): 6.0}
WINDOW = 10  # a policy is good once all but one of this many practice episodes in a row succeed
MEMORY = 3000  # steps; it keeps the hundreds of refits quick


def plan(quick: bool) -> list[Row]:
    places = [("obstacle_paper", distance) for distance in DISTANCES] + [("corridor", 8.0)]
    return [
        {"task": task, "distance": distance, "condition": name, "seed": seed}
        | {"hours": 0.03 if quick else PAPER_HOURS.get((task, distance, name), HOURS)}
        for task, distance in places
        for name in CONDITIONS
        for seed in seeds(1 if quick else 3)
    ]


def run(task: str, distance: float, condition: str, seed: int, hours: float) -> Row:
    """Hours of driving, the teacher's included, to each milestone; None if `hours` were not enough."""
    learner, shown = CONDITIONS[condition]
    arena = arena_for(task, learner, seed, distance)
    training = Training(replace(arena, settings=replace(arena.settings, memory=MEMORY)))
    driven, first, good = 0.0, None, None
    reached: list[bool] = []
    while driven < hours and good is None:
        trial = training.show("sloppy") if len(reached) < shown else training.practise()
        driven += trial.episode.summary.seconds / 3600
        reached.append(trial.outcome is Outcome.SUCCESS)
        first = first or (driven if reached[-1] else None)
        if len(reached) >= shown + WINDOW and sum(reached[-WINDOW:]) >= WINDOW - 1:
            good = driven
    return {"first_reward": first, "good_policy": good, "arrivals": sum(reached) / len(reached)}


def summarise(rows: Sequence[Row]) -> Row:
    """A run that never got there counts as the whole time allowed, so such means are lower bounds."""

    def summary(runs: list[Row]) -> Row:
        hours = runs[0]["hours"]
        result: Row = {
            "runs": len(runs),
            "hours_allowed": hours,
            "arrivals": interval((run["arrivals"] for run in runs), 0, 1),
        }
        for milestone in ("first_reward", "good_policy"):
            result[f"hours_to_{milestone}"] = interval((run[milestone] or hours for run in runs), 0)
            result[f"reached_{milestone}"] = sum(run[milestone] is not None for run in runs)
        return result

    places = {
        f"{runs[0]['task']}, {runs[0]['distance']:g} m": {
            name: summary(some) for name, some in grouped(runs, "condition").items()
        }
        for runs in grouped(rows, "task", "distance").values()
    }
    return {"places": places}


def claims(result: Row) -> list[Claim]:
    def line(place: str, claim: str, paper_hours: float) -> Claim:
        conditions = result["places"][place]
        ours = "; ".join(f"{name}: {_told(one)}" for name, one in conditions.items())
        alone = conditions["published"]
        most_needed_longer = alone["reached_good_policy"] < alone["runs"] / 2
        is_undecided = most_needed_longer and alone["hours_allowed"] < paper_hours
        return Claim(claim, ours, None if is_undecided else most_needed_longer)

    both = [result["places"][place] for place in ("corridor, 8 m", "obstacle_paper, 2 m")]
    ratios = [
        one["hedger"]["hours_to_good_policy"]["mean"] / one["hedger, 5 shown"]["hours_to_good_policy"]["mean"]
        for one in both
    ]
    return [
        line("corridor, 8 m", "With no phase 1, the corridor takes over 2 hours", 2),
        line("obstacle_paper, 2 m", "With no phase 1, the obstacle task at 2 m takes over 6 hours", 6),
        Claim(
            "With no phase 1, 25% of episodes reach the goal at 2 m",
            "; ".join(f"{name}: {one['arrivals']['mean']:.0%}" for name, one in both[1].items()),
            both[1]["published"]["arrivals"]["max"] >= 0.25 >= both[1]["published"]["arrivals"]["min"],
        ),
        Claim(
            "Phase 1 shortens learning",
            f"without it `hedger` takes at least {ratios[0]:.1f} times as long in the corridor, "
            f"and {ratios[1]:.1f} times with the obstacle at 2 m",
            min(ratios) > 1,
        ),
    ]


def draw(result: Row, figure: Figure) -> None:
    figure.set_size_inches(8, 3)
    places = result["places"]
    for axes, goal in zip(figure.subplots(1, 2, sharey=True), ("first_reward", "good_policy"), strict=True):
        for shift, name in enumerate(CONDITIONS):
            spans = [place[name][f"hours_to_{goal}"] for place in places.values()]
            across = np.arange(len(places)) + 0.27 * (shift - 1)
            bars(axes, across, spans, name)
            stops = [place[name]["hours_allowed"] for place in places.values()]
            axes.plot(across, stops, "k_", label=None if shift else "runs stop here")
        axes.set(title=f"Hours to a {goal.replace('_', ' ')}", yscale="log", ylim=(0.002, 60))
        axes.set_xticks(range(len(places)), [place.replace(", ", "\n") for place in places], fontsize="small")
    figure.axes[0].legend(ncol=2, fontsize="small")


def _told(one: Row) -> str:
    minutes, reached = 60 * one["hours_to_good_policy"]["mean"], one["reached_good_policy"]
    if reached == one["runs"]:
        return f"{minutes:.0f} min"
    return f"over {minutes:.0f} min ({reached} of {one['runs']} runs got there)"
