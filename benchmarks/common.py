"""What the benchmarks share."""

from __future__ import annotations

import json
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click
from joblib import Parallel, delayed
from joblib import hash as digest

from smart_rl.experiments.training import Training
from smart_rl.experiments.trials import Arena
from smart_rl.robot.description import load_robot
from smart_rl.settings import Settings
from smart_rl.sim.scenarios import make_stage
from smart_rl.store.files import write_whole
from smart_rl.tasks.reading import load_task

ROOT = Path(__file__).resolve().parents[1]
SHARED_DATA = ROOT.parent / "shared" / "data"
RESULTS = ROOT / "build" / "bench.json"
KEPT = ROOT / "build" / "runs"


@dataclass(frozen=True)
class Bench:
    seeds: range  # settings were chosen on seeds below 1000
    resume: bool = False  # whether runs that were kept earlier still count

    def each_seed(self, job: Callable[..., Any], *arguments: Any, most: int | None = None) -> list[Any]:
        """job(seed, *arguments) for each of the first `most` seeds, on joblib's current backend."""
        return self.each(job, [(seed, *arguments) for seed in self.seeds[:most]])

    def each(self, job: Callable[..., Any], calls: Iterable[tuple[Any, ...]]) -> list[Any]:
        return Parallel()(delayed(job)(*call) for call in calls)

    def each_kept(self, job: Callable[..., Any], calls: Iterable[tuple[Any, ...]]) -> list[Any]:
        """As `each`, for long jobs: every result is written as JSON as soon as it is there."""
        return self.each(_kept, [(job, call, self.resume) for call in calls])


def _kept(job: Callable[..., Any], call: tuple[Any, ...], resume: bool) -> Any:
    words = [str(argument) for argument in call if isinstance(argument, str | int)]
    path = KEPT / f"{'-'.join([job.__name__, *words, digest(repr(call))[:8]])}.json"
    if not (resume and path.exists()):
        KEPT.mkdir(parents=True, exist_ok=True)
        write_whole(path, json.dumps(job(*call)).encode())
    return json.loads(path.read_text())


def cpu_seconds(work: Callable[[], Any], repeats: int = 1) -> float:
    """The least of `repeats`."""
    spent = []
    for _ in range(repeats):
        began = time.process_time()
        work()
        spent.append(time.process_time() - began)
    return min(spent)


def lacking(module: str = "", data: str = "") -> dict[str, str] | None:
    """What stands in for a figure that needs an absent `module` or folder of `data`; None if all is there."""
    if module and find_spec(module) is None:
        return skipped(f"{module} is not installed; pip install -e '.[bench]'")
    if data and not (SHARED_DATA / data).exists():
        return skipped(f"../shared/data/{data} is absent")
    return None


def skipped(reason: str) -> dict[str, str]:
    click.echo(f"Skipped: {reason}", err=True)
    return {"skipped": reason}


def arena_for(
    task: str | Path, seed: int, robot: str = "generic", learner: str = "", world: str = "", **options: Any
) -> Arena:
    loaded = load_task(task, load_robot(robot))
    stage = make_stage(loaded, loaded.default_aim(), world)
    return Arena(loaded, Settings(learner=learner), stage, seed, **options)


def shown(arena: Arena, demos: int) -> Training:
    """A learner that has watched the sloppy teacher."""
    training = Training(arena)
    for _ in range(demos):
        training.show("sloppy")
    return training
