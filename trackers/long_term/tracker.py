"""The step of eco-live, and of the published trackers with `redetect`."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from ..box_tracker import BoxTracker, StepSettings
from ..context import InitContext
from ..features.patch_sampler import PatchSampler
from ..geometry import Box
from ..localization.confidence import TRACKED_SCORE
from ..localization.localizer import Localization
from ..results import Detail, Inspection, Result
from .candidates import Candidate
from .model import LongTermModel
from .phases import Evidence, PhaseConfig, PhaseState, TrackPhase, advance_phase, is_search_due
from .redetector import Redetector, RedetectorConfig


class LongTermTracker(BoxTracker[LongTermModel]):
    """Measures each frame, advances the phase, and acts on it. Without `redetection` it never searches."""

    def __init__(
        self,
        create_model: Callable[[InitContext], LongTermModel],
        settings: StepSettings,
        phases: PhaseConfig,
        redetection: RedetectorConfig | None,
    ) -> None:
        super().__init__(create_model, settings)
        self._phases = phases
        self._redetection = redetection

    def _initialise_state(self, context: InitContext) -> None:
        self._state = PhaseState()
        self._redetector = self._redetection and Redetector(self._redetection, self._model, context)

    def _step(self, frame: PatchSampler) -> Result:
        localization = self._model.localize_next(
            frame, self._predict_box(), self._localization, self._frame_index, self._timer
        )
        if self._state.phase is TrackPhase.OUT_OF_VIEW:
            localization = self._reject_weak_return(localization)
        score = self._confidence.normalise_score(localization.peak_score)
        evidence = self._collect_evidence(frame, localization, score)

        state = advance_phase(self._state, evidence, self._phases)
        if candidate := self._search(frame, localization, evidence, state):
            state = advance_phase(self._state, evidence._replace(has_accepted_candidate=True), self._phases)
            localization = candidate.localization
            score = TRACKED_SCORE
            self._model.record_jump()
        self._state = state
        self._localization = localization

        score = self._handle_loss(evidence) if state.phase.is_lost else self._follow_peak(frame, score)
        is_ambiguous = self._redetector is not None and self._redetector.is_identity_ambiguous
        return self._report(frame, score, is_reliable=not is_ambiguous)

    def _set_distractors(self, boxes: tuple[Box, ...]) -> None:
        if self._redetector:
            self._redetector.set_other_targets(boxes)

    def _inspect(self, details: Detail) -> Inspection:
        is_searching = self._redetector is not None and self._state.phase.is_lost
        return replace(super()._inspect(details), searching=is_searching)

    def _collect_evidence(self, frame: PatchSampler, localization: Localization, score: float) -> Evidence:
        box, last_box = localization.box, self._box
        min_overlap = self._phases.min_overlap * last_box.w * last_box.h
        has_jumped = self._state.phase.is_lost or box.compute_intersection_area(last_box) < min_overlap
        score_ratio = self._confidence.get_score_ratio(localization.peak_score)
        return Evidence(
            score,
            score_ratio,
            self._model.compute_verification_score(localization, score_ratio),
            is_drifting=self._model.is_drifting,
            has_jumped_to_distractor=bool(
                has_jumped and self._redetector and self._redetector.is_distractor(box)
            ),
            is_leaving_image=self._is_leaving_image(frame),
        )

    def _search(
        self, frame: PatchSampler, localization: Localization, evidence: Evidence, state: PhaseState
    ) -> Candidate | None:
        """Return a candidate elsewhere in the frame that replaces the local peak, if the search finds one."""
        if not self._redetector:
            return None
        if state.phase is TrackPhase.TRACKING:
            self._redetector.end_search(localization.box)
        if not is_search_due(state, self._phases):
            return None
        candidate = self._redetector.search(
            frame, localization, evidence, state, partial(self._verify, frame)
        )
        self._timer.record_stage("search")
        return candidate

    def _verify(self, frame: PatchSampler, box: Box) -> Candidate:
        """Apply the whole model to a proposal of the search."""
        self._timer.record_stage("search")
        box, _ = self._model.estimate_size(frame, box, self._timer)
        localization = self._model.localize(frame, box, self._timer)
        score_ratio = self._confidence.get_score_ratio(localization.peak_score)
        score = self._model.compute_verification_score(localization, score_ratio)
        return Candidate(localization, score, self._model.compute_template_similarity(localization))

    def _handle_loss(self, evidence: Evidence) -> float:
        """This and `_follow_peak` return the normalised score to report."""
        self._model.record_loss()
        if evidence.has_jumped_to_distractor:
            return -math.inf
        is_in_view = self._state.phase is TrackPhase.LOST
        if is_in_view and self._confidence.is_worth_following(self._localization.peak_score):
            self._box = self._localization.box
        return min(evidence.normalised_score, 0.0)

    def _follow_peak(self, frame: PatchSampler, score: float) -> float:
        model, localization, phase = self._model, self._localization, self._state.phase
        # In the other phases the box may be on another object, whose scores and motion are not the target's.
        is_trusted = phase in (TrackPhase.TRACKING, TrackPhase.WEAK)
        self._confidence.add_score(localization.peak_score, is_trusted and not model.is_drifting)
        if is_trusted:
            self._update_motion(localization.box)
        else:
            score = min(score, TRACKED_SCORE)
        self._box = model.estimate_box(frame, localization, self._timer)
        score = min(score, model.assess_box(localization))

        is_tracked = score > TRACKED_SCORE
        if is_tracked or model.can_learn(localization, is_trusted):
            model.queue_samples(frame, localization, self._box, self._frame_index)
            self._timer.record_stage("learn")
        if is_tracked:
            model.record_tracked(localization, self._confidence.normalise_score(localization.peak_score))
            if self._redetector:
                # The scan waits for a frame with the backbone, so that the others stay cheap.
                self._redetector.update_distractors(frame, self._box, not localization.skipped_backbone)
                self._timer.record_stage("search")
        return score
