"""Weighs the box of SAM's mask against the filters' box."""

from dataclasses import dataclass
from typing import NamedTuple

from scipy.special import expit

from ..geometry import Box
from ..localization.confidence import TRACKED_SCORE, create_result
from ..parameters import Fraction, Positive
from ..results import Result, State


@dataclass(frozen=True, kw_only=True)
class MaskFusionConfig:
    """A mask's quality is its predicted IoU times a probability that the target is visible."""

    min_quality: Fraction = 0.2
    """A mask of lower quality is ignored."""
    min_leading_quality: Fraction = 0.3
    """Above it, a mask enters the memory, and continues a track that the filters have lost."""
    min_tracked_quality: Fraction = 0.5
    """Above it, a mask suffices for `tracked`, and for a re-detection."""
    min_overlap: Fraction = 0.25
    """The IoU below which two boxes are on different objects."""
    min_continuity: Fraction = 0.1
    """A mask must have this IoU with the expected box to overrule filters that report `tracked`."""
    bias: float = 1.6
    quality_weight: float = 3.5
    filter_iou_weight: float = 4.0
    area_weight: float = 2.7
    """The terms of the logit of the mask's weight. The last is of the logarithm of its box's area over the
    filters': a mask shrinks to what is visible, whereas the filters' box often fails to grow."""
    unchanged_ratio: float = 0.93
    change_range: Positive = 0.1
    noise_level: Positive = 0.06
    """While the first frame's filter scores `unchanged_ratio` of its first value, differences well below this
    fraction of the box are ignored. So a rigid target keeps the user's box, with sub-pixel precision."""


class FilterEvidence(NamedTuple):
    result: Result
    predicted_iou: float
    first_frame_ratio: float


class MaskEvidence(NamedTuple):
    box: Box
    """The mask's bounding box, adjusted as the user's first box differed from the first mask's."""
    quality: float
    continuity: float
    """Its IoU with the box where the target was expected."""


def is_mask_usable(config: MaskFusionConfig, filters: FilterEvidence, mask: MaskEvidence) -> bool:
    result = filters.result
    if result.state is not State.LOST and mask.box.compute_iou(result.box) >= config.min_overlap:
        return mask.quality >= config.min_quality
    is_continuous = mask.continuity >= config.min_continuity
    if result.state is State.TRACKED:
        return is_continuous and mask.quality >= config.min_quality
    return mask.quality >= (config.min_leading_quality if is_continuous else config.min_tracked_quality)


def fuse_evidence(config: MaskFusionConfig, filters: FilterEvidence, mask: MaskEvidence) -> Result:
    """Return the result for a usable mask."""
    result = filters.result
    score = TRACKED_SCORE + mask.quality - config.min_tracked_quality
    score = max(score, TRACKED_SCORE / 2)
    if result.state is State.LOST or mask.box.compute_iou(result.box) < config.min_overlap:
        # Two confident estimates that disagree cannot both be right.
        return create_result(mask.box, min(score, TRACKED_SCORE) if result.state is State.TRACKED else score)
    box = result.box.apply_delta(
        result.box.compute_delta(mask.box).multiply_by(_compute_mask_weight(config, filters, mask))
    )
    mask_result = create_result(box, score)
    return (
        Result(box, result.confidence, result.state)
        if result.confidence > mask_result.confidence
        else mask_result
    )


def _compute_mask_weight(config: MaskFusionConfig, filters: FilterEvidence, mask: MaskEvidence) -> float:
    delta = filters.result.box.compute_delta(mask.box)
    logit = (
        config.bias
        + config.quality_weight * (mask.quality - 0.8)
        - config.filter_iou_weight * (filters.predicted_iou - 0.7)
        + config.area_weight * min(max(delta.log_width_ratio + delta.log_height_ratio, -1), 1)
    )
    change = (config.unchanged_ratio - filters.first_frame_ratio) / config.change_range
    square = sum(value**2 for value in delta)
    significance = square / (square + config.noise_level**2)
    return float(expit(logit)) * min(max(change, significance), 1.0)
