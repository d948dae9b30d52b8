"""`new-task`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from smart_rl.cli.common import reports
from smart_rl.errors import UserError


@click.command("new-task", short_help="Start a task file of your own.")
@click.argument("file", type=click.Path(path_type=Path))
@click.option(
    "--from", "source", default="navigate", show_default=True, metavar="TASK", help="The task to copy."
)
@reports
def new_task(file: Path, source: str) -> dict[str, Any]:
    """Start a task file of your own, from a commented copy of another."""
    from smart_rl.robot.description import load_robot
    from smart_rl.tasks.measures import MEASURES
    from smart_rl.tasks.reading import SHIPPED, load_task

    text = load_task(source, load_robot("generic")).text
    if (SHIPPED / f"{source}.yaml").is_file():
        lines = [
            f"#   {measure.name:19}{measure.unit:6}{measure.of.__doc__}\n" for measure in MEASURES.values()
        ]
        heading = "\n# Besides topic:NAME and package.module:name, features, rewards and endings may use:\n"
        text += "".join([heading, *lines]).encode()
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("xb") as copy:
            copy.write(text)
    except OSError as error:
        raise UserError(f"cannot create {file}: {error.strerror}. Name a new file.") from error
    return {"path": str(file)}
