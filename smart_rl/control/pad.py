"""A game pad: its layouts, and what the state of its sticks and buttons asks for."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path

from smart_rl.documents import read_document
from smart_rl.errors import UserError, unknown_name
from smart_rl.robot.geometry import Velocity

SILENCE = 0.5  # s; an unplugged pad just stops publishing
_DEAD_ZONE = 0.05
_PUSHED = 0.5
_NONE = -1


@dataclass(frozen=True)
class Layout:
    """Indices into a Joy message. The defaults are game_controller_node's, for any pad that it knows."""

    speed_axis: int = 1
    turn_axis: int = 0
    drive: int = 9
    start: int = 0
    stop: int = 1
    discard: int = 2
    hand_over: int = 3
    reward: int = 11
    punish: int = 12
    reward_axis: int = _NONE  # joy_node reports the D-pad as an axis
    raw: bool = False  # the pad's own indices, and not game_controller_node's

    @property
    def driver(self) -> str:
        """The node of the package `joy` that publishes this layout."""
        return "joy_node" if self.raw or self.reward_axis != _NONE else "game_controller_node"


_XBOX = Layout(drive=4, reward=_NONE, punish=_NONE, reward_axis=7, raw=True)
_SONY = replace(_XBOX, discard=3, hand_over=2)
LAYOUTS = {"game_controller": Layout(), "xbox": _XBOX, "f710": _XBOX, "ps4": _SONY, "ps5": _SONY}
_BUTTONS = ("stop", "discard", "start", "hand_over", "reward", "punish")


def load_layout(name: str) -> Layout:
    """A layout by name, or from a YAML file of indices laid over the layout that it is `based_on`."""
    if name in LAYOUTS:
        return LAYOUTS[name]
    path = Path(name).expanduser()
    if not path.suffix and not path.is_file():
        raise UserError(unknown_name("pad", name, LAYOUTS) + " Or give the path of a YAML file.")
    keys = [field.name for field in fields(Layout) if field.name != "raw"]
    file = read_document(path).allow("based_on", *keys)
    given = {key: file.number(key, low=_NONE, high=63) for key in keys if key in file}
    for key, index in given.items():
        if not index.is_integer():
            file.fail(key, "expected a whole number.")
    base = LAYOUTS[file.choice("based_on", LAYOUTS, "game_controller")]
    layout = replace(base, raw=base.raw, **{key: int(index) for key, index in given.items()})
    used: dict[int, str] = {}
    for key in ("drive", *_BUTTONS):
        index = getattr(layout, key)
        if index != _NONE and used.setdefault(index, key) != key:
            file.fail(key, f"button {index} is also '{used[index]}'. Give each its own, or -1 for none.")
    return layout


class Pad:
    def __init__(self, layout: Layout, top: Velocity) -> None:
        self._layout, self._top = layout, top
        self._down: set[str] = set()
        self._heard = -math.inf
        self._command: Velocity | None = None
        self.stick_pushed = False
        self.problem = ""

    def hear(self, now: float, axes: Sequence[float], buttons: Sequence[int]) -> list[str]:
        """Take in a Joy message. Gives the buttons newly pressed; with `stop`, no others count."""
        layout = self._layout
        self._heard = now
        down = {name for name in ("drive", *_BUTTONS) if _read(buttons, getattr(layout, name))}
        if abs(cross := _read(axes, layout.reward_axis)) > _PUSHED:
            down.add("reward" if cross > 0 else "punish")
        speed, turn = _read(axes, layout.speed_axis), _read(axes, layout.turn_axis)
        self.stick_pushed = max(abs(speed), abs(turn)) > _PUSHED
        self._command = Velocity(speed * self._top.speed, turn * self._top.turn) if "drive" in down else None
        fits = layout.drive < len(buttons) and max(layout.speed_axis, layout.turn_axis) < len(axes)
        self.problem = (
            ""
            if fits
            else f"joy has {len(axes)} axes and {len(buttons)} buttons, too few for this layout; set pad:="
        )
        pressed = [name for name in (*_BUTTONS, "drive") if name in down - self._down]
        self._down = down
        return ["stop"] if "stop" in pressed else pressed

    def command(self, now: float) -> Velocity | None:
        """None unless the drive button is held."""
        if not 0 <= now - self._heard <= SILENCE:
            self._command, self.stick_pushed = None, False
        return self._command


def _read(values: Sequence[float], index: int) -> float:
    value = float(values[index]) if 0 <= index < len(values) else 0.0
    return max(-1.0, min(1.0, value)) if _DEAD_ZONE < abs(value) < math.inf else 0.0
