"""Converts stored pixels to displayed pixels: orientation, intensity range and deinterlacing."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import cv2
import numpy as np

from ...trackers.features.intensity import estimate_content_range
from .source import MediaError

RANGE_SAMPLE_COUNT = 7


@dataclass(frozen=True)
class Orientation:
    """A rotation by a multiple of 90 degrees, or a reflection: a transpose followed by flips."""

    is_transposed: bool = False
    is_flipped_x: bool = False
    is_flipped_y: bool = False

    @classmethod
    def from_matrix(cls, matrix: Sequence[int]) -> Orientation:
        """From a container's 3x3 display matrix, in row-major order."""
        a, b, _, c, d = matrix[:5]
        return cls(True, c < 0, b < 0) if abs(b) > abs(a) else cls(False, a < 0, d < 0)

    def apply(self, image: np.ndarray) -> np.ndarray:
        if self.is_transposed:
            image = cv2.transpose(image)
        if self.is_flipped_x:
            image = cv2.flip(image, 1)
        if self.is_flipped_y:
            image = cv2.flip(image, 0)
        return image


@dataclass(frozen=True)
class IntensityRange:
    """The values that become black and white. A clip has one range, so its frames are comparable."""

    black: float
    white: float

    @classmethod
    def estimate(cls, read_frame: Callable[[int], np.ndarray], frame_count: int) -> IntensityRange:
        """The content's range in evenly spaced frames, with headroom: sensors use only part of 16 bits."""
        extrema: list[float] = []
        for index in np.unique(np.linspace(0, frame_count - 1, RANGE_SAMPLE_COUNT).round()):
            # A corrupt frame is reported when it is requested.
            with suppress(MediaError):
                extrema += estimate_content_range(read_frame(int(index))) or ()
        low = min(extrema, default=0.0)
        high = max(extrema, default=0.0)
        margin = (high - low) / 10 or 1.0
        return cls(max(low - margin, min(low, 0.0)), high + margin)

    def apply(self, image: np.ndarray) -> np.ndarray:
        gain = 255 / (self.white - self.black)
        return cv2.addWeighted(image, gain, image, 0, -gain * self.black, dtype=cv2.CV_8U)


def deinterlace(image: np.ndarray) -> np.ndarray:
    """A copy of `image` whose odd rows (the second field) are interpolated from its even rows."""
    image = image.copy()
    image[1:-1:2] = cv2.addWeighted(image[:-2:2], 0.5, image[2::2], 0.5, 0)
    if len(image) % 2 == 0:
        image[-1] = image[-2]
    return image
