"""What "good" means, and the count of what a learner spends on getting there. Both sides race by these."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from smart_rl.experiments.trials import Arena, Stream, Trial
from smart_rl.learning.policy import Policy
from smart_rl.robot.episode import Outcome

EPISODES = 40  # in one check
SUCCESS = 0.95
SLACK = 0.1  # share of the best time
GROWTH = 1.15  # of the steps taken, from one check to the next

# Each finished episode, or the steps so far of one under way; and how to get the present policy, if any.
Entrant = Iterator[tuple[Trial | int, Callable[[], Policy] | None]]


@dataclass(frozen=True)
class Exam:
    """Episodes that nobody learns from, and the best time for each; None where there is none."""

    seed: int
    best: tuple[float | None, ...]

    def check(self, arena: Arena, policy: Policy) -> dict[str, Any]:
        """Stops as soon as driving the rest in the best time would not be enough."""
        arena = replace(arena, seed=self.seed)
        timed = [(number, best) for number, best in enumerate(self.best) if best]
        allowance = sum(best for _, best in timed)
        tried = failures = 0
        taken = needed = 0.0
        good = False
        for number, best in timed:
            trial = arena.run(Stream.EVALUATION, number, policy)
            tried += 1
            if trial.outcome is Outcome.SUCCESS:
                taken, needed = taken + trial.episode.summary.seconds, needed + best
            else:
                failures, allowance = failures + 1, allowance - best
            good = 1 - failures / len(timed) >= SUCCESS and taken - needed <= SLACK * allowance
            if not good:
                break
        return {
            "good": good,
            "tried": tried,
            "failures": failures,
            "time": taken / needed if needed else None,
        }


def until_good(arena: Arena, entrant: Entrant, exam: Exam, most_steps: int) -> dict[str, Any]:
    """What was spent up to the first check that was passed. If `good` is false, all are lower bounds."""
    steps = finished = episodes = collisions = interventions = 0
    checks: list[dict[str, Any]] = []
    began, checking = time.process_time(), 0.0
    for driven, fitted in entrant:
        if isinstance(driven, int):
            steps = finished + driven
        else:
            summary = driven.episode.summary
            steps = finished = finished + summary.steps
            episodes += 1
            collisions += driven.outcome is Outcome.COLLISION
            interventions += summary.interventions * (summary.phase == 2)
        if fitted and (not checks or steps >= min(GROWTH * checks[-1]["steps"], most_steps)):
            policy = fitted()
            paused = time.process_time()
            checks.append({"steps": steps} | exam.check(arena, policy))
            checking += time.process_time() - paused
            if checks[-1]["good"] or steps >= most_steps:
                break
    return {
        "good": checks[-1]["good"],
        "steps": steps,
        "episodes": episodes,
        "collisions": collisions,
        "interventions": interventions,
        "cpu_seconds": time.process_time() - began - checking,
        "checks": checks,
    }
