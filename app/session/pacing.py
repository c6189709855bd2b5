"""Playing frames at their own timestamps."""

import math
from threading import Event
from time import perf_counter, sleep

MAX_LAG_S = 0.05
"""Playback makes up for a delay only up to this long."""
EVENT_WAIT_RESOLUTION_S = 0.016
"""On Windows, `Event.wait` may overrun by this much, whereas `sleep` does not."""


class FramePacer:
    def __init__(self) -> None:
        self._previous_timestamp: float | None = None
        self._due_time = perf_counter()
        self.frame_period_s = math.inf
        """The wall-clock time between the last two frames; 0 at unlimited speed."""

    def wait_until_due(self, timestamp: float, speed: float | None, cancel: Event) -> None:
        """`timestamp` is the frame's time in seconds, and `speed` a multiple of real time or None."""
        previous_timestamp = self._previous_timestamp
        self._previous_timestamp = timestamp
        if previous_timestamp is None:
            self._due_time = perf_counter()
            return
        self.frame_period_s = abs(timestamp - previous_timestamp) / speed if speed else 0.0
        self._due_time = max(self._due_time + self.frame_period_s, perf_counter() - MAX_LAG_S)
        if self.frame_period_s and not cancel.wait(self._due_time - perf_counter() - EVENT_WAIT_RESOLUTION_S):
            sleep(max(self._due_time - perf_counter(), 0))
