"""The long-term tracker's state machine. docs/methods.md has its diagram."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from ..localization.confidence import TRACKED_SCORE
from ..parameters import Fraction


class TrackPhase(Enum):
    TRACKING = auto()
    """The peak is about as high as usual."""
    WEAK = auto()
    """The peak is low, but above the threshold of loss."""
    DRIFTING = auto()
    """The peak has recovered, but the box does not match the first frame."""
    CONFIRMING = auto()
    """The search has moved the box to a candidate that has yet to score as usual."""
    LOST = auto()
    OUT_OF_VIEW = auto()
    """Lost at the image border."""

    @property
    def is_lost(self) -> bool:
        return self in (TrackPhase.LOST, TrackPhase.OUT_OF_VIEW)

    @property
    def is_searching(self) -> bool:
        return self is not TrackPhase.TRACKING


@dataclass(frozen=True, kw_only=True)
class PhaseConfig:
    min_resume_ratio: float = 0.52
    """The score ratio that ends a loss at the last position."""
    confirmed_ratio: float = 0.85
    """The score ratio that confirms a re-detected target."""
    confirmation_frames: int = 30
    """A re-detected target is also confirmed by lasting this long."""
    drift_search_interval: int = 3
    """Frames between search steps while DRIFTING."""
    min_overlap: Fraction = 0.4
    """Of the last box's area. A box that overlaps it less has jumped."""


class PhaseState(NamedTuple):
    phase: TrackPhase = TrackPhase.TRACKING
    confirmation_frames_left: int = 0
    drift_frames: int = 0
    """Consecutive frames of the current search in which the box did not match the first frame."""


class Evidence(NamedTuple):
    """The measurements of one frame, at the local peak. See `confidence` for the scores."""

    normalised_score: float
    score_ratio: float
    verification_score: float
    """The score ratio, lowered by a poor match with the first frame."""
    is_drifting: bool = False
    has_jumped_to_distractor: bool = False
    is_leaving_image: bool = False
    has_accepted_candidate: bool = False

    def get_competing_score(self, drift_frames: int) -> float:
        """Return the score with which the local peak competes against the search's candidates."""
        return self.verification_score if drift_frames else self.score_ratio


def advance_phase(state: PhaseState, evidence: Evidence, config: PhaseConfig) -> PhaseState:
    """Return the state after a frame."""
    drift_frames = state.drift_frames + 1 if state.phase.is_searching and evidence.is_drifting else 0
    if evidence.has_accepted_candidate:
        return PhaseState(TrackPhase.CONFIRMING, config.confirmation_frames, drift_frames)

    score = evidence.get_competing_score(drift_frames)
    frames_left = 0 if score > config.confirmed_ratio else max(state.confirmation_frames_left - 1, 0)
    stays_lost = state.phase.is_lost and score <= config.min_resume_ratio
    if evidence.normalised_score <= 0 or evidence.has_jumped_to_distractor or stays_lost:
        phase = TrackPhase.OUT_OF_VIEW if evidence.is_leaving_image else TrackPhase.LOST
    elif frames_left:
        phase = TrackPhase.CONFIRMING
    elif evidence.normalised_score <= TRACKED_SCORE:
        phase = TrackPhase.WEAK
    elif drift_frames:
        phase = TrackPhase.DRIFTING
    else:
        phase = TrackPhase.TRACKING
    return PhaseState(phase, frames_left, drift_frames)


def is_search_due(state: PhaseState, config: PhaseConfig) -> bool:
    if state.phase is TrackPhase.DRIFTING:
        return state.drift_frames % config.drift_search_interval == 0
    return state.phase.is_searching
