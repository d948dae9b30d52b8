"""The race: robot steps, safety stops and CPU time until a learner is good, against SAC."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from benchmarks.common import Bench, arena_for, lacking, shown
from benchmarks.race_rules import EPISODES, Entrant, Exam, until_good
from benchmarks.rivals import formula
from smart_rl.control.loop import Loop
from smart_rl.control.ports import Inputs
from smart_rl.experiments.training import Training
from smart_rl.experiments.trials import Arena, Stream
from smart_rl.learning.learners import load_learner
from smart_rl.robot.episode import Outcome
from smart_rl.sim.optimum import least_seconds
from smart_rl.sim.simulator import Simulator

SEEDS = 5
MOST_STEPS = 3000
GLIMPSE = 4
# For each task, its learners and their settings, as chosen on seeds below 1000. SAC's are a `peer.Tuning`.
ENTRANTS: dict[str, dict[str, dict[str, Any]]] = {
    "corridor": {
        "lookahead": {"glimpse": GLIMPSE},
        "hedger": {},
        "sac": {"updates": 8, "demos": 1, "rate": 1e-3, "discount": 0.99},
    },
    "obstacle": {
        "lookahead": {"glimpse": GLIMPSE},
        "hedger": {"exploration": 0.2},
        "sac": {"updates": 8, "scale": 1.0, "entropy": 0.03},
    },
    "navigate": {
        "lookahead": {"glimpse": GLIMPSE},
        "sac": {
            "updates": 8,
            "rate": 1e-3,
            "discount": 0.95,
            "scale": 1.0,
            "entropy": 0.03,
            "target": -2.0,
            "batch": 64,
        },
    },
}


def best_times(task: str, seed: int, episodes: int = EPISODES) -> list[float | None]:
    """The reference optimum of each episode. `navigate` has none, so the tuned formula's time stands in."""
    arena = arena_for(task, seed)
    if arena.task.fixed_speed:
        scenarios = (arena.scenario(Stream.EVALUATION, number) for number in range(episodes))
        return [
            least_seconds(arena.task, arena.task.default_aim(), one, arena.physics.lag) for one in scenarios
        ]
    driver = formula(shown(arena, 3))
    trials = (arena.run(Stream.EVALUATION, number, driver) for number in range(episodes))
    return [trial.episode.summary.seconds if trial.outcome is Outcome.SUCCESS else None for trial in trials]


def ours(arena: Arena, demos: int = 3, glimpse: int = 0, **settings: Any) -> Entrant:
    """With `glimpse`, the first demonstration is ended after that many steps, as a user may end it."""

    def end_early(simulator: Simulator, loop: Loop, inputs: Inputs) -> None:
        if simulator.time >= glimpse * arena.task.period:
            loop.end_episode()

    arena = replace(arena, settings=replace(arena.settings, **settings))
    training = Training(replace(arena, operator=end_early))
    if glimpse:
        yield training.show("sloppy"), lambda: training.policy
    training.arena = arena
    for _ in range(demos - bool(glimpse)):
        yield training.show("sloppy"), lambda: training.policy
    while True:
        yield training.practise(), lambda: training.policy


def heat(
    task: str, learner: str, seed: int, settings: dict[str, Any], exam: Exam, most: int
) -> dict[str, Any]:
    if learner == "sac":
        from benchmarks.peer import Peer, Tuning

        arena = arena_for(task, seed)
        entrant = Peer(arena, Tuning(**settings)).episodes()
    else:
        arena = arena_for(task, seed, learner=learner)
        load_learner(arena.task, arena.settings)  # imports are timed for neither side
        entrant = ours(arena, **settings)
    return {"seed": seed} | until_good(arena, entrant, exam, most)


def exam_for(bench: Bench, task: str) -> Exam:
    """One for all seeds, since finding the best times is costly."""
    seed = bench.seeds[0]
    return Exam(seed, tuple(bench.each_kept(best_times, [(task, seed)])[0]))


def heats(bench: Bench, task: str, learner: str) -> list[dict[str, Any]]:
    rest = (ENTRANTS[task][learner], exam_for(bench, task), MOST_STEPS)
    return bench.each_kept(heat, [(task, learner, seed, *rest) for seed in bench.seeds[:SEEDS]])


def run(bench: Bench) -> dict[str, Any]:
    no_peer = lacking("stable_baselines3")
    return {
        task: {name: no_peer if name == "sac" and no_peer else heats(bench, task, name) for name in learners}
        for task, learners in ENTRANTS.items()
    }
