"""Regular samples of an image, as 8-bit pixels. The cost depends on the sample count, not on the image."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from ..features.intensity import fit_intensity_range
from ..geometry import Box


class Grid(NamedTuple):
    """Every `stride`th pixel of a rectangle. Points are complex numbers x + iy."""

    left: int
    top: int
    right: int
    bottom: int
    stride: int = 1

    @classmethod
    def from_box(cls, box: Box, image_size: tuple[int, int], stride: int = 1) -> Grid:
        """Return the part of `box` inside the image, or the nearest pixel if there is none."""
        width, height = image_size
        # Aligned to the stride, so that a resting target is sampled at the same pixels in each frame.
        left = min(max(math.floor(box.x), 0), width - 1) // stride * stride
        top = min(max(math.floor(box.y), 0), height - 1) // stride * stride
        right = min(max(math.ceil(box.x + box.w), left + 1), width)
        bottom = min(max(math.ceil(box.y + box.h), top + 1), height)
        return cls(left, top, right, bottom, stride)

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom, self.stride), slice(self.left, self.right, self.stride)

    @property
    def origin(self) -> complex:
        """The centre of the first sample, in the coordinates of a Box."""
        return complex(self.left + 0.5, self.top + 0.5)

    def locate_box(self, box: Box) -> tuple[slice, slice]:
        """Return the rows and columns of the samples that lie in `box`."""

        def locate_range(start: float, length: float) -> slice:
            first, stop = (max(math.ceil((edge - 0.5) / self.stride), 0) for edge in (start, start + length))
            return slice(first, stop)

        return locate_range(box.y - self.top, box.h), locate_range(box.x - self.left, box.w)


class PixelReader:
    """Converts the images of one clip to the intensity range and the channel count of the first."""

    def __init__(self, first_image: np.ndarray) -> None:
        self.image_size = first_image.shape[1], first_image.shape[0]
        self.bounds = Grid(0, 0, *self.image_size)
        self._is_grey = first_image.ndim == 2 or first_image.shape[2] == 1
        self._intensity_ranges = {first_image.dtype: fit_intensity_range(first_image)}

    def read_pixels(self, image: np.ndarray, grid: Grid) -> np.ndarray:
        """Return contiguous (rows, columns, 1 or 3) uint8 pixels, which may be a view of `image`."""
        pixels = self.read_channels(np.atleast_3d(image)[..., :3], grid)
        if self._is_grey != (pixels.shape[2] == 1):
            pixels = cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY if self._is_grey else cv2.COLOR_GRAY2BGR)
        return np.atleast_3d(pixels)

    def read_channels(self, image: np.ndarray, grid: Grid) -> np.ndarray:
        """Like `read_pixels`, with the channels of `image`."""
        pixels = image[grid.slices]
        if pixels.dtype != np.uint8:
            if image.dtype not in self._intensity_ranges:
                self._intensity_ranges[image.dtype] = fit_intensity_range(image)
            black, white = self._intensity_ranges[image.dtype]
            pixels = np.nan_to_num(pixels.astype(np.float32), nan=black).clip(black, white)
            pixels = ((pixels - black) * (255 / (white - black))).round().astype(np.uint8)
        return np.ascontiguousarray(pixels)


def pad_box(box: Box, margin: float) -> Box:
    return Box(box.x - margin, box.y - margin, box.w + 2 * margin, box.h + 2 * margin)


def get_centre(box: Box) -> complex:
    return complex(*box.centre)


def move_box(box: Box, centre: complex) -> Box:
    return Box.from_centre(centre.real, centre.imag, box.w, box.h)


def measure_covered_fraction(box: Box, other: Box) -> float:
    return box.compute_intersection_area(other) / (box.w * box.h)


def find_overlaps(boxes: list[Box]) -> np.ndarray:
    """Return (count, count) booleans that are true for each pair of different boxes that intersect."""
    array = np.array(boxes).reshape(-1, 4)
    starts_before_end = (array[:, None, :2] < array[None, :, :2] + array[None, :, 2:]).all(axis=2)
    overlaps = starts_before_end & starts_before_end.T
    np.fill_diagonal(overlaps, False)
    return overlaps
