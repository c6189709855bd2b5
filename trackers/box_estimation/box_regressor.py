"""Corrects the filters' box, which keeps its shape and any error that it has learned, by the box head."""

from dataclasses import dataclass

import numpy as np

from ..context import InitContext
from ..features.deep import DeepFeature
from ..features.patch_sampler import PatchSampler
from ..features.region_features import RegionFeatures
from ..geometry import Box, BoxDelta
from ..parameters import Fraction, Positive
from ..scheduling import UpdateSchedule
from .box_head_runner import BoxHeadOutput, BoxHeadRunner
from .score_maps import Segmentation, TargetScoreMaps

FIRST_SAMPLE_FRAME = 5
"""This puts its training in other frames than the shallow filter's."""


@dataclass(frozen=True, kw_only=True)
class BoxRegressorConfig:
    """Corrections are fractions of the box's size."""

    correction_decay: Fraction = 0.6
    """The fraction of the last correction that the head starts from."""
    correction_rate: Fraction = 0.8
    """The fraction of a new correction that is applied."""
    min_iou: Fraction = 0.3
    iou_range: Positive = 0.45
    """That fraction rises from 0 over this range of the predicted IoU, above `min_iou`."""
    annotation_bias_weight: Fraction = 0.5
    """The fraction of the head's disagreement with the first box that is put down to how it was drawn."""
    size_bias: float = 0.025
    """Added to each log size. A part that the box omits is learned as background, so errors shrink it."""
    unchanged_ratio: float = 0.93
    change_range: Positive = 0.2
    """Those two values apply in full once the first frame's score is `change_range` below this fraction of
    its first value. Above it, all of the disagreement is put down to the drawing, with no size bias."""
    noise_level: Positive = 0.08
    """Corrections well below this are damped, as they would spoil the filters' sub-pixel precision."""
    position_feedback: Fraction = 0.5
    size_feedback: Fraction = 0.2
    """The fractions of the correction that the filters take over per frame. They keep their aspect ratio:
    given that too, they and the head would reinforce each other's errors."""
    max_converged_change: float = 0.1
    """The box has converged if the head adds less than this."""
    learning_rate: Fraction = 0.06
    interval: int = 4
    """Frames between samples of the score maps."""


class BoxRegressor:
    """`features` are those of the first frame's search region."""

    def __init__(
        self,
        config: BoxRegressorConfig,
        context: InitContext,
        backbone: DeepFeature,
        features: RegionFeatures,
        follows_shape: bool,
    ) -> None:
        frame, box = context.frame, context.box
        self._config = config
        self._follows_shape = follows_shape
        self._head = BoxHeadRunner(context.progress)
        self._score_maps = TargetScoreMaps(backbone, frame, features, box)
        self.first_segmentation = self._run_head(frame, features, box).segmentation
        self._score_maps.set_first_mask(frame, features, box, self.first_segmentation)
        self._annotation_bias = self._run_head(frame, features, box).box.compute_delta(box)
        self._correction = BoxDelta()
        self._damped_correction = BoxDelta()
        self._schedule = UpdateSchedule(config.interval, FIRST_SAMPLE_FRAME)
        self.has_converged = False

    def add_reference(
        self, backbone: DeepFeature, frame: PatchSampler, features: RegionFeatures, box: Box, weight: float
    ) -> None:
        self._score_maps.merge_reference(TargetScoreMaps(backbone, frame, features, box), weight)

    def compute_target_probability(self, features: RegionFeatures, size: int) -> np.ndarray:
        """Return (size, size) values from 0 to 1 over the features' region."""
        return self._score_maps.compute_target_probability(features, size)

    def predict_box(
        self, frame: PatchSampler, features: RegionFeatures, box: Box, first_frame_ratio: float
    ) -> BoxHeadOutput:
        """Run the head around the filters' `box`, which lies in the features' region.

        `first_frame_ratio` is the score of the first frame's filter there, over its score in that frame.
        """
        config = self._config
        start_box = box.apply_delta(self._correction.multiply_by(config.correction_decay))
        output = self._run_head(frame, features, start_box)
        change = _clip_fraction((config.unchanged_ratio - first_frame_ratio) / config.change_range)
        bias_weight = 1 - change * (1 - config.annotation_bias_weight)
        size_bias = change * config.size_bias
        bias = BoxDelta(0, 0, size_bias, size_bias).add_scaled(self._annotation_bias, bias_weight)
        return output._replace(box=output.box.apply_delta(bias))

    def apply_prediction(self, box: Box, prediction: BoxHeadOutput) -> Box:
        """Update the correction, and return the filters' `box` with the part of it that they take over."""
        config = self._config
        innovation = box.compute_delta(prediction.box).add_scaled(self._correction, -1)
        self.has_converged = max(map(abs, innovation)) < config.max_converged_change
        credibility = _clip_fraction((prediction.iou - config.min_iou) / config.iou_range)
        self._set_correction(self._correction.add_scaled(innovation, config.correction_rate * credibility))

        dx, dy, log_width_ratio, log_height_ratio = self._damped_correction
        position_weight = prediction.iou * config.position_feedback
        log_size_ratio = prediction.iou * config.size_feedback * (log_width_ratio + log_height_ratio) / 2
        feedback = BoxDelta(position_weight * dx, position_weight * dy, log_size_ratio, log_size_ratio)
        self._set_correction(self._correction.add_scaled(feedback, -1))
        return box.apply_delta(feedback)

    def correct_box(self, box: Box) -> Box:
        """Return the target's box, given that of the filters."""
        return box.apply_delta(self._damped_correction)

    def queue_sample(
        self,
        frame: PatchSampler,
        features: RegionFeatures,
        box: Box,
        segmentation: Segmentation,
        frame_index: int,
    ) -> None:
        rate = self._config.learning_rate if self._schedule.claim_update(frame_index) else 0.0
        self._score_maps.queue_sample(frame, features, box, segmentation, rate)

    def update_model(self) -> None:
        self._score_maps.update_model()

    def _run_head(self, frame: PatchSampler, features: RegionFeatures, box: Box) -> BoxHeadOutput:
        return self._head.run(self._score_maps.compute_maps(frame, features, box), box)

    def _set_correction(self, correction: BoxDelta) -> None:
        dx, dy, log_width_ratio, log_height_ratio = correction
        if not self._follows_shape:
            log_width_ratio = log_height_ratio = (log_width_ratio + log_height_ratio) / 2
        self._correction = BoxDelta(dx, dy, log_width_ratio, log_height_ratio)
        square = dx * dx + dy * dy + log_width_ratio * log_width_ratio + log_height_ratio * log_height_ratio
        self._damped_correction = self._correction.multiply_by(
            square / (square + self._config.noise_level**2)
        )


def _clip_fraction(value: float) -> float:
    return min(max(value, 0.0), 1.0)
