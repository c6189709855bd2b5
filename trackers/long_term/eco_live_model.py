"""eco-live's model: a shallow filter, a deep filter and colour histograms, with a box head."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..appearance.colour_model import GRID_SIZE, ColourModel
from ..appearance.template_memory import TemplateMemory
from ..box_estimation.box_regressor import BoxRegressor
from ..context import InitContext
from ..features.deep import DeepFeature
from ..features.inference import Pending
from ..features.patch_sampler import PatchSampler
from ..features.region_features import RegionFeatures
from ..geometry import Box, clamp_box_size
from ..localization.localizer import Localization
from ..numeric.fourier import build_origin_shift, multiply_in_place
from ..parameters import Fraction, Positive
from ..results import Detail, Result, State
from ..segmentation.shape import ShapeEstimator
from ..target_model import TrackerComponents, select_best_scale
from ..timing import StageTimer
from .drift import MIN_SCORE, DriftDetector
from .model import LongTermModel

MAX_FINE_OFFSET = 0.015
"""In search regions. A shallow peak this near the fused one gives the position."""


@dataclass(frozen=True, kw_only=True)
class BackboneSkipConfig:
    min_stable_score: float = 0.5
    """The normalised score above which a frame is stable, so that the next may skip the backbone."""
    min_peak_fraction: float = 0.85
    """Of the shallow filter's last peak. Below it, the backbone runs after all."""
    max_peak_offset: float = 0.1
    """In search regions, from the predicted position. Beyond it, the backbone runs after all."""


@dataclass(frozen=True, kw_only=True)
class ScoreConfig:
    response_exponent: float = 0.6
    """The peak score is the predicted IoU times the responses' agreement to this power."""
    min_response: Positive = 0.07
    """A lower one counts as this, since a turn takes the shallow filter's response to 0."""
    min_learning_iou: Fraction = 0.55
    """Above this predicted IoU the models learn from an uncertain frame too."""


class Head(NamedTuple):
    """The box head, and the templates that need its boxes."""

    regressor: BoxRegressor
    templates: TemplateMemory
    corrects_box: bool


class EcoLiveModel(LongTermModel):
    """The responses are those of the shallow filter, the deep filter and colour."""

    uses_references = True

    def __init__(
        self,
        components: TrackerComponents,
        context: InitContext,
        *,
        backbone: DeepFeature,
        first_features: RegionFeatures,
        colour_model: ColourModel,
        drift_detector: DriftDetector,
        head: Head | None,
        shape_estimator: ShapeEstimator,
        backbone_skip: BackboneSkipConfig,
        score: ScoreConfig,
    ) -> None:
        super().__init__(components, context, min_grid_size=GRID_SIZE)
        self._backbone = backbone
        self._colour_model = colour_model
        self._drift_detector = drift_detector
        self._head = head
        self._shape_estimator = shape_estimator
        self._backbone_skip = backbone_skip
        self._score = score
        self._first_colour_response = self._respond_to_colour(context.frame, first_features)
        self._first_deep_score = max(
            self.localizer.peak_finder(self.filters[-1].first_response).height, MIN_SCORE
        )
        self._is_stable = False

    @property
    def is_drifting(self) -> bool:
        return self._drift_detector.is_drifting

    def localize_first_frame(self, context: InitContext) -> Localization:
        responses = [*(each.first_response for each in self.filters), self._first_colour_response]
        localization = self._fuse_responses(context.frame, context.box, (), responses)
        return localization._replace(deep_maps=self.filters[-1].first_deep_maps)

    def localize(self, frame: PatchSampler, box: Box, timer: StageTimer) -> Localization:
        boxes = self._scale_box(frame, box)
        regions = map(self.localizer.get_search_region, boxes)
        pending = [self._backbone.submit_region(frame, region) for region in regions]
        timer.record_stage("features")
        self.update_models()
        timer.record_stage("learn")
        pairs = zip(boxes, pending, strict=True)
        return select_best_scale([self._localize_fully(frame, *pair, timer) for pair in pairs])

    def localize_next(
        self, frame: PatchSampler, box: Box, previous: Localization, frame_index: int, timer: StageTimer
    ) -> Localization:
        """Skip the backbone after a stable frame, unless the deep filter needs a sample from this one."""
        skip_backbone = self._is_stable and not self.filters[-1].needs_sample(frame_index)
        self._is_stable = False
        localization = self._localize_shallow(frame, box, previous, timer) if skip_backbone else None
        return localization or self.localize(frame, box, timer)

    def estimate_box(self, frame: PatchSampler, localization: Localization, timer: StageTimer) -> Box:
        box = super().estimate_box(frame, localization, timer)
        if self._head and self._head.corrects_box and localization.box_prediction:
            refined = self._head.regressor.apply_prediction(box, localization.box_prediction)
            box = clamp_box_size(box, refined, frame.bounds)
            timer.record_stage("scale")
        return box

    def get_reported_box(self, box: Box) -> Box:
        return self._head.regressor.correct_box(box) if self._head else box

    def complete_result(self, frame: PatchSampler, localization: Localization, result: Result) -> Result:
        if result.state is State.LOST:
            self._shape_estimator.record_loss()
            return result
        if localization.samples:  # The estimator starts from the first frame, which has none.
            prediction = localization.box_prediction
            self._shape_estimator.update(frame, result.box, prediction and prediction.segmentation)
        return self._shape_estimator.complete_result(result)

    def can_learn(self, localization: Localization, is_trusted: bool) -> bool:
        return localization.predicted_iou > self._score.min_learning_iou if self._head else is_trusted

    def queue_samples(
        self, frame: PatchSampler, localization: Localization, box: Box, frame_index: int
    ) -> None:
        target_box = self.get_reported_box(box)
        self._queue_filter_samples(frame, localization, target_box, frame_index)
        self._colour_model.queue_sample(frame, localization.search_region, target_box, frame_index)
        if scale_filter := self._components.scale_filter:
            scale_filter.queue_sample(frame, box, frame_index)
        features, prediction = localization.features, localization.box_prediction
        if self._head and features and prediction:
            self._head.regressor.queue_sample(
                frame, features, target_box, prediction.segmentation, frame_index
            )
            self._head.templates.queue_sample(features, target_box, frame_index)

    def add_reference(self, frame: PatchSampler, box: Box, weight: float) -> None:
        shallow_filter, deep_filter = self.filters
        region = self.localizer.get_search_region(box)
        features = self._backbone.submit_region(frame, region)()
        shallow_filter.add_reference(shallow_filter.extract_sample(frame, region), frame, box, weight)
        deep_filter.add_reference(deep_filter.encode(features.layers[-1:]), frame, box, weight)
        self._drift_detector.set_trusted_filter(deep_filter)
        if self._head:
            self._head.regressor.add_reference(self._backbone, frame, features, box, weight)

    def update_models(self) -> None:
        self._colour_model.update_model()
        if self._head:
            self._head.templates.update_model()
            self._head.regressor.update_model()
        super().update_models()

    def inspect(self, localization: Localization, details: Detail) -> dict[str, Any]:
        fields = super().inspect(localization, details)
        return fields | self._shape_estimator.inspect() if Detail.MASK in details else fields

    def get_first_frame_ratio(self, localization: Localization) -> float:
        """Return the score of the first frame's deep filter, over its score in that frame."""
        return localization.first_frame_score / self._first_deep_score

    def compute_verification_score(self, localization: Localization, score_ratio: float) -> float:
        return self._drift_detector.compute_verification_score(score_ratio, localization.first_frame_score)

    def compute_template_similarity(self, localization: Localization) -> float | None:
        if self._head and localization.features:
            return self._head.templates.compute_similarity(localization.features, localization.box)
        return None

    def propose_boxes(self, frame: PatchSampler, box: Box) -> list[Box]:
        return self._colour_model.propose_boxes(frame, box)

    def assess_box(self, localization: Localization) -> float:
        return self._drift_detector.update(localization.first_frame_score, localization.predicted_iou)

    def record_tracked(self, localization: Localization, normalised_score: float) -> None:
        # A mask needs the backbone in every frame.
        if self._head and not self._shape_estimator.gives_masks and localization.box_prediction:
            is_strong = normalised_score > self._backbone_skip.min_stable_score
            self._is_stable = is_strong and self._head.regressor.has_converged

    def record_loss(self) -> None:
        self._drift_detector.record_loss()

    def record_jump(self) -> None:
        self._drift_detector.record_jump()

    def _list_response_names(self) -> list[str]:
        return [*super()._list_response_names(), "colour"]

    def _localize_fully(
        self, frame: PatchSampler, box: Box, get_features: Pending[RegionFeatures], timer: StageTimer
    ) -> Localization:
        shallow_filter, deep_filter = self.filters
        shallow_sample = shallow_filter.extract_sample(frame, self.localizer.get_search_region(box))
        features = get_features()
        deep_sample = deep_filter.encode(features.layers[-1:])
        timer.record_stage("features")
        responses = [
            shallow_filter.respond(shallow_sample),
            deep_filter.respond(deep_sample),
            self._respond_to_colour(frame, features),
        ]
        localization = self._fuse_responses(frame, box, [shallow_sample, deep_sample], responses)
        first_frame_score = self.localizer.peak_finder.evaluate_response(
            self._drift_detector.respond(deep_sample), localization.fused.peak
        )
        localization = localization._replace(
            features=features, deep_maps=features.layers[-1][:, 0], first_frame_score=first_frame_score
        )
        timer.record_stage("detect")
        if not self._head:
            return localization
        prediction = self._head.regressor.predict_box(
            frame, features, localization.box, self.get_first_frame_ratio(localization)
        )
        timer.record_stage("scale")
        return _apply_iou(localization, prediction.iou)._replace(box_prediction=prediction)

    def _localize_shallow(
        self, frame: PatchSampler, box: Box, previous: Localization, timer: StageTimer
    ) -> Localization | None:
        """Apply the shallow filter alone. Return None if its peak has fallen or jumped since `previous`.

        The other models keep their last samples, and their last responses move with that peak.
        """
        shallow_filter, finder, config = self.filters[0], self.localizer.peak_finder, self._backbone_skip
        shallow_filter.update_model()  # The other models wait, to learn concurrently with inference.
        timer.record_stage("learn")
        sample = shallow_filter.extract_sample(frame, self.localizer.get_search_region(box))
        timer.record_stage("features")
        response = shallow_filter.respond(sample)
        peak = finder(response)
        previous_peak = finder.refine_position(previous.responses[0], *previous.fused.peak[:2])
        has_fallen = peak.height < config.min_peak_fraction * previous_peak.height
        if has_fallen or math.hypot(peak.x, peak.y) > config.max_peak_offset:
            return None
        shift = build_origin_shift(finder.grid, previous_peak.x - peak.x, previous_peak.y - peak.y)
        responses = [response, *(multiply_in_place(other.copy(), shift) for other in previous.responses[1:])]
        localization = self._fuse_responses(frame, box, [sample, *previous.samples[1:]], responses)
        timer.record_stage("detect")
        return _apply_iou(localization, previous.predicted_iou)._replace(
            deep_maps=previous.deep_maps, first_frame_score=previous.first_frame_score, skipped_backbone=True
        )

    def _respond_to_colour(self, frame: PatchSampler, features: RegionFeatures) -> np.ndarray:
        deep_probability = self._head and self._head.regressor.compute_target_probability(features, GRID_SIZE)
        return self._colour_model.respond(frame, features.region, deep_probability)

    def _fuse_responses(
        self, frame: PatchSampler, box: Box, samples: Sequence[np.ndarray], responses: Sequence[np.ndarray]
    ) -> Localization:
        fused = self._components.fusion(responses, self.localizer.peak_finder)
        # The other responses are too coarse for sub-pixel precision.
        fine_peak = self.localizer.peak_finder.refine_position(responses[0], *fused.peak[:2])
        if math.dist(fine_peak[:2], fused.peak[:2]) < MAX_FINE_OFFSET:
            fused = fused._replace(peak=fine_peak._replace(height=fused.peak.height))
        localization = self._create_localization(frame, box, samples, responses, fused)
        if not self._head:
            return localization
        return localization._replace(peak_score=localization.peak_score**self._score.response_exponent)


def _apply_iou(localization: Localization, predicted_iou: float) -> Localization:
    return localization._replace(
        peak_score=localization.peak_score * predicted_iou, predicted_iou=predicted_iou
    )
