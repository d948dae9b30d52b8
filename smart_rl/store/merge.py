"""Pooling the experience of several skills."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from smart_rl.errors import UserError
from smart_rl.store.skill import Skill, holds_skill


def merge(sources: Sequence[Skill], path: Path | str, allowed_code: Collection[str] = ()) -> Skill:
    """The skill at `path`, with every episode of `sources` that it lacked. A new one is like the first."""
    if not sources:
        raise UserError("there is nothing to merge. Name at least one skill.")
    target = Skill.resume(path, allowed_code=allowed_code)
    model = target if holds_skill(target.path) else sources[0]
    target.task, target.settings = model.task, model.settings
    for source in sources:
        if misfit := _misfit(model, source):
            raise UserError(f"{source.path} does not fit {model.path}: {misfit}")
    with target.writing():
        for source in sources:
            for episode in list(source.episodes):
                target.add(episode)
        target.save_policy(target.policy())
    return target


def _misfit(model: Skill, other: Skill) -> str:
    ours, theirs = model.task, other.task
    if ours.robot.body != theirs.robot.body:
        return (
            f"its robot, {theirs.robot.name}, differs from {ours.robot.name} in size or limits. "
            "Merge only skills of one kind of robot."
        )
    # Names, comments, the lidar, and how the simulator would teach it have no bearing on the experience.
    alike = replace(
        theirs, name=ours.name, robot=ours.robot, learner=ours.learner, world=ours.world, teacher=ours.teacher
    )
    if alike == ours:
        return ""
    if theirs.name != ours.name:
        return f"its task is {theirs.name}, not {ours.name}. Merge only skills of one task."
    differing = [
        key
        for key, value in vars(alike).items()
        if key in ours.__dataclass_fields__ and key != "text" and value != getattr(ours, key)
    ]
    return (
        f"its task {theirs.name} differs in {', '.join(differing)}. To give it the other's task: "
        f"smart-rl train {model.path / 'task.yaml'} --skill {other.path} --teacher none --practice 0"
    )
