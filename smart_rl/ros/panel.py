"""A live terminal view of a running learner, with a key for each of its services."""

from __future__ import annotations

import os
import select
import sys
import termios
import tty
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from rich.console import Group
from rich.live import Live
from rich.table import Table
from rich.text import Text
from std_msgs.msg import Float32
from std_srvs.srv import Trigger

from smart_rl.errors import UserError
from smart_rl.ros.remote import Remote
from smart_rl.ros.running import Runner
from smart_rl.ros.topics import advertise

KEYS = {
    "a": "start_episode",
    "m": "mark_goal",
    "e": "end_episode",
    "x": "discard_episode",
    "y": "hand_over",
    "t": "take_back",
    " ": "stop",
    "b": "stop",
    "r": "resume",
}
_PRESSES = {"+": 1.0, "=": 1.0, "-": -1.0}
_HELP = (
    "a start   m mark goal   e end   x discard   y hand over   t take back\n"
    "space STOP   r resume   + reward   - punish   q quit the panel"
)
_STYLES = {"observing": "bold cyan", "driving": "bold green", "stopped": "bold red"}
_GONE = 2.0  # s


class Panel:
    def __init__(self, runner: Runner) -> None:
        self._runner, self._learner = runner, Remote(runner)
        self._clients = {service: self._learner.client(service) for service in KEYS.values()}
        self._reward = advertise(runner.node, Float32, "learner/reward")
        self._said = ""

    def run(self) -> None:
        with _single_keys() as keyboard, Live(auto_refresh=False, screen=True) as live:
            while True:
                live.update(self._view(), refresh=True)
                self._runner.spin(lambda: select.select([keyboard], [], [], 0)[0], 0.25)
                if select.select([keyboard], [], [], 0)[0]:
                    # An arrow or function key is an escape and some letters, which are no commands.
                    keys = (os.read(keyboard, 64) or b"q").decode(errors="ignore").split("\x1b")[0].lower()
                    for key in keys:
                        if key == "q":
                            return
                        self._press(key)

    def _press(self, key: str) -> None:
        if key in _PRESSES:
            self._reward.publish(Float32(data=_PRESSES[key]))
            self._said = "rewarded" if _PRESSES[key] > 0 else "punished"
        elif key in KEYS and not self._clients[KEYS[key]].service_is_ready():
            self._said = f"{KEYS[key]} was not sent: the learner is not there"
        elif key in KEYS:
            self._said = f"{KEYS[key]}..."
            self._clients[KEYS[key]].call_async(Trigger.Request()).add_done_callback(self._on_reply)

    def _on_reply(self, future: Any) -> None:
        reply = future.result()
        self._said = reply.message if reply.success else f"Refused: {reply.message}"

    def _view(self) -> Group:
        learner = self._learner
        body: list[Table | Text]
        if learner.silence < _GONE:
            body = [_state(learner.status), Text(), _episodes(learner.results)]
        else:
            topics = [name for name, _ in self._runner.node.get_topic_names_and_types()]
            ours = self._runner.node.resolve_topic_name("learner/status")
            others = [
                name.removesuffix("/learner/status") or "/"
                for name in topics
                if name.endswith("/learner/status") and name != ours
            ]
            advice = f"Try --namespace {' or '.join(others)}" if others else "Is the learner running?"
            body = [Text(f"Nothing on {ours}. {advice}", "yellow")]
        return Group(Text(_HELP, "dim"), Text(self._said, "bold"), *body)


def _state(status: Mapping[str, str]) -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column(style="dim")
    activity = (
        f"the {status['driver']} is driving" if status["running"] == "true" else "no episode is running"
    )
    at_rest = "" if status["learn"] == "true" else ", not learning"
    learning = ", learning" if status["learning"] == "true" else at_rest
    rows = {
        "skill": Text(f"{status['task']} on {status['robot']}, in {status['skill']}"),
        "phase": Text.assemble((status["phase"], _STYLES[status["phase"]]), f": {activity}"),
        "ready": Text("yes", "green") if status["ready"] == "true" else Text("not yet", "yellow"),
        "waiting for": Text(status["waiting_for"]),
        "experience": Text(f"episodes: {status['episodes']}, steps: {status['steps']}{learning}"),
        "safety": Text("" if status["rule"] == "none" else status["rule"], "red"),
        "problems": Text(status["problems"].removeprefix(status["waiting_for"]).strip(), "yellow"),
        "last refusal": Text(status["refusal"]),
    }
    for name, text in rows.items():
        if text:
            table.add_row(name, text)
    return table


def _episodes(results: Sequence[Mapping[str, str]]) -> Table:
    keys = ("number", "phase", "outcome", "seconds", "reason")
    table = Table(*keys, box=None, pad_edge=False)
    for result in reversed(results[-8:]):
        table.add_row(
            *(Text(result[key]) for key in keys), style="green" if result["outcome"] == "success" else ""
        )
    return table


@contextmanager
def _single_keys() -> Iterator[int]:
    if not sys.stdin.isatty():
        raise UserError("the panel needs a terminal. In a script, use: ros2 topic echo /learner/status")
    keyboard = sys.stdin.fileno()
    before = termios.tcgetattr(keyboard)
    tty.setcbreak(keyboard)
    try:
        yield keyboard
    finally:
        with suppress(termios.error):  # the terminal may have been closed
            termios.tcsetattr(keyboard, termios.TCSADRAIN, before)
