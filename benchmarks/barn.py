"""The BARN worlds in the built-in simulator: a Jackal, taught in generated rooms, with no map.

BARN is by Perille, Truong, Xiao and Stone (https://github.com/Daffan/the-barn-challenge).
"""

from __future__ import annotations

import csv
from dataclasses import replace
from typing import Any

import numpy as np

from benchmarks.common import SHARED_DATA, Bench, arena_for, lacking, shown
from smart_rl.experiments.jobs import load_floor
from smart_rl.experiments.training import Training
from smart_rl.experiments.trials import Arena, Stream
from smart_rl.robot.episode import Outcome
from smart_rl.robot.geometry import Pose
from smart_rl.settings import Physics
from smart_rl.sim.scenarios import make_stage

SEEDS = 5
FOLDER = SHARED_DATA / "barn"
START, GOAL = Pose(-2.25, 3.0, 1.57), Pose(-2.25, 13.0)
GOAL_RADIUS, TIME_LIMIT, TOP_SPEED = 1.0, 100.0, 2.0


def worlds() -> dict[int, float]:
    """Each world's number, and the length of its reference path."""
    with (FOLDER / "worlds.csv").open() as file:
        return {int(row["world"]): float(row["path_length_m"]) for row in csv.DictReader(file)}


def score(success: bool, seconds: float, path_length: float) -> float:
    """BARN's own measure, at best 0.5."""
    least = path_length / TOP_SPEED
    return success * least / min(max(seconds, 2 * least), 8 * least)


def taught(seed: int) -> Training:
    return shown(arena_for("navigate", seed, "jackal", physics=Physics(delay=0.1)), 3)


def courses(arena: Arena) -> list[tuple[Arena, int]]:
    task = arena.task.ending_at(GOAL_RADIUS, TIME_LIMIT)
    floors = {number: load_floor(FOLDER / f"world_{number}.yaml") for number in worlds()}
    return [
        (
            replace(arena, task=task, stage=make_stage(task, task.default_aim(), "", floor, START, GOAL)),
            number,
        )
        for number, floor in floors.items()
    ]


def tally(results: list[tuple[Outcome, Any]]) -> dict[str, Any]:
    """From each world's outcome, and a record of its `seconds` and `interventions`."""
    runs = [
        {
            "world": number,
            "outcome": outcome.value,
            "seconds": record.seconds,
            "interventions": record.interventions,
            "score": score(outcome is Outcome.SUCCESS, record.seconds, length),
        }
        for (number, length), (outcome, record) in zip(worlds().items(), results, strict=True)
    ]
    return {
        "success": np.mean([one["outcome"] == "success" for one in runs]),
        "score": np.mean([one["score"] for one in runs]),
        "runs": runs,
    }


def tour(seed: int) -> dict[str, Any]:
    training = taught(seed)
    trials = (
        arena.run(Stream.EVALUATION, number, training.policy) for arena, number in courses(training.arena)
    )
    return tally([(trial.outcome, trial.episode.summary) for trial in trials])


def run(bench: Bench) -> Any:
    return lacking(data="barn") or bench.each_kept(tour, [(seed,) for seed in bench.seeds[:SEEDS]])
