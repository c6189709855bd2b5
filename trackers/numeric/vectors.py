"""Sums over float32 vectors. Unlike BLAS, they start no threads and do not vary with the core count."""

import numpy as np

from ..runtime.jit import kernel


@kernel
def dot(a: np.ndarray, b: np.ndarray) -> float:
    """Return the dot product over the length of `a`."""
    total = np.float32(0)
    for i in range(len(a)):
        total += a[i] * b[i]
    return total  # type: ignore[return-value]


@kernel
def compute_dot_products(rows: np.ndarray, vector: np.ndarray) -> np.ndarray:
    out = np.empty(len(rows))
    for row in range(len(rows)):
        out[row] = dot(rows[row], vector)
    return out


@kernel
def combine_in_place(
    target: np.ndarray, target_weight: float, source: np.ndarray, source_weight: float
) -> None:
    """target = target_weight * target + source_weight * source."""
    a, b = np.float32(target_weight), np.float32(source_weight)
    for i in range(len(target)):
        target[i] = a * target[i] + b * source[i]


def update_moving_average(mean: np.ndarray, value: np.ndarray, rate: float) -> None:
    """mean = (1 - rate) * mean + rate * value, in place."""
    combine_in_place(mean, 1.0 - rate, value, rate)
