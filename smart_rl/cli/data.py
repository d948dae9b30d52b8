"""`import`, `merge`, `report` and `play`."""

from __future__ import annotations

from typing import Any

import click

from smart_rl.cli.common import (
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
    tell,
    world_option,
)
from smart_rl.documents import Section
from smart_rl.settings import Settings


@click.command("import")
@click.argument("bags", nargs=-1, required=True, metavar="BAG...")
@click.option(
    "--task", default="", metavar="TASK", help="A name or a YAML file. [default: the skill's, or navigate]"
)
@skill_option
@robot_option
@click.option("--scan-topic", default="", metavar="T", help="[default: found in the bag]")
@click.option("--odom-topic", default="", metavar="T", help="[default: found in the bag]")
@click.option("--cmd-topic", default="", metavar="T", help="`none` uses measured velocity. [default: found]")
@click.option(
    "--lidar-pose",
    type=Number(),
    nargs=3,
    metavar="X Y YAW",
    help="On the base, in m and rad. [default: by tf]",
)
@allow_code_option
@declared_options(Settings, "settings")
@reports
def import_(
    task: str, skill: str, robot: str, allow_code: tuple[str, ...], settings: Section, **how: Any
) -> dict[str, Any]:
    """Learn from the driving in ROS 1 or ROS 2 bags."""
    from smart_rl.experiments.importing import import_bags

    opened = load_skill(skill, allow_code, task=task, robot=robot, settings=settings)
    return import_bags(opened, tell=tell, progress=progress, **how)


@click.command()
@click.argument("sources", nargs=-1, required=True, metavar="DIR...")
@skill_option
@allow_code_option
@reports
def merge(sources: tuple[str, ...], skill: str, allow_code: tuple[str, ...]) -> dict[str, Any]:
    """Pool the experience of several skills in one. The others are not changed."""
    from smart_rl.experiments.jobs import inspect
    from smart_rl.store import merge as merging

    opened = [load_skill(source, allow_code) for source in sources]
    return inspect(merging.merge(opened, skill, allow_code))


@click.command()
@click.argument("skill", metavar="DIR")
@click.option("--out", metavar="FILE", help="The page. [default: DIR/report.html]")
@click.option("--csv", metavar="FILE", help="Also write one row for each episode here.")
@allow_code_option
@reports
def report(skill: str, out: str | None, csv: str | None, allow_code: tuple[str, ...]) -> dict[str, Any]:
    """Draw what a skill has seen and learned, on one HTML page."""
    from smart_rl.experiments.report import page

    return page.report(load_skill(skill, allow_code), out, csv)


@click.command()
@click.argument("task")
@skill_option
@robot_option
@map_option
@world_option
@start_option
@seed_option
@allow_code_option
@declared_options(Settings, "settings")
@reports
def play(
    task: str, skill: str, robot: str, allow_code: tuple[str, ...], settings: Section, **where: Any
) -> dict[str, Any]:
    """Teach TASK by keyboard, in a window. It needs no ROS."""
    from smart_rl.experiments import jobs
    from smart_rl.experiments.play import window

    opened = load_skill(skill, allow_code, task=task, robot=robot, settings=settings)
    window.play(opened, jobs.make_arena(opened, **where))
    return jobs.inspect(opened)
