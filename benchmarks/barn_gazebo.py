"""The skills and worlds of `barn`, in Gazebo, with learning off."""

from __future__ import annotations

import sys
from contextlib import redirect_stdout
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks import barn
from benchmarks.common import Bench, lacking, skipped
from smart_rl.errors import UserError
from smart_rl.experiments.jobs import make_arena
from smart_rl.experiments.trials import Stream
from smart_rl.ros.gazebo.installation import Installation
from smart_rl.store.skill import Skill


def tour_in_gazebo(seed: int) -> dict[str, Any]:
    from smart_rl.ros.gazebo.sitting import Plan, sitting

    training = barn.taught(seed)
    with TemporaryDirectory() as folder, redirect_stdout(sys.stderr):
        with Skill.resume(folder, "navigate", "jackal").writing() as skill:
            for episode in training.episodes:
                skill.add(episode)
            skill.save_policy(training.policy)
        courses = barn.courses(make_arena(skill, seed))
        learner = {"skill": skill.path, "goal_radius": barn.GOAL_RADIUS, "time_limit": barn.TIME_LIMIT}
        with sitting(courses[0][0], learner, Plan("none", learn=False)) as now:
            drives = now.drive("practice", [arena.scenario(Stream.EVALUATION, 0) for arena, _ in courses])
    return barn.tally([(drive.result.outcome, drive.result) for drive in drives])


def run(bench: Bench) -> Any:
    try:
        Installation.find()
    except UserError as error:
        return skipped(str(error))
    calls = [(seed,) for seed in bench.seeds[: barn.SEEDS]]
    return lacking("rclpy", "barn") or bench.each_kept(tour_in_gazebo, calls)
