"""When the components of a tracker learn."""

from abc import ABC, abstractmethod


class DeferredLearner[Sample](ABC):
    """Keeps a sample from one frame and learns from it in a later one, concurrently with inference."""

    _pending_sample: Sample | None = None

    def update_model(self) -> None:
        """Learn from the most recently queued sample, if there is one."""
        sample = self._pending_sample
        if sample is not None:
            self._pending_sample = None
            self._learn(sample)

    @abstractmethod
    def _learn(self, sample: Sample) -> None: ...


class UpdateSchedule:
    """One update in `interval` frames. An update that is missed becomes due on the next request."""

    def __init__(self, interval: int, first_frame_index: int = 1) -> None:
        self._interval = interval
        self._next_frame_index = first_frame_index

    def claim_update(self, frame_index: int) -> bool:
        """Return whether an update is due and, if so, schedule the next."""
        is_due = frame_index >= self._next_frame_index
        if is_due:
            self._next_frame_index = frame_index + self._interval
        return is_due
