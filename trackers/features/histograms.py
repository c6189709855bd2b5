"""The probability that a pixel belongs to the target, given its colour."""

import numpy as np

from ..geometry import Box
from ..numeric.vectors import update_moving_average
from ..runtime.jit import kernel

BINS_PER_CHANNEL = 16
TARGET_FRACTION = 0.8
"""Of the box's size. Its border is often background, so only this inner part counts as the target."""
SURROUNDINGS_FACTOR = 2.2
"""The outer size of the surroundings, over the box's."""
DENOMINATOR_FLOOR = 1e-4
"""Added to the denominator, so that a colour in neither histogram has probability 0."""


class ColourHistograms:
    """Moving averages of the histograms of the target and of its surroundings."""

    def __init__(self, bins: np.ndarray, weights: np.ndarray) -> None:
        self._histograms = _compute_histograms(bins, weights)

    def add_sample(
        self, bins: np.ndarray, weights: np.ndarray, rate: float, surroundings_rate: float
    ) -> None:
        """`weights` is (2, size, size): how much each pixel counts as the target and as its surroundings."""
        histograms = _compute_histograms(bins, weights)
        update_moving_average(self._histograms[0], histograms[0], rate)
        update_moving_average(self._histograms[1], histograms[1], surroundings_rate)

    def merge_histograms(self, other: ColourHistograms, rate: float) -> None:
        self._histograms += rate * (other._histograms - self._histograms)

    def compute_probability(self, bins: np.ndarray) -> np.ndarray:
        return _compute_probability(self._histograms, bins)


def compute_box_weights(size: int, region: Box, box: Box) -> np.ndarray:
    """Return the weights for a patch of `region` whose target is in `box`."""
    return _compute_box_weights(size, *region.compute_offset(box), box.w / region.w, box.h / region.h)


def compute_pixel_bins(patch: np.ndarray) -> np.ndarray:
    return _compute_bins(patch.reshape(len(patch), len(patch), -1))


@kernel
def _compute_bins(patch: np.ndarray) -> np.ndarray:
    bins = np.zeros(patch.shape[:2], np.uint16)
    for channel in range(patch.shape[2]):
        for y in range(len(patch)):
            for x in range(len(patch)):
                bins[y, x] = bins[y, x] * BINS_PER_CHANNEL + patch[y, x, channel] // (256 // BINS_PER_CHANNEL)
    return bins


@kernel
def _compute_probability(histograms: np.ndarray, bins: np.ndarray) -> np.ndarray:
    out = np.empty(bins.shape, np.float32)
    for y in range(len(bins)):
        for x in range(len(bins)):
            target = histograms[0, bins[y, x]]
            out[y, x] = target / (target + histograms[1, bins[y, x]] + np.float32(DENOMINATOR_FLOOR))
    return out


@kernel
def _compute_box_weights(size: int, x: float, y: float, width: float, height: float) -> np.ndarray:
    """The target's centre is at (x, y) from the patch's. Units are patches."""
    weights = np.zeros((2, size, size), np.float32)
    for row in range(size):
        distance_y = 2 * abs((row + 0.5) / size - 0.5 - y) / height
        for column in range(size):
            distance = max(2 * abs((column + 0.5) / size - 0.5 - x) / width, distance_y)
            weights[0, row, column] = distance < TARGET_FRACTION
            weights[1, row, column] = 1 < distance < SURROUNDINGS_FACTOR
    return weights


@kernel
def _compute_histograms(bins: np.ndarray, weights: np.ndarray) -> np.ndarray:
    counts = np.zeros((2, BINS_PER_CHANNEL**3), np.float32)
    for histogram_index in range(2):
        histogram, scale = counts[histogram_index], np.float32(1 / max(weights[histogram_index].sum(), 1))
        for y in range(len(bins)):
            for x in range(len(bins)):
                histogram[bins[y, x]] += scale * weights[histogram_index, y, x]
        # A hundred pixels are too few for 4,096 bins, so each also counts for the neighbouring colours.
        for stride in (1, BINS_PER_CHANNEL, BINS_PER_CHANNEL**2):
            _smooth_histogram(histogram, stride)
    return counts


@kernel
def _smooth_histogram(histogram: np.ndarray, stride: int) -> None:
    """Move a fifth of each bin to each neighbour in one channel, whose levels are `stride` bins apart."""
    flows = np.zeros(len(histogram) + stride, np.float32)
    upward, above = flows[stride:], histogram[stride:]
    for i in range(len(above)):
        is_top = i & (BINS_PER_CHANNEL - 1) * stride == (BINS_PER_CHANNEL - 1) * stride
        upward[i] = np.float32(0 if is_top else 0.2) * (histogram[i] - above[i])
    for i in range(len(histogram)):
        histogram[i] += flows[i] - upward[i]
