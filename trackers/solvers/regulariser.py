"""SRDCF's spatial penalty Σ_d ‖ω f_d‖², which keeps a filter's energy on the target.

ω is the sum of a raised cosine along each axis, centred on the target. Its five Fourier coefficients Ω are a
cross stencil, and the normal equations gain WᴴW, with W the convolution by Ω.
"""

import numpy as np
from numpy import uint64

from ..numeric.layout import SpectrumLayout
from ..runtime.jit import kernel

STENCIL_RADIUS = 1


class Regulariser:
    """ω is `centre_penalty` at the target's centre, and `edge_penalty` at the middle of each edge."""

    def __init__(
        self,
        layout: SpectrumLayout,
        relative_target_size: tuple[float, float],
        centre_penalty: float,
        edge_penalty: float,
    ) -> None:
        self._layout = layout
        # An elongated target can exceed a small search region, whose border then counts as its edge.
        edge_phases = np.pi * np.minimum(relative_target_size, 1.0)
        self._axis_taps = (centre_penalty - edge_penalty) / (2 * (1 - np.cos(edge_phases)))
        """Ω at kx = ±1 and at ky = ±1."""
        self._centre_tap = centre_penalty - 2 * self._axis_taps.sum()
        self.diagonal = float(self._centre_tap**2 + 2 * np.square(self._axis_taps).sum())
        """The diagonal of WᴴW."""
        self._taps = np.append(self._centre_tap, self._axis_taps).astype(np.float32)
        # Planes have a margin for the convolution's overhang, and rows for the stencil to read beyond it.
        self._planes = []
        for block in layout.blocks:
            width = 2 * (block.grid.radius + STENCIL_RADIUS) + 1
            origin = (width + 2 * STENCIL_RADIUS) * width // 2
            offsets = block.grid.ky * width + block.grid.kx
            self._planes.append((np.stack([origin + offsets, origin - offsets]).astype(np.uint32), width))

    def add_product(self, filters: np.ndarray, out: np.ndarray) -> None:
        """out += WᴴW F."""
        parts = zip(
            self._layout.split_blocks(filters), self._layout.split_blocks(out), self._planes, strict=True
        )
        for spectra, sums, (indices, width) in parts:
            _add_product(spectra, sums, indices, width, self._taps)

    def render_penalty(self, size: int) -> np.ndarray:
        """Return ω at (size, size) pixels that tile one period centred on the target."""
        cosine = 2 * np.cos(2 * np.pi * ((np.arange(size) + 0.5) / size - 0.5))
        x_profile, y_profile = np.outer(self._axis_taps, cosine)
        return (self._centre_tap + x_profile + y_profile[:, None]).astype(np.float32)


@kernel
def _apply_stencil(plane: np.ndarray, out: np.ndarray, width: int, channels: int, taps: np.ndarray) -> None:
    centre_tap, x_tap, y_tap = taps
    column, row = uint64(channels), uint64(width * channels)
    for i in range(row, uint64(len(plane)) - row):
        x_sum, y_sum = plane[i - column] + plane[i + column], plane[i - row] + plane[i + row]
        out[i] = centre_tap * plane[i] + x_tap * x_sum + y_tap * y_sum


@kernel
def _add_product(
    spectra: np.ndarray, sums: np.ndarray, indices: np.ndarray, width: int, taps: np.ndarray
) -> None:
    # Ω is real and even, so one real plane holds both parts: the real as its even half, the imaginary odd.
    channels, _, count = spectra.shape
    size = (width + 2 * STENCIL_RADIUS) * width * channels
    plane, convolved = np.zeros(size, np.float32), np.zeros(size, np.float32)
    for k in range(count):
        offset, opposite_offset = uint64(indices[0, k] * channels), uint64(indices[1, k] * channels)
        for c in range(uint64(channels)):
            re, im = spectra[c, 0, k], spectra[c, 1, k]
            plane[offset + c], plane[opposite_offset + c] = re + im, re - im
    _apply_stencil(plane, convolved, width, channels, taps)
    _apply_stencil(convolved, plane, width, channels, taps)
    half = np.float32(0.5)
    for k in range(count):
        offset, opposite_offset = uint64(indices[0, k] * channels), uint64(indices[1, k] * channels)
        for c in range(uint64(channels)):
            a, b = plane[offset + c], plane[opposite_offset + c]
            sums[c, 0, k] += half * (a + b)
            sums[c, 1, k] += half * (a - b)
