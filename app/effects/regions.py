"""A rectangle of a planar image, and a mask inside it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...trackers import Mask
from ..media.planar import SUBSAMPLING, PlanarImage


class Region(NamedTuple):
    """Even pixel coordinates, so that the region has whole chroma samples."""

    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def from_bounds(cls, bounds: np.ndarray, image: PlanarImage) -> Region | None:
        """Return the smallest region that contains the part of `bounds` inside `image`, if there is any."""
        limits = image.planes[0].shape[::-1]
        left, top = np.clip(np.floor(bounds[:2] / 2) * 2, 0, limits).astype(int).tolist()
        right, bottom = np.clip(np.ceil(bounds[2:] / 2) * 2, 0, limits).astype(int).tolist()
        return cls(left, top, right, bottom) if left < right and top < bottom else None

    def crop_planes(self, image: PlanarImage) -> Iterator[np.ndarray]:
        """Yield a view of each plane."""
        for plane, factor in zip(image.planes, SUBSAMPLING, strict=True):
            left, top, right, bottom = (value // factor for value in self)
            yield plane[top:bottom, left:right]

    def crop_mask(self, mask: Mask) -> np.ndarray:
        """Return the region's pixels as uint8: 255 inside `mask`, and 0 outside."""
        pixels = np.zeros((self.bottom - self.top, self.right - self.left), np.uint8)
        x, y = mask.x - self.left, mask.y - self.top
        source = mask.pixels[max(-y, 0) :, max(-x, 0) :]
        destination = pixels[max(y, 0) :, max(x, 0) :]
        height, width = np.minimum(source.shape, destination.shape)
        destination[:height, :width] = source[:height, :width] * np.uint8(255)
        return pixels


def get_mask_bounds(mask: Mask) -> np.ndarray:
    height, width = mask.pixels.shape
    return np.array([mask.x, mask.y, mask.x + width, mask.y + height], float)
