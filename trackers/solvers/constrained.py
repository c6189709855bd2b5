"""Filters that are zero outside the target, so that every shift of a large sample is a real patch."""

from abc import abstractmethod

import numpy as np

from ..numeric.fourier import FourierTransform
from ..numeric.layout import SpectrumLayout
from ..numeric.vectors import combine_in_place, update_moving_average
from ..sample_memory.covariance import CovarianceSampleMemory
from ..sample_memory.moving_average import MovingAverageWeights, SampleView
from .base import FilterSolver


class ConstrainedSolver(FilterSolver):
    """All blocks of `layout` share one grid."""

    def __init__(
        self,
        layout: SpectrumLayout,
        label_width: float,
        learning_rate: float,
        regularisation: float,
        relative_target_size: tuple[float, float],
        iterations: int,
        interval: int = 1,
    ) -> None:
        super().__init__(layout, label_width)
        self._learning_rate = learning_rate
        self._regularisation = regularisation
        self._iterations = iterations
        self._interval = interval
        size = layout.grid.size
        self._transform = FourierTransform(layout.channels, size)
        cells = np.abs(np.fft.fftfreq(size, 1 / size))
        self._mask_radii = [max(1, round(fraction * size / 2 - 0.5)) for fraction in relative_target_size]
        self.mask = np.outer(cells <= self._mask_radii[1], cells <= self._mask_radii[0]).astype(np.float32)
        self._create_memory()

    def _create_memory(self) -> None:
        """Create the sample memory of this solver."""

    def train_filter(self, frame_index: int) -> None:
        if frame_index % self._interval == 0:
            self._solve_filter(frame_index)

    @abstractmethod
    def _solve_filter(self, frame_index: int) -> None: ...

    def _project_onto_mask(self, filters: np.ndarray) -> np.ndarray:
        self._transform.inverse(filters.reshape(self.layout.channels, 2, -1))
        self._transform.maps *= self.mask
        return self._transform.forward().ravel()

    def render_penalty(self, size: int) -> np.ndarray:
        cells = np.abs((np.arange(size) + 0.5) / size - 0.5) * self.layout.grid.size - 0.5
        return 1 - np.outer(cells < self._mask_radii[1], cells < self._mask_radii[0]).astype(np.float32)


class AdmmSolver(ConstrainedSolver):
    """BACF (Kiani Galoogahi and others, 2017): ADMM from zero on the mean sample.

    G fits the data, H satisfies the constraint and Λ is the multiplier of G = H. G is the result.
    """

    # The penalty μ on G - H starts at 1.
    PENALTY_GROWTH = 10.0
    MAX_PENALTY = 1e4

    def _create_memory(self) -> None:
        self._average_weights = MovingAverageWeights(self._learning_rate)
        self._template = self.layout.create_vector()

    def add_sample(self, sample: np.ndarray, frame_index: int, thumbnail: np.ndarray | None = None) -> None:
        update_moving_average(self._template, sample, self._average_weights.advance(frame_index))

    def _solve_filter(self, frame_index: int) -> None:
        layout = self.layout
        template = self._template
        energy = layout.compute_cross_spectrum(template, template)[0]
        cell_count = layout.grid.size**2
        penalty = 1 / cell_count
        multiplier = layout.create_vector()
        unconstrained = layout.correlate(template, self.label / (energy + penalty))
        for _ in range(self._iterations - 1):
            constrained = self._project_onto_mask(
                (penalty * unconstrained + multiplier) / (penalty + self._regularisation)
            )
            combine_in_place(multiplier, 1.0, unconstrained - constrained, penalty)
            penalty = min(self.PENALTY_GROWTH * penalty, self.MAX_PENALTY / cell_count)
            combine_in_place(constrained, 1.0, multiplier, -1 / penalty)
            error = self.label - layout.convolve(constrained, template)
            unconstrained = constrained + layout.correlate(template, error / (energy + penalty))
        self.filters = unconstrained

    def get_sample_view(self) -> SampleView:
        return self._average_weights.get_sample_view()


class ProximalGradientSolver(ConstrainedSolver):
    """Gradient steps on all past samples, each projected onto the constraint, with Nesterov's momentum."""

    # The first frame starts from zero; later ones start from the last filter.
    FIRST_FRAME_ITERATION_FACTOR = 20

    def _create_memory(self) -> None:
        self._memory = CovarianceSampleMemory(self.layout, self._learning_rate)

    def add_sample(self, sample: np.ndarray, frame_index: int, thumbnail: np.ndarray | None = None) -> None:
        self._memory.add_sample(sample, frame_index)

    def _solve_filter(self, frame_index: int) -> None:
        step = 1 / (float(self._memory.compute_trace().max()) + self._regularisation)
        extrapolated = self.filters
        for iteration in range(
            self._iterations * (self.FIRST_FRAME_ITERATION_FACTOR if frame_index == 0 else 1)
        ):
            stepped = self._memory.compute_gradient(extrapolated, self.label)
            combine_in_place(stepped, -step, extrapolated, 1 - step * self._regularisation)
            previous = self.filters
            self.filters = self._project_onto_mask(stepped)
            extrapolated = self.filters + iteration / (iteration + 3) * (self.filters - previous)

    def get_sample_view(self) -> SampleView:
        return self._memory.get_sample_view()
