"""Whether the tracked object still matches the first frame.

Filters that have drifted onto another object learn it, and then respond to it as well as they did to the
target. The first frame's deep filter does not, and it tolerates most changes of pose and lighting.
"""

from dataclasses import dataclass

import numpy as np

from ..appearance.correlation_filter import CorrelationFilter
from ..localization.confidence import TRACKED_SCORE
from ..parameters import Fraction, Positive

MIN_SCORE = 0.01
"""A filter's score can be negative, and ratios of scores need positive ones."""


@dataclass(frozen=True, kw_only=True)
class DriftConfig:
    """Scores are responses of the first frame's filter at the peak, about 1 for a perfect match.

    The reliability is the recent predicted IoU plus `score_weight` times the recent score.
    """

    initial_score: Positive = 0.8
    """The expected score and IoU just after the first frame."""
    score_weight: float = 0.4
    min_reliability: Positive = 0.83
    """Below this the box is drifting."""
    confirmed_score: Positive = 0.6
    """After a jump, the state is uncertain until the recent score is above this,"""
    timeout_frames: int = 150
    """or for this long: the target may have changed for good."""
    recent_rate: Fraction = 0.08
    baseline_rate: Fraction = 0.05
    """Per frame: of the recent values, and of the usual score."""
    verification_exponent: float = 0.4
    """Of a candidate's score over the usual one, as a factor of its verification score."""


class DriftDetector:
    def __init__(self, config: DriftConfig, deep_filter: CorrelationFilter) -> None:
        self._config = config
        self._layout = deep_filter.encoder.layout
        self._first_filters = deep_filter.solver.filters.copy()
        self._recent_score = self._baseline_score = self._recent_iou = config.initial_score
        self._unconfirmed_frames_left = 0
        self.is_drifting = False

    def set_trusted_filter(self, deep_filter: CorrelationFilter) -> None:
        """Replace the first frame's filter by one that has also learned other trusted frames."""
        self._first_filters = deep_filter.solver.filters.copy()

    def respond(self, deep_sample: np.ndarray) -> np.ndarray:
        return self._layout.convolve(self._first_filters, deep_sample)

    def update(self, score: float, predicted_iou: float) -> float:
        """Return an upper limit for the normalised score. It is above 0: a changed target is not lost."""
        config = self._config
        self._recent_score += config.recent_rate * (score - self._recent_score)
        self._recent_iou += config.recent_rate * (predicted_iou - self._recent_iou)
        ratio = (self._recent_iou + config.score_weight * self._recent_score) / config.min_reliability
        self.is_drifting = ratio < 1
        if not self.is_drifting:
            self._baseline_score += config.baseline_rate * (max(score, MIN_SCORE) - self._baseline_score)
        is_confirmed = self._recent_score >= config.confirmed_score
        self._unconfirmed_frames_left = 0 if is_confirmed else max(self._unconfirmed_frames_left - 1, 0)
        if self._unconfirmed_frames_left:
            ratio = min(ratio, 1)
        # A fifth above the threshold already gives a high confidence.
        return TRACKED_SCORE * max(ratio, 0.5) ** 6

    def record_loss(self) -> None:
        """Whatever is found after a loss has to match anew."""
        self.is_drifting = True

    def record_jump(self) -> None:
        """The search has moved the box, perhaps to a distractor."""
        self.record_loss()
        self._unconfirmed_frames_left = self._config.timeout_frames

    def compute_verification_score(self, score_ratio: float, score: float) -> float:
        """Return a candidate's score ratio, lowered if it matches the first frame less than usual."""
        relative_score = min(max(score, MIN_SCORE) / self._baseline_score, 1.0)
        return score_ratio * relative_score**self._config.verification_exponent
