"""How many processes a TrackerPool should use, decided from the durations of its latest updates."""

import math
from collections import deque

from ..media import get_core_count

MIN_TOTAL_UPDATE_S = 4.0
"""The tracking time, spent plus expected, that justifies a process. One takes about a second to start."""
MIN_UPDATE_S_PER_PROCESS = 0.001
"""A round trip to a worker costs a fraction of a millisecond."""
MIN_BUSY_FRACTION = 0.5
"""Below this fraction of the time in updates, the frame rate or the decoder sets the speed."""
MAX_PROCESS_COUNT = 16
SAMPLE_COUNT = 3


class LoadEstimator:
    def __init__(self) -> None:
        self.remaining_frame_count = 0
        self._samples: deque[tuple[float, float]] = deque(maxlen=SAMPLE_COUNT)
        """The start time and the duration of each recent update, in seconds."""
        self._total_update_s = 0.0

    @property
    def update_s(self) -> float:
        """The shortest recent update, since a first update may include compilation."""
        return min((duration for _, duration in self._samples), default=0.0)

    def record_update(self, start_time: float, duration_s: float) -> None:
        self._samples.append((start_time, duration_s))
        self.remaining_frame_count = max(self.remaining_frame_count - 1, 0)
        if len(self._samples) == SAMPLE_COUNT:
            self._total_update_s += self.update_s

    def choose_process_count(self, tracker_count: int) -> int:
        """Return the number of processes, including this one, for `tracker_count` trackers on the CPU."""
        if len(self._samples) < SAMPLE_COUNT:
            return 1
        elapsed_s = sum(self._samples[-1]) - self._samples[0][0]
        if sum(duration for _, duration in self._samples) < MIN_BUSY_FRACTION * elapsed_s:
            return 1
        if self._total_update_s + self.update_s * self.remaining_frame_count < MIN_TOTAL_UPDATE_S:
            return 1
        useful_count = math.ceil(self.update_s / MIN_UPDATE_S_PER_PROCESS)
        return min(useful_count, tracker_count, get_core_count(), MAX_PROCESS_COUNT)
