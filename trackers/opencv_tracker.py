"""A tracker with the calls and types of `cv2.Tracker`."""

from collections.abc import Iterable

import numpy as np

from .parameters import Value
from .registry import DEFAULT_TRACKER, create
from .results import Result, State


class OpenCVTracker:
    """Replaces `cv2.TrackerCSRT_create()`. The arguments are those of `create`."""

    def __init__(self, name: str = DEFAULT_TRACKER, **parameters: Value) -> None:
        self.tracker = create(name, **parameters)
        self.result: Result | None = None
        """Of the latest image, with the unrounded box, the confidence and any mask."""

    def init(self, image: np.ndarray, boundingBox: Iterable[float]) -> None:
        """The parameters have OpenCV's names, since scripts may pass them as keywords."""
        self.result = self.tracker.init(image, boundingBox)

    def update(self, image: np.ndarray) -> tuple[bool, tuple[int, int, int, int]]:
        """Return True and the box x, y, w, h in whole pixels, or False and zeros while the target is lost."""
        self.result = result = self.tracker.update(image)
        if result.state is State.LOST:
            return False, (0, 0, 0, 0)
        x, y, w, h = (round(float(value)) for value in result.box)
        return True, (x, y, w, h)

    def getTrackingScore(self) -> float:
        """Return the latest confidence, from 0 to 1, or -1 before `init`."""
        return float(self.result.confidence) if self.result else -1.0
