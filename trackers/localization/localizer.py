"""From a fused response to the target's box."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..box_estimation.box_head_runner import BoxHeadOutput
from ..context import InitContext
from ..features.patch_sampler import PatchSampler
from ..features.region_features import RegionFeatures
from ..geometry import Box, get_search_region
from ..numeric.fourier import render_spectra
from ..numeric.peak import Peak, PeakFinder
from ..numeric.windows import build_motion_prior
from .fusion import FusedResponse

RESPONSE_SIZE = 96
"""Pixels along each side of an inspected response."""


class Localization(NamedTuple):
    """Everything that was computed on one search region."""

    box: Box
    """Centred on the fused peak."""
    search_region: Box
    samples: Sequence[np.ndarray]
    """One for each correlation filter. The first frame's localisation has none."""
    responses: Sequence[np.ndarray]
    """The spectra that were fused."""
    fused: FusedResponse
    peak_score: float
    """What the confidence is computed from. It is 0 if the box has left the image."""
    deep_maps: np.ndarray | None = None
    """(channels, size, size) of the deepest network layer, for inspection."""
    pyramid_scores: Sequence[float] = ()
    """The peak's height at each size that was tried."""

    # Only eco-live sets these.
    features: RegionFeatures | None = None
    """None if the backbone was skipped."""
    first_frame_score: float = 1.0
    """The response of the first frame's deep filter at the peak."""
    box_prediction: BoxHeadOutput | None = None
    predicted_iou: float = 0.8
    """By the box head, the last time that it ran. Without the head it has this usual value."""
    skipped_backbone: bool = False


class Localizer:
    """The geometry of one target's search regions, whose responses have `grid_size` cells a side."""

    def __init__(self, context: InitContext, grid_size: int, steadiness: float) -> None:
        self._relative_target_size = context.relative_target_size
        prior = build_motion_prior(grid_size, context.relative_target_size, steadiness)
        self.peak_finder = PeakFinder(grid_size, prior)
        self._first_visible_fraction = _measure_visible_fraction(context.box, context.frame)

    def get_search_region(self, box: Box) -> Box:
        return get_search_region(box, self._relative_target_size)

    def move_to_peak(self, box: Box, peak: Peak) -> Box:
        """Return the box centred on a peak of the response in its search region."""
        region = self.get_search_region(box)
        return box.translate_by(peak.x * region.w, peak.y * region.h)

    def get_visible_fraction(self, box: Box, frame: PatchSampler) -> float:
        """Return the fraction of the box that is in the image, relative to that of the first box."""
        return _measure_visible_fraction(box, frame) / self._first_visible_fraction

    def render_response(self, response: np.ndarray) -> np.ndarray:
        """Return the (RESPONSE_SIZE, RESPONSE_SIZE) scores of a spectrum, which tile the search region."""
        grid = self.peak_finder.grid
        padded = np.zeros((1, 2, grid.count), np.float32)
        padded[0, :, : response.shape[1]] = response
        return render_spectra(padded, grid, RESPONSE_SIZE)[0]


def _measure_visible_fraction(box: Box, frame: PatchSampler) -> float:
    return box.compute_intersection_area(frame.bounds) / (box.w * box.h)
