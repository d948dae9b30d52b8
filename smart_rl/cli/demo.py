"""`demo`."""

from __future__ import annotations

import json
import sys
import tempfile
from contextlib import redirect_stdout
from pathlib import Path

import click

from smart_rl.cli.common import json_option, seed_option, tell
from smart_rl.cli.nodes import has_ros


@click.command(short_help="See it learn two tasks, from teacher to hand-over.")
@click.option("--no-ros", is_flag=True, help="Run in one process, even where ROS 2 is installed.")
@seed_option
@json_option
def demo(no_ros: bool, seed: int, as_json: bool) -> None:
    """Watch a sloppy teacher, take over and drive better: first `corridor`, then `navigate`."""
    from smart_rl.ros.demo import LESSONS, in_one_process, over_ros
    from smart_rl.ros.scoreboard import print_table

    use_ros = not no_ros and has_ros()
    if use_ros:
        tell("Running the nodes `learner` and `simulator` over ROS 2, on this machine only.")
    elif not no_ros:
        tell("rclpy (ROS 2) is not installed here, so the same job runs in one process.")
    with (
        tempfile.TemporaryDirectory(prefix="smart_rl-demo-") as name,
        redirect_stdout(sys.stderr if as_json else sys.stdout),
    ):
        summaries = [
            over_ros(lesson, Path(name), seed, not as_json)
            if use_ros
            else in_one_process(lesson, Path(name), seed)
            for lesson in LESSONS
        ]
    if as_json:
        click.echo(json.dumps({"ros": use_ros, **{summary["task"]: summary for summary in summaries}}))
    else:
        print_table(*summaries)
