"""`gazebo`: both phases, or a run of a taught skill, in the physics simulator."""

from __future__ import annotations

import json
import sys
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from smart_rl.cli.common import (
    allow_code_option,
    declared_options,
    load_skill,
    reports,
    robot_option,
    seed_option,
    skill_option,
    tell,
)
from smart_rl.cli.nodes import require_ros
from smart_rl.cli.skills import trip_options
from smart_rl.documents import Section
from smart_rl.errors import UserError, unknown_name
from smart_rl.settings import Settings

_TEACHERS = ("sloppy", "coded", "scripted_pad", "none")
_COUNT = click.IntRange(1, 10_000)


@click.command()
@click.argument("task", default="")
@skill_option
@robot_option
@click.option(
    "--teacher",
    metavar="|".join([*_TEACHERS, "MODULE:NAME"]),
    help="Who drives phase 1. [default: sloppy; none with --no-learn]",
)
@click.option("--demos", type=_COUNT, metavar="N", help="Episodes to show. [default: until ready]")
@click.option("--episodes", type=_COUNT, metavar="N", default=30, help="Episodes of phase 2. [default: 30]")
@click.option(
    "--timed",
    type=click.IntRange(0),
    metavar="N",
    default=10,
    help="How many of them the teacher drives too, for comparison. [default: 10]",
)
@click.option(
    "--no-learn", is_flag=True, help="Only run the skill, on `evaluate`'s episodes. It is not changed."
)
@trip_options
@click.option("--gui", is_flag=True, help="Show Gazebo's window, and keep to real time.")
@click.option("--out", type=click.Path(dir_okay=False), metavar="FILE", help="Write the JSON here too.")
@seed_option
@allow_code_option
@declared_options(Settings, "settings")
@reports
def gazebo(
    task: str,
    skill: str,
    robot: str,
    teacher: str | None,
    demos: int | None,
    episodes: int,
    timed: int,
    no_learn: bool,
    goal_radius: float | None,
    time_limit: float | None,
    gui: bool,
    out: str | None,
    allow_code: tuple[str, ...],
    settings: Section,
    **where: Any,
) -> dict[str, Any]:
    """Teach TASK in Gazebo, unattended. To teach by joystick, use gazebo.launch.py."""
    require_ros()
    from smart_rl.control.teachers import check_coded_teacher
    from smart_rl.experiments.jobs import make_arena
    from smart_rl.ros.gazebo import sitting
    from smart_rl.store.files import write_whole

    opened = load_skill(skill, allow_code, task=task, robot=robot, settings=settings)
    teacher = teacher or ("none" if no_learn else "sloppy")
    if teacher == "teleop":
        raise UserError(
            "this command runs unattended. Use: ros2 launch smart_rl gazebo.launch.py teacher:=teleop"
        )
    if teacher not in _TEACHERS and ":" not in teacher:
        raise UserError(unknown_name("teacher", teacher, [*_TEACHERS, "package.module:name"]))
    if teacher != "none":
        check_coded_teacher("sloppy" if teacher == sitting.SCRIPTED_PAD else teacher, opened.task)
    if no_learn or teacher == "none":
        if demos:
            raise UserError("there is no phase 1 with --no-learn or --teacher none. Leave out --demos.")
        if not opened.lessons:
            raise UserError(f"{skill} has no experience yet. Teach it first, or import a bag.")
    file = Path(out).expanduser() if out else None
    if file and not file.parent.is_dir():
        raise UserError(f"cannot write {file}: there is no folder {file.parent}. Make it, or name another.")
    arena = make_arena(opened, **where)
    arena = replace(arena, task=arena.task.ending_at(goal_radius, time_limit))
    learner = {
        "skill": opened.path,
        "task": task,
        "robot": robot,
        "allow_code": ",".join(allow_code),
        "goal_radius": goal_radius or 0.0,
        "time_limit": time_limit or 0.0,
    }
    try:
        with redirect_stdout(sys.stderr):
            result = sitting.run(
                arena, learner, sitting.Plan(teacher, demos or 0, episodes, timed, not no_learn, gui)
            )
    except KeyboardInterrupt:
        tell(f"Interrupted. Gazebo and the learner are closed; all that was learned is in {skill}.")
        sys.exit(130)
    result = {"skill": str(opened.path), **result}
    if file:
        write_whole(file, json.dumps(result, indent=2).encode())
    return result
