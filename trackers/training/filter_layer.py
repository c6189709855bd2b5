"""The single-sample DCF as a differentiable layer."""

import numpy as np
import torch

from ..numeric.fourier import FrequencyGrid, build_gaussian_label
from ..numeric.windows import get_square_hann_window


class FilterLayer(torch.nn.Module):
    """F_d = X*_d Y / (Σ_l |X_l|² + λ) from an exemplar, applied to a search region: S = Σ_d F_d Z_d.

    Window, label and λ are those of the ridge solver, and so is the response.
    """

    window: torch.Tensor
    label: torch.Tensor

    def __init__(self, size: int, label_width: float, regularisation: float) -> None:
        super().__init__()
        self.label_width = label_width
        self._regularisation = regularisation
        ky, kx = np.meshgrid(np.fft.fftfreq(size, 1 / size), np.arange(size // 2 + 1), indexing="ij")
        below_nyquist = 2 * np.maximum(np.abs(ky), kx) < size
        label = build_gaussian_label(FrequencyGrid(size, ky, kx), label_width) * below_nyquist
        self.register_buffer("window", torch.tensor(get_square_hann_window(size)), persistent=False)
        self.register_buffer("label", torch.tensor(label), persistent=False)

    def forward(self, exemplars: torch.Tensor, searches: torch.Tensor) -> torch.Tensor:
        """From (pairs, channels, size, size) maps to (pairs, size, size) scores, with no shift at (0, 0)."""
        x, z = (torch.fft.rfft2(maps * self.window, norm="forward") for maps in (exemplars, searches))
        conjugate = x.conj().resolve_conj()
        energy = (conjugate * x).sum(dim=1).real
        response = (conjugate * z).sum(dim=1) * (self.label / (energy + self._regularisation))
        return torch.fft.irfft2(response, s=self.window.shape, norm="forward")
