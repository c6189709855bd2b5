"""Finds a missing target again, without taking a distractor for it."""

from typing import NamedTuple

from ..context import InitContext
from ..features.patch_sampler import PatchSampler
from ..geometry import Box
from ..localization.localizer import Localization
from .candidates import Candidate, Verifier
from .distractors import DistractorConfig, DistractorTracker
from .identity import IdentityCheck, IdentityConfig
from .model import LongTermModel
from .phases import Evidence, PhaseState
from .scanner import Scanner
from .search import Search, SearchConfig


class RedetectorConfig(NamedTuple):
    search: SearchConfig
    distractors: DistractorConfig
    identity: IdentityConfig


class Redetector:
    def __init__(self, config: RedetectorConfig, model: LongTermModel, context: InitContext) -> None:
        self._config = config.search
        self._model = model
        self._scanner = Scanner(model.filters[0], context.relative_target_size)
        self._distractors = DistractorTracker(config.distractors, self._scanner, context.frame, context.box)
        self._identity = IdentityCheck(config.identity, self._scanner, self._distractors)
        self._last_confident_box = context.box
        self._search: Search | None = None

    @property
    def is_identity_ambiguous(self) -> bool:
        return self._identity.is_ambiguous

    def set_other_targets(self, boxes: tuple[Box, ...]) -> None:
        self._distractors.other_targets = boxes

    def is_distractor(self, box: Box) -> bool:
        return self._distractors.is_distractor(box)

    def update_distractors(self, frame: PatchSampler, target: Box, may_scan: bool) -> None:
        self._distractors.update_with_target(frame, target, may_scan)

    def end_search(self, confident_box: Box) -> None:
        """The next search spreads from this box."""
        self._last_confident_box = confident_box
        self._search = None

    def search(
        self,
        frame: PatchSampler,
        current: Localization,
        evidence: Evidence,
        state: PhaseState,
        verify: Verifier,
    ) -> Candidate | None:
        """Take one step of the search. Return a candidate if it is to replace the `current` localisation."""
        if self._search is None:
            self._search = Search(self._config, self._scanner, frame.bounds, self._last_confident_box)
        search = self._search
        current_box = None if state.phase.is_lost else current.box
        if current_box and evidence.score_ratio > self._config.plausible_ratio:
            search.steps_since_seen = 0
        # Without the backbone there is no similarity, but then the target has just been seen well.
        similarity = self._model.compute_template_similarity(current)
        similarity = 1.0 if similarity is None else similarity

        self._distractors.update_without_target(frame)
        colour_proposals = self._model.propose_boxes(frame, search.origin)
        box = search.propose_box(frame, colour_proposals, self._distractors.boxes, current_box)
        candidate = None if self.is_distractor(box) else verify(box)
        current_score = evidence.get_competing_score(state.drift_frames) if current_box else None
        is_accepted = (
            candidate is not None
            # From a proposal beside a distractor, the localisation converges on that distractor.
            and not self.is_distractor(candidate.box)
            and search.accept_candidate(
                candidate, current_score, similarity, state.confirmation_frames_left > 0
            )
            and self._identity.accept_jump(
                frame,
                candidate,
                current_box or search.origin,
                similarity,
                # A box that has stopped matching the first frame is no sighting, however high it scores.
                max(search.steps_since_seen, state.drift_frames),
                colour_proposals,
                verify,
            )
        )
        search.finish_step(rejected_box=None if is_accepted else box)
        return candidate if is_accepted else None
