"""CPU time of what runs live: the nodes, `doctor`, `panel` and the window of `play`."""

from __future__ import annotations

import json
import os
import pty
import resource
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from benchmarks.common import cpu_seconds
from smart_rl.experiments.jobs import make_arena
from smart_rl.experiments.play.game import Game
from smart_rl.experiments.play.window import Window
from smart_rl.ros.processes import Child, node_command, private_domain
from smart_rl.store.skill import Skill

SECONDS = 10  # for which each companion runs
FRAMES = 400


@contextmanager
def _counted(costs: dict[str, Any], name: str) -> Iterator[None]:
    """Notes the CPU seconds of the children that end in the block."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    yield
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    costs[name] = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def _start(name: str, skill: Path, environment: dict[str, str], **parameters: object) -> Child:
    own = {"learner": {"use_sim_time": True, "learn": False, "start_driving": True}}.get(name, {})
    command = node_command(name, ({} if name == "watchdog" else {"skill": skill}) | own | parameters)
    return Child(name, command, environment, skill.with_suffix(f".{name}.log"))


def node(skill: Path) -> dict[str, Any]:
    """Both nodes from start to exit, running the skill for five episodes."""
    summary, costs = skill.with_suffix(".json"), {}
    with private_domain() as environment, _start("learner", skill, environment) as learner:
        options = {"episodes": 5, "rematch": False, "stay": False, "summary": summary}
        with _counted(costs, "simulator"), _start("simulator", skill, environment, **options) as simulator:
            simulator.wait(learner)
        with _counted(costs, "learner"):
            learner.stop()
    # An interrupted simulator also exits with 0, so its summary is the proof of the work.
    return costs | {"summary": json.loads(summary.read_text())}


def companions(skill: Path) -> dict[str, float]:
    """Each from start to exit, beside a learner that drives the simulator node in real time."""
    costs: dict[str, float] = {}
    smart_rl = [sys.executable, "-m", "smart_rl"]
    with (
        private_domain() as environment,
        _start("learner", skill, environment) as learner,
        _start("simulator", skill, environment, episodes=100, speedup=1.0) as simulator,
    ):
        with _counted(costs, "watchdog"), _start("watchdog", skill, environment) as watchdog:
            time.sleep(SECONDS)
            watchdog.check()
        with _counted(costs, "doctor"):
            doctor = [*smart_rl, "doctor", "--json", "--seconds", str(SECONDS)]
            json.loads(subprocess.run(doctor, env=environment, capture_output=True).stdout)
        keyboard, terminal = pty.openpty()
        screen = {"stdin": terminal, "stdout": subprocess.DEVNULL, "env": environment | {"FORCE_COLOR": "1"}}
        with _counted(costs, "panel"), subprocess.Popen([*smart_rl, "panel"], **screen) as panel:
            time.sleep(SECONDS)
            os.write(keyboard, b"q")
        os.close(keyboard)
        os.close(terminal)
        if panel.returncode:
            raise RuntimeError(f"the panel ended with code {panel.returncode}")
        learner.check()
        simulator.check()
    return costs


def play(path: Path) -> dict[str, float]:
    """One tick and its picture while the learner drives, drawn in memory. A frame lasts 50 ms."""
    skill = Skill.open(path)
    with skill.writing():
        game = Game(skill, make_arena(skill))
        try:
            window = Window(FigureCanvasAgg(Figure((10, 7))).figure, game)
            game.press("h")
            spent = [cpu_seconds(lambda: (game.tick(), window.draw())) for _ in range(FRAMES)]
        finally:
            game.close()
    return dict(zip(("median_ms", "p99_ms"), (1000 * np.percentile(spent, [50, 99])).tolist(), strict=True))
