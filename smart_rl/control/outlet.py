"""When the loop speaks on `cmd_vel`, and when it falls silent."""

from __future__ import annotations

from smart_rl.robot.geometry import STILL, Velocity

_ZERO_TICKS = 10


class Outlet:
    """Driving ends in zeros, to stop the base; then in silence, so that a twist_mux lets others through."""

    def __init__(self) -> None:
        self._zeros_left = 0

    def owe_zeros(self) -> None:
        self._zeros_left = _ZERO_TICKS

    def give_way(self) -> None:
        """Another node drives, and even a zero would fight it."""
        self._zeros_left = 0

    def publishable(self, command: Velocity | None) -> Velocity | None:
        """What to publish at a tick; None is silence. `command` is None if nobody drives through us."""
        if command is not None:
            self.owe_zeros()
            return command
        self._zeros_left -= 1
        return STILL if self._zeros_left >= 0 else None
