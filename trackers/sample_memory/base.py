"""The interface of a sample memory for an iterative solver.

With A the matrix of samples, Γ their weights and Y the label, the data term of the normal equations
is AᴴΓA F = AᴴΓY.
"""

from abc import ABC, abstractmethod

import numpy as np

from ..numeric.layout import SpectrumLayout
from .moving_average import SampleView


class SampleMemory(ABC):
    layout: SpectrumLayout
    learning_rate: float
    stores_thumbnails = False

    @abstractmethod
    def add_sample(self, sample: np.ndarray, frame_index: int, thumbnail: np.ndarray | None = None) -> None:
        """Store a sample. The samples of frame 0 have equal weights."""

    def add_weighted_sample(
        self, sample: np.ndarray, frame_index: int, thumbnail: np.ndarray | None, rate: float
    ) -> None:
        """Store a sample with the weight `rate`, if this memory's weights can be chosen."""
        self.add_sample(sample, frame_index, thumbnail)

    @abstractmethod
    def compute_gradient(self, filters: np.ndarray, label: np.ndarray | None = None) -> np.ndarray:
        """AᴴΓA F or, with the label, AᴴΓ(A F - Y): the gradient of the data term."""

    @abstractmethod
    def get_sample_view(self) -> SampleView: ...

    def update_weights(self, filters: np.ndarray, label: np.ndarray) -> None:  # noqa: B027
        """Called after training, for a memory whose weights depend on the filter."""
