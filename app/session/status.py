"""The mutable values that a session shares with its worker threads. Each has writers on one side only."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median
from time import perf_counter
from typing import NamedTuple

from ...trackers import Detail
from ..streaming import DatagramSink

MIN_VIEW_INTERVAL_S = 1 / 70
"""Frames that arrive faster are all tracked, but not all displayed."""
OVERLOAD_FRACTION = 0.6
"""The fraction of the frame period above which tracking counts as an overload."""
OVERLOAD_HOLD_S = 2.0
LATENCY_SAMPLE_COUNT = 30


@dataclass
class PlaybackControls:
    """Set by the user at any time, and read by the workers on every frame."""

    speed: float | None = 1.0
    """A multiple of real time, or None for as fast as possible."""
    stop_on_low_confidence: bool = False
    details: Detail | None = None
    """The displayed internals of the selected target's tracker. With None, nothing is inspected."""
    row_sink: DatagramSink | None = None
    """Receives each tracked frame's rows, on the playback thread."""


@dataclass
class Selection:
    """Set by the session, and read by the workers on every frame."""

    target_id: int | None = None


class Progress(NamedTuple):
    text: str
    fraction: float | None = None


class PlaybackStatus:
    """Set by the workers, and read by the window."""

    def __init__(self, notify: Callable[[], None]) -> None:
        self._notify = notify
        self.progress: Progress | None = None
        self.correction_progress: Progress | None = None
        """Of the span that is being tracked in the background. The session sets it."""
        self.is_stalled = False
        """Whether a camera or stream has stopped delivering frames."""
        self.latency_s: float | None = None
        """The median delay from a live frame's capture to its boxes. None unless live targets are tracked."""
        self._latencies_s: deque[float] = deque(maxlen=LATENCY_SAMPLE_COUNT)
        self._overload_end_time = 0.0

    @property
    def is_overloaded(self) -> bool:
        return perf_counter() < self._overload_end_time

    @property
    def panel_interval_s(self) -> float:
        """The time between refreshes of the expensive details during playback. Tracking has priority."""
        return 0.3 if self.is_overloaded else 0.1

    def record_frame_duration(self, duration_s: float, frame_period_s: float) -> None:
        if duration_s > OVERLOAD_FRACTION * frame_period_s:
            self._overload_end_time = perf_counter() + OVERLOAD_HOLD_S

    def record_latency(self, latency_s: float) -> None:
        self._latencies_s.append(latency_s)
        self.latency_s = median(self._latencies_s)

    def reset_latency(self) -> None:
        self._latencies_s.clear()
        self.latency_s = None

    def report_progress(self, text: str | None, fraction: float | None) -> None:
        self.progress = None if text is None else Progress(text, fraction)
        self._notify()

    def report_stall(self) -> None:
        self.is_stalled = True
        self._notify()
