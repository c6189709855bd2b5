"""Grey values as a feature."""

import cv2
import numpy as np

from ..runtime.jit import kernel
from .feature import Feature, MapShape
from .patch_sampler import convert_colour

LOGARITHMS = np.log1p(np.arange(256, dtype=np.float32))


class Grey(Feature):
    """The mean of each cell, from -1/2 to 1/2."""

    def __init__(self, patch_size: int, cell_size: int = 1) -> None:
        self.patch_size = patch_size
        self.shapes = (MapShape("grey", 1, patch_size // cell_size),)

    def compute_maps(self, patches: np.ndarray) -> list[np.ndarray]:
        count = len(patches)
        size = self.shapes[0].size
        strip = convert_to_grey_strip(patches).astype(np.float32)
        cells = cv2.resize(strip, (size, count * size), interpolation=cv2.INTER_AREA)
        return [(cells / 255 - 0.5).reshape(1, count, size, size)]


class StandardGrey(Feature):
    """Each pixel's logarithm, scaled to mean 0 and variance 1 over the patch, to cancel the lighting."""

    def __init__(self, patch_size: int) -> None:
        self.patch_size = patch_size
        self.shapes = (MapShape("grey", 1, patch_size),)

    def compute_maps(self, patches: np.ndarray) -> list[np.ndarray]:
        count = len(patches)
        size = self.patch_size
        values = _standardise_patches(convert_to_grey_strip(patches).reshape(count, -1), LOGARITHMS)
        return [values.reshape(1, count, size, size)]


def convert_to_grey_strip(patches: np.ndarray) -> np.ndarray:
    return convert_colour(patches, to_grey=True).reshape(-1, patches.shape[2])


@kernel
def _standardise_patches(patches: np.ndarray, lookup_table: np.ndarray) -> np.ndarray:
    out = np.empty(patches.shape, np.float32)
    for patch_index in range(len(patches)):
        values = out[patch_index]
        total = squares = 0.0
        for i in range(len(values)):
            values[i] = lookup_table[patches[patch_index, i]]
        for i in range(len(values)):
            total += values[i]
        mean = np.float32(total / len(values))
        for i in range(len(values)):
            squares += (values[i] - mean) ** 2
        gain = np.float32(1 / np.sqrt(squares / len(values) + 1e-8))
        for i in range(len(values)):
            values[i] = (values[i] - mean) * gain
    return out
