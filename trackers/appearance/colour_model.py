"""Colour histograms of the target and of its surroundings, as in Staple (Bertinetto and others, 2016).

They ignore spatial layout, so they keep working where a turn or a change of pose breaks a template.
"""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from ..context import InitContext
from ..features.histograms import TARGET_FRACTION, ColourHistograms, compute_box_weights, compute_pixel_bins
from ..features.patch_sampler import PatchSampler
from ..geometry import Box
from ..numeric.fourier import FourierTransform, build_origin_shift
from ..parameters import Fraction
from ..scheduling import DeferredLearner

GRID_SIZE = 32
MIN_OVERVIEW_SIZE, MAX_OVERVIEW_SIZE = 48, 256
"""Pixels along each side of the resampled frame in which proposals are sought."""


@dataclass(frozen=True, kw_only=True)
class ColourModelConfig:
    target_rate: Fraction = 0.01
    surroundings_rate: Fraction = 0.1
    """Per frame. An occluder enters through the surroundings, so they learn its colours first."""
    deep_weight: Fraction = 0.7
    """The weight of the deep features' target probability against that of colour."""
    proposal_count: int = 9


class ColourSample(NamedTuple):
    patch: np.ndarray
    region: Box
    box: Box


class ColourModel(DeferredLearner[ColourSample]):
    """Scores a position by the mean probability that the pixels of a box there belong to the target."""

    def __init__(self, config: ColourModelConfig, context: InitContext, sample_interval: int) -> None:
        self._config = config
        self._sample_interval = sample_interval
        self._transform = FourierTransform(1, GRID_SIZE)
        grid, centre = self._transform.grid, 0.5 - 0.5 / GRID_SIZE
        width, height = context.relative_target_size
        box_filter = np.sinc(grid.kx * width) * np.sinc(grid.ky * height)
        self._filter = (build_origin_shift(grid, centre, centre) * box_filter / GRID_SIZE**2).astype(
            np.float32
        )
        region = context.search_region
        self.histograms = ColourHistograms(
            compute_pixel_bins(context.frame.extract_patch(region, GRID_SIZE)),
            compute_box_weights(GRID_SIZE, region, context.box),
        )

    def respond(
        self, frame: PatchSampler, region: Box, deep_probability: np.ndarray | None = None
    ) -> np.ndarray:
        """Return the spectrum of the scores. `deep_probability` is (GRID_SIZE, GRID_SIZE) over the region."""
        probability = self.histograms.compute_probability(
            compute_pixel_bins(frame.extract_patch(region, GRID_SIZE))
        )
        if deep_probability is not None:
            probability += self._config.deep_weight * (deep_probability - probability)
        self._transform.maps[0] = probability
        return self._transform.forward(self._filter)[0]

    def queue_sample(self, frame: PatchSampler, region: Box, box: Box, frame_index: int) -> None:
        # These are the frames in which the backbone runs, so the patch has been sampled already.
        if (frame_index + 1) % self._sample_interval == 0:
            self._pending_sample = ColourSample(frame.extract_patch(region, GRID_SIZE), region, box)

    def propose_boxes(self, frame: PatchSampler, box: Box) -> list[Box]:
        """Return the positions in the whole frame where a box has most contrast in the target's colours."""
        boxes_per_axis = max(frame.width / box.w, frame.height / box.h)
        size = int(np.clip(4 * boxes_per_axis, MIN_OVERVIEW_SIZE, MAX_OVERVIEW_SIZE))
        probability = self.histograms.compute_probability(
            compute_pixel_bins(frame.extract_patch(frame.bounds, size))
        )
        x_scale, y_scale = size / frame.width, size / frame.height
        inner_mean, outer_mean = (
            cv2.blur(probability, (int(factor * box.w * x_scale) | 1, int(factor * box.h * y_scale) | 1))
            for factor in (TARGET_FRACTION, 2)
        )
        contrast = inner_mean - outer_mean
        x_radius, y_radius = int(1.5 * box.w * x_scale) + 1, int(1.5 * box.h * y_scale) + 1
        proposals = []
        for _ in range(self._config.proposal_count):
            y, x = divmod(int(contrast.argmax()), size)
            proposals.append(Box.from_centre((x + 0.5) / x_scale, (y + 0.5) / y_scale, box.w, box.h))
            contrast[max(y - y_radius, 0) : y + y_radius, max(x - x_radius, 0) : x + x_radius] = -1
        return proposals

    def _learn(self, sample: ColourSample) -> None:
        frame_rates = self._config.target_rate, self._config.surroundings_rate
        rates = (1 - (1 - rate) ** self._sample_interval for rate in frame_rates)
        weights = compute_box_weights(GRID_SIZE, sample.region, sample.box)
        self.histograms.add_sample(compute_pixel_bins(sample.patch), weights, *rates)
