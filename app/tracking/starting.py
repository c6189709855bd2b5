"""Creating and initialising trackers, which may download, convert or compile their dependencies."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from threading import Lock

import numpy as np

from ...trackers import Mask, Result, Tracker, WeightsUnavailable, warm_up
from ...trackers.progress import ProgressCallback
from ..model.target import TrackerChoice

_locks_by_tracker_name: defaultdict[str, Lock] = defaultdict(Lock)
"""Prevent two threads from downloading or converting one network concurrently."""


class TrackerUnavailable(WeightsUnavailable):
    """Identifies the tracker whose weights are missing, so that the window can offer a replacement."""

    def __init__(self, message: str, choice: TrackerChoice) -> None:
        super().__init__(message)
        self.choice = choice

    def __reduce__(self) -> tuple[type, tuple[str, TrackerChoice]]:
        return type(self), (str(self), self.choice)


def warm_up_tracker(name: str, on_progress: ProgressCallback) -> None:
    """Download, load or compile what a tracker needs, before its first use."""
    with _guard_start(TrackerChoice(name)):
        warm_up(name, on_progress)


def start_tracker(
    choice: TrackerChoice,
    image: np.ndarray,
    box: Iterable[float],
    on_progress: ProgressCallback | None = None,
    mask: Mask | None = None,
) -> tuple[Tracker, Result]:
    """Return a new tracker, initialised on `box` (x, y, w, h in pixels), and its result for `image`."""
    with _guard_start(choice):
        tracker = choice.create()
        tracker.on_progress = on_progress
        result = tracker.init(image, box, mask) if mask else tracker.init(image, box)
    tracker.on_progress = None
    return tracker, result


@contextmanager
def _guard_start(choice: TrackerChoice) -> Iterator[None]:
    try:
        with _locks_by_tracker_name[choice.name]:
            yield
    except WeightsUnavailable as error:
        raise TrackerUnavailable(str(error), choice) from error
