"""The numbers that a task reads from a bag's other topics."""

from __future__ import annotations

import math
from typing import Any

from smart_rl.errors import UserError
from smart_rl.robot.episode import OPPONENT, OPPONENT_TOPIC
from smart_rl.robot.messages import number_of, pose_of
from smart_rl.robot.transforms import Transforms
from smart_rl.store.bags.records import Topic
from smart_rl.store.bags.survey import Sources


class Signals:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._tree = Transforms()
        self._values: dict[str, float] = {}
        self._arrived_at = dict.fromkeys(sources.signals, -math.inf)
        self._new: set[str] = set()

    def hear(self, topic: Topic, message: Any) -> None:
        if topic in self._sources.tf:
            self._tree.add(message)
        for signal, source in self._sources.signals.items():
            if topic == source:
                values = self._opponent(message) if signal == OPPONENT_TOPIC else _number(message, signal)
                if values and math.isfinite(sum(values.values())):
                    self._values |= values
                    self._new.add(signal)

    def fresh(self, now: float, longest_gap: float) -> dict[str, float] | None:
        """The latest values, or None if one of them is too old."""
        self._arrived_at |= dict.fromkeys(self._new, now)
        self._new.clear()
        current = all(0 <= now - then <= longest_gap for then in self._arrived_at.values())
        return dict(self._values) if current else None

    def _opponent(self, message: Any) -> dict[str, float]:
        try:
            frame, place = message.header.frame_id or self._sources.frame, pose_of(message)
        except AttributeError as error:
            raise UserError(f"the bag's {OPPONENT_TOPIC} must be a PoseStamped or an Odometry.") from error
        origin = self._tree.pose(self._sources.frame, frame)
        return dict(zip(OPPONENT, origin.compose(place)[:2], strict=True)) if origin else {}


def _number(message: Any, signal: str) -> dict[str, float]:
    if (value := number_of(message, signal)) is None:
        raise UserError(
            f"the task reads '{signal}', but that topic's messages have no such number. "
            "Write topic:NAME.FIELD in the task."
        )
    return {signal: value}
