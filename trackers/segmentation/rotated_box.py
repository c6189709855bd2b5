"""The rotated box of a mask, which trades background inside it against the target's pixels outside it.

Points are complex numbers x + iy, and a direction is a complex number of magnitude 1.
"""

import cmath
import math

import numpy as np

from ..features.resample import GOLDEN_RATIO
from ..geometry import Box, RotatedBox
from ..mask import Mask
from ..runtime.jit import kernel

TRIM_FRACTION = 0.025
"""Of the mask's area, beyond the quantile that defines each side. A larger value gives a smaller box."""
UPRIGHT_MARGIN = 0.05
"""A rotated box must cost this fraction less than the upright one, so that a round mask has a steady box."""
OUTSIDE_COST = 5.0
"""A box costs its area, plus this multiple of the mask's area outside it."""
SEARCH_SCALE = 1.5
"""Pixels outside the upright box, scaled by this, are ignored."""
BIN_COUNT = 256

LATTICE = np.array([np.arange(1597) * GOLDEN_RATIO % 1, np.arange(1597) / 1597]) + 0.25 / 1597
"""The x and y of evenly spread points in the unit square. No two share a row or a column."""


def fit_rotated_box(mask: Mask, box: Box) -> RotatedBox:
    """Return a box with an angle from -45 to 45 degrees, or `box` itself if `mask` has no area near it."""
    height, width = mask.pixels.shape
    region = box.scale_by(SEARCH_SCALE, SEARCH_SCALE).translate_by(-mask.x, -mask.y)
    left, right = max(region.x, 0.0), min(region.x + region.w, width)
    top, bottom = max(region.y, 0.0), min(region.y + region.h, height)
    if left < right and top < bottom:
        origin, size = complex(left, top), complex(right - left, bottom - top)
        points = _sample_mask(np.ascontiguousarray(mask.pixels), LATTICE, origin, size)
        if len(points):
            point_area = size.real * size.imag / LATTICE.shape[1]
            centre, size, direction = _fit_box(
                points, abs(size) / 2, OUTSIDE_COST * point_area, TRIM_FRACTION, UPRIGHT_MARGIN
            )
            x, y = mask.x + (left + right) / 2 + centre.real, mask.y + (top + bottom) / 2 + centre.imag
            return RotatedBox(x, y, size.real, size.imag, math.degrees(cmath.phase(direction)))
    return RotatedBox(*box.centre, box.w, box.h, 0.0)


@kernel
def _sample_mask(pixels: np.ndarray, lattice: np.ndarray, origin: complex, size: complex) -> np.ndarray:
    """Return the lattice's points that lie on the mask, relative to the centre of the region."""
    points, count = np.empty(lattice.shape[1], np.complex128), 0
    for i in range(len(points)):
        x, y = lattice[0, i] * size.real, lattice[1, i] * size.imag
        points[count] = complex(x - size.real / 2, y - size.imag / 2)
        count += pixels[np.uint32(origin.imag + y), np.uint32(origin.real + x)]
    return points[:count]


@kernel
def _fit_box(
    points: np.ndarray, radius: float, point_cost: float, trim_fraction: float, upright_margin: float
) -> tuple[complex, complex, complex]:
    """Return the centre, size and direction. The moments omit the points outside the best box so far."""
    best_direction = 1 + 0j
    best_centre, best_size, inliers = _fit_extents(points, radius, best_direction, trim_fraction)
    best_cost = best_size.real * best_size.imag + point_cost * (len(points) - len(inliers))
    best_cost *= 1 - upright_margin
    for _ in range(2):
        for direction in _estimate_directions(inliers):
            centre, size, inside = _fit_extents(points, radius, direction, trim_fraction)
            cost = size.real * size.imag + point_cost * (len(points) - len(inside))
            if cost < best_cost:
                best_cost, best_centre, best_size, best_direction = cost, centre, size, direction
                inliers = inside
        if best_direction == 1:
            break
    return best_centre, best_size, best_direction


@kernel
def _estimate_directions(points: np.ndarray) -> tuple[complex, complex]:
    """From the second moment, and from the fourth cumulant, which also orients a square."""
    count, mean, second, fourth = max(len(points), 1), 0j, 0j, 0j
    for point in points:
        mean += point
    mean /= count
    for point in points:
        square = (point - mean) * (point - mean)
        second += square
        fourth += square * square
    # A box is the same after a quarter turn, so only four times its angle matters.
    second_angle = cmath.phase(second * second) / 4
    fourth_angle = cmath.phase(3 * second * second / count - fourth) / 4
    return cmath.rect(1.0, second_angle), cmath.rect(1.0, fourth_angle)


@kernel
def _fit_extents(
    points: np.ndarray, radius: float, direction: complex, trim_fraction: float
) -> tuple[complex, complex, np.ndarray]:
    """Return the centre and size of the box along `direction`, and the points inside it."""
    counts, bin_size = np.zeros((2, BIN_COUNT + 1), np.int32), 2 * radius / BIN_COUNT
    to_bins = direction.conjugate() / bin_size
    for point in points:
        position = point * to_bins
        counts[0, np.uint32(position.real + BIN_COUNT / 2)] += 1
        counts[1, np.uint32(position.imag + BIN_COUNT / 2)] += 1
    trim_count = trim_fraction * len(points)
    low = complex(_find_quantile(counts[0], trim_count), _find_quantile(counts[1], trim_count))
    kept_count = len(points) - trim_count
    high = complex(_find_quantile(counts[0], kept_count), _find_quantile(counts[1], kept_count))
    # Extrapolating the quantiles makes the box exact for a rectangle.
    centre, size = (low + high) / 2, (high - low) / (1 - 2 * trim_fraction)
    inliers, count = np.empty_like(points), 0
    for point in points:
        offset = point * to_bins - centre
        inliers[count] = point
        count += (2 * abs(offset.real) <= size.real) & (2 * abs(offset.imag) <= size.imag)
    return centre * direction * bin_size, size * bin_size, inliers[:count]


@kernel
def _find_quantile(counts: np.ndarray, rank: float) -> float:
    """Return the position, in bins from the histogram's centre, below which `rank` points lie."""
    index = 0
    while index < BIN_COUNT and (counts[index] == 0 or counts[index] < rank):
        rank -= counts[index]
        index += 1
    return index + rank / max(counts[index], 1) - BIN_COUNT / 2
