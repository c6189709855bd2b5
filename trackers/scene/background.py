"""The image without its targets, for a camera that stands still."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from ..geometry import Box
from .pixels import Grid, PixelReader, pad_box

INPAINTING_SIZE = 16
"""Samples along a box's mean side."""


@dataclass(frozen=True, kw_only=True)
class BackgroundConfig:
    update_interval: int = 8
    """Frames between two updates of a pixel."""
    max_updated_pixels: int = 40_000
    """Per frame. In a larger image, the interval grows."""
    margin: float = 0.15
    """In target sizes: the border around a box that may hold parts of the target."""
    min_still_frames: int = 5
    """The camera must be still for this long before a new background is made."""


class Background:
    """A pixel is the median of its last value and two samples, so it takes on whatever rests there.

    Pixels under a target are never updated, so a target that rests does not fade.
    """

    def __init__(self, config: BackgroundConfig, reader: PixelReader, image: np.ndarray) -> None:
        self._config = config
        self._reader = reader
        self.pixels = reader.read_pixels(image, reader.bounds).copy()
        self._samples = self.pixels.copy()
        self._next_row = 0
        self.gain = 1.0
        """The brightness of the latest frame over that of `pixels`."""

    def read_pixels(self, grid: Grid) -> np.ndarray:
        pixels = np.ascontiguousarray(self.pixels[grid.slices])
        return pixels if self.gain == 1 else np.atleast_3d(cv2.convertScaleAbs(pixels, alpha=self.gain))

    def update_rows(self, image: np.ndarray, target_boxes: Iterable[Box]) -> None:
        """Update the next band of rows."""
        config = self._config
        width, height = self._reader.image_size
        row_count = max(
            min(math.ceil(height / config.update_interval), config.max_updated_pixels // width), 1
        )
        band = Grid(0, self._next_row, width, min(self._next_row + row_count, height))
        self._next_row = band.bottom % height
        pixels, previous = self.pixels[band.slices], self._samples[band.slices]
        sample = self._reader.read_pixels(image, band).copy()
        for box in target_boxes:
            if band.top - 2 * box.h < box.y < band.bottom + box.h:
                area = band.locate_box(self._add_margin(box))
                sample[area] = pixels[area]
        np.minimum(np.maximum(pixels, np.minimum(previous, sample)), np.maximum(previous, sample), out=pixels)
        previous[:] = sample

    def erase_target(self, image: np.ndarray, box: Box) -> None:
        """Replace the background under `box` by an interpolation of its surroundings in `image`."""
        size = math.sqrt(box.w * box.h)
        hole = self._add_margin(box)
        stride = max(round(size / INPAINTING_SIZE), 1)
        grid = Grid.from_box(pad_box(hole, size / 2), self._reader.image_size, stride)
        patch = self._reader.read_pixels(image, grid)
        is_unknown = np.zeros(patch.shape[:2], bool)
        is_unknown[grid.locate_box(hole)] = True
        inside = patch[grid.locate_box(box)].reshape(-1, patch.shape[2])
        if is_unknown.all() or not len(inside):
            return
        # A tail, or a neighbour, would smear the target's colour over the hole.
        surround_colour = np.median(patch[~is_unknown], axis=0)
        contrast = np.linalg.norm(inside - surround_colour, axis=1)
        target_colour = inside[contrast >= np.quantile(contrast, 0.9)].mean(axis=0)
        distances = [np.linalg.norm(patch - colour, axis=2) for colour in (target_colour, surround_colour)]
        is_similar = cv2.dilate((distances[0] < distances[1]).view(np.uint8), np.ones((3, 3), np.uint8)) > 0
        if not (is_unknown | is_similar).all():
            is_unknown |= is_similar
        filled = cv2.inpaint(patch, is_unknown.view(np.uint8), 2, cv2.INPAINT_NS)
        filled = np.atleast_3d(cv2.resize(filled, None, fx=stride, fy=stride))
        full_grid = grid._replace(stride=1)
        area = full_grid.locate_box(hole)
        for array in (self.pixels, self._samples):
            region = array[full_grid.slices]
            region[area] = filled[: region.shape[0], : region.shape[1]][area]

    def _add_margin(self, box: Box) -> Box:
        return pad_box(box, self._config.margin * math.sqrt(box.w * box.h) + 1)
