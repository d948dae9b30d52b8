"""CPU time and peak memory of the commands, the node and the Python API, on small and large inputs."""

from __future__ import annotations

import json
import runpy
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import smart_rl
from benchmarks import speed_live
from benchmarks.common import ROOT, SHARED_DATA, Bench, cpu_seconds, lacking
from benchmarks.speed_scaling import TASK, metered, stock
from smart_rl.store.skill import Skill

SKILLS = {"small": 1_000, "large": 50_000}  # steps
BAG_MINUTES = (2, 20)


def command(*arguments: object) -> tuple[dict[str, float], str]:
    return metered("-m", "smart_rl", *arguments)


def help_time() -> dict[str, float]:
    rounds = [(command("--help")[0], metered("-c", "import numpy")[0]) for _ in range(7)]
    ours, numpy = (min(cost["cpu_seconds"] for cost in costs) for costs in zip(*rounds, strict=True))
    return {"cpu_seconds": ours, "numpy_seconds": numpy, "ratio": ours / numpy}


def importing(bag: Path, skill: Path, *options: str) -> dict[str, Any]:
    """The whole command: starting, reading, storing and learning."""
    cost, printed = command("import", bag, "--task", "navigate", "--skill", skill, "--json", *options)
    seconds = json.loads(printed)["bags"][0]["seconds"]
    return {"bag": bag.name, "seconds": seconds, **cost, "real_times": seconds / cost["cpu_seconds"]}


def made_up_bags(folder: Path) -> list[dict[str, Any]]:
    maker = runpy.run_path(str(ROOT / "test" / "bag_maker.py"))
    bags = [
        maker["write"](folder / f"{minutes}-minutes", maker["Drive"](60 * minutes).messages(), "mcap")
        for minutes in BAG_MINUTES
    ]
    return [importing(bag, folder / f"from-{bag.name}") for bag in bags]


def commands(skill: Path) -> dict[str, Any]:
    """`relearn` comes first: the skill has experience but no stored policy yet."""
    calls = {
        "relearn": ("train", TASK, "--skill", skill, "--teacher", "none", "--practice", 0),
        "train": ("train", TASK, "--skill", skill, "--teacher", "none", "--practice", 3),
        "evaluate": ("evaluate", skill, "--episodes", 20),
        "inspect": ("inspect", skill),
        "report": ("report", skill),
        "merge": ("merge", skill, "--skill", skill.with_name(f"{skill.name}-merged")),
    }
    return {name: command(*arguments)[0] for name, arguments in calls.items()}


def api(path: Path) -> dict[str, float]:
    skill = smart_rl.open_skill(path)
    calls = {
        "open_skill": lambda: smart_rl.open_skill(path),
        "inspect": lambda: smart_rl.inspect(skill),
        "evaluate": lambda: smart_rl.evaluate(skill, episodes=20),
        "replay": lambda: smart_rl.replay(skill.task, skill.episodes[0]),
    }
    return {name: cpu_seconds(call, repeats=2) for name, call in calls.items()}


def run(bench: Bench) -> dict[str, Any]:
    with TemporaryDirectory() as name:
        folder = Path(name)
        figures: dict[str, Any] = {
            "help": help_time(),
            "new-task": command("new-task", folder / "new.yaml", "--from", TASK)[0],
            "demo": command("demo", "--no-ros")[0],
            "paper --quick": command("paper", "--quick", "--jobs", 1, "--out", folder / "paper")[0],
            "import": lacking("rosbags") or made_up_bags(folder),
            "import_recorded": lacking("rosbags", "bags")
            or [
                importing(bag, folder / bag.name, "--robot", "turtlebot3_burger")
                for bag in sorted(SHARED_DATA.glob("bags/*"))
            ],
        }
        for size, steps in SKILLS.items():
            path = stock(Skill.resume(folder / size, TASK), steps, bench.seeds[0]).path
            figures[size] = {
                "steps": steps,
                "commands": commands(path),
                "api_seconds": api(path),
                "node": lacking("rclpy") or speed_live.node(path),
                "companions": lacking("rclpy") or speed_live.companions(path),
                "play": speed_live.play(path),
            }
    return figures
