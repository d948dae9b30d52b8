"""`doctor` and `panel`: looking at a live robot, and at a live learner."""

from __future__ import annotations

import json
import textwrap
from dataclasses import asdict

import click

from smart_rl.cli.common import Number, json_option
from smart_rl.cli.nodes import require_ros

_namespace_option = click.option("--namespace", default="", metavar="N", help="The robot's namespace.")
_COLOURS = {"ok": "green", "warning": "yellow", "fault": "red"}


@click.command(short_help="Check a live robot without moving it.")
@click.option("--robot", default="generic", show_default=True, metavar="R", help="A preset or a YAML file.")
@_namespace_option
@click.option(
    "--pad", default="game_controller", show_default=True, metavar="LAYOUT", help="The layout of `joy`."
)
@click.option(
    "--seconds", type=Number(1, 600), metavar="S", default=3, help="How long to listen. [default: 3]"
)
@json_option
@click.pass_context
def doctor(ctx: click.Context, robot: str, namespace: str, pad: str, seconds: float, as_json: bool) -> None:
    """Check a live robot without moving it, and say how to fix each fault. Exits 1 if there is one."""
    require_ros()
    from smart_rl.control.pad import load_layout
    from smart_rl.robot.description import load_robot
    from smart_rl.ros.doctor import Doctor
    from smart_rl.ros.running import running

    described, layout, findings = load_robot(robot), load_layout(pad), {}
    with running("doctor", namespace=namespace) as runner:
        findings = Doctor(runner, described, layout).examine(seconds)
    if not findings:
        raise click.Abort
    if as_json:
        entries = {name: {"ok": one.status != "fault", **asdict(one)} for name, one in findings.items()}
        click.echo(json.dumps(entries))
    else:
        for name, one in findings.items():
            click.echo(f"{click.style(one.status.ljust(8), _COLOURS[one.status])}{name:12}{one.found}")
            if one.fix:
                click.echo(textwrap.indent(f"Fix: {one.fix}", " " * 20))
    ctx.exit(int(any(one.status == "fault" for one in findings.values())))


@click.command(short_help="Watch and steer a running learner in the terminal.")
@_namespace_option
def panel(namespace: str) -> None:
    """Watch a running learner in the terminal, with keys for its services."""
    require_ros()
    from smart_rl.ros.panel import Panel
    from smart_rl.ros.running import running

    with running("panel", namespace=namespace) as runner:
        Panel(runner).run()
