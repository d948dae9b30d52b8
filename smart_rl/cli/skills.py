"""`train`, `evaluate` and `inspect`."""

from __future__ import annotations

from typing import Any

import click

from smart_rl.cli.common import (
    Command,
    Number,
    allow_code_option,
    declared_options,
    load_skill,
    map_option,
    progress,
    reports,
    robot_option,
    seed_option,
    skill_option,
    start_option,
    world_option,
)
from smart_rl.documents import Section
from smart_rl.settings import Physics, Settings

_COUNT = click.IntRange(0, 100_000)


def trip_options(command: Command) -> Command:
    """Where episodes happen, and how they end."""
    for option in (
        click.option("--time-limit", type=Number(0.1, 3600), metavar="S", help="In place of the task's."),
        click.option("--goal-radius", type=Number(0.01, 10), metavar="M", help="In place of the task's."),
        click.option("--goal", type=Number(), nargs=2, metavar="X Y", help="The goal of every episode."),
        start_option,
        world_option,
        map_option,
    ):
        command = option(command)
    return command


@click.command(short_help="Teach TASK in the simulator.")
@click.argument("task")
@skill_option
@robot_option
@click.option(
    "--teacher",
    default="sloppy",
    metavar="coded|sloppy|none|MODULE:NAME",
    help="Who drives phase 1. [default: sloppy]",
)
@click.option(
    "--demos", type=_COUNT, metavar="N", help="Episodes to show. [default: until the learner is ready]"
)
@click.option("--practice", type=_COUNT, metavar="N", help="Episodes to practise. [default: 40; lookahead 5]")
@map_option
@world_option
@start_option
@seed_option
@allow_code_option
@declared_options(Settings, "settings")
@declared_options(Physics, "physics")
@reports
def train(
    task: str,
    skill: str,
    robot: str,
    allow_code: tuple[str, ...],
    settings: Section,
    physics: Section,
    **how: Any,
) -> dict[str, Any]:
    """Teach TASK in the simulator: a teacher shows it, then the learner practises."""
    from smart_rl.experiments import jobs

    opened = load_skill(skill, allow_code, task=task, robot=robot, settings=settings)
    return jobs.train(opened, physics=Physics().updated(physics), progress=progress, **how)


@click.command()
@click.argument("skill", metavar="DIR")
@click.option(
    "--episodes", type=click.IntRange(1, 100_000), metavar="N", default=100, help="How many. [default: 100]"
)
@seed_option
@trip_options
@allow_code_option
@declared_options(Physics, "physics")
@reports
def evaluate(skill: str, allow_code: tuple[str, ...], physics: Section, **how: Any) -> dict[str, Any]:
    """Run a skill on unseen episodes in the simulator. The skill is never changed."""
    from smart_rl.experiments import jobs

    opened = load_skill(skill, allow_code)
    return jobs.evaluate(opened, physics=Physics().updated(physics), progress=progress, **how)


@click.command()
@click.argument("skill", metavar="DIR")
@allow_code_option
@reports
def inspect(skill: str, allow_code: tuple[str, ...]) -> dict[str, Any]:
    """Say what a skill holds, and whether it is ready to drive."""
    from smart_rl.experiments import jobs

    return jobs.inspect(load_skill(skill, allow_code))
