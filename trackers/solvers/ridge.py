"""The standard DCF: Σ_j α_j ‖Σ_d F_d X_jd - Y‖² + λ ‖F‖², solved at each frequency independently.

λ is given for series coefficients: it is the λ of unnormalised DFTs over the squared number of cells.
"""

import numpy as np

from ..numeric.fourier import to_complex, to_spectrum
from ..numeric.layout import SpectrumLayout
from ..numeric.vectors import update_moving_average
from ..sample_memory.covariance import CovarianceSampleMemory
from ..sample_memory.decaying import DecayingSampleMemory
from ..sample_memory.moving_average import MovingAverageWeights, SampleView
from .base import FilterSolver

DUAL_SAMPLE_COUNT = 16


class RidgeSolver(FilterSolver):
    def __init__(
        self, layout: SpectrumLayout, label_width: float, learning_rate: float, regularisation: float
    ) -> None:
        super().__init__(layout, label_width)
        self._learning_rate = learning_rate
        self._regularisation = regularisation
        self._create_memory()

    def _create_memory(self) -> None:
        """Create the sample memory of this form of the solution."""
        self._average_weights = MovingAverageWeights(self._learning_rate)

    def get_sample_view(self) -> SampleView:
        return self._average_weights.get_sample_view()

    def _to_complex_matrix(self, vectors: np.ndarray) -> np.ndarray:
        """Complex (..., channels, count)."""
        return to_complex(vectors.reshape(*vectors.shape[:-1], self.layout.channels, 2, -1))


class SharedDenominatorSolver(RidgeSolver):
    """F_d = Σ_j α_j X*_jd Y / (Σ_j α_j Σ_l |X_jl|² + λ). Exact for one sample or one channel (MOSSE)."""

    def _create_memory(self) -> None:
        super()._create_memory()
        self._mean = self.layout.create_vector()
        self._energy = np.zeros(self.layout.grid.count, np.float32)

    def add_sample(self, sample: np.ndarray, frame_index: int, thumbnail: np.ndarray | None = None) -> None:
        rate = self._average_weights.advance(frame_index)
        update_moving_average(self._mean, sample, rate)
        update_moving_average(self._energy, self.layout.compute_cross_spectrum(sample, sample)[0], rate)

    def train_filter(self, frame_index: int) -> None:
        self.filters = self.layout.correlate(self._mean, self.label / (self._energy + self._regularisation))


class IndependentSamplesSolver(RidgeSolver):
    """F_d = Σ_j α_j X*_jd Y / (Σ_l |X_jl|² + λ). Exact for one sample."""

    def add_sample(self, sample: np.ndarray, frame_index: int, thumbnail: np.ndarray | None = None) -> None:
        energy = self.layout.compute_cross_spectrum(sample, sample)[0]
        sample_filter = self.layout.correlate(sample, self.label / (energy + self._regularisation))
        update_moving_average(self.filters, sample_filter, self._average_weights.advance(frame_index))

    def train_filter(self, frame_index: int) -> None:
        """The filter is itself the moving average."""


class IndependentChannelsSolver(RidgeSolver):
    """F_d = (1/D) Σ_j α_j X*_jd Y / (Σ_j α_j |X_jd|² + λ). Exact for one channel."""

    def _create_memory(self) -> None:
        super()._create_memory()
        self._mean = self.layout.create_vector()
        self._energies = self.layout.create_vector()

    def add_sample(self, sample: np.ndarray, frame_index: int, thumbnail: np.ndarray | None = None) -> None:
        rate = self._average_weights.advance(frame_index)
        update_moving_average(self._mean, sample, rate)
        update_moving_average(self._energies, self.layout.compute_energies(sample), rate)

    def train_filter(self, frame_index: int) -> None:
        numerator = self.layout.correlate(self._mean, self.label / self.layout.channels)
        self.filters = numerator / (self._energies + self._regularisation)


class PrimalSolver(RidgeSolver):
    """F = (AᴴΓA + λI)⁻¹ AᴴΓY, exactly: one system of channels x channels at each frequency."""

    def _create_memory(self) -> None:
        self._memory = CovarianceSampleMemory(self.layout, self._learning_rate)

    def add_sample(self, sample: np.ndarray, frame_index: int, thumbnail: np.ndarray | None = None) -> None:
        self._memory.add_sample(sample, frame_index)

    def train_filter(self, frame_index: int) -> None:
        system = self._memory.get_matrices() + self._regularisation * np.eye(self.layout.channels)
        right_hand_side = self._to_complex_matrix(self.layout.correlate(self._memory.mean, self.label)).T
        self.filters = to_spectrum(np.linalg.solve(system, right_hand_side[..., None])[..., 0].T).ravel()

    def get_sample_view(self) -> SampleView:
        return self._memory.get_sample_view()


class DualSolver(RidgeSolver):
    """F = Aᴴ (AAᴴ + λΓ⁻¹)⁻¹ Y, exactly for the samples kept: one system of samples x samples."""

    def _create_memory(self) -> None:
        self._memory = DecayingSampleMemory(self.layout, self._learning_rate, DUAL_SAMPLE_COUNT)

    def add_sample(self, sample: np.ndarray, frame_index: int, thumbnail: np.ndarray | None = None) -> None:
        self._memory.add_sample(sample, frame_index)

    def train_filter(self, frame_index: int) -> None:
        slots = np.flatnonzero(self._memory.weights)
        samples = (
            self._to_complex_matrix(self._memory.samples[slots]).transpose(2, 0, 1).astype(np.complex128, "C")
        )
        adjoint = samples.conj().transpose(0, 2, 1)
        system = samples @ adjoint + np.diag(self._regularisation / self._memory.weights[slots])
        labels = np.broadcast_to(self.label[0][:, None, None], (*system.shape[:2], 1))
        self.filters = to_spectrum((adjoint @ np.linalg.solve(system, labels))[..., 0].T).ravel()

    def get_sample_view(self) -> SampleView:
        return self._memory.get_sample_view()


SOLUTIONS: dict[str, type[RidgeSolver]] = {
    "combined": SharedDenominatorSolver,
    "independent-samples": IndependentSamplesSolver,
    "independent-channels": IndependentChannelsSolver,
    "primal": PrimalSolver,
    "dual": DualSolver,
}
