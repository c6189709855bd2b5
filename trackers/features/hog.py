"""Felzenszwalb's histograms of oriented gradients (fHOG).

31 channels: 18 signed orientations, 9 unsigned ones, and the gradient energy of 4 neighbourhoods.
"""

from functools import lru_cache

import numpy as np
from numpy import float32, uint64

from ..runtime.jit import kernel
from ..runtime.simd import create_vector_add
from .feature import LOW_RESOLUTION_CELL_SIZE, Feature, MapShape

CHANNELS = 31
# Slopes of the borders between the orientations 0°, 20°, 40°, 60° and 80°.
TAN_10, TAN_30, TAN_50, TAN_70 = np.tan(np.radians([10, 30, 50, 70])).astype(np.float32)
add_four_lanes = create_vector_add(4)


class Hog(Feature):
    def __init__(self, patch_size: int, cell_size: int, reduced_channels: int | None = None) -> None:
        self.patch_size = patch_size
        self._cell_size = cell_size
        self.shapes = (MapShape("fHOG", CHANNELS, patch_size // cell_size, reduced_channels),)

    def create_low_resolution(self) -> Hog:
        shape = self.shapes[0]
        cell_size = min(self._cell_size, LOW_RESOLUTION_CELL_SIZE)
        return Hog(shape.size * cell_size, cell_size, shape.reduced_channels)

    def compute_maps(self, patches: np.ndarray) -> list[np.ndarray]:
        return [compute_fhog(patches, self._cell_size)]


def compute_fhog(patches: np.ndarray, cell_size: int) -> np.ndarray:
    """Return (31, patches, rows, columns) maps of stacked uint8 patches, whose size `cell_size` divides."""
    count, height, width = patches.shape[:3]
    edges = _get_edge_flags(count, height, width)
    pixels = count * height * width
    magnitudes = np.empty(pixels, float32)
    orientations = np.empty(pixels, np.uint8)
    _compute_gradients(patches.reshape(-1), edges, width, magnitudes, orientations)
    histograms = np.empty((18, count, height // cell_size, width // cell_size), float32)
    _compute_histograms(magnitudes, orientations, cell_size, histograms)
    maps = np.empty((CHANNELS, *histograms.shape[1:]), float32)
    _normalise_histograms(histograms, maps)
    return maps


@lru_cache(maxsize=32)
def _get_edge_flags(count: int, height: int, width: int) -> np.ndarray:
    """(2, pixels): along x and along y, 1 for the first pixel of a patch's line and -1 for the last."""
    edges = np.zeros((2, count, height, width), np.int8)
    edges[0, ..., 0] = edges[1, :, 0] = 1
    edges[0, ..., -1] = edges[1, :, -1] = -1
    return edges.reshape(2, -1)


@kernel
def _split_channels(pixels: np.ndarray, channels: int, margin: int) -> np.ndarray:
    """(channels, pixels + 2 margin) from interleaved channels. The margins are not initialised."""
    planes = np.empty((channels, len(pixels) // channels + 2 * margin), np.uint8)
    for i in range(len(pixels) if channels == 1 else 0):
        planes[0, uint64(margin + i)] = pixels[i]
    for i in range(len(pixels) // 3 if channels == 3 else 0):
        index = uint64(margin) + uint64(i)
        planes[0, index], planes[1, index], planes[2, index] = (
            pixels[3 * i],
            pixels[3 * i + 1],
            pixels[3 * i + 2],
        )
    return planes


@kernel
def _compute_difference(before: int, centre: int, after: int, edge: int) -> float32:
    """Twice the slope at a pixel, which is one-sided on an edge. A branch would need AVX-512 to vectorise."""
    backward, forward = float32(centre) - float32(before), float32(after) - float32(centre)
    return forward + backward + float32(edge) * (forward - backward)


@kernel
def _convert_to_polar(x: float32, y: float32) -> tuple[float32, int]:
    """The length, and the nearest of 18 directions."""
    run, rise, one, zero = abs(x), abs(y), float32(1), float32(0)
    direction = (one if rise > TAN_10 * run else zero) + (one if rise > TAN_30 * run else zero)
    direction += (one if rise > TAN_50 * run else zero) + (one if rise > TAN_70 * run else zero)
    direction = float32(9) - direction if (x < zero) | ((x == zero) & (y < zero)) else direction
    direction = float32(18) - direction if (y < zero) & (direction > zero) else direction
    return np.sqrt(x * x + y * y), np.int32(direction)  # type: ignore[return-value]


@kernel
def _compute_gradients(
    pixels: np.ndarray,
    edges: np.ndarray,
    width: int,
    magnitudes: np.ndarray,
    orientations: np.ndarray,
) -> None:
    """Twice the gradient's length in each pixel's strongest channel, and its direction."""
    # One long loop over all patches vectorises well, unless it passes an array, which Numba ref-counts.
    planes = _split_channels(pixels, len(pixels) // len(magnitudes), width)
    for i in range(len(magnitudes)):
        index, pixel, x, y = uint64(i + width), uint64(i), float32(0), float32(0)
        for channel in range(3):
            plane = uint64(min(channel, len(planes) - 1))
            left, centre, right = (
                planes[plane, index - uint64(1)],
                planes[plane, index],
                planes[plane, index + uint64(1)],
            )
            u = _compute_difference(left, centre, right, edges[0, pixel])
            v = _compute_difference(
                planes[plane, i], centre, planes[plane, index + uint64(width)], edges[1, pixel]
            )
            is_stronger = u * u + v * v > x * x + y * y
            x, y = u if is_stronger else x, v if is_stronger else y
        magnitudes[pixel], orientations[pixel] = _convert_to_polar(x, y)


@kernel
def _compute_histograms(
    magnitudes: np.ndarray, orientations: np.ndarray, cell_size: int, histograms: np.ndarray
) -> None:
    """Fill (18, patches, rows, columns) with the pixels' votes, each divided among four cells."""
    rows, columns = histograms.shape[2:]
    height, width, half_cell = rows * cell_size, columns * cell_size, cell_size // 2
    next_cell_weights = np.empty(cell_size, float32)
    for i in range(cell_size):
        next_cell_weights[i] = (i - half_cell + 0.5) / cell_size + 0.5
    padded_width = (width + 3) // 4 * 4
    weights, votes = np.zeros((cell_size, padded_width, 4), float32), np.zeros(padded_width, float32)
    groups, slots = np.zeros((2, padded_width), np.uint32)
    for x in range(width):
        groups[x] = (x + half_cell) // cell_size * 72
        right_weight = next_cell_weights[(x + half_cell) % cell_size]
        for y in range(cell_size):
            weights[y, x, 0], weights[y, x, 1] = (
                (1 - next_cell_weights[y]) * (1 - right_weight),
                (1 - next_cell_weights[y]) * right_weight,
            )
            weights[y, x, 2], weights[y, x, 3] = (
                next_cell_weights[y] * (1 - right_weight),
                next_cell_weights[y] * right_weight,
            )
    # The pixels between four cell centres vote into one group of four, with one instruction each.
    above, below = np.zeros((2, (columns + 1) * 72), float32)
    merged = np.empty(columns * 72, float32)
    for patch in range(histograms.shape[1]):
        for row in range(rows + 1):
            above, below = below, above
            below[:] = 0
            for y in range(
                max(row * cell_size - half_cell, 0), min((row + 1) * cell_size - half_cell, height)
            ):
                row_start, weight_index = (
                    uint64((patch * height + y) * width),
                    uint64((y + half_cell) % cell_size * padded_width * 4),
                )
                for x in range(width):
                    slots[x] = groups[x] + 4 * orientations[row_start + uint64(x)]
                    votes[x] = magnitudes[row_start + uint64(x)]
                # Some processors delay a load until earlier stores have addresses, so read four first.
                for x in range(0, len(slots), 4):
                    index = uint64(x)
                    four_slots = (
                        slots[index],
                        slots[index + uint64(1)],
                        slots[index + uint64(2)],
                        slots[index + uint64(3)],
                    )
                    for j in range(4):
                        add_four_lanes(
                            below,
                            four_slots[j],
                            votes[index + uint64(j)],
                            weights,
                            weight_index + uint64(4 * (x + j)),
                        )
            if row == 0:
                continue
            # Edge cells lack an eighth of their votes.
            gain = float32(0.5 / cell_size**2 * (8 / 7 if row == 1 or row == rows else 1))
            for i in range(columns * 72 - 3):
                merged[i] = above[i + 3] + above[i + 74] + below[i + 1] + below[i + 72]
            for orientation in range(18):
                cells = histograms[orientation, patch, row - 1]
                for column in range(columns):
                    cells[column] = gain * merged[72 * column + 4 * orientation]
                cells[0] *= float32(8 / 7)
                cells[-1] *= float32(8 / 7)


@kernel
def _normalise_histograms(histograms: np.ndarray, maps: np.ndarray) -> None:
    """Divide by the energy of each of the four 2x2 blocks that contain a cell, clip, and average."""
    _, count, rows, columns = histograms.shape
    cells = count * rows * columns
    signed = histograms.reshape(18, cells)
    energy = np.zeros(cells + columns + 1, float32)
    for orientation in range(9):
        for i in range(cells):
            energy[i] += (signed[orientation, i] + signed[orientation + 9, i]) ** 2
    blocks = np.empty(cells, float32)
    for i in range(cells):
        total = energy[i] + energy[i + 1] + energy[uint64(i + columns)] + energy[uint64(i + columns + 1)]
        blocks[i] = float32(1) / np.sqrt(total + float32(1e-7))
    norms = np.empty((4, cells), float32)
    for line in range(count * rows):
        row = line % rows
        upper_start, lower_start = (line - (row > 0)) * columns, (line - (row == rows - 1)) * columns
        for column in range(columns):
            index, left, right = uint64(line * columns + column), max(column - 1, 0), min(column, columns - 2)
            norms[0, index], norms[1, index] = (
                blocks[uint64(lower_start + right)],
                blocks[uint64(upper_start + right)],
            )
            norms[2, index], norms[3, index] = (
                blocks[uint64(lower_start + left)],
                blocks[uint64(upper_start + left)],
            )

    out = maps.reshape(CHANNELS, cells)
    out[:] = 0
    limit, mean, texture = float32(0.2), float32(0.5), float32(0.2357)
    for j in range(4):
        norm, sums = norms[j], out[27 + j]
        for orientation in range(18):
            votes, channel = signed[orientation], out[orientation]
            for i in range(cells):
                clipped = min(votes[i] * norm[i], limit)
                channel[i] += mean * clipped
                sums[i] += texture * clipped
        for orientation in range(9):
            votes, opposite, channel = signed[orientation], signed[orientation + 9], out[18 + orientation]
            for i in range(cells):
                channel[i] += mean * min((votes[i] + opposite[i]) * norm[i], limit)
