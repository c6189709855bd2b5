"""Measures of a peak's quality, from the fused response and the responses that it was made of."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from ..numeric.peak import PeakFinder
from ..numeric.vectors import dot
from ..runtime.jit import kernel
from .fusion import FusedResponse

PeakScore = Callable[[FusedResponse, Sequence[np.ndarray], PeakFinder], float]


def get_peak_height(fused: FusedResponse, responses: Sequence[np.ndarray], finder: PeakFinder) -> float:
    return fused.peak.height


def compute_agreement(
    fused: FusedResponse, responses: Sequence[np.ndarray], finder: PeakFinder, min_score: float = 1e-3
) -> float:
    """Return the geometric mean of the responses at the fused peak, which one low value pulls down."""
    scores = (finder.evaluate_response(response, fused.peak) for response in responses)
    return math.prod(max(score, min_score) for score in scores) ** (1 / len(responses))


def compute_peak_to_sidelobe(
    fused: FusedResponse, responses: Sequence[np.ndarray], finder: PeakFinder
) -> float:
    """Return MOSSE's measure: the peak's height above the rest of the response, in standard deviations."""
    return _compute_peak_to_sidelobe(finder.compute_scores(fused.response), *fused.peak)


@kernel
def _compute_peak_to_sidelobe(scores: np.ndarray, x: float, y: float, height: float) -> float:
    size = len(scores)
    radius = size // 10
    total = np.sum(scores)
    squares = dot(scores.ravel(), scores.ravel())
    for row in range(round(y * size) - radius, round(y * size) + radius + 1):
        for column in range(round(x * size) - radius, round(x * size) + radius + 1):
            total -= scores[row, column]
            squares -= scores[row, column] ** 2
    count = size**2 - (2 * radius + 1) ** 2
    mean = total / count
    # The constant keeps the faint, smooth response of a blank image from counting as a peak.
    return (height - mean) / np.sqrt(max(squares / count - mean**2, 0.0) + 1e-4)
