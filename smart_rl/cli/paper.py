"""`smart-rl paper`."""

from __future__ import annotations

import json
from pathlib import Path

import click

from smart_rl.cli.common import json_option, progress, tell


@click.command(short_help="Reproduce Smart and Kaelbling's experiments.")
@click.option("--quick", is_flag=True, help="A sketch of each experiment, in under 2 minutes.")
@click.option("--out", default="paper", metavar="DIR", help="For runs, figures and claims. [default: paper]")
@click.option("--only", multiple=True, metavar="NAME", help="Run just this; read the others from --out.")
@click.option("--jobs", type=click.IntRange(1, 256), metavar="N", help="Processes. [default: one a core]")
@json_option
def paper(quick: bool, out: str, only: tuple[str, ...], jobs: int | None, as_json: bool) -> None:
    """Reproduce Smart and Kaelbling's experiments, and set each of their claims beside our result."""
    from smart_rl.experiments.paper.runner import reproduce

    results = reproduce(Path(out), quick, only, jobs or -1, progress)
    if as_json:
        click.echo(json.dumps(results))
    else:
        click.echo((Path(out) / "claims.md").read_text())
        tell(f"The figures, and each run's numbers, are in {out}.")
