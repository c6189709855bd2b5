"""All past samples, exactly, as the moving averages AᴴΓA and AᴴΓ at each frequency."""

import numpy as np

from ..numeric.fourier import to_complex
from ..numeric.layout import SpectrumLayout
from ..numeric.vectors import update_moving_average
from ..runtime.jit import kernel
from .base import SampleMemory
from .moving_average import MovingAverageWeights, SampleView


class CovarianceSampleMemory(SampleMemory):
    """For blocks that share one grid. With D channels it needs the memory of D/2 samples."""

    def __init__(self, layout: SpectrumLayout, learning_rate: float) -> None:
        self.layout = layout
        self.learning_rate = learning_rate
        self._average_weights = MovingAverageWeights(learning_rate)
        self._shape = (layout.channels, 2, layout.grid.count)
        pair_count = layout.channels * (layout.channels + 1) // 2
        self._triangle = np.zeros((pair_count, 2, layout.grid.count), np.float32)
        self.mean = layout.create_vector()

    def add_sample(self, sample: np.ndarray, frame_index: int, thumbnail: np.ndarray | None = None) -> None:
        rate = self._average_weights.advance(frame_index)
        _update_covariance(self._triangle, sample.reshape(self._shape), np.float32(rate))
        update_moving_average(self.mean, sample, rate)

    def compute_gradient(self, filters: np.ndarray, label: np.ndarray | None = None) -> np.ndarray:
        out = self.layout.create_vector() if label is None else self.layout.correlate(self.mean, -label)
        _add_product(self._triangle, filters.reshape(self._shape), out.reshape(self._shape))
        return out

    def get_matrices(self) -> np.ndarray:
        """(count, channels, channels) complex AᴴΓA."""
        channels, _, count = self._shape
        rows, columns = np.tril_indices(channels)
        lower = to_complex(self._triangle).T
        matrices = np.empty((count, channels, channels), np.complex128)
        matrices[:, columns, rows] = lower.conj()
        matrices[:, rows, columns] = lower
        return matrices

    def compute_trace(self) -> np.ndarray:
        """(count,) sum of the diagonal of AᴴΓA."""
        return self._triangle[np.cumsum(np.arange(1, self.layout.channels + 1)) - 1, 0].sum(axis=0)

    def get_sample_view(self) -> SampleView:
        return self._average_weights.get_sample_view()


@kernel
def _update_covariance(triangle: np.ndarray, x: np.ndarray, rate: np.float32) -> None:
    for i in range(len(x)):
        for j in range(i + 1):
            entry = triangle[i * (i + 1) // 2 + j]
            for k in range(x.shape[2]):
                ar, ai, br, bi = x[i, 0, k], x[i, 1, k], x[j, 0, k], x[j, 1, k]
                entry[0, k] += rate * (ar * br + ai * bi - entry[0, k])
                entry[1, k] += rate * (ar * bi - ai * br - entry[1, k])


@kernel
def _add_product(triangle: np.ndarray, f: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(f)):
        for j in range(i + 1):
            entry = triangle[i * (i + 1) // 2 + j]
            for k in range(f.shape[2]):
                cr, ci, fr, fi = entry[0, k], entry[1, k], f[j, 0, k], f[j, 1, k]
                out[i, 0, k] += cr * fr - ci * fi
                out[i, 1, k] += cr * fi + ci * fr
            for k in range(f.shape[2] if j < i else 0):
                cr, ci, fr, fi = entry[0, k], entry[1, k], f[i, 0, k], f[i, 1, k]
                out[j, 0, k] += cr * fr + ci * fi
                out[j, 1, k] += cr * fi - ci * fr
