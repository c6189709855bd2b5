"""Sample weights learned jointly with the filter (Danelljan and others, CVPR 2016).

They minimise Σ α_k L_k + (1/μ) Σ α_k²/ρ_k over α ≥ 0 with Σ α = 1, where L_k is a sample's loss and
ρ_k its prior weight. A sample that the filter cannot fit, such as an occluded one, loses its weight.
"""

import numpy as np

from ..numeric.layout import SpectrumLayout, add_convolution
from ..runtime.jit import kernel
from .decaying import DecayingSampleMemory, assign_weight
from .moving_average import SampleView

# With at most this many samples the losses are unreliable, and the weights are the priors.
WARM_UP_SAMPLE_COUNT = 10


class DecontaminatedSampleMemory(DecayingSampleMemory):
    """Priors decay over the newest `recent_count` samples and are constant before. `flexibility` is μ."""

    def __init__(
        self,
        layout: SpectrumLayout,
        learning_rate: float,
        capacity: int,
        flexibility: float,
        recent_count: int,
    ) -> None:
        super().__init__(layout, learning_rate, capacity)
        self._flexibility = flexibility
        self._recent_count = min(recent_count, capacity - 1)

    def add_sample(self, sample: np.ndarray, frame_index: int, thumbnail: np.ndarray | None = None) -> None:
        slot = self.count
        if slot == len(self.weights):
            older = self._sort_by_age()[: self.count - self._recent_count]
            slot = int(older[self.weights[older].argmin()])
        self._store_sample(slot, sample, frame_index, self._get_rate(frame_index))
        if self.count <= WARM_UP_SAMPLE_COUNT:
            self.weights[: self.count] = self.compute_priors()

    def compute_priors(self) -> np.ndarray:
        order = self._sort_by_age()
        priors = np.empty(self.count)
        priors[order] = (1 - self.learning_rate) ** np.minimum(
            np.arange(self.count)[::-1], self._recent_count
        )
        # The first sample, which the user drew, takes the weight of the recent samples that do not exist yet.
        missing_weight = (1 - self.learning_rate) ** (self.count - 1)
        if self.count <= self._recent_count:
            assign_weight(priors, order[0], missing_weight)
        return priors / priors.sum()

    def update_weights(self, filters: np.ndarray, label: np.ndarray) -> None:
        if self.count > WARM_UP_SAMPLE_COUNT:
            errors = _compute_mean_squared_errors(
                self.layout.channel_offsets, self.samples[: self.count], filters, label
            )
            # μ is published for a sum over a 50x50 grid.
            self.weights[: self.count] = solve_sample_weights(
                2500 * errors, self.compute_priors(), self._flexibility
            )

    def get_sample_view(self) -> SampleView:
        return super().get_sample_view()._replace(priors=self.compute_priors()[self._sort_by_age()])


def solve_sample_weights(losses: np.ndarray, priors: np.ndarray, flexibility: float) -> np.ndarray:
    """α_k = (μ ρ_k / 2) max(0, ν - L_k), with the level ν at which they sum to 1."""
    order = np.argsort(losses)
    levels = (2 / flexibility + np.cumsum((priors * losses)[order])) / np.cumsum(priors[order])
    level = levels[np.flatnonzero(levels > losses[order])[-1]]
    return flexibility * priors / 2 * np.maximum(level - losses, 0)


@kernel
def _compute_mean_squared_errors(
    table: np.ndarray, samples: np.ndarray, filters: np.ndarray, label: np.ndarray
) -> np.ndarray:
    errors = np.empty(len(samples))
    for j in range(len(samples)):
        error = -label
        add_convolution(table, filters, samples[j], error)
        errors[j] = 2 * np.sum(error * error) - error[0, 0] ** 2
    return errors
