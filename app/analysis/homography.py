"""Projective transforms of points."""

import numpy as np
from numpy.typing import ArrayLike


def apply_homography(matrices: np.ndarray, points: ArrayLike) -> np.ndarray:
    """Return (..., 2) `points` transformed by (..., 3, 3) `matrices`, which broadcast against them.

    A point on or beyond the horizon, where the third homogeneous coordinate is not positive, becomes NaN.
    """
    points = np.asarray(points, float)
    mapped = matrices[..., 0] * points[..., :1] + matrices[..., 1] * points[..., 1:] + matrices[..., 2]
    return mapped[..., :2] / np.where(mapped[..., 2:] > 0, mapped[..., 2:], np.nan)


def compute_cross_product(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the z component of the cross product of (..., 2) vectors."""
    return first[..., 0] * second[..., 1] - first[..., 1] * second[..., 0]
