"""Several targets on one image, tracked jointly."""

import math
from collections.abc import Iterable
from functools import partial
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np

from .base import Tracker, update_trackers, validate_image
from .parameters import Value
from .registry import DEFAULT_TRACKER, create
from .results import Detail, Inspection, Result

if TYPE_CHECKING:
    from .scene.scene import Scene


class MultiTracker:
    """Gives each target a tracker, and adds the evidence of the scene. Use it from one thread at a time.

    A `time` is that of its image, in seconds. Without it, frames are taken to be 1/30 s apart.
    """

    def __init__(self, name: str = DEFAULT_TRACKER, **parameters: Value) -> None:
        create(name, **parameters)  # It raises now for a wrong name or value.
        self._name = name
        self._parameters = parameters
        self._trackers: dict[int, Tracker] = {}
        self._scene: Scene | None = None
        self._next_id = 0

    def __len__(self) -> int:
        return len(self._trackers)

    def add(self, image: np.ndarray, box: Iterable[float], time: float | None = None) -> int:
        """Start a target on the box x, y, w, h in the latest image. Return its id, which is never reused."""
        # Imported here, so that importing the package does not load Numba.
        from .scene.scene import Scene

        self._validate_frame(image, time)
        tracker = create(self._name, **self._parameters)
        result = tracker.init(image, box)
        target_id = self._next_id
        self._next_id += 1
        self._trackers[target_id] = tracker
        self._scene = self._scene or Scene(image, time)
        if tracker.accepts_guidance:
            self._scene.add_target(target_id, image, time, result)
        return target_id

    def remove(self, target_id: int) -> None:
        self._get_tracker(target_id)
        assert self._scene
        del self._trackers[target_id]
        self._scene.remove_target(target_id)
        if not self._trackers:
            self._scene = None

    def update(self, image: np.ndarray, time: float | None = None) -> dict[int, Result]:
        """Find the targets in the next frame. Return their results by id, in the order of `add`."""
        self._validate_frame(image, time)
        run_trackers = partial(update_trackers, self._trackers, image)
        return self._scene.update(image, time, list(self._trackers), run_trackers) if self._scene else {}

    def inspect(self, target_id: int, details: Detail = Detail.ALL) -> Inspection:
        """Return the internals of a target's tracker, after the last frame in which it ran."""
        return self._get_tracker(target_id).inspect(details)

    def _get_tracker(self, target_id: int) -> Tracker:
        if target_id not in self._trackers:
            raise ValueError(f"there is no target {target_id!r}: the ids are {list(self._trackers)}")
        return self._trackers[target_id]

    def _validate_frame(self, image: np.ndarray, time: float | None) -> None:
        (self._scene.validate_image if self._scene else validate_image)(image)
        if time is not None and not (isinstance(time, Real) and math.isfinite(time)):
            raise ValueError(f"time must be a finite number of seconds or None, not {time!r}")
