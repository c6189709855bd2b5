"""The parts of a result beyond its box: the mask, the rotated box and the heading."""

import math
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np

from ..box_estimation.score_maps import Segmentation
from ..context import InitContext
from ..features.histograms import ColourHistograms, compute_pixel_bins
from ..features.patch_sampler import PatchSampler
from ..geometry import Box
from ..mask import Mask
from ..results import Result
from .heading import HeadingConfig, HeadingEstimator
from .rotated_box import fit_rotated_box

PATCH_SIZE = 96
PROBABILITY_FLOOR = 0.02
"""It bounds each logit, so that either source of evidence can overrule the other."""


@dataclass(frozen=True, kw_only=True)
class MaskConfig:
    context_factor: float = 1.4
    """A mask lies within this many times the box's width and height."""
    colour_weight: float = 1.5
    """Of the colour logits, beside those of the box head."""


class ShapeEstimator:
    """It changes no box and no model. Unless it `gives_masks`, it gives the heading alone."""

    def __init__(
        self,
        mask_config: MaskConfig,
        heading_config: HeadingConfig,
        gives_masks: bool,
        context: InitContext,
        segmentation: Segmentation | None,
    ) -> None:
        self.gives_masks = gives_masks
        self._config = mask_config
        self._inspected: tuple[Box, np.ndarray, np.ndarray] | None = None
        self._box, self._segmentation = context.box, segmentation
        self._mask = self._create_mask(context.frame)
        self._heading_estimator = HeadingEstimator(
            context.frame, context.box, self._mask, segmentation, heading_config
        )

    def update(self, frame: PatchSampler, box: Box, segmentation: Segmentation | None) -> None:
        """Without a `segmentation`, the last one moves with the box."""
        if segmentation is None and self._segmentation:
            segmentation = self._segmentation.move_with_box(self._box, box)
        self._box, self._segmentation = box, segmentation
        self._mask = self._create_mask(frame)
        self._heading_estimator.update(frame, box, self._mask, segmentation)

    def record_loss(self) -> None:
        self._mask = self._inspected = None

    def complete_result(self, result: Result) -> Result:
        rotated_box = fit_rotated_box(self._mask, result.box) if self._mask else None
        return replace(
            result, mask=self._mask, rotated_box=rotated_box, heading=self._heading_estimator.heading
        )

    def inspect(self) -> dict[str, Any]:
        """Return the mask's fields of an Inspection."""
        if self._inspected is None:
            return {}
        window, patch, logits = self._inspected
        patch = cv2.cvtColor(patch, cv2.COLOR_GRAY2BGR) if patch.ndim == 2 else patch.copy()
        return {"mask_area": window, "mask_patch": patch, "mask_probability": 1 / (1 + np.exp(-logits))}

    def _create_mask(self, frame: PatchSampler) -> Mask | None:
        """Sharpen the head's mask by this frame's colours inside and outside it."""
        if not (self.gives_masks and self._segmentation):
            return None
        window = self._box.scale_by(self._config.context_factor, self._config.context_factor)
        patch = frame.extract_patch(window, PATCH_SIZE)
        probability = self._segmentation.resample(window, PATCH_SIZE)
        bins = compute_pixel_bins(patch)
        histograms = ColourHistograms(bins, np.square([probability, 1 - probability]))
        colour_logits = cv2.blur(_compute_logits(histograms.compute_probability(bins)), (3, 3))
        logits = _compute_logits(probability) + self._config.colour_weight * colour_logits
        self._inspected = window, patch, logits
        return rasterise_mask(logits, window, (frame.width, frame.height))


def _compute_logits(probability: np.ndarray) -> np.ndarray:
    return np.log((probability + PROBABILITY_FLOOR) / (1 + PROBABILITY_FLOOR - probability))


def rasterise_mask(logits: np.ndarray, window: Box, image_size: tuple[int, int]) -> Mask | None:
    """Return the image's pixels at which the `logits` over `window` are positive, or None for none."""
    x_step, y_step = window.w / logits.shape[1], window.h / logits.shape[0]
    column, row, column_count, row_count = cv2.boundingRect((logits > 0).view(np.uint8))
    left = max(math.floor(window.x + (column - 1) * x_step), 0)
    top = max(math.floor(window.y + (row - 1) * y_step), 0)
    right = min(math.ceil(window.x + (column + column_count + 1) * x_step), image_size[0])
    bottom = min(math.ceil(window.y + (row + row_count + 1) * y_step), image_size[1])
    if right <= left or bottom <= top:
        return None
    x, y = window.x - left + (x_step - 1) / 2, window.y - top + (y_step - 1) / 2
    # Bytes interpolate faster than floats, which matters for a target of a million pixels.
    levels = (127.5 + 12 * logits).clip(0, 255).round().astype(np.uint8)
    pixels = (
        cv2.warpAffine(levels, np.array([[x_step, 0, x], [0, y_step, y]]), (right - left, bottom - top)) > 127
    )
    return Mask(pixels, left, top, image_size) if pixels.any() else None
