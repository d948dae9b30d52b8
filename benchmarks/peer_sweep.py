"""Tuning the peer: settings drawn round the best so far, raced on seeds that no reported figure uses."""

from __future__ import annotations

from dataclasses import asdict
from statistics import median
from typing import Any

import numpy as np

from benchmarks import race
from benchmarks.common import Bench, lacking

SEEDS = range(500, 505)
DRAWS, FINALISTS = 24, 4
MOST_STEPS = {"corridor": 250, "obstacle": 900}  # a run that needs more has lost already
CHOICES: dict[str, tuple[Any, ...]] = {
    "demos": (1, 2, 3, 5),
    "width": (32, 64, 128),
    "rate": (1e-3, 2e-3, 4e-3),
    "discount": (0.9, 0.95, 0.97, 0.99),
    "updates": (4, 8, 16),
    "scale": (0.25, 0.5, 1.0, 2.0),
    "entropy": (0.003, 0.01, 0.03, 0.1),
    "target": (-0.5, -1.0, -2.0),
    "returns": (3, 5, 8, 12),
    "tau": (0.01, 0.02, 0.05),
    "batch": (64, 128),
}


def sweep(bench: Bench, task: str) -> list[dict[str, Any]]:
    """Every draw runs on one seed. The best few and the present settings run on four more; best first."""
    from benchmarks.peer import Tuning

    rng, present = np.random.default_rng(0), asdict(Tuning(**race.ENTRANTS[task]["sac"]))
    exam = race.exam_for(Bench(SEEDS, bench.resume), task)

    def steps(tunings: list[dict[str, Any]], seeds: range) -> list[list[int]]:
        calls = [(task, "sac", seed, tuning, exam, MOST_STEPS[task]) for tuning in tunings for seed in seeds]
        runs = bench.each_kept(race.heat, calls)
        return np.reshape([run["steps"] for run in runs], (len(tunings), -1)).tolist()

    drawn = [
        present | {name: rng.choice(values).item() for name, values in CHOICES.items() if rng.random() < 0.4}
        for _ in range(DRAWS)
    ]
    drawn = [tuning for tuning in drawn if tuning != present]
    ranks = np.argsort(np.ravel(steps(drawn, SEEDS[:1])))
    finalists = [present, *(drawn[rank] for rank in ranks[:FINALISTS])]
    rows = zip(finalists, steps(finalists, SEEDS[1:]), strict=True)
    return sorted(
        ({"tuning": one, "steps": taken} for one, taken in rows), key=lambda row: median(row["steps"])
    )


def run(bench: Bench) -> dict[str, Any]:
    return lacking("stable_baselines3") or {task: sweep(bench, task) for task in MOST_STEPS}
