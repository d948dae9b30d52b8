"""`train`, `evaluate` and `inspect` as functions of a skill. Each returns what its command prints."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from smart_rl.control.ledger import Ledger
from smart_rl.control.teachers import check_coded_teacher
from smart_rl.errors import UserError
from smart_rl.experiments import evaluation
from smart_rl.experiments.evaluation import Progress, quietly
from smart_rl.experiments.training import Training
from smart_rl.experiments.trials import Arena
from smart_rl.learning.learners import learner_name
from smart_rl.robot.geometry import Pose
from smart_rl.settings import Physics
from smart_rl.sim.floor import Floor
from smart_rl.sim.judge import Score
from smart_rl.sim.scenarios import make_stage
from smart_rl.store.skill import Skill

TEACHER_EPISODES = 100
MOST_DEMOS = 50  # where phase 1 lasts until the learner is ready
USUAL_PHYSICS = Physics()


def train(
    skill: Skill,
    teacher: str = "sloppy",
    demos: int | None = None,
    practice: int | None = None,
    seed: int = 0,
    map_file: Path | str | None = None,
    world: str = "",
    start: Sequence[float] | None = None,
    physics: Physics = USUAL_PHYSICS,
    progress: Progress = quietly,
) -> dict[str, Any]:
    """Show `demos` episodes (until ready, if None), then practise `practice` (as is usual, if None)."""
    arena = make_arena(skill, seed, map_file, world, start, physics=physics)
    if teacher == "none":
        if demos:
            raise UserError("--teacher none shows no demonstrations. Leave out --demos.")
        demos = 0
    else:
        check_coded_teacher(teacher, skill.task)
    if practice is None:
        practice = 5 if learner_name(skill.task, skill.settings) == "lookahead" else 40
    arena.check()
    with skill.writing():
        training = Training(arena, skill.episodes, skill.add)
        shown = []
        for _ in progress(range(MOST_DEMOS if demos is None else demos), "Phase 1: the teacher drives"):
            if demos is None and training.episodes and training.policy.readiness.ready:
                break
            shown.append(training.show(teacher))
        practised = [training.practise() for _ in progress(range(practice), "Phase 2: the learner drives")]
        skill.save_policy(training.policy)
    score = Score.of((trial.outcome, trial.episode.summary) for trial in practised)
    by_teacher = (
        None if teacher == "none" else evaluation.evaluate(arena, teacher, TEACHER_EPISODES, (), progress)
    )
    return {
        "skill": str(skill.path),
        "demos": len(shown),
        "demo_steps": sum(trial.episode.summary.steps for trial in shown),
        "practice_episodes": score.episodes,
        "practice_steps": sum(trial.episode.summary.steps for trial in practised),
        "practice_successes": score.successes,
        "practice_collisions": score.collisions,
        "practice_interventions": score.interventions,
        "teacher_mean_seconds": by_teacher and by_teacher.mean_seconds,
        "teacher_success_rate": by_teacher and by_teacher.success_rate,
        "ready": training.policy.readiness.ready,
        "waiting_for": training.policy.readiness.waiting_for,
    }


def evaluate(
    skill: Skill,
    episodes: int = 100,
    seed: int = 0,
    map_file: Path | str | None = None,
    world: str = "",
    start: Sequence[float] | None = None,
    goal: Sequence[float] | None = None,
    goal_radius: float | None = None,
    time_limit: float | None = None,
    physics: Physics = USUAL_PHYSICS,
    progress: Progress = quietly,
) -> dict[str, Any]:
    if not skill.lessons:
        raise UserError(f"{skill.path} has no experience yet. Train it first, or import a bag.")
    skill = replace(skill, task=skill.task.ending_at(goal_radius, time_limit))
    arena = make_arena(skill, seed, map_file, world, start, goal, physics)
    score = evaluation.evaluate(arena, skill.policy(), episodes, skill.history, progress)
    return asdict(score) | {"best_seconds": evaluation.best_seconds(arena, episodes, skill.history, progress)}


def inspect(skill: Skill) -> dict[str, Any]:
    lessons = [lesson.summary for lesson in skill.lessons]
    readiness = skill.policy().readiness
    return {
        "task": skill.task.name,
        "robot": skill.task.robot.name,
        "learner": learner_name(skill.task, skill.settings),
        "episodes": len(lessons),
        "steps": sum(summary.steps for summary in lessons),
        "minutes": sum(summary.seconds for summary in lessons) / 60,
        "outcomes": dict(Counter(summary.outcome.value for summary in lessons)),
        "runs_not_learned": len(skill.episodes) - len(lessons),
        "damaged": skill.damaged,
        "ready": readiness.ready,
        "waiting_for": readiness.waiting_for,
    }


def make_arena(
    skill: Skill,
    seed: int = 0,
    map_file: Path | str | None = None,
    world: str = "",
    start: Sequence[float] | None = None,
    goal: Sequence[float] | None = None,
    physics: Physics = USUAL_PHYSICS,
) -> Arena:
    aim = Ledger(skill.task, skill.settings, skill.history).usual_aim
    poses = (
        Pose(*map(float, values)) if values is not None and len(values) else None for values in (start, goal)
    )
    stage = make_stage(skill.task, aim, world, load_floor(map_file) if map_file else None, *poses)
    return Arena(skill.task, skill.settings, stage, seed, physics)


def load_floor(map_file: Path | str) -> Floor:
    from smart_rl.store.maps import read_map  # Pillow, which only a map needs

    grid = read_map(map_file)
    return Floor(grid.free, grid.cell, grid.frame, grid.enclosed)
