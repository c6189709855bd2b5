"""The camera's motion between consecutive frames, from thumbnails."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from .pixels import PixelReader

THUMBNAIL_SIZE = 64
"""Samples along the image's longer side."""
MIN_THUMBNAIL_SIZE = 8


@dataclass(frozen=True, kw_only=True)
class CameraConfig:
    min_difference: int = 12
    """In grey levels. A pixel that differs by more has changed."""
    max_still_fraction: float = 0.15
    """The camera is still if at most this fraction of the pixels has changed since the last frame."""
    edge_offset: float = 0.005
    """In image sizes. A pixel is on an edge if it differs from the one this far along the diagonal."""
    min_edge_fraction: float = 0.03
    """Of the pixels, added to the count of edges, since a few edges may all belong to moving objects."""
    max_changed_edge_fraction: float = 0.6
    """The camera has moved if more of the background's edges have changed."""
    min_peak: float = 0.2
    """The height of the phase correlation's peak, from 0 to 1, below which the shift is unknown."""


class CameraMotion(NamedTuple):
    shift: complex = 0j
    """Of the background in the image, in pixels."""
    is_still: bool = True


class CameraEstimator:
    def __init__(self, config: CameraConfig, reader: PixelReader, image: np.ndarray) -> None:
        self._config = config
        self._reader = reader
        self._grid = reader.bounds._replace(stride=max(max(reader.image_size) // THUMBNAIL_SIZE, 1))
        self._thumbnail = self._read_thumbnail(image)

    def compare_background(self, background: np.ndarray) -> float | None:
        """Return the latest frame's brightness over that of `background`, or None if the camera has moved."""
        config = self._config
        thumbnail = self._read_thumbnail(background)
        gain = 1.0
        is_changed = self._find_changes(self._thumbnail, thumbnail)
        if np.count_nonzero(is_changed) > config.max_still_fraction * is_changed.size:
            gain = float(np.median((self._thumbnail + 1.0) / (thumbnail + 1.0)))
            is_changed = self._find_changes(self._thumbnail, cv2.convertScaleAbs(thumbnail, alpha=gain))
        extra_count = config.min_edge_fraction * is_changed.size
        if np.count_nonzero(is_changed) <= config.max_changed_edge_fraction * extra_count:
            return gain
        offset = min(math.ceil(config.edge_offset * max(background.shape[:2])), min(background.shape[:2]) - 1)
        shifted = self._read_thumbnail(background[offset:, offset:])
        area = slice(shifted.shape[0]), slice(shifted.shape[1])
        is_edge = self._find_changes(thumbnail[area], shifted)
        max_count = config.max_changed_edge_fraction * (np.count_nonzero(is_edge) + extra_count)
        return None if np.count_nonzero(is_edge & is_changed[area]) > max_count else gain

    def estimate_motion(self, image: np.ndarray) -> CameraMotion:
        previous = self._thumbnail
        self._thumbnail = self._read_thumbnail(image)
        is_changed = self._find_changes(previous, self._thumbnail)
        if np.count_nonzero(is_changed) <= self._config.max_still_fraction * is_changed.size:
            return CameraMotion()
        if min(previous.shape) < MIN_THUMBNAIL_SIZE:
            return CameraMotion(is_still=False)
        first, second = ((each - np.float32(each.mean())) for each in (previous, self._thumbnail))
        window = cv2.createHanningWindow(first.shape[::-1], cv2.CV_32F)
        shift, peak = cv2.phaseCorrelate(first, second, window)
        return CameraMotion(
            complex(*shift) * self._grid.stride if peak > self._config.min_peak else 0j, False
        )

    def _read_thumbnail(self, image: np.ndarray) -> np.ndarray:
        """Return the green channel of a colour image, which is several times faster than a conversion."""
        channel = image[..., 1] if image.ndim == 3 and image.shape[2] > 1 else image
        return self._reader.read_channels(channel, self._grid).copy()

    def _find_changes(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return cv2.absdiff(first, second) > self._config.min_difference
