"""Converts the timestamps and arrival times of one connection's frames to strictly ascending times."""

from collections import deque

MIN_INTERVAL_S = 1e-4
JUMP_TOLERANCE_S = 0.5
"""A timestamp that is further ahead of the host's clock than this is a discontinuity."""
MAX_DRIFT = 2e-4
"""Of the source's clock against the host's, in seconds per second."""
JITTER_S = 0.01
BURST_END_S = 0.25
"""The initial burst has ended once the latency has not decreased for this long."""
BURST_TIMEOUT_S = 5
MAX_FLUSHED_FRAMES = 6
"""When a connection ends, the demuxer and the decoder release the frames that they buffer, early."""


class StreamClock:
    """Times are seconds since the connection's first frame. Arrival times are on the host's clock."""

    def __init__(self, first_arrival: float, nominal_fps: float | None) -> None:
        """`nominal_fps` is None if the source has no timestamps, and 0 if it declares no frame rate."""
        self.epoch = first_arrival
        """The host's time at time 0, estimated from the frame with the lowest latency."""
        self.is_synchronized = nominal_fps is None
        """Whether the buffered frames of the initial burst are past, so that `epoch` is accurate."""
        self._has_timestamps = nominal_fps is not None
        self._interval = max(1 / nominal_fps if nominal_fps else 0, MIN_INTERVAL_S)
        self._first_arrival = first_arrival
        self._last_decrease_time = first_arrival
        self._epoch_at_last_decrease = first_arrival
        self._timestamp: float | None = None
        self._time = 0.0
        self._recent_epochs = deque([first_arrival], maxlen=MAX_FLUSHED_FRAMES + 1)

    @property
    def epoch_before_flush(self) -> float:
        """`epoch` of a connection that has ended, without the effect of its last frames."""
        return self._recent_epochs[0]

    def convert_timestamp(self, timestamp: float, arrival: float) -> float:
        """The time of the next frame. `timestamp` is in seconds, from any origin."""
        if self._timestamp is not None:
            interval = timestamp - self._timestamp
            elapsed = arrival - self.epoch - self._time
            max_interval = elapsed + self._interval + JUMP_TOLERANCE_S
            if self._has_timestamps and MIN_INTERVAL_S <= interval <= max_interval:
                self._interval = interval
                self.epoch = min(self.epoch + MAX_DRIFT * interval, arrival - self._time - interval)
            else:
                # The last interval applies once, or a run of invalid timestamps could outpace the arrivals.
                interval = max(elapsed, self._interval)
                self._interval = MIN_INTERVAL_S
            self._time += interval
            self._track_latency(arrival)
        self._timestamp = timestamp
        return self._time

    def _track_latency(self, arrival: float) -> None:
        self._recent_epochs.append(self.epoch)
        if self.epoch < self._epoch_at_last_decrease - JITTER_S:
            self._last_decrease_time = arrival
            self._epoch_at_last_decrease = self.epoch
        if (
            arrival - self._last_decrease_time >= BURST_END_S
            or arrival - self._first_arrival >= BURST_TIMEOUT_S
        ):
            self.is_synchronized = True
