"""CFNet's filter: the standard DCF, cropped to the target after it is solved."""

from dataclasses import dataclass

import numpy as np

from ..numeric.fourier import FourierTransform
from ..numeric.layout import SpectrumLayout
from ..parameters import Positive
from .ridge import SharedDenominatorSolver


@dataclass(frozen=True, kw_only=True)
class CropConfig:
    size_factor: Positive = 1.125
    """The crop's width and height over the target's."""
    taper_cells: Positive = 3.0
    """The distance over which the mask falls from 1 to 0."""


class CroppedSolver(SharedDenominatorSolver):
    """The filter's outer part has learned the background, and would follow it when the target moves."""

    def __init__(
        self,
        layout: SpectrumLayout,
        label_width: float,
        learning_rate: float,
        regularisation: float,
        relative_target_size: tuple[float, float],
        crop: CropConfig,
    ) -> None:
        super().__init__(layout, label_width, learning_rate, regularisation)
        self._relative_target_size = relative_target_size
        self._crop = crop
        self._transform = FourierTransform(layout.channels, layout.grid.size)
        self._mask = self._build_mask(np.fft.fftfreq(layout.grid.size))

    def _build_mask(self, positions: np.ndarray) -> np.ndarray:
        """Return the mask, from 0 to 1, on a square grid of these positions in periods."""
        border_distances = self._crop.size_factor * np.array(self._relative_target_size)[
            :, None
        ] / 2 - np.abs(positions)
        x_mask, y_mask = (0.5 + border_distances * self.layout.grid.size / self._crop.taper_cells).clip(0, 1)
        return np.outer(y_mask, x_mask).astype(np.float32)

    def train_filter(self, frame_index: int) -> None:
        super().train_filter(frame_index)
        maps = self._transform.inverse(self.layout.split_blocks(self.filters)[0])
        maps *= self._mask
        self.filters = self._transform.forward().ravel()

    def render_penalty(self, size: int) -> np.ndarray:
        return 1 - self._build_mask((np.arange(size) + 0.5) / size - 0.5)
