"""Runs the benchmarks, and keeps each one's latest figures in build/bench.json."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

import click
from joblib import parallel_config

from benchmarks.common import RESULTS, Bench, lacking

BENCHMARKS = [
    "race",
    "ablations",
    "barn",
    "barn_gazebo",
    "speed",
    "speed_commands",
    "speed_scaling",
    "command_gap",
    "learning",
    "teaching",
    "race_targets",
    "figures",
]


@contextmanager
def workers(jobs: int, dask: str) -> Iterator[None]:
    if not dask or lacking("distributed"):
        with parallel_config(n_jobs=jobs):
            yield
        return
    from distributed import Client

    # One thread a worker, since CPU time is counted by the process.
    local = {"n_workers": jobs, "threads_per_worker": 1, "dashboard_address": None}
    with Client(**local) if dask == "local" else Client(dask), parallel_config("dask", n_jobs=-1):
        yield


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice([*BENCHMARKS, "peer_sweep"]))
@click.option("--seeds", default=10, help="How many seeds.")
@click.option("--first-seed", default=6000, help="Settings were chosen on seeds below 1000.")
@click.option("--jobs", default=1, help="Processes.")
@click.option("--dask", default="", metavar="local|ADDRESS", help="Run seeds on a Dask cluster.")
@click.option("--resume", is_flag=True, help="Reuse the runs in build/runs, even if the code has changed.")
def main(names: tuple[str, ...], seeds: int, first_seed: int, jobs: int, dask: str, resume: bool) -> None:
    bench = Bench(range(first_seed, first_seed + seeds), resume)
    RESULTS.parent.mkdir(exist_ok=True)
    for name in names or BENCHMARKS:
        with workers(jobs, dask):
            figures = {name: import_module(f"benchmarks.{name}").run(bench)}
        click.echo(json.dumps(figures))
        earlier = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}
        RESULTS.write_text(json.dumps(earlier | figures, indent=1))


if __name__ == "__main__":
    main()
