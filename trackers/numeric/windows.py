"""Windows that taper a sample to zero at its borders, which are adjacent in the periodic model."""

from functools import cache

import numpy as np

from ..runtime.jit import kernel


@cache
def get_hann_window(length: int) -> np.ndarray:
    """A Hann window without its two zeros, which would waste cells."""
    return np.hanning(length + 2)[1:-1].astype(np.float32)


@cache
def get_square_hann_window(size: int) -> np.ndarray:
    return np.outer(get_hann_window(size), get_hann_window(size))


@kernel
def apply_window(maps: np.ndarray, patch_index: int, window: np.ndarray, out: np.ndarray) -> None:
    """out = maps[:, patch_index] * window."""
    weights = window.reshape(-1)
    for channel in range(len(maps)):
        values, windowed = maps[channel, patch_index].reshape(-1), out[channel].reshape(-1)
        for i in range(len(weights)):
            windowed[i] = values[i] * weights[i]


def build_motion_prior(size: int, relative_target_size: tuple[float, float], strength: float) -> np.ndarray:
    """Return weights: 1 at the origin, cell (0, 0), and 1 - `strength` beyond about one target size."""
    x, y = (np.fft.fftfreq(size) / fraction for fraction in relative_target_size)
    return (1 - strength + strength * np.exp(-2 * (x**2 + y[:, None] ** 2))).astype(np.float32)
