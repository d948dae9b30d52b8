"""The main job in the built-in simulator: each learner against its teacher, and the safety stop."""

from __future__ import annotations

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from benchmarks.common import Bench, arena_for, shown
from smart_rl.control.authority import Phase
from smart_rl.control.teachers import Readings
from smart_rl.experiments.evaluation import best_seconds, evaluate
from smart_rl.experiments.training import Training
from smart_rl.experiments.trials import Stream
from smart_rl.robot.description import PRESETS
from smart_rl.robot.episode import Outcome, Recording
from smart_rl.robot.geometry import STILL
from smart_rl.settings import Physics
from smart_rl.sim.judge import Score
from smart_rl.sim.scenarios import make_stage

EPISODES = 200
RAMMINGS = 1000
BASES = (Physics(), Physics(delay=0.1), Physics(lag=0.01))
LESSONS = {"hedger": (10, 40), "lookahead": (3, 0)}  # episodes shown, and practised


def against_teacher(seed: int, task: str, learner: str) -> dict[str, Any]:
    demos, practice = LESSONS[learner]
    training = shown(arena_for(task, seed, learner=learner), demos)
    for _ in range(practice):
        training.practise()
    ours = evaluate(training.arena, training.policy, EPISODES)
    theirs = evaluate(training.arena, "sloppy", EPISODES // 2)
    return asdict(ours) | {
        "teacher_success": theirs.success_rate,
        "teacher_seconds": theirs.mean_seconds,
        "best_seconds": best_seconds(training.arena, EPISODES),
    }


def long_corridor(seed: int) -> dict[str, Any]:
    """20 m with doorways and an open end. All 20 practice episodes follow from one request."""
    arena = arena_for("corridor", seed, "turtlebot3_burger")
    settings, aim = replace(arena.settings, length=20.0), replace(arena.task.default_aim(), length=20.0)
    arena = replace(arena, settings=settings, stage=make_stage(arena.task, aim, "doorways"))
    training = shown(arena, 5)
    practised = _practise_back_and_forth(training, 20)
    ours, theirs = (evaluate(arena, driver, 20) for driver in (training.policy, "sloppy"))
    return asdict(ours) | {"practice": practised, "teacher_seconds": theirs.mean_seconds}


def _practise_back_and_forth(training: Training, episodes: int) -> dict[str, Any]:
    loop, simulator = training.arena.begin(Stream.TRAINING, 1000, training.policy)
    loop.discard_episode()
    loop.take_effects()
    loop.conduct = replace(loop.conduct, practice=episodes)
    loop.start_episode()
    results = []
    while loop.status.running and loop.status.phase is Phase.DRIVING:
        output = loop.tick(simulator.time, simulator.inputs())
        simulator.step(output.command or STILL)
        for episode in output.effects:
            if isinstance(episode, Recording):
                results.append((episode.summary.outcome, episode.summary))
                training.episodes.append(episode)
                loop.set_policy(training.policy)
    return asdict(Score.of(results)) | {"touched": simulator.collided}


def at_walls(readings: Readings) -> tuple[float, float]:
    """Flat out at the nearest obstacle, with a swerve or a reverse that depends only on what it sees."""
    dice = np.random.default_rng(int(1e6 * abs(readings["clearance"])))
    speed = readings.task.robot.max_speed * dice.choice([1, -1], p=[0.9, 0.1])
    return speed, 3 * readings["obstacle_bearing"] + dice.normal(0, 1.5)


def ramming(seed: int, robot: str, episodes: int) -> dict[str, int]:
    """Ten-second episodes in the generated rooms, on each of `BASES` in turn."""
    arena = arena_for("navigate", seed, robot)
    task = arena.task
    # No route is planned, which this teacher would ignore anyway.
    task = replace(task, features=task.features[1:], rewards=replace(task.rewards, terms=()))
    task = replace(task, time_limit=10, limit_stretches=False)
    trials = [
        replace(arena, task=task, physics=BASES[number % len(BASES)]).run(
            Stream.EVALUATION, number, f"{__name__}:at_walls"
        )
        for number in range(episodes)
    ]
    return {
        "episodes": episodes,
        "collisions": sum(trial.outcome is Outcome.COLLISION for trial in trials),
        "interventions": sum(trial.episode.summary.interventions for trial in trials),
    }


def run(bench: Bench) -> dict[str, Any]:
    figures = {
        f"{learner}/{task}": bench.each_seed(against_teacher, task, learner, most=3)
        for learner, tasks in (
            ("hedger", ["corridor", "obstacle"]),
            ("lookahead", ["corridor", "obstacle", "navigate"]),
        )
        for task in tasks
    }
    robots = sorted(path.stem for path in PRESETS.glob("*.yaml"))
    each = -(-RAMMINGS // len(robots))
    rammed = bench.each(ramming, [(bench.seeds[0], robot, each) for robot in robots])
    return figures | {
        "long_corridor": bench.each_seed(long_corridor, most=3),
        "ramming": dict(zip(robots, rammed, strict=True)),
    }
