"""A robot's footprint, limits, lidar and topics, from a preset or a YAML file."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from smart_rl.documents import Section, locate, read_document
from smart_rl.robot.footprint import Footprint
from smart_rl.robot.geometry import Velocity
from smart_rl.robot.scan import Mount

PRESETS = Path(__file__).parent / "presets"
DEFAULT_TOPICS = {"scan": "scan", "odom": "odom", "cmd_vel": "cmd_vel", "bump": "bump"}


@dataclass(frozen=True)
class Lidar:
    """The sensor that the simulators give this robot. A real one describes itself in each scan."""

    beams: int
    field_of_view: float
    range_min: float
    range_max: float


@dataclass(frozen=True)
class Robot:
    name: str
    footprint: Footprint
    max_speed: float
    max_turn_rate: float
    acceleration: float
    turn_acceleration: float
    command_timeout: float  # s after which the base stops by itself; inf if it never does
    mount: Mount
    lidar: Lidar
    topics: dict[str, str] = field(compare=False)
    bumper_type: str = field(compare=False)
    document: dict[str, Any] = field(compare=False, repr=False)  # what a skill stores

    @property
    def body(self) -> tuple[object, ...]:
        """All that a learned policy depends on."""
        return self.footprint, self.max_speed, self.max_turn_rate, self.acceleration, self.turn_acceleration

    def clip(self, command: Velocity) -> Velocity:
        """The command within this robot's limits; standing still if it is not finite."""
        if not math.isfinite(command.speed + command.turn):
            return Velocity()
        return Velocity(
            max(-self.max_speed, min(self.max_speed, command.speed)),
            max(-self.max_turn_rate, min(self.max_turn_rate, command.turn)),
        )

    def accelerate(self, start: Velocity, target: Velocity, seconds: float) -> Velocity:
        """As far from `start` toward `target` as the acceleration limits allow."""
        speed, turn = self.acceleration * seconds, self.turn_acceleration * seconds
        return Velocity(
            max(start.speed - speed, min(start.speed + speed, target.speed)),
            max(start.turn - turn, min(start.turn + turn, target.turn)),
        )


def load_robot(name: str | Path) -> Robot:
    path = locate(name, PRESETS, "robot")
    file = read_document(path)
    file.allow("name", "based_on", "footprint", "limits", "lidar", "topics", "bumper_type", "command_timeout")
    file = _with_base(file, file.text("name", path.stem))
    limits = file.section("limits").allow("speed", "turn_rate", "acceleration", "turn_acceleration")
    lidar = file.section("lidar")
    lidar.allow("pose", "upside_down", "beams", "field_of_view", "range_min", "range_max")
    x, y, yaw = lidar.numbers("pose", (0.0, 0.0, 0.0), counts=[3])
    mount = Mount(x, y, yaw, lidar.flag("upside_down", False))
    if not mount.is_plausible:
        lidar.fail("pose", "is out of range. Give x and y in metres, and yaw in radians.")
    topics = file.section("topics").allow(*DEFAULT_TOPICS)
    return Robot(
        name=file.text("name"),
        footprint=_read_footprint(file),
        max_speed=limits.number("speed", low=0.01, high=10),
        max_turn_rate=limits.number("turn_rate", low=0.05, high=12),
        acceleration=limits.number("acceleration", 1.0, 0.05, 50),
        turn_acceleration=limits.number("turn_acceleration", 3.0, 0.05, 100),
        command_timeout=file.number("command_timeout", math.inf, 0.1, 60),
        mount=mount,
        lidar=Lidar(
            int(lidar.number("beams", 360, 16, 4000)),
            lidar.number("field_of_view", math.tau, 0.5, 6.3),
            lidar.number("range_min", 0.1, 0, 1),
            lidar.number("range_max", 8.0, 1, 100),
        ),
        topics={key: topics.topic(key, default) for key, default in DEFAULT_TOPICS.items()},
        bumper_type=file.text("bumper_type", "std_msgs/msg/Bool"),
        document=file.values,
    )


def _with_base(file: Section, name: str) -> Section:
    """The file laid over the preset that it is `based_on`."""
    base = file.choice("based_on", sorted(path.stem for path in PRESETS.glob("*.yaml")), None)
    values = dict(load_robot(base).document) if base else {}
    for key, value in file.values.items():
        if key in ("limits", "lidar", "topics"):
            values[key] = {**values.get(key, {}), **file.section(key).values}
        elif key != "based_on":
            values[key] = value
    return Section({**values, "name": name}, file.source)


def _read_footprint(file: Section) -> Footprint:
    shape = file.section("footprint").allow("radius", "length", "width", "centre")
    if ("radius" in shape) == any(key in shape for key in ("length", "width", "centre")):
        file.fail("footprint", "give either a radius, or a length and a width, in metres.")
    if "radius" in shape:
        return Footprint(radius=shape.number("radius", low=0.02, high=1.5))
    length = shape.number("length", low=0.04, high=3)
    return Footprint(
        length=length,
        width=shape.number("width", low=0.04, high=3),
        centre=shape.number("centre", 0.0, -length / 2, length / 2),
    )
