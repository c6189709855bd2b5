"""The weights of a moving average, for solvers that keep sums instead of samples."""

from collections import deque
from typing import NamedTuple

import numpy as np

MAX_INSPECTED_SAMPLES = 200


class SampleView(NamedTuple):
    """See the `sample_` fields of Inspection."""

    weights: np.ndarray
    frames: np.ndarray
    priors: np.ndarray | None = None
    thumbnails: np.ndarray | None = None


class MovingAverageWeights:
    """The samples of frame 0 have equal weights; each later one gets the weight `learning_rate`."""

    def __init__(self, learning_rate: float) -> None:
        self._learning_rate = learning_rate
        self._sample_count = 0
        self._frame_indices: deque[int] = deque([0], maxlen=MAX_INSPECTED_SAMPLES)

    def advance(self, frame_index: int) -> float:
        """Record a new sample from this frame, and return its weight."""
        self._sample_count += 1
        if frame_index == 0:
            return 1 / self._sample_count
        self._frame_indices.append(frame_index)
        return self._learning_rate

    def get_sample_view(self) -> SampleView:
        """The oldest weight includes those of all earlier samples."""
        weights = (1.0 - self._learning_rate) ** np.arange(len(self._frame_indices))[::-1]
        weights[1:] *= self._learning_rate
        return SampleView(weights, np.array(self._frame_indices))
