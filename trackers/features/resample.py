"""Sub-pixel crops of axis-aligned regions, with anti-aliasing, and the border replicated beyond the image.

A separable kernel does this several times faster than a general affine warp.
"""

import numpy as np
from numpy import float32, uint64

from ..networks.batch import ALIASING_STEP
from ..runtime.jit import kernel
from ..runtime.simd import create_vector_mix, prefetch

NATIVE_TYPES = tuple(map(np.dtype, (np.uint8, np.uint16, np.float32, np.float64)))
# Above this region height, memory access dominates, so each sample reads one row instead of two.
MAX_BILINEAR_HEIGHT = 768
# A new image is not in the cache, and the hardware prefetcher does not predict the next row.
PREFETCH_ROW_COUNT = 3
CACHE_LINE_BYTES = 64
GOLDEN_RATIO = (1 + 5**0.5) / 2
mix_pixels = create_vector_mix(4)


def resample_regions(
    image: np.ndarray,
    regions: np.ndarray,
    size: int,
    intensity_range: tuple[float, float] = (0.0, 255.0),
) -> np.ndarray:
    """Return uint8 patches of the (count, 4) regions x, y, w, h.

    Their shape is (count, size, size), with a last axis of 3 for a colour image. The two values of
    `intensity_range` become 0 and 255.
    """
    if not image.flags.c_contiguous or image.dtype not in NATIVE_TYPES:
        last = np.array(image.shape[1::-1]) - 1
        left, top = (regions[:, :2].min(axis=0) - 2).clip(0, last).astype(int)
        right, bottom = ((regions[:, :2] + regions[:, 2:]).max(axis=0) + 2).clip(0, last).astype(int) + 1
        dtype = image.dtype if image.dtype in NATIVE_TYPES else np.float32
        image = np.ascontiguousarray(image[top:bottom, left:right], dtype)
        regions = regions - (left, top, 0, 0)
    rows = image.reshape(len(image), -1)
    # Writable and read-only arrays would each compile the kernel.
    rows.flags.writeable = False
    channels = rows.shape[1] // image.shape[1]
    patches = np.empty((len(regions), size, size, 3)[: 3 if channels == 1 else 4], np.uint8)
    black, white = intensity_range
    out = patches.reshape(len(regions), size, -1)
    _resample_rows(rows, channels, regions, out, black, 255 / (white - black))
    return patches


@kernel
def _compute_taps(start: float, length: float, size: int, image_length: int) -> tuple[np.ndarray, np.ndarray]:
    """(2 or 4, size) source pixels and their weights, along one axis."""
    step = length / size
    sample_count = 2 if step > ALIASING_STEP else 1
    pixels, weights = (
        np.empty((2 * sample_count, size), np.uint32),
        np.empty((2 * sample_count, size), float32),
    )
    for sample in range(sample_count):
        for i in range(size):
            position = min(
                max(start + (i + (sample + 0.5) / sample_count) * step - 0.5, 0.0), image_length - 1.0
            )
            before = int(position)
            pixels[2 * sample, i], pixels[2 * sample + 1, i] = before, min(before + 1, image_length - 1)
            weights[2 * sample + 1, i] = (position - before) / sample_count
            weights[2 * sample, i] = 1 / sample_count - weights[2 * sample + 1, i]
    return pixels, weights


@kernel
def _compute_dithered_taps(
    start: float, length: float, size: int, image_length: int
) -> tuple[np.ndarray, np.ndarray]:
    """As `_compute_taps`, with one pixel for each of two samples. Dithering keeps the mean position."""
    pixels = np.empty((2, size), np.uint32)
    for i in range(2 * size):
        position = start + (i + 0.5) * length / (2 * size) - 0.5 + i * GOLDEN_RATIO % 1
        pixels[i % 2, i // 2] = min(max(position, 0.0), image_length - 1.0)
    return pixels, np.full((2, size), 0.5, float32)


@kernel
def _resample_rows(
    image: np.ndarray,
    channels: int,
    regions: np.ndarray,
    out: np.ndarray,
    black: float,
    gain: float,
) -> None:
    size, output_channels = out.shape[1], min(channels, 3)
    scale, offset = float32(gain), float32(0.5 - black * gain)
    line, sums = np.zeros(image.shape[1] + 4, float32), np.empty(4 * size, float32)
    for patch_index in range(len(regions)):
        columns, x_weights = _compute_taps(
            regions[patch_index, 0], regions[patch_index, 2], size, image.shape[1] // channels
        )
        if regions[patch_index, 3] > MAX_BILINEAR_HEIGHT:
            rows, y_weights = _compute_dithered_taps(
                regions[patch_index, 1], regions[patch_index, 3], size, len(image)
            )
        else:
            rows, y_weights = _compute_taps(
                regions[patch_index, 1], regions[patch_index, 3], size, len(image)
            )
        columns *= np.uint32(channels)
        first, end = uint64(columns[0, 0]), uint64(columns[-1, -1] + channels)
        for y in range(size):
            for tap in range(len(rows)):
                prefetch_start = uint64(rows[tap, min(y + PREFETCH_ROW_COUNT, size - 1)] * image.shape[1])
                for i in range(first, end, uint64(CACHE_LINE_BYTES // image.itemsize)):
                    prefetch(image, prefetch_start + i)
            a, b, wa, wb = rows[0, y], rows[1, y], y_weights[0, y], y_weights[1, y]
            if len(rows) == 2:
                for i in range(first, end):
                    line[i] = wa * float32(image[a, i]) + wb * float32(image[b, i])
            else:
                c, d, wc, wd = rows[2, y], rows[3, y], y_weights[2, y], y_weights[3, y]
                for i in range(first, end):
                    upper = wa * float32(image[a, i]) + wb * float32(image[b, i])
                    line[i] = upper + wc * float32(image[c, i]) + wd * float32(image[d, i])
            # Each pixel writes four lanes, and the next pixel overwrites the unused ones.
            if len(columns) == 2:
                for x in range(size):
                    starts = columns[0, x], columns[1, x]
                    mix_pixels(sums, output_channels * x, line, (x_weights[0, x], x_weights[1, x]), starts)
            else:
                for x in range(size):
                    gains = x_weights[0, x], x_weights[1, x], x_weights[2, x], x_weights[3, x]
                    four_starts = columns[0, x], columns[1, x], columns[2, x], columns[3, x]
                    mix_pixels(sums, output_channels * x, line, gains, four_starts)
            row = out[patch_index, y]
            for i in range(len(row)):
                row[i] = np.int32(min(max(sums[i] * scale + offset, float32(0)), float32(255)))
