"""Augmented copies of the first patch, which train a filter on changes that have not occurred yet."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np


class Augmentation(NamedTuple):
    transform_patch: Callable[[np.ndarray], np.ndarray] = lambda patch: patch
    """The target stays at the patch's centre."""
    shift: tuple[float, float] = (0.0, 0.0)
    """Of the region, in fractions of its size. The sample's origin is moved back to the target."""
    dropout: float = 0.0
    """The fraction of feature channels that are zeroed."""


ORIGINAL = Augmentation()
MIRRORED = Augmentation(lambda patch: cv2.flip(patch, 1))


def create_warp(matrix: np.ndarray) -> Augmentation:
    """Return the augmentation by a 2x2 linear map whose origin is the patch's centre."""

    def transform_patch(patch: np.ndarray) -> np.ndarray:
        centre = np.full(2, (len(patch) - 1) / 2)
        affine = np.column_stack([matrix, centre - matrix @ centre])
        return cv2.warpAffine(patch, affine, patch.shape[:2], borderMode=cv2.BORDER_REFLECT)

    return Augmentation(transform_patch)


def create_rotation(degrees: float) -> Augmentation:
    return create_warp(cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2])


def create_blur(sigma_x: float, sigma_y: float) -> Augmentation:
    return Augmentation(lambda patch: cv2.GaussianBlur(patch, (0, 0), sigma_x, sigmaY=sigma_y))


def drop_channels(maps: np.ndarray, fraction: float, random: np.random.Generator) -> None:
    """Zero a fraction of (channels, ...) maps in place, and scale the rest to keep the expected sum."""
    dropped = random.permutation(len(maps))[: int(fraction * len(maps))]
    maps *= len(maps) / (len(maps) - len(dropped))
    maps[dropped] = 0


UPDT_AUGMENTATIONS = (
    ORIGINAL,
    MIRRORED,
    *(create_rotation(sign * degrees) for degrees in (10, 25, 45) for sign in (1, -1)),
    *(create_blur(*sigmas) for sigmas in ((3, 0.5), (0.5, 3), (2, 2))),
    *(Augmentation(shift=(sign * 0.03, sign * 0.03)) for sign in (1, -1)),
    *[Augmentation(dropout=0.2)] * 3,
)
