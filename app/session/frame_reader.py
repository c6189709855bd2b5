"""Readers of one clip that share a cache, so that pausing or inspecting decodes no frame twice."""

from copy import copy
from threading import Lock

import numpy as np

from ..media import Clip, Frame
from ..model.document import Document

CACHED_FRAME_COUNT = 16
"""Larger than the depth of `read_ahead`."""
PLACEHOLDER_INTENSITY = 56


class CachedFrameReader:
    """Reads any frame of a document; one that the clip lacks is grey. Each thread needs its own `clone`."""

    def __init__(self, clip: Clip | None, document: Document) -> None:
        self._clip = clip
        self._times = document.times
        self._image_shape = document.video.height, document.video.width
        self._cache: dict[int, Frame] = {}
        self._lock = Lock()

    def clone(self) -> CachedFrameReader:
        """Return a reader with its own decoder and the same cache."""
        reader = copy(self)
        reader._clip = self._clip and self._clip.clone()
        return reader

    def read_frame(self, index: int) -> Frame:
        if self._clip is None or index >= len(self._clip):
            image = np.full(self._image_shape, PLACEHOLDER_INTENSITY, np.uint8)
            return Frame(index, float(self._times[index]), image)
        frame = self._cache.get(index) or self._clip.read(index)
        with self._lock:
            self._cache[index] = frame
            if len(self._cache) > CACHED_FRAME_COUNT:
                del self._cache[next(iter(self._cache))]
        return frame

    def close(self) -> None:
        if self._clip:
            self._clip.close()
        with self._lock:
            self._cache.clear()
