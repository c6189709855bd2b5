"""Colour names and, for grey video, intensity channels: a table lookup averaged over each cell."""

from functools import cache

import cv2
import numpy as np
from numpy import uint16, uint64

from ..runtime.fftw import pyfftw
from ..runtime.jit import kernel
from ..runtime.simd import create_vector_add
from .feature import LOW_RESOLUTION_CELL_SIZE, Feature, MapShape

# The eleven basic colour terms, with their typical values in video (RGB).
FOCAL_COLOURS = {
    "black": (15, 15, 15),
    "grey": (125, 125, 125),
    "white": (235, 235, 235),
    "red": (185, 35, 35),
    "orange": (230, 130, 40),
    "yellow": (225, 210, 70),
    "green": (70, 135, 60),
    "blue": (55, 95, 175),
    "purple": (115, 60, 140),
    "pink": (230, 140, 170),
    "brown": (115, 80, 50),
}
COLOUR_NAME_SIGMA = 16.0
"""The standard deviation of each colour name, in CIELAB units."""
CHROMA_KNEE = 15.0
"""In CIELAB units. Chroma above it is compressed logarithmically."""
ROW_LENGTH = 16
"""The length of a table's rows, which are padded for vector instructions."""
add_row = create_vector_add(ROW_LENGTH)


class ColourNames(Feature):
    """`cell_size` is even and divides `patch_size`."""

    def __init__(
        self, patch_size: int, cell_size: int, is_grey: bool, reduced_channels: int | None = None
    ) -> None:
        self.patch_size = patch_size
        self._cell_size = cell_size
        self._is_grey = is_grey
        name, channels = ("intensity channels", 5) if is_grey else ("colour names", 10)
        reduced_channels = reduced_channels and min(reduced_channels, channels)
        self.shapes = (MapShape(name, channels, patch_size // cell_size, reduced_channels),)

    def create_low_resolution(self) -> ColourNames:
        shape = self.shapes[0]
        cell_size = min(self._cell_size, LOW_RESOLUTION_CELL_SIZE)
        return ColourNames(shape.size * cell_size, cell_size, self._is_grey, shape.reduced_channels)

    def compute_maps(self, patches: np.ndarray) -> list[np.ndarray]:
        count = len(patches)
        shape = self.shapes[0]
        maps = np.empty((shape.channels, count, shape.size, shape.size), np.float32)
        rows = patches.reshape(count * self.patch_size, -1)
        means = maps.reshape(len(maps), -1, shape.size)
        _compute_cell_means(rows, get_intensity_table() if self._is_grey else get_colour_table(), means)
        return [maps]


@cache
def get_colour_table() -> np.ndarray:
    """For 32³ colours, the soft assignment to the nearest focal colours in CIELAB."""
    levels = np.arange(4, 256, 8)
    blue, green, red = np.meshgrid(levels, levels, levels, indexing="ij")
    colours = _convert_to_compressed_lab(np.stack([red, green, blue], axis=-1).reshape(-1, 3))
    focal = _convert_to_compressed_lab(np.array(list(FOCAL_COLOURS.values())))
    log_likelihood = (colours @ focal.T - np.square(focal).sum(axis=1) / 2) / COLOUR_NAME_SIGMA**2
    likelihood = np.exp(log_likelihood - log_likelihood.max(axis=1, keepdims=True))
    return _project_to_zero_sum(likelihood / likelihood.sum(axis=1, keepdims=True))


@cache
def get_intensity_table() -> np.ndarray:
    """For 256 grey levels, six overlapping quadratic B-splines."""
    distance = np.abs(np.linspace(0, 4, 256)[:, None] - (np.arange(6) - 0.5))
    return _project_to_zero_sum(
        np.where(distance < 0.5, 0.75 - distance**2, (1.5 - distance).clip(0) ** 2 / 2)
    )


def _convert_to_compressed_lab(rgb: np.ndarray) -> np.ndarray:
    """CIELAB with chroma compressed: a desaturated and a saturated red have the same name."""
    lab = cv2.cvtColor((rgb[None] / 255).astype(np.float32), cv2.COLOR_RGB2Lab)[0]
    chroma = np.hypot(lab[:, 1], lab[:, 2])[:, None] + 1e-3
    lab[:, 1:] *= 2 * CHROMA_KNEE * np.log1p(chroma / CHROMA_KNEE) / chroma
    return lab


def _project_to_zero_sum(memberships: np.ndarray) -> np.ndarray:
    """Rows that sum to 1, in Helmert's basis of the directions in which they can differ, zero-padded."""
    name_count = memberships.shape[1]
    k = np.arange(1, name_count)
    basis = np.triu(np.ones((name_count, name_count - 1)))
    basis[k, k - 1] = -k
    table = pyfftw.zeros_aligned((len(memberships), ROW_LENGTH), np.float32, n=64)
    table[:, : name_count - 1] = memberships @ (basis / np.sqrt(k * (k + 1)))
    return table


@kernel
def _compute_table_indices(
    upper: np.ndarray, lower: np.ndarray, column_sums: np.ndarray, indices: np.ndarray
) -> None:
    """The table's rows for the mean of each 2x2 pixels: the grey level, or five bits of each of B, G and R.

    Video stores colour at half resolution, so a quarter of the lookups lose nothing.
    """
    for i in range(len(column_sums)):
        column_sums[i] = upper[i] + lower[i] + 1
    is_grey = len(column_sums) == 2 * len(indices)
    for x in range(len(indices) if is_grey else 0):
        indices[x] = (column_sums[2 * x] + column_sums[2 * x + 1]) >> 2
    for x in range(0 if is_grey else len(indices)):
        blue, green = (
            uint16(column_sums[6 * x] + column_sums[6 * x + 3]),
            uint16(column_sums[6 * x + 1] + column_sums[6 * x + 4]),
        )
        red = uint16(column_sums[6 * x + 2] + column_sums[6 * x + 5])
        indices[x] = (blue >> 5 << 10) | (green >> 5 << 5) | (red >> 5)


@kernel
def _compute_cell_means(pixels: np.ndarray, table: np.ndarray, means: np.ndarray) -> None:
    channels, rows, columns = means.shape
    cell_size = len(pixels) // rows // 2
    sums, weight = np.empty((columns, ROW_LENGTH), np.float32), np.float32(1 / cell_size**2)
    column_sums, indices = np.empty(pixels.shape[1], uint16), np.empty(columns * cell_size, uint16)
    for row in range(rows):
        sums[:] = 0
        for y in range(row * cell_size, (row + 1) * cell_size):
            _compute_table_indices(pixels[2 * y], pixels[2 * y + 1], column_sums, indices)
            # Cells innermost, so that no addition depends on the previous one.
            for x in range(cell_size):
                for column in range(columns):
                    add_row(
                        sums,
                        column * ROW_LENGTH,
                        weight,
                        table,
                        indices[uint64(column * cell_size + x)] * ROW_LENGTH,
                    )
        for channel in range(channels):
            for column in range(columns):
                means[channel, row, column] = sums[column, channel]
