"""Whether the robot touches something, by bumpers that may or may not report their release."""

from __future__ import annotations

_EVENT = 0.5  # s for which a bumper that never reports its release counts as pressed


class Bumpers:
    def __init__(self) -> None:
        self._pressed_at: dict[str, float] = {}
        self._releasing: set[str] = set()
        self._bumped = False

    def hear(self, now: float, topic: str, pressed: bool) -> None:
        if pressed:
            self._bumped, self._pressed_at[topic] = True, now
        else:
            self._releasing.add(topic)
            self._pressed_at.pop(topic, None)

    def take(self, now: float) -> bool:
        """Whether one is pressed, or has been since the last call."""
        bumped, self._bumped = self._bumped, False
        return bumped or any(
            topic in self._releasing or 0 <= now - then < _EVENT for topic, then in self._pressed_at.items()
        )
