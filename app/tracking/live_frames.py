"""The frames of a camera or stream: numbering, recording and stall detection."""

from collections.abc import Callable, Iterator
from threading import Event
from time import perf_counter

from ..media import Frame, LiveSource, Recorder

STALL_TIMEOUT_S = 1.5
"""A source has stalled when its next frame is overdue by this long."""


class LiveFrameReader:
    """Numbers frames from 0 without gaps, to match the recording. Times are seconds since frame 0."""

    def __init__(self, source: LiveSource, recorder: Recorder | None) -> None:
        self._source = source
        self._recorder = recorder
        self.frame_count = 0
        self.dropped_count = 0
        """The number of captured frames that were skipped directly before the latest frame."""
        self._first_capture_time = 0.0
        self._last_capture_index: int | None = None

    @property
    def frame_period_s(self) -> float:
        return 1 / (self._source.fps or 1)

    def read_frames(self, on_stall: Callable[[], None], cancel: Event | None = None) -> Iterator[Frame]:
        """Yield the newest frame each time, until `cancel` is set. A stall calls `on_stall` repeatedly."""
        request_time = perf_counter()
        while not (cancel and cancel.is_set()):
            if captured := self._source.newest():
                yield self.add_frame(captured)
                request_time = perf_counter()
            elif perf_counter() - request_time > STALL_TIMEOUT_S + self.frame_period_s:
                on_stall()

    def add_frame(self, captured: Frame) -> Frame:
        """Record a frame that was taken from the source, and return it with its new index and time."""
        if self.frame_count == 0:
            self._first_capture_time = captured.time
        frame = Frame(self.frame_count, captured.time - self._first_capture_time, captured.image)
        if self._recorder:
            self._recorder.add(frame)
        previous_index = self._last_capture_index
        self.dropped_count = 0 if previous_index is None else max(captured.index - previous_index - 1, 0)
        self._last_capture_index = captured.index
        self.frame_count += 1
        return frame

    def ignore_next_gap(self) -> None:
        """Do not count the frames before the next one as dropped, as after a pause."""
        self._last_capture_index = None
