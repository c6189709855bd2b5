"""A target's pixels in one image."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import DTypeLike

from .geometry import Box


@dataclass(frozen=True, eq=False, slots=True)
class Mask:
    """`np.asarray(mask)` is boolean, with the image's height and width. Only a crop of it is stored."""

    pixels: np.ndarray
    """(height, width) booleans: a crop that lies inside the image and holds at least one true pixel."""
    x: int
    y: int
    """The crop's first column and row in the image."""
    image_size: tuple[int, int]
    """The image's width and height."""

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray:
        if copy is False:
            raise ValueError("a Mask stores a crop, so it cannot become an array without a copy")
        array = np.zeros(self.image_size[::-1], dtype or bool)
        height, width = self.pixels.shape
        array[self.y : self.y + height, self.x : self.x + width] = self.pixels
        return array

    def contains_point(self, x: float, y: float) -> bool:
        row, column = math.floor(y) - self.y, math.floor(x) - self.x
        height, width = self.pixels.shape
        return 0 <= row < height and 0 <= column < width and bool(self.pixels[row, column])

    @property
    def box(self) -> Box:
        """The smallest that holds every pixel."""
        x, y, w, h = map(float, cv2.boundingRect(self.pixels.astype(np.uint8)))
        return Box(self.x + x, self.y + y, w, h)

    @property
    def area(self) -> int:
        """In pixels."""
        return int(np.count_nonzero(self.pixels))

    @property
    def centroid(self) -> tuple[float, float]:
        """The mean (x, y) of the pixels' centres, in the coordinates of a Box."""
        x, y = (np.count_nonzero(self.pixels, axis) for axis in (0, 1))
        return (
            self.x + 0.5 + float(np.average(np.arange(len(x)), weights=x)),
            self.y + 0.5 + float(np.average(np.arange(len(y)), weights=y)),
        )


def fill_box(box: Box, image_size: tuple[int, int]) -> Mask:
    """Return the pixels that `box` touches or, if it lies outside the image, the nearest ones."""
    last = np.subtract(image_size, 1)
    left, top = np.floor(box[:2]).clip(0, last).astype(int).tolist()
    right, bottom = (np.ceil(np.add(box[:2], box[2:])) - 1).clip(0, last).astype(int).tolist()
    return Mask(np.ones((bottom - top + 1, right - left + 1), bool), left, top, image_size)
