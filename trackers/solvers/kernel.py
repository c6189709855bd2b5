"""The kernelised correlation filter (Henriques and others, 2015): U = Y / (K_xx + λ), S = K_xz U."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ..numeric.fourier import FourierTransform, to_spectrum
from ..numeric.layout import SpectrumLayout
from ..numeric.vectors import dot, update_moving_average
from ..sample_memory.moving_average import MovingAverageWeights, SampleView
from .base import FilterSolver

Kernel = Callable[[np.ndarray, float], np.ndarray]
"""Kernel values from the mean products x·z at every shift, and the sum of the mean squares of x and z."""


def create_gaussian_kernel(width: float) -> Kernel:
    return partial(_evaluate_gaussian, width)


def create_polynomial_kernel(degree: int) -> Kernel:
    return partial(_evaluate_polynomial, degree)


def _evaluate_gaussian(width: float, products: np.ndarray, squares: float) -> np.ndarray:
    return np.exp(np.minimum(2 * products - squares, 0) / width**2)


def _evaluate_polynomial(degree: int, products: np.ndarray, squares: float) -> np.ndarray:
    return (products + 1) ** degree


def evaluate_linear_kernel(products: np.ndarray, squares: float) -> np.ndarray:
    return products


class KernelSolver(FilterSolver):
    """Keeps moving averages of the dual coefficients U and of the sample, as its template."""

    def __init__(
        self,
        layout: SpectrumLayout,
        label_width: float,
        learning_rate: float,
        regularisation: float,
        kernel: Kernel,
    ) -> None:
        super().__init__(layout, label_width)
        self._regularisation = regularisation
        self._kernel = kernel
        self._average_weights = MovingAverageWeights(learning_rate)
        self._transform = FourierTransform(1, layout.grid.size)
        self._template = layout.create_vector()
        self._template_square = 0.0
        self._dual = np.zeros(layout.grid.count, np.float32)

    def _compute_mean_square(self, sample: np.ndarray) -> float:
        dc_terms = sample[self.layout.channel_offsets[:, 0]]
        return 2 * dot(sample, sample) - dot(dc_terms, dc_terms)

    def _compute_kernel_correlation(self, x: np.ndarray, z: np.ndarray, squares: float) -> np.ndarray:
        """Return K_xz, the spectrum of the kernel's values at every shift."""
        channels = self.layout.channels
        products = self._transform.inverse(self.layout.compute_cross_spectrum(x, z)[None])
        self._transform.maps[:] = self._kernel(products / channels, squares / channels)
        return self._transform.forward()[0]

    def add_sample(self, sample: np.ndarray, frame_index: int, thumbnail: np.ndarray | None = None) -> None:
        rate = self._average_weights.advance(frame_index)
        # K_xx is real and not negative, except for rounding.
        autocorrelation = np.abs(
            self._compute_kernel_correlation(sample, sample, 2 * self._compute_mean_square(sample))[0]
        )
        update_moving_average(self._dual, self.label[0] / (autocorrelation + self._regularisation), rate)
        update_moving_average(self._template, sample, rate)

    def train_filter(self, frame_index: int) -> None:
        self._template_square = self._compute_mean_square(self._template)

    def respond(self, sample: np.ndarray) -> np.ndarray:
        squares = self._template_square + self._compute_mean_square(sample)
        return self._compute_kernel_correlation(self._template, sample, squares) * self._dual

    def get_linear_filters(self) -> np.ndarray:
        """X* U: the filter of the linear kernel, and for the others their first-order part."""
        return self.layout.correlate(self._template, to_spectrum(self._dual / self.layout.channels))

    def get_sample_view(self) -> SampleView:
        return self._average_weights.get_sample_view()
