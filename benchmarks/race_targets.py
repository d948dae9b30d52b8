"""Each target, beside the figure that the latest results give for it."""

from __future__ import annotations

import json
from collections.abc import Iterator
from itertools import pairwise
from statistics import mean, median
from typing import Any

import click

from benchmarks.common import RESULTS, Bench

Row = dict[str, Any]


def measured(figures: Any) -> bool:
    return bool(figures) and "skipped" not in figures


def at_least(what: str, figure: float, target: float, note: str = "") -> Row:
    return {"what": what, "figure": figure, "target": f">= {target:g}", "met": figure >= target, "note": note}


def at_most(what: str, figure: float, target: float) -> Row:
    return {"what": what, "figure": figure, "target": f"<= {target:g}", "met": figure <= target, "note": ""}


def saving(what: str, ours: list[Row], theirs: list[Row], key: str, target: float) -> Row:
    """SAC's median over ours; for stops, which are few, the totals. A run cut short only gives a bound."""
    middle = sum if key == "interventions" else median
    own, other = (middle(run[key] for run in runs) for runs in (ours, theirs))
    finished = [all(run["good"] for run in runs) for runs in (ours, theirs)]
    notes = ["some of our runs were cut short"] * (not finished[0])
    notes += ["some of SAC's runs were cut short"] * (not finished[1])
    notes += [f"ours is 0, and SAC's {other}"] * (not own)
    row = at_least(what, other / (own or 1), target, "; ".join(notes))
    return row | {"met": finished[0] and other >= target * own}


def race(results: Row) -> Iterator[Row]:
    for task, learners in results.items():
        for name in [name for name in learners if name != "sac"]:
            ours, theirs, who = learners[name], learners["sac"], f"{task}, {name}"
            yield at_most(f"{who}: collisions", sum(run["collisions"] for run in ours), 0)
            if measured(theirs):
                yield saving(f"{who}: fewer steps", ours, theirs, "steps", 20 if name == "lookahead" else 2)
                yield saving(f"{who}: less CPU", ours, theirs, "cpu_seconds", 10)
                if name == "lookahead":
                    yield saving(f"{who}: fewer interventions", ours, theirs, "interventions", 10)


def ablations(results: Row) -> Iterator[Row]:
    ours, theirs = (
        [seconds for run in results["navigate"][name] for seconds in run["seconds"]]
        for name in ("lookahead", "formula")
    )
    yield at_least("navigate: success", mean(seconds is not None for seconds in ours), 0.99)
    own, other = map(sum, zip(*(pair for pair in zip(ours, theirs, strict=True) if all(pair)), strict=True))
    yield at_most("navigate: time over the formula's", own / other, 1)


def barn(results: list[Row], where: str = "BARN", success: float = 0.99) -> Iterator[Row]:
    yield at_least(f"{where}: success", mean(run["success"] for run in results), success)
    yield at_least(f"{where}: score", mean(run["score"] for run in results), 0.49)


def barn_gazebo(results: list[Row]) -> Iterator[Row]:
    return barn(results, "BARN in Gazebo", 0.98)


def speed(results: Row) -> Iterator[Row]:
    shares = [case["share_of_period"] for case in results["decision"].values() if measured(case)]
    yield at_most("decision: 99th percentile over the period", max(shares), 0.1)
    yield at_most("HEDGER over KNeighborsRegressor", max(case["ratio"] for case in results["prediction"]), 3)
    if measured(results["simulator"]):
        yield at_least("simulator over IR-SIM", min(case["ratio"] for case in results["simulator"]), 10)


def speed_commands(results: Row) -> Iterator[Row]:
    yield at_most("--help over importing NumPy", results["help"]["ratio"], 2)
    if measured(results["import"]):
        short, long = results["import"]
        for bag in (short, long):
            yield at_least(f"import {bag['bag']}: times real time", bag["real_times"], 100)
        yield at_most("import: memory for 10x the bag", long["peak_mb"] / short["peak_mb"], 1.1)


def speed_scaling(results: list[Row]) -> Iterator[Row]:
    for name in ("lookahead", "hedger"):
        for key, what, target in (("decision_ms", "decision", 1.5), ("learn_seconds", "learning", 12)):
            growth = max(large[name][key] / small[name][key] for small, large in pairwise(results))
            yield at_most(f"10x the experience, {name}: {what} time", growth, target)
    yield at_most(f"MB resident at {results[-1]['steps']:,} steps", results[-1]["peak_mb"], 500)


def judged(results: Row) -> list[Row]:
    parts = (race, ablations, barn, barn_gazebo, speed, speed_commands, speed_scaling)
    return [
        row for part in parts if measured(results.get(part.__name__)) for row in part(results[part.__name__])
    ]


def run(bench: Bench) -> list[Row]:
    rows = judged(json.loads(RESULTS.read_text()) if RESULTS.exists() else {})
    for row in rows:
        verdict = "met" if row["met"] else "MISSED"
        click.echo(
            f"{row['what']:52}{row['figure']:9.4g} {row['target']:8}{verdict:7}{row['note']}", err=True
        )
    return rows
