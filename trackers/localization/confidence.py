"""Whether the target is present, estimated by comparing its peak score with its earlier ones.

A *score ratio* is a peak score over the baseline, the score that is usual for this target.
A *normalised score* is 0 at the threshold of loss and 1 at the baseline.
"""

import math
from dataclasses import dataclass

from ..geometry import Box
from ..parameters import Fraction, Positive
from ..results import Result, State

TRACKED_SCORE = 0.2
"""The normalised score above which the state is `tracked`, which maps to a confidence of 0.5."""
MIN_BASELINE_SCORE = 1e-3
FULL_RECENT_RATIO = 0.8
"""Relative to the recent scores, the peak score that normalises to 1."""


@dataclass(frozen=True, kw_only=True)
class ConfidenceConfig:
    first_score_factor: Positive = 0.6
    """The first baseline over the first frame's score. A filter fits its training sample best."""
    first_baseline_rate: Fraction = 0.25
    """Per frame. It decays so that the baseline is the mean of the first frames."""
    baseline_rate: Fraction = 0.03
    """Per frame, later on: too slow to follow a gradual occlusion."""
    recent_rate: Fraction = 0.25
    """Per frame, of the moving average that `sudden_loss` refers to."""
    min_follow_fraction: float = 0.6
    """Of the threshold of loss. A lost target's box still moves to a peak above this."""
    min_visible_fraction: Fraction = 0.2
    """Of the box's area. With less of it in the image, the peak score is 0."""
    leaving_visible_fraction: Fraction = 0.75
    """A target that is lost with less of its box in the image has left it."""
    min_return_score: float = 0.6
    """The normalised score that shows that such a target is back."""


class ConfidenceEstimator:
    """The target is lost below `lost_below` times the baseline, or `sudden_loss` times the recent scores.

    The second test tells an occlusion from a change of pose, which takes time.
    """

    def __init__(
        self, config: ConfidenceConfig, first_score: float, lost_below: float, sudden_loss: float = 0.0
    ) -> None:
        self._config = config
        self._lost_below = lost_below
        self._sudden_loss = sudden_loss
        self._baseline_score = max(config.first_score_factor * first_score, MIN_BASELINE_SCORE)
        self._baseline_rate = config.first_baseline_rate
        self._recent_score = self._baseline_score

    def get_score_ratio(self, peak_score: float) -> float:
        return peak_score / self._baseline_score

    def normalise_score(self, peak_score: float) -> float:
        score = (self.get_score_ratio(peak_score) - self._lost_below) / (1 - self._lost_below)
        if self._sudden_loss:
            recent_ratio = peak_score / self._recent_score
            score = min(score, (recent_ratio - self._sudden_loss) / (FULL_RECENT_RATIO - self._sudden_loss))
        return score

    def is_worth_following(self, peak_score: float) -> bool:
        """Return whether a peak that is too weak to trust is still a better guess than the last position."""
        loss_threshold = max(self._lost_below, FULL_RECENT_RATIO * self._sudden_loss)
        return self.get_score_ratio(peak_score) > self._config.min_follow_fraction * loss_threshold

    def add_score(self, peak_score: float, update_baseline: bool = True) -> None:
        """Take in the score of a frame in which the target is not lost."""
        self._recent_score += self._config.recent_rate * (peak_score - self._recent_score)
        if update_baseline:
            rate = self._baseline_rate
            self._baseline_score += rate * (peak_score - self._baseline_score)
            self._baseline_rate = max(rate / (1 + rate), self._config.baseline_rate)


def create_result(box: Box, normalised_score: float) -> Result:
    confidence = 0.5 + math.tanh(3 * (normalised_score - TRACKED_SCORE)) / 2
    if normalised_score <= 0:
        return Result(box, confidence, State.LOST)
    return Result(box, confidence, State.TRACKED if normalised_score > TRACKED_SCORE else State.UNCERTAIN)
