"""The targets' measured points for painting, at a cost per frame that is independent of a track's length."""

import numpy as np

from ...model.points import PointLocator
from ...model.target import Target


class PointCache:
    """Keeps a PointLocator for each target of one document."""

    def __init__(self) -> None:
        self._entries: dict[int, tuple[Target, int, PointLocator]] = {}
        """By target id: the target and the track version that the locator was created from."""

    def locate_points(self, target: Target, frames: np.ndarray, *, is_playing: bool) -> np.ndarray:
        """Return the (frames, 2) positions in pixels on the ascending `frames`. NaN without a box."""
        cached_target, version, locator = self._entries.get(target.id, (None, None, None))
        # Tracking changes the version on every frame, but a locator also serves the new rows of a known run.
        if (
            locator is None
            or cached_target is not target
            or (version != target.track.version and not (is_playing and locator.covers_frames(frames)))
        ):
            locator = PointLocator(target.track, target.point, target.point_frame)
            self._entries[target.id] = target, target.track.version, locator
        return locator.locate_points(frames)
