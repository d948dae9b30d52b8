"""CPU time of one decision, of HEDGER against scikit-learn, and of the simulator against IR-SIM."""

from __future__ import annotations

import math
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import yaml
from sklearn.neighbors import KNeighborsRegressor

from benchmarks import barn
from benchmarks.common import Bench, arena_for, cpu_seconds, lacking, shown
from smart_rl.experiments.trials import Arena, Stream
from smart_rl.learning.estimator import Hedger
from smart_rl.learning.policy import Policy
from smart_rl.robot.body import TICK
from smart_rl.robot.description import Robot, load_robot
from smart_rl.robot.geometry import STILL, Pose, Velocity
from smart_rl.settings import Physics
from smart_rl.sim.scenarios import Scenario
from smart_rl.sim.simulator import Simulator
from smart_rl.sim.world import World

BEAMS = 1080
DECISIONS = 1000
CIRCLING = Velocity(0.3, 0.6)


def decisions(arenas: list[Arena], policy: Policy) -> dict[str, float]:
    """From raw beams to the guarded command, on each tick that decides. The arenas take turns."""
    spent: list[float] = []
    number = 0
    while len(spent) < DECISIONS:
        arena = arenas[number % len(arenas)]
        robot = replace(arena.task.robot, lidar=replace(arena.task.robot.lidar, beams=BEAMS))
        arena = replace(arena, task=replace(arena.task, robot=robot))
        loop, simulator = arena.begin(Stream.EVALUATION, number, policy)
        cast = simulator.beams
        while loop.attempt:
            beams, before = cast(), loop.choice
            simulator.beams = lambda beams=beams: beams  # casting rays is the lidar's work
            began = time.process_time()
            command = loop.tick(simulator.time, simulator.inputs()).command
            if loop.choice and loop.choice is not before:
                spent.append(time.process_time() - began)
            simulator.step(command or STILL)
        number += 1
    median, worst = (1000 * np.percentile(spent, [50, 99])).tolist()
    return {"median_ms": median, "p99_ms": worst, "share_of_period": worst / 1000 / arena.task.period}


def decision_times(seed: int) -> dict[str, Any]:
    figures = {}
    for task, learner, demos in (
        ("corridor", "hedger", 25),
        ("obstacle", "hedger", 25),
        ("obstacle", "lookahead", 3),
        ("navigate", "lookahead", 3),
    ):
        arena = arena_for(task, seed, learner=learner)
        figures[f"{task} {learner}"] = decisions([arena], shown(arena, demos).policy)
    jackal = barn.taught(seed)
    figures["navigate jackal"] = decisions([jackal.arena], jackal.policy)
    figures["barn jackal"] = lacking(data="barn") or decisions(
        [arena for arena, _ in barn.courses(jackal.arena)[::3]], jackal.policy
    )
    return figures


def prediction(seed: int, stored: int, angle: bool) -> dict[str, Any]:
    """5,000 queries in four columns. scikit-learn cannot wrap an angle, so it is spared that."""
    rng = np.random.default_rng(seed)
    points, queries = (rng.uniform(-math.pi, math.pi, (count, 4)) for count in (stored, 5000))
    ours, theirs = (
        cpu_seconds(lambda model=model: model.predict(queries), repeats=5)
        for model in (
            Hedger(30, angles=[angle, False, False, False]).fit(points, points.sum(axis=1)),
            KNeighborsRegressor(30, weights="distance").fit(points, points.sum(axis=1)),
        )
    )
    return {"stored": stored, "angle": angle, "seconds": ours, "knn_seconds": theirs, "ratio": ours / theirs}


def simulators(seed: int, pillars: int) -> dict[str, Any]:
    """In each step, both move a disc among pillars, check for contact and cast 360 noisy beams."""
    rng, robot = np.random.default_rng(seed), load_robot("generic")
    places = rng.uniform(0.5, 9.5, (4 * pillars, 2))
    places = places[np.hypot(*(places - 5).T) > 1.2][:pillars]
    corners = np.array([(0.0, 0), (10, 0), (10, 10), (0, 10), (0, 0)])
    world = World(np.hstack([corners[:-1], corners[1:]]), np.column_stack([places, np.full(pillars, 0.2)]))
    simulator = Simulator(robot, Scenario(world, Pose(5, 4.5)), rng, Physics())
    other = _ir_sim(robot, corners.tolist(), places.tolist())

    def step_ours() -> Any:
        simulator.step(CIRCLING)
        return simulator.beams().ranges

    def step_theirs() -> Any:
        other.step(np.array(CIRCLING)[:, None])
        return other.get_lidar_scan()["ranges"]

    # In turns, so that a change in the machine's load falls on both.
    rounds = [
        [cpu_seconds(lambda s=s: [s() for _ in range(50)]) for s in (step_ours, step_theirs)]
        for _ in range(7)
    ]
    ours, theirs = (50 / np.min(rounds, axis=0)).tolist()
    nearest = [float(np.min(step())) for step in (step_ours, step_theirs)]
    if simulator.collided or other.robot.collision or abs(nearest[0] - nearest[1]) > 0.2:
        raise RuntimeError(f"the two simulators did not run the same drive: nearest returns {nearest}")
    return {
        "pillars": pillars,
        "steps_a_second": ours,
        "ir_sim_steps_a_second": theirs,
        "ratio": ours / theirs,
    }


def _ir_sim(robot: Robot, corners: list[Any], places: list[Any]) -> Any:
    import irsim

    lidar = {"name": "lidar2d", "range_max": robot.lidar.range_max, "angle_range": 6.28, "number": 360}
    document = {
        "world": {"width": 10, "height": 10, "step_time": TICK},
        "robot": {
            "kinematics": {"name": "diff"},
            "shape": {"name": "circle", "radius": robot.footprint.radius},
            "state": [5, 4.5, 0],
            "sensors": [lidar | {"noise": True, "std": Physics().lidar_noise}],
        },
        "obstacle": [
            {"shape": {"name": "linestring", "vertices": corners}, "state": [0, 0, 0]},
            *({"shape": {"name": "circle", "radius": 0.2}, "state": [*place, 0]} for place in places),
        ],
    }
    with TemporaryDirectory() as folder:
        Path(folder, "room.yaml").write_text(yaml.safe_dump(document))
        return irsim.make(f"{folder}/room.yaml", display=False, disable_all_plot=True, log_level="ERROR")


def run(bench: Bench) -> dict[str, Any]:
    seed = bench.seeds[0]
    return {
        "decision": decision_times(seed),
        "prediction": [
            prediction(seed, stored, angle) for stored in (2000, 100_000) for angle in (False, True)
        ],
        "simulator": lacking("irsim") or [simulators(seed, pillars) for pillars in (1, 10, 50)],
    }
