"""Small filtered copies of frames, with the features that register them.

Coordinates are OpenCV's on the thumbnail: the centre of the top-left pixel is (0, 0).
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ...trackers.runtime.jit import kernel

THUMBNAIL_SIZE = 400
"""The approximate length of the longer side."""
HIGH_PASS_SIZE = 31
WINDOW_SIZE = 16
"""Of Lucas-Kanade, which is fastest at a multiple of 8."""
BORDER_MARGIN = HIGH_PASS_SIZE // 2
"""Nearer to the image's border, the filter's output depends on the view."""
TARGET_MARGIN = WINDOW_SIZE // 2 + 1
MAX_CORNERS = 100
MIN_CONTRAST = 1.5
"""The mean absolute value of a corner's window after the high-pass filter, in grey levels."""
MIN_EDGE_GRADIENT = 6.0
"""In grey levels per pixel."""
MAX_ORB_FEATURES = 500


@dataclass(frozen=True, eq=False)
class Thumbnail:
    image: np.ndarray
    """uint8, high-pass filtered around 128, which removes changes of exposure."""
    mask: np.ndarray
    """uint8, non-zero where a window contains only background."""
    factor: int
    """The frame's pixels per thumbnail pixel."""

    @classmethod
    def from_image(cls, image: np.ndarray, boxes: np.ndarray) -> Thumbnail:
        """`boxes` are the (targets, 4) x, y, w, h of the targets on `image`."""
        height, width = image.shape[:2]
        factor = min(max(round(max(height, width) / THUMBNAIL_SIZE), 1), height, width)
        grey = np.empty((height // factor, width // factor), np.uint8)
        _average_blocks(np.ascontiguousarray(image).reshape(height, -1), factor, image[0, 0].size, grey)
        filtered = cv2.addWeighted(grey, 1, cv2.blur(grey, (HIGH_PASS_SIZE, HIGH_PASS_SIZE)), -1, 128)
        mask = np.zeros_like(grey)
        mask[BORDER_MARGIN:-BORDER_MARGIN, BORDER_MARGIN:-BORDER_MARGIN] = 1
        bounds = boxes / factor + np.multiply((-1, -1, 2, 2), TARGET_MARGIN)
        bounds[:, 2:] += bounds[:, :2]
        for left, top, right, bottom in np.rint(bounds).clip(min=0).astype(int).tolist():
            mask[top:bottom, left:right] = 0
        return cls(filtered, mask, factor)

    @property
    def size(self) -> tuple[int, int]:
        return self.image.shape[1], self.image.shape[0]

    @cached_property
    def corners(self) -> tuple[np.ndarray, np.ndarray]:
        """The (corners, 2) positions and their (corners,) contrast."""
        contrast = cv2.blur(np.abs(self.image - np.float32(128)), (WINDOW_SIZE, WINDOW_SIZE))
        mask = self.mask * (contrast >= MIN_CONTRAST)
        # The spacing spreads the corners over the textured area, so that one object cannot take most of them.
        spacing = max(np.sqrt(np.count_nonzero(mask) / MAX_CORNERS / 2), WINDOW_SIZE / 2)
        found = cv2.goodFeaturesToTrack(self.image, MAX_CORNERS, 0.005, spacing, mask=mask, blockSize=7)
        points = np.zeros((0, 2), np.float32) if found is None else found.reshape(-1, 2)
        columns, rows = points.astype(int).T
        return points, contrast[rows, columns]

    @cached_property
    def edge_indices(self) -> list[np.ndarray]:
        """For x and for y, the flat index of the steepest pixel in each cell of a grid, if it is an edge."""
        row_count, column_count = (length // WINDOW_SIZE for length in self.image.shape)
        pixels = np.arange(self.image.size).reshape(self.image.shape)
        pixels = pixels[: row_count * WINDOW_SIZE, : column_count * WINDOW_SIZE]
        blocks = pixels.reshape(row_count, WINDOW_SIZE, column_count, WINDOW_SIZE).swapaxes(1, 2)
        cells = blocks.reshape(-1, WINDOW_SIZE**2)
        edge_indices = []
        for axis in range(2):
            gradients = np.abs(self.compute_gradients(cells, axis)) * self.mask.take(cells)
            indices = cells[np.arange(len(cells)), gradients.argmax(axis=1)]
            edge_indices.append(indices[gradients.max(axis=1) >= MIN_EDGE_GRADIENT])
        return edge_indices

    @cached_property
    def descriptors(self) -> tuple[np.ndarray, np.ndarray | None]:
        """The (features, 2) positions and the descriptors of ORB features."""
        if not self.mask.any():
            return np.zeros((0, 2)), None
        detector = cv2.ORB.create(MAX_ORB_FEATURES, nlevels=3, edgeThreshold=16, fastThreshold=7)
        keypoints, descriptors = detector.detectAndCompute(self.image, self.mask * 255)
        return np.array([keypoint.pt for keypoint in keypoints]), descriptors

    def compute_gradients(self, indices: np.ndarray, axis: int) -> np.ndarray:
        """Return the central differences at the flat `indices`, along x for `axis` 0 and along y for 1."""
        stride = self.size[0] if axis else 1
        return (
            self.image.take(indices + stride, mode="clip") / 2
            - self.image.take(indices - stride, mode="clip") / 2
        )

    def contains_points(self, points: np.ndarray) -> np.ndarray:
        """Return whether each of (points, 2) `points` is in `mask`. False for NaN."""
        height, width = self.mask.shape
        # The border of `mask` is zero.
        columns, rows = np.fmin(np.fmax(points + 0.5, 0), (width - 1, height - 1)).astype(int).T
        return self.mask[rows, columns] > 0


@kernel
def _average_blocks(image: np.ndarray, factor: int, channel_count: int, output: np.ndarray) -> None:
    """Average the channels of square blocks of a (height, width * channels) `image`.

    Reading the image is most of the cost, so a large block is sampled on every second row.
    """
    row_offsets = range(0, factor, 2 if factor > 3 else 1)
    block_length = factor * channel_count
    scale = np.float32(1 / (block_length * len(row_offsets)))
    sums = np.empty(image.shape[1], np.uint16)
    for row in range(output.shape[0]):
        sums[:] = 0
        for row_offset in row_offsets:
            values = image[row * factor + row_offset]
            for index in range(len(sums)):
                sums[index] += values[index]
        for column in range(output.shape[1]):
            total = 0
            for index in range(block_length):
                total += sums[np.uintp(column * block_length + index)]  # Unsigned, which avoids a sign check.
            output[row, column] = np.float32(total) * scale + np.float32(0.5)
