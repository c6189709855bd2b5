"""Frames of an annotated clip, in random order and colours."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from .crops import Crop
from .figures import create_colour_matrix
from .scenes import AnnotatedFrame, add_margins, create_margins
from .sources import decode_image

FRAMES_PER_TIME_UNIT = 10


class RealClip:
    """It plays forwards or backwards from a random frame, with the interface of a Scene."""

    def __init__(self, crops: Sequence[Crop], random: Generator) -> None:
        self._crops = crops
        self._random = random
        self._index = int(random.integers(len(crops)))
        self._direction = random.choice([-1, 1])
        self._colour_matrix = create_colour_matrix(random)
        self._is_grey = random.random() < 0.1
        self._margins = create_margins(random) * (random.random() < 0.4)

    def render_frame(self, elapsed_time: float) -> AnnotatedFrame:
        # Long times are stretched, since a real target changes less than a synthetic one.
        step = round(FRAMES_PER_TIME_UNIT * max(elapsed_time, elapsed_time**3))
        if not 0 <= self._index + self._direction * step < len(self._crops):
            self._direction *= -1
        self._index = int(np.clip(self._index + self._direction * step, 0, len(self._crops) - 1))
        if not 0 < step < 5:
            # Few frames have a mask, so a long step ends on one if it can.
            nearby = range(max(self._index - 5, 0), min(self._index + 6, len(self._crops)))
            self._index = next((i for i in nearby if self._crops[i].mask_png), self._index)
        jpeg, box, mask_png = self._crops[self._index]
        image = cv2.transform(decode_image(jpeg), self._colour_matrix)
        return AnnotatedFrame(
            cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) if self._is_grey else image,
            add_margins(box, self._margins),
            decode_image(mask_png) if mask_png else None,
        )
