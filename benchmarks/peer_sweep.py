"""Tuning the peer with Optuna, on seeds that no reported figure uses."""

from __future__ import annotations

from dataclasses import asdict
from math import log
from statistics import mean
from typing import Any

from benchmarks import race
from benchmarks.common import Bench, lacking
from benchmarks.race_rules import EPISODES

SEARCH_SEEDS, FINAL_SEEDS = range(500, 503), range(503, 508)
TRIALS = {"corridor": 120, "obstacle": 50, "navigate": 25}
AT_ONCE = 5
MOST_STEPS = {"corridor": 200, "obstacle": 800, "navigate": 1200}
CHOICES: dict[str, tuple[Any, ...]] = {
    "demos": (1, 2, 3, 5),
    "width": (32, 64, 128),
    "rate": (5e-4, 1e-3, 2e-3, 4e-3),
    "discount": (0.9, 0.93, 0.95, 0.97, 0.99),
    "updates": (2, 4, 8, 16),
    "scale": (0.25, 0.5, 1.0, 2.0),
    "entropy": (0.001, 0.003, 0.01, 0.03, 0.1),
    "target": (-0.5, -1.0, -2.0, -3.0),
    "returns": (1, 3, 5, 8, 12),
    "tau": (0.005, 0.01, 0.02, 0.05),
    "batch": (64, 128, 256),
}


def cost(run: dict[str, Any]) -> float:
    """Log steps. Runs that were cut short are told apart by how far they got in their last checks."""
    reached = mean(check["tried"] for check in run["checks"][-3:]) / EPISODES
    return log(run["steps"]) + (not run["good"]) * (1.2 - reached)


def sweep(bench: Bench, task: str) -> list[dict[str, Any]]:
    """Each trial runs on one seed. Each seed's best, and the present settings, run on five more."""
    import optuna

    from benchmarks.peer import Tuning

    present = asdict(Tuning(**race.ENTRANTS[task]["sac"]))
    exam = race.exam_for(Bench(SEARCH_SEEDS, bench.resume), task)

    def heats(entries: list[tuple[int, dict[str, Any]]]) -> list[dict[str, Any]]:
        return bench.each_kept(race.heat, [(task, "sac", *one, exam, MOST_STEPS[task]) for one in entries])

    def tuning(trial: Any) -> dict[str, Any]:
        """By position, so that the sampler knows the values are in order."""
        return {name: row[trial.suggest_int(name, 0, len(row) - 1)] for name, row in CHOICES.items()}

    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=0, constant_liar=True))
    for _ in SEARCH_SEEDS:
        study.enqueue_trial({name: CHOICES[name].index(value) for name, value in present.items()})
    for _ in range(TRIALS[task] // AT_ONCE):
        trials = [study.ask() for _ in range(AT_ONCE)]
        runs = heats([(SEARCH_SEEDS[trial.number % len(SEARCH_SEEDS)], tuning(trial)) for trial in trials])
        for trial, run in zip(trials, runs, strict=True):
            study.tell(trial, cost(run))

    finalists = [present]
    for turn in range(len(SEARCH_SEEDS)):
        ranked = map(tuning, sorted(study.trials[turn :: len(SEARCH_SEEDS)], key=lambda trial: trial.value))
        finalists.append(next(one for one in ranked if one not in finalists))
    rows = []
    for one in finalists:
        runs = heats([(seed, one) for seed in FINAL_SEEDS])
        rows.append({"tuning": one, "cost": mean(map(cost, runs)), "steps": [run["steps"] for run in runs]})
    return sorted(rows, key=lambda row: row["cost"])


def run(bench: Bench) -> dict[str, Any]:
    return lacking("stable_baselines3") or lacking("optuna") or {task: sweep(bench, task) for task in TRIALS}
