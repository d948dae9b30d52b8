"""The `smart-rl` command. Each subcommand imports its work only when run, so that `--help` is quick."""

from __future__ import annotations

import os
from typing import Any

import click

from smart_rl.cli import data, demo, doctor, gazebo, nodes, paper, skills, tasks
from smart_rl.errors import UserError


class _Group(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except UserError as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(2)


@click.group(cls=_Group, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.option("--json", "as_json", is_flag=True, hidden=True)
@click.version_option(package_name="smart_rl", message="%(package)s %(version)s")
def main(as_json: bool) -> None:
    """Teach a mobile robot a task from a reward and a few minutes of imperfect driving."""
    # The arrays are small: more threads would only spin, and take cores from the robot's other nodes.
    os.environ.setdefault("OMP_NUM_THREADS", "1")


for command in (
    skills.train,
    skills.evaluate,
    skills.inspect,
    tasks.new_task,
    gazebo.gazebo,
    demo.demo,
    doctor.doctor,
    doctor.panel,
    nodes.learner,
    nodes.simulator,
    nodes.watchdog,
    data.import_,
    data.merge,
    data.report,
    data.play,
    paper.paper,
):
    main.add_command(command)
