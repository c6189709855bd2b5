"""One response from those of several filters."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from ..numeric.peak import Peak, PeakFinder
from ..numeric.vectors import combine_in_place
from ..parameters import Fraction, ParameterSpec, Positive
from ..runtime.jit import kernel


@dataclass(frozen=True, kw_only=True)
class AdaptiveFusionConfig:
    sharpness: Positive = 8.0
    """κ, for distances in target sizes."""
    regularisation: float = 1.2
    """μ. With the published 0.15, β goes to 0 or 1, and distractors are selected."""
    weight_count: Annotated[int, ParameterSpec("", 2, 101)] = 11
    """The number of values of β, from 0 to 1, that are evaluated."""
    min_distance: Fraction = 0.3
    """Cells whose Δ from the peak is at most this do not count in its quality."""


class FusedResponse(NamedTuple):
    response: np.ndarray
    peak: Peak
    weights: Sequence[float]


def sum_responses(responses: Sequence[np.ndarray], weights: Sequence[float]) -> np.ndarray:
    """The sum of spectra of any resolution, at the finest."""
    if len(responses) == 1:
        return responses[0]
    total = np.zeros((2, max(response.shape[1] for response in responses)), np.float32)
    for response, weight in zip(responses, weights, strict=True):
        _add_coarser_spectrum(total, response, weight)
    return total


@kernel
def _add_coarser_spectrum(total: np.ndarray, response: np.ndarray, weight: float) -> None:
    for part in range(2):
        combine_in_place(total[part][: response.shape[1]], 1.0, response[part], weight)


class Fusion:
    """Fixed weights, one for each filter."""

    def __init__(self, *weights: float) -> None:
        self.weights = weights

    def __call__(self, responses: Sequence[np.ndarray], finder: PeakFinder) -> FusedResponse:
        response = sum_responses(responses, self.weights)
        return FusedResponse(response, finder(response), self.weights)


class AdaptiveFusion(Fusion):
    """UPDT's fusion of a shallow and a deep response: the weight β and the peak t* of the best quality.

    The quality ξ = min_t (y(t*) - y(t)) / Δ(t - t*), with Δ(τ) = 1 - exp(-κ|τ|²/2), is high where one
    sharp peak is well above all others. The loss is -ξ + μ (β² + (1 - β)²).
    """

    def __init__(self, config: AdaptiveFusionConfig, relative_target_size: tuple[float, float]) -> None:
        super().__init__(0.5, 0.5)
        self._config = config
        self._kappa = config.sharpness / (relative_target_size[0] * relative_target_size[1])

    def __call__(self, responses: Sequence[np.ndarray], finder: PeakFinder) -> FusedResponse:
        shallow, deep = (finder.compute_scores(response) * finder.prior for response in responses)
        config = self._config
        beta, row, column = maximise_quality(
            shallow, deep, self._kappa, config.regularisation, config.weight_count, config.min_distance
        )
        weights = (1 - beta, beta)
        response = sum_responses(responses, weights)
        return FusedResponse(response, finder.refine_cell(response, row, column), weights)


@kernel
def maximise_quality(
    shallow: np.ndarray, deep: np.ndarray, kappa: float, mu: float, weight_count: int, min_distance: float
) -> tuple[float, int, int]:
    """β, and the row and column of t*.

    ξ is negative unless t* is the maximum of the fused scores, so each β has one candidate.
    """
    size = len(shallow)
    offsets = np.minimum(np.arange(size), size - np.arange(size)) / size
    gaussian = np.exp(-kappa / 2 * offsets**2)
    best_loss, best_result = 1e30, (0.5, 0, 0)
    for beta in np.linspace(0, 1, weight_count):
        fused = np.float32(1 - beta) * shallow + np.float32(beta) * deep
        row, column = divmod(fused.argmax(), size)
        y_gaussian, x_gaussian = np.roll(gaussian, row), np.roll(gaussian, column)
        quality = 1e30
        for y in range(size):
            for x in range(size):
                distance = 1 - y_gaussian[y] * x_gaussian[x]
                # Next to the peak, the ratio would only measure where the peak lies between the cells.
                if distance > min_distance:
                    quality = min(quality, (fused[row, column] - fused[y, x]) / distance)
        loss = mu * (beta**2 + (1 - beta) ** 2) - quality
        if loss < best_loss:
            best_loss, best_result = loss, (beta, row, column)
    return best_result
