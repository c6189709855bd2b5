"""The spatially regularised filter of SRDCF, C-COT and ECO: (AᴴΓA + WᴴW) F = AᴴΓY by conjugate gradient."""

from dataclasses import dataclass

import numpy as np

from ..numeric.conjugate_gradient import ConjugateGradient
from ..numeric.vectors import update_moving_average
from ..sample_memory.base import SampleMemory
from ..sample_memory.moving_average import SampleView
from .base import FilterSolver
from .regulariser import Regulariser

LAST_WARM_UP_FRAME = 9
"""Up to this frame index, every frame gives a sample and trains the filter, as in ECO."""


@dataclass(frozen=True, kw_only=True)
class SolverSchedule:
    """The frequency and the iterations of training. The defaults are ECO-HC's."""

    first_iterations: int = 50
    reference_iterations: int = 20
    iterations: int = 5
    interval: int = 6
    """In samples."""
    forgetting_exponent: float = 50.0
    """The conjugate gradient's momentum is (1 - learning rate) to this power."""
    channel_energy_weight: float = 0.75
    """In the preconditioner, the weight of a channel's own energy against the mean of its block."""
    regulariser_weight: float = 0.25
    """In the preconditioner, the weight of the regulariser against the data."""


class SrdcfSolver(FilterSolver):
    def __init__(
        self, memory: SampleMemory, label_width: float, regulariser: Regulariser, schedule: SolverSchedule
    ) -> None:
        super().__init__(memory.layout, label_width)
        self.memory = memory
        self.regulariser = regulariser
        self._schedule = schedule
        self.stores_thumbnails = memory.stores_thumbnails
        self._solver = ConjugateGradient(
            momentum=max(1 - memory.learning_rate, 0.5) ** schedule.forgetting_exponent
        )
        self._energies = self.layout.create_vector()
        self._last_sample = self.layout.create_vector()
        self._pending_count = 0

    def add_sample(self, sample: np.ndarray, frame_index: int, thumbnail: np.ndarray | None = None) -> None:
        self.memory.add_sample(sample, frame_index, thumbnail)
        self._last_sample = sample
        self._pending_count += 1
        if frame_index == 0:
            update_moving_average(
                self._energies, self.layout.compute_energies(sample), 1 / self._pending_count
            )

    def train_filter(self, frame_index: int) -> None:
        schedule = self._schedule
        if frame_index > LAST_WARM_UP_FRAME and self._pending_count < schedule.interval:
            return
        self._pending_count = 0
        if frame_index == 0:
            self._solve_filter(ConjugateGradient(), schedule.first_iterations)
        else:
            update_moving_average(
                self._energies, self.layout.compute_energies(self._last_sample), self.memory.learning_rate
            )
            self._solve_filter(self._solver, schedule.iterations)
        self.memory.update_weights(self.filters, self.label)

    def add_reference(self, sample: np.ndarray, thumbnail: np.ndarray | None, weight: float) -> None:
        """Store a trusted sample with this `weight`, and train on it at once."""
        self.memory.add_weighted_sample(sample, 0, thumbnail, weight)
        self._solve_filter(ConjugateGradient(), self._schedule.reference_iterations)

    def _solve_filter(self, solver: ConjugateGradient, iterations: int) -> None:
        residual = -self._compute_gradient(self.filters, self.label)
        solver.solve(
            self._compute_gradient,
            self.filters,
            residual,
            self.build_preconditioner(self._energies),
            iterations,
        )

    def _compute_gradient(self, filters: np.ndarray, label: np.ndarray | None = None) -> np.ndarray:
        """Return (AᴴΓA + WᴴW) F or, with the label, the loss's gradient (AᴴΓA + WᴴW) F - AᴴΓY."""
        out = self.memory.compute_gradient(filters, label)
        self.regulariser.add_product(filters, out)
        return self.layout.halve_dc_terms(out)

    def build_preconditioner(self, energies: np.ndarray) -> np.ndarray:
        """The preconditioner, from the samples' energy in each channel."""
        channel_weight = self._schedule.channel_energy_weight
        regulariser_weight = self._schedule.regulariser_weight
        diagonal = (1 - regulariser_weight) * channel_weight * energies
        for block, block_energies in zip(
            self.layout.split_blocks(diagonal), self.layout.split_blocks(energies), strict=True
        ):
            block += (1 - regulariser_weight) * (1 - channel_weight) * block_energies.mean(
                axis=0
            ) + regulariser_weight * self.regulariser.diagonal
        return self.layout.halve_dc_terms(diagonal)

    def get_sample_view(self) -> SampleView:
        return self.memory.get_sample_view()

    def render_penalty(self, size: int) -> np.ndarray:
        return self.regulariser.render_penalty(size)
