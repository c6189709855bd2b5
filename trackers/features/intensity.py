"""The range of values in an image that is not 8-bit, and its mapping to 8 bits."""

import math

import cv2
import numpy as np

ValueRange = tuple[float, float]

MAX_PEAK_RATIO = 8
"""How far a peak may exceed its 2x2 block, both above the local median, before it counts as a hot pixel."""
GRID_SIZE = 32
"""Later frames are read at about this many positions along each axis."""
TILE_SIZE = 5
"""In pixels: the neighbourhood of such a position that distinguishes content from a hot pixel."""


def estimate_content_range(image: np.ndarray) -> ValueRange | None:
    """Return the minimum and maximum without hot and dead pixels, or None if no value is finite."""
    image = image.astype(np.float32, order="C")
    is_finite = np.isfinite(image)
    if not is_finite.any():
        return None
    if not is_finite.all():
        image[~is_finite] = np.median(image[is_finite])
    median = cv2.medianBlur(image, 5)
    return -_find_content_maximum(-image, -median), _find_content_maximum(image, median)


def fit_intensity_range(image: np.ndarray) -> ValueRange:
    """Return the values that become 0 and 255, for a clip that starts with this image."""
    if image.dtype == np.uint8:
        return 0.0, 255.0
    image = _select_colour_channels(image)
    extrema = _find_extrema(image)
    intensity_range = _fit_bit_depth(extrema, image.dtype)
    # The content's range lies between the tiles' and the extrema. If they agree, the slow estimate would too.
    if _fit_bit_depth(_estimate_tile_range(image), image.dtype) == intensity_range:
        return intensity_range
    low, high = estimate_content_range(image) or extrema
    # Rounding to float32 must not raise the maximum of 32-bit integers to the next bit depth.
    return _fit_bit_depth((low, min(high, extrema[1])), image.dtype)


def widen_intensity_range(intensity_range: ValueRange, image: np.ndarray) -> ValueRange:
    """Return the range, widened if a later frame would saturate: the first may have been dark."""
    black, white = intensity_range
    margin = (white - black) / 4
    image = _select_colour_channels(image)
    row_step, column_step = _get_grid_steps(image)
    low, high = _find_extrema(image[::row_step, ::column_step])
    if low < black - margin or high > white + margin:
        low, high = _estimate_tile_range(image)
        if low < black - margin or high > white + margin:
            return _fit_bit_depth((min(low, black), max(high, white)), np.dtype(float))
    return intensity_range


def _fit_bit_depth(value_range: ValueRange, dtype: np.dtype) -> ValueRange:
    """Return the range of the bit depth that the values need, or a narrower one if they use little of it."""
    low, high = value_range
    is_unit_range = dtype.kind == "f" and high <= 1.25
    white = 1.0 if is_unit_range else 2.0 ** math.ceil(math.log2(max(high, 255) + 1)) - 1
    span = high - low
    if span > 0 and (span < white / 8 or low < -white / 4):
        return low - span / 2, high + span / 2
    return 0.0, white


def _select_colour_channels(image: np.ndarray) -> np.ndarray:
    if image.ndim == 2:
        return image
    return image[..., 0] if image.shape[2] == 1 else image[..., :3]


def _get_grid_steps(image: np.ndarray) -> tuple[int, int]:
    return 1 + image.shape[0] // GRID_SIZE, 1 + image.shape[1] // GRID_SIZE


def _find_extrema(values: np.ndarray) -> ValueRange:
    if values.dtype.kind == "f":
        values = values[np.isfinite(values)]
    return (float(values.min()), float(values.max())) if values.size else (0.0, 0.0)


def _estimate_tile_range(image: np.ndarray) -> ValueRange:
    """Return the content's range in tiles on a grid, at a cost that does not depend on the image's size."""
    row_step, column_step = _get_grid_steps(image)
    rows = np.arange(image.shape[0]) % row_step < TILE_SIZE
    columns = np.arange(image.shape[1]) % column_step < TILE_SIZE
    return estimate_content_range(image[np.ix_(rows, columns)]) or (0.0, 0.0)


def _find_content_maximum(image: np.ndarray, local_median: np.ndarray) -> float:
    """Return the maximum without hot pixels and lines. Optics spread even a point source over a 2x2 block."""
    kernel = np.ones((2, 2), np.uint8)
    eroded = cv2.erode(image, kernel, anchor=(0, 0), borderType=cv2.BORDER_REFLECT_101)
    opened = cv2.dilate(eroded, kernel, anchor=(1, 1), borderType=cv2.BORDER_REFLECT_101)
    is_content = image - local_median <= MAX_PEAK_RATIO * (opened - local_median)
    return float(np.where(is_content, image, opened).max())
