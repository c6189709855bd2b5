"""The step of eco-sam: eco-live says where the target is, and SAM segments a crop there."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ..box_tracker import StepSettings
from ..context import InitContext
from ..features.inference import Pending
from ..features.patch_sampler import PatchSampler, convert_colour
from ..geometry import MIN_BOX_SIZE, Box
from ..guidance import Guidance
from ..localization.confidence import TRACKED_SCORE, create_result
from ..long_term.eco_live_model import EcoLiveModel
from ..long_term.phases import PhaseConfig
from ..long_term.redetector import RedetectorConfig
from ..long_term.tracker import LongTermTracker
from ..mask import Mask, fill_box
from ..parameters import Fraction
from ..progress import ProgressCallback, ignore_progress
from ..results import Detail, Inspection, Result, State
from ..segmentation.heading import HeadingConfig, HeadingEstimator
from ..segmentation.rotated_box import fit_rotated_box
from .candidates import MaskCandidate
from .fusion import FilterEvidence, MaskEvidence, MaskFusionConfig, fuse_evidence, is_mask_usable
from .segmenter import Observation, SamNetworks, Segmenter, SegmenterConfig


@dataclass(frozen=True, kw_only=True)
class SamStepConfig:
    speed_margin: float = 2.0
    """The crop's side grows by this many of the target's recent steps,"""
    speed_decay: Fraction = 0.95
    """whose maximum fades by this factor per frame."""
    doubt_growth: float = 1.25
    """A factor of the crop's side while the filters do not report `tracked`."""
    max_growth: float = 1.9
    """It limits both, since SAM recognises the target poorly at another scale than that of its memory."""
    momentum: Fraction = 0.7
    """The fraction of the last step that is expected again while the filters are lost."""
    shrink_rate: Fraction = 0.3
    """The fraction of the way by which the crop shrinks to a smaller box, which may be partly hidden."""
    restart_overlap: Fraction = 0.5
    restart_quality: Fraction = 0.6
    restart_count: int = 4
    """The filters start again on the mask's box after this many consecutive masks of `restart_quality`
    that overlap their box by less than `restart_overlap`."""


@dataclass(frozen=True, kw_only=True)
class SamSettings:
    load_networks: Callable[[ProgressCallback], SamNetworks]
    interval: int
    gives_masks: bool
    can_resize: bool
    step: SamStepConfig
    segmenter: SegmenterConfig
    fusion: MaskFusionConfig
    heading: HeadingConfig


class SamTracker(LongTermTracker):
    """The inherited step is that of the filters. Between usable masks, the last one moves with their box."""

    def __init__(
        self,
        create_model: Callable[[InitContext], EcoLiveModel],
        settings: StepSettings,
        phases: PhaseConfig,
        redetection: RedetectorConfig | None,
        sam: SamSettings,
    ) -> None:
        super().__init__(create_model, settings, phases, redetection)
        self._sam = sam

    def _create_first_result(self, frame: PatchSampler, box: Box, mask: Mask | None) -> Result:
        networks = self._sam.load_networks(self.on_progress or ignore_progress)
        self._segmenter = Segmenter(self._sam.segmenter, networks, frame, box, mask)
        self.device = self._segmenter.device
        self._first_size = box.w, box.h
        candidate = self._segmenter.first_candidate
        self._convention = candidate.box.compute_delta(box)
        """How the user's box differs from the mask's."""
        self._inverse_convention = box.compute_delta(candidate.box)
        self._crop_size = self._segmenter.get_crop_size(box)
        self._last_step: tuple[float, ...] = (0.0, 0.0)
        self._speed = 0.0
        self._miss_count = self._disagreement_count = 0
        self._inspected: tuple[MaskCandidate, np.ndarray] | None = None
        self._anchor = _Anchor(candidate, box, box, 0)
        self._record_crop(frame, candidate)
        mask = self._segmenter.first_mask
        self._heading_estimator = HeadingEstimator(
            frame, box, mask, candidate.create_segmentation(), self._sam.heading
        )
        return self._add_shape(Result(box, 1.0, State.TRACKED), mask)

    def _learn_reference(self, frame: PatchSampler, box: Box, weight: float) -> None:
        super()._learn_reference(frame, box, weight)
        self._segmenter.add_reference(frame, box)

    def _begin_step(self, frame: PatchSampler, guidance: Guidance) -> Callable[[], Result]:
        result = super()._begin_step(frame, guidance)()
        is_tracked = result.state is State.TRACKED
        is_due = self._frame_index - self._anchor.frame_index >= self._sam.interval
        if is_tracked and not (is_due or self._miss_count or self._disagreement_count):
            return partial(self._carry_mask, frame, result)
        expected_box = self._predict_target(result, guidance)
        config = self._sam.step
        growth = (
            1 if is_tracked else config.doubt_growth
        ) + config.speed_margin * self._speed / self._crop_size
        crop_size = min(growth, config.max_growth) * self._crop_size
        expected_boxes = [expected_box, result.box] if is_tracked else [expected_box]
        mask_boxes = [box.apply_delta(self._inverse_convention) for box in expected_boxes]
        get_observation = self._segmenter.submit_crop(frame, crop_size, mask_boxes)
        return partial(self._finish_step, frame, guidance, result, expected_box, get_observation)

    def _predict_target(self, result: Result, guidance: Guidance) -> Box:
        """The filters' displacement is usually right even where their box is not."""
        box = self._anchor.box
        if result.state is State.LOST and not guidance.centre:
            return box.translate_by(*(self._sam.step.momentum * shift for shift in self._last_step))
        if self._miss_count or guidance.centre:
            return Box.from_centre(*result.box.centre, box.w, box.h)
        (x, y), (last_x, last_y) = result.box.centre, self._anchor.filter_box.centre
        return box.translate_by(x - last_x, y - last_y)

    def _finish_step(
        self,
        frame: PatchSampler,
        guidance: Guidance,
        result: Result,
        expected_box: Box,
        get_observation: Pending[Observation],
    ) -> Result:
        observation = get_observation()
        self._timer.record_stage("segment")
        filters = self._get_filter_evidence(result)
        mask = self._get_mask_evidence(observation, expected_box, guidance)
        self._record_crop(frame, observation.candidates[0] if observation.candidates else None)
        if mask is None or not is_mask_usable(self._sam.fusion, filters, mask):
            self._miss_count += 1
            self._crop_size = max(self._crop_size, self._segmenter.get_crop_size(result.box))
            if result.state is State.LOST:
                return result
            is_absent = observation.output.object_logit < 0 and result.state is State.UNCERTAIN
            return (
                create_result(result.box, 0.0) if is_absent else self._carry_mask(frame, _cap_state(result))
            )

        fused = fuse_evidence(self._sam.fusion, filters, mask)
        if not self._sam.can_resize:
            fused = replace(fused, box=Box.from_centre(*fused.box.centre, *self._first_size))
        if is_truncated := self._truncation.is_truncated(fused.box):
            fused = _cap_state(fused)
        candidate = observation.candidates[0]
        self._update_crop(fused.box)
        filter_box = result.box
        if not guidance.is_occluded and mask.quality >= self._sam.fusion.min_leading_quality:
            self._segmenter.learn_mask(observation)
            self._timer.record_stage("segment")
            # The remnant of a target that is leaving the image would not serve to find it again.
            can_restart = mask.quality >= self._sam.step.restart_quality and not is_truncated
            filter_box = self._teach_filters(frame, result, fused.box, can_restart)
        self._anchor = _Anchor(candidate, fused.box, filter_box, self._frame_index)
        return self._complete_result(frame, fused, candidate)

    def _get_filter_evidence(self, result: Result) -> FilterEvidence:
        assert isinstance(self._model, EcoLiveModel)
        localization = self._localization
        return FilterEvidence(
            result, localization.predicted_iou, self._model.get_first_frame_ratio(localization)
        )

    def _get_mask_evidence(
        self, observation: Observation, expected_box: Box, guidance: Guidance
    ) -> MaskEvidence | None:
        """Return None if there is no mask, or if it is on another target."""
        if not observation.candidates:
            return None
        box = observation.candidates[0].box.apply_delta(self._convention)
        continuity = box.compute_iou(expected_box)
        if any(box.compute_iou(other) > max(continuity, 0.5) for other in guidance.distractors):
            return None
        return MaskEvidence(box, observation.quality, continuity)

    def _update_crop(self, box: Box) -> None:
        config, anchor = self._sam.step, self._anchor
        frame_count = self._frame_index - anchor.frame_index
        self._last_step = tuple((np.subtract(box.centre, anchor.box.centre) / frame_count).tolist())
        self._speed = max(config.speed_decay**frame_count * self._speed, math.hypot(*self._last_step))
        self._miss_count = 0
        size = self._segmenter.get_crop_size(box)
        self._crop_size = max(size, self._crop_size + config.shrink_rate * (size - self._crop_size))

    def _teach_filters(self, frame: PatchSampler, result: Result, box: Box, can_restart: bool) -> Box:
        """Move or restart filters that disagree with the reliable `box`. Return their new box."""
        config = self._sam.step
        disagrees = result.state is State.LOST or box.compute_iou(result.box) < config.restart_overlap
        self._disagreement_count = self._disagreement_count + 1 if disagrees else 0
        can_restart = can_restart and min(box.w, box.h) >= MIN_BOX_SIZE
        if self._disagreement_count >= config.restart_count and can_restart:
            self._disagreement_count = 0
            self._start(frame, box)
            self.device = self._segmenter.device
            self._timer.record_stage("learn")
            return box
        if disagrees and result.state is not State.TRACKED:
            self._move_to(box.centre)
            return self._model.get_reported_box(self._box)
        return result.box

    def _carry_mask(self, frame: PatchSampler, result: Result) -> Result:
        anchor = self._anchor
        box = result.box
        if not self._miss_count:
            box = box.apply_delta(anchor.filter_box.compute_delta(anchor.box))
        crop = box.apply_delta(anchor.box.compute_delta(anchor.candidate.crop))
        return self._complete_result(frame, replace(result, box=box), anchor.candidate._replace(crop=crop))

    def _complete_result(self, frame: PatchSampler, result: Result, candidate: MaskCandidate) -> Result:
        image_size = frame.width, frame.height
        mask = candidate.create_mask(image_size) or fill_box(result.box, image_size)
        self._heading_estimator.update(frame, result.box, mask, candidate.create_segmentation())
        self._timer.record_stage("segment")
        return self._add_shape(result, mask)

    def _add_shape(self, result: Result, mask: Mask) -> Result:
        result = replace(result, heading=self._heading_estimator.heading)
        if not self._sam.gives_masks:
            return result
        return replace(result, mask=mask, rotated_box=fit_rotated_box(mask, result.box))

    def _record_crop(self, frame: PatchSampler, candidate: MaskCandidate | None) -> None:
        self._inspected = candidate and (
            candidate,
            frame.extract_patch(candidate.crop, len(candidate.logits)),
        )

    def _inspect(self, details: Detail) -> Inspection:
        inspection = super()._inspect(details)
        if Detail.MASK not in details or self._inspected is None:
            return inspection
        candidate, patch = self._inspected
        return replace(
            inspection,
            mask_area=candidate.crop,
            mask_patch=convert_colour(patch[None], to_grey=False)[0].copy(),
            mask_probability=candidate.create_segmentation().probability,
        )


class _Anchor(NamedTuple):
    """The last usable mask, and the reported box and the filters' box in its frame."""

    candidate: MaskCandidate
    box: Box
    filter_box: Box
    frame_index: int


def _cap_state(result: Result) -> Result:
    return create_result(result.box, TRACKED_SCORE) if result.state is State.TRACKED else result
