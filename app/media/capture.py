"""A thread that keeps the latest frame of a camera or stream, and reconnects when frames stop."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from threading import Condition, Event, Thread
from time import perf_counter

import cv2
import numpy as np

from .source import CancelledError, Frame, LiveSource, MediaError, check_size
from .stream_clock import MIN_INTERVAL_S, StreamClock

RECONNECT_DELAY_S = 0.5
GRAB_RETRY_INTERVAL_S = 0.02
DECODE_TIMEOUT_S = 10
"""With some drivers, `grab` keeps succeeding although `retrieve` fails."""


@dataclass(frozen=True)
class Connection:
    connect: Callable[[], cv2.VideoCapture]
    """Runs on the capture thread, where it may block or raise a MediaError."""
    reconnect_timeout_s: float
    """How long to keep reconnecting after the last frame."""
    disconnect_message: str
    """The error message once `reconnect_timeout_s` has elapsed."""
    has_timestamps: Callable[[cv2.VideoCapture], bool] = lambda _: False
    """Whether the source timestamps its frames. If not, their arrival times are used."""
    first_frame_timeout_s: float = 0
    """How long to retry `grab` until it has succeeded once."""


class Capture(LiveSource):
    def __init__(self, name: str, location: str, connection: Connection, cancel: Event) -> None:
        """Blocks until the first frame has arrived."""
        self.name = name
        self.location = location
        self.dropped_count = 0
        self._condition = Condition()
        self._closed = Event()
        self._frame: Frame | None = None
        self._frame_arrival_time = 0.0
        self._frame_count = 0
        self._clock: StreamClock | None = None
        """The clock of the connection that delivered the last frame. Its time 0 is `_time_offset`."""
        self._time_offset = 0.0
        self._last_time = 0.0
        self._recent_times: deque[float] = deque(maxlen=30)
        self._gap_durations: list[float] = []
        self._was_resized = False
        self._previous_first_image: np.ndarray | None = None
        """The last connection's first image, unless it was static. If it recurs, the source is a file."""
        self._error_message: str | None = None
        # A daemon thread, because a blocked driver call cannot be interrupted.
        self._thread = Thread(target=self._run, args=(connection,), name="capture", daemon=True)
        self._thread.start()
        with self._condition:
            while not self._condition.wait_for(
                lambda: self._frame_count or self._error_message, timeout=0.02
            ):
                if cancel.is_set():
                    self._closed.set()
                    raise CancelledError(f"opening {name} was cancelled")
            if not self._frame_count:
                raise MediaError(self._error_message)

    @property
    def fps(self) -> float:
        with self._condition:
            times = list(self._recent_times)
        return (len(times) - 1) / (times[-1] - times[0]) if len(times) > 1 else 0.0

    @property
    def notes(self) -> tuple[str, ...]:
        notes = []
        if count := len(self._gap_durations):
            frequency = "once" if count == 1 else f"{count} times"
            notes.append(
                f"{self.name} was reconnected {frequency}; {sum(self._gap_durations):.1f} s are missing."
            )
        if self._was_resized:
            notes.append(f"The frames changed size; coordinates are in {self.width}x{self.height}.")
        if self.dropped_count:
            notes.append(f"{self.dropped_count} frames arrived while the tracker was busy, and were dropped.")
        return tuple(notes)

    def newest(self, timeout: float = 0.1) -> Frame | None:
        with self._condition:
            self._condition.wait_for(lambda: self._frame or self._error_message, timeout)
            frame = self._frame
            self._frame = None
            if frame is None and self._error_message:
                raise MediaError(self._error_message)
            if frame:
                self.arrival_time = self._frame_arrival_time
            return frame

    def close(self) -> None:
        self._closed.set()
        # Long enough for a working camera to be released, so that it can be reopened immediately.
        self._thread.join(0.5)

    def _run(self, connection: Connection) -> None:
        disconnect_message = connection.disconnect_message
        try:
            is_finished = self._run_connection(connection)
            if not self._frame_count:
                raise MediaError(f"{self.name} sends no frames; another program may be using it")
            last_frame_time = perf_counter()
            while not is_finished and perf_counter() - last_frame_time < connection.reconnect_timeout_s:
                previous_count = self._frame_count
                with suppress(MediaError):
                    is_finished = self._closed.wait(RECONNECT_DELAY_S) or self._run_connection(connection)
                if self._frame_count > previous_count:
                    last_frame_time = perf_counter()
        except MediaError as error:
            disconnect_message = str(error)
        finally:
            with self._condition:
                self._error_message = disconnect_message
                self._condition.notify_all()

    def _run_connection(self, connection: Connection) -> bool:
        """Publish the frames of one connection. True if the source is a file, which has now ended."""
        # Some drivers raise instead of returning False, and the message may contain a password.
        with suppress(cv2.error):
            device = connection.connect()
            try:
                return self._read_frames(device, connection)
            finally:
                device.release()
        return False

    def _grab_first_frame(self, device: cv2.VideoCapture, timeout_s: float) -> bool:
        deadline = perf_counter() + timeout_s
        while not device.grab():
            if perf_counter() >= deadline or self._closed.wait(GRAB_RETRY_INTERVAL_S):
                return False
        return True

    def _grab_frames(self, device: cv2.VideoCapture, first_frame_timeout_s: float) -> Iterator[float]:
        """Yields each grabbed frame's timestamp in seconds."""
        is_grabbed = self._grab_first_frame(device, first_frame_timeout_s)
        while is_grabbed and not self._closed.is_set():
            yield device.get(cv2.CAP_PROP_POS_MSEC) / 1000
            is_grabbed = device.grab()

    def _read_frames(self, device: cv2.VideoCapture, connection: Connection) -> bool:
        is_file = device.get(cv2.CAP_PROP_FRAME_COUNT) > 1
        has_timestamps = is_file or connection.has_timestamps(device)
        first_image = image = clock = None
        last_arrival = playback_start = perf_counter()
        for timestamp in self._grab_frames(device, connection.first_frame_timeout_s):
            if is_file:
                # A file on a web server would arrive as fast as it can be decoded.
                self._closed.wait(playback_start + timestamp - perf_counter())
            is_decoded, retrieved = device.retrieve()
            if not is_decoded:
                if perf_counter() - last_arrival > DECODE_TIMEOUT_S:
                    break
                continue
            # Not before `retrieve`, which is where DirectShow waits for the frame.
            image = retrieved
            last_arrival = perf_counter()
            if clock is None:
                first_image = image.copy()
                if self._previous_first_image is not None and np.array_equal(
                    first_image, self._previous_first_image
                ):
                    return True
                clock = StreamClock(last_arrival, device.get(cv2.CAP_PROP_FPS) if has_timestamps else None)
            time = clock.convert_timestamp(timestamp, last_arrival)
            if self._clock not in (None, clock):
                if not clock.is_synchronized:
                    continue  # Until the initial burst has ended, the duration of the gap is unknown.
                self._record_gap(clock, time)
            self._clock = clock
            self._publish_frame(image, self._time_offset + time, last_arrival)
        if first_image is not None and image is not None:
            self._previous_first_image = None if np.array_equal(first_image, image) else first_image
        return is_file

    def _record_gap(self, clock: StreamClock, time: float) -> None:
        """Continue the times with a new connection's `clock`, whose first published frame is at `time`."""
        assert self._clock
        offset = self._time_offset + clock.epoch - self._clock.epoch_before_flush
        self._time_offset = max(offset, self._last_time + MIN_INTERVAL_S - time)
        with self._condition:
            self._gap_durations.append(self._time_offset + time - self._last_time)
            self._recent_times.clear()

    def _publish_frame(self, image: np.ndarray, time: float, arrival_time: float) -> None:
        if not self._frame_count:
            self.height, self.width = image.shape[:2]
            check_size(self.name, self.width, self.height)
        elif image.shape[:2] != (self.height, self.width):
            image = cv2.resize(image, (self.width, self.height))
            self._was_resized = True
        with self._condition:
            self.dropped_count += self._frame is not None
            self._frame = Frame(self._frame_count, time, image)
            self._frame_arrival_time = arrival_time
            self._frame_count += 1
            self._last_time = time
            self._recent_times.append(time)
            self._condition.notify_all()
