"""Images of any type and size as small uint8 patches, at a cost that depends only on the patch."""

from collections.abc import Sequence

import cv2
import numpy as np

from ..geometry import Box
from ..networks.batch import InferenceBatch
from .intensity import fit_intensity_range, widen_intensity_range
from .resample import resample_regions

# Compression leaves this much difference between the channels of a grey video.
GREY_TOLERANCE = 4


class PatchSampler:
    """One frame. Its patches are (size, size) if `is_grey` and (size, size, 3) BGR otherwise."""

    def __init__(self, image: np.ndarray, intensity_range: tuple[float, float], is_grey: bool) -> None:
        self._image = image
        self.intensity_range = intensity_range
        self.is_grey = is_grey
        self.batch = InferenceBatch(image)
        """The trackers of a group replace it by one that they share."""
        self.height, self.width = image.shape[:2]
        self._patches: dict[tuple, np.ndarray] = {}

    @property
    def bounds(self) -> Box:
        return Box(0.0, 0.0, self.width, self.height)

    def extract_patches(self, regions: Sequence[Box], size: int) -> np.ndarray:
        """Return the regions, resampled to squares and stacked. They are cached, so do not modify them."""
        key = (size, *regions)
        if (patches := self._patches.get(key)) is None:
            patches = resample_regions(self._image, np.array(regions, float), size, self.intensity_range)
            self._patches[key] = patches = convert_colour(patches, self.is_grey)
        return patches

    def extract_patch(self, region: Box, size: int) -> np.ndarray:
        return self.extract_patches([region], size)[0]


def convert_colour(patches: np.ndarray, to_grey: bool) -> np.ndarray:
    """Return stacked grey or BGR patches as grey if `to_grey`, and otherwise as BGR."""
    if to_grey == (patches.ndim == 3):
        return patches
    strip = patches.reshape(-1, *patches.shape[2:])
    strip = cv2.cvtColor(strip, cv2.COLOR_BGR2GRAY if to_grey else cv2.COLOR_GRAY2BGR)
    return strip.reshape(*patches.shape[:3], *strip.shape[2:])


class PatchSamplerFactory:
    """Turns the images of one clip into samplers that share an intensity mapping and a channel count."""

    def __init__(self, first_image: np.ndarray, box: Box) -> None:
        self._dtype = first_image.dtype
        self._intensity_range = fit_intensity_range(first_image)
        sampler = PatchSampler(first_image, self._intensity_range, is_grey=False)
        patches = sampler.extract_patches([box, sampler.bounds], 48)
        self.is_grey = bool(np.ptp(patches, axis=3).max() <= GREY_TOLERANCE)

    def create_sampler(self, image: np.ndarray) -> PatchSampler:
        if image.dtype != self._dtype:
            self._dtype = image.dtype
            self._intensity_range = fit_intensity_range(image)
        elif image.dtype != np.uint8:
            self._intensity_range = widen_intensity_range(self._intensity_range, image)
        return PatchSampler(image, self._intensity_range, self.is_grey)
