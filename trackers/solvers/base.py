"""The interface of a filter solver."""

from abc import ABC, abstractmethod

import numpy as np

from ..numeric.fourier import build_gaussian_label, to_spectrum
from ..numeric.layout import SpectrumLayout
from ..sample_memory.moving_average import SampleView


class FilterSolver(ABC):
    """Learns a filter F whose convolution with samples of the target gives the label Y.

    Samples have the target at their origin. `label_width` is the label's σ, in periods.
    """

    stores_thumbnails = False

    def __init__(self, layout: SpectrumLayout, label_width: float) -> None:
        self.layout = layout
        self.label = to_spectrum(build_gaussian_label(layout.grid, label_width))
        self.filters = layout.create_vector()

    @abstractmethod
    def add_sample(self, sample: np.ndarray, frame_index: int, thumbnail: np.ndarray | None = None) -> None:
        """Store a sample. The samples of frame 0 have equal weights."""

    @abstractmethod
    def train_filter(self, frame_index: int) -> None:
        """Update the filter from the stored samples."""

    @abstractmethod
    def get_sample_view(self) -> SampleView: ...

    def respond(self, sample: np.ndarray) -> np.ndarray:
        """Return the spectrum of the scores, S = Σ_d F_d Z_d."""
        return self.layout.convolve(self.filters, sample)

    def get_linear_filters(self) -> np.ndarray:
        """Return the filter to inspect."""
        return self.filters

    def render_penalty(self, size: int) -> np.ndarray | None:
        """Return a (size, size) image of the spatial regularisation, or None if there is none."""
        return None
