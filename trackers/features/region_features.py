"""A network's maps of one region, and their interpolation over any window of the image."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..geometry import Box
from ..runtime.jit import kernel
from .feature import MapShape


class RegionFeatures(NamedTuple):
    """A network's output for one region of a frame. Its arrays must not be modified."""

    region: Box
    layers: Sequence[np.ndarray]
    """Each (channels, 1, cells, cells), normalised to a mean square of 1."""
    shapes: Sequence[MapShape]


def add_resampled(maps: np.ndarray, shape: MapShape, region: Box, window: Box, out: np.ndarray) -> None:
    """Add a layer's maps of `region`, interpolated over `window`, to `out`: (channels, size, size)."""
    x_scale = shape.size / region.w
    y_scale = shape.size / region.h
    left = (window.x - region.x) * x_scale
    top = (window.y - region.y) * y_scale
    window_in_cells = (
        left - shape.first_centre,
        top - shape.first_centre,
        window.w * x_scale,
        window.h * y_scale,
    )
    _add_interpolated(maps.reshape(-1, shape.size, shape.size), *window_in_cells, out)


@kernel
def _compute_taps(start: float, length: float, size: int, cell_count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return, along one axis, the cell before each sample and the weight of the next cell."""
    before, next_weights = np.empty(size, np.uint32), np.empty(size, np.float32)
    for i in range(size):
        position = min(max(start + (i + 0.5) / size * length, 0.0), cell_count - 1.001)
        before[i] = position
        next_weights[i] = position - before[i]
    return before, next_weights


@kernel
def _add_interpolated(maps: np.ndarray, x: float, y: float, w: float, h: float, out: np.ndarray) -> None:
    cell_count, size = maps.shape[1], out.shape[1]
    columns, x_weights = _compute_taps(x, w, size, cell_count)
    rows, y_weights = _compute_taps(y, h, size, cell_count)
    lines, one = np.empty((cell_count, size), np.float32), np.uint32(1)
    for channel in range(len(maps)):
        for row in range(rows[0], rows[-1] + one + one):
            for i in range(size):
                before = maps[channel, row, columns[i]]
                lines[row, i] = before + x_weights[i] * (maps[channel, row, columns[i] + one] - before)
        for j in range(size):
            above, below, weight = lines[rows[j]], lines[rows[j] + one], y_weights[j]
            for i in range(size):
                out[channel, j, i] += above[i] + weight * (below[i] - above[i])
