"""Samples and filters as flat float32 vectors: the spectra of several feature blocks, concatenated."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..runtime.jit import kernel
from .fourier import FrequencyGrid, multiply_in_place


class FeatureBlock(NamedTuple):
    name: str
    channels: int
    grid: FrequencyGrid


class SpectrumLayout:
    """The position of each channel in a vector, and the per-frequency products that all solvers share."""

    def __init__(self, blocks: Sequence[FeatureBlock]) -> None:
        self.blocks = tuple(blocks)
        self.grid = max((block.grid for block in blocks), key=lambda grid: grid.size)
        """The finest grid, which responses use."""
        counts = np.repeat([block.grid.count for block in blocks], [block.channels for block in blocks])
        self.channels = len(counts)
        self.size = 2 * int(counts.sum())
        starts = 2 * (np.cumsum(counts) - counts)
        self.channel_offsets = np.column_stack([starts, starts + counts, counts]).astype(np.uint64)
        """For each channel: the offsets of its real and imaginary parts, and their length."""
        self._ends = np.cumsum([2 * block.channels * block.grid.count for block in blocks]).tolist()

    def create_vector(self) -> np.ndarray:
        return np.zeros(self.size, np.float32)

    def split_blocks(self, vector: np.ndarray) -> list[np.ndarray]:
        """A (channels, 2, count) view of each block."""
        spans = zip(self.blocks, [0, *self._ends], self._ends, strict=False)
        return [vector[start:end].reshape(block.channels, 2, -1) for block, start, end in spans]

    def convolve(self, filters: np.ndarray, sample: np.ndarray) -> np.ndarray:
        """The response S = Σ_d F_d X_d."""
        response = np.zeros((2, self.grid.count), np.float32)
        add_convolution(self.channel_offsets, filters, sample, response)
        return response

    def correlate(self, sample: np.ndarray, spectrum: np.ndarray) -> np.ndarray:
        """X*_d S for each channel: the adjoint of `convolve`."""
        out = self.create_vector()
        add_correlation(self.channel_offsets, sample, spectrum, out)
        return out

    def multiply_channels(self, sample: np.ndarray, spectrum: np.ndarray) -> np.ndarray:
        """X_d S for each channel."""
        out = sample.copy()
        _multiply_channels(self.channel_offsets, out, spectrum)
        return out

    def compute_cross_spectrum(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The spectrum Σ_d X*_d Z_d; of a sample with itself, its energy at each frequency."""
        out = np.zeros((2, self.grid.count), np.float32)
        _add_cross_spectrum(self.channel_offsets, first, second, out)
        return out

    def compute_energies(self, sample: np.ndarray) -> np.ndarray:
        """|X_d|², at the indices of both the real and the imaginary part."""
        out = np.square(sample)
        _sum_real_and_imaginary(self.channel_offsets, out)
        return out

    def halve_dc_terms(self, vector: np.ndarray) -> np.ndarray:
        """Halve the zero frequencies in place: only they have no conjugate in the other half-plane.

        With this applied to one factor, a plain dot product is half the inner product over the whole plane.
        """
        _halve_dc_terms(self.channel_offsets, vector)
        return vector


@kernel
def add_convolution(channel_offsets: np.ndarray, f: np.ndarray, x: np.ndarray, out: np.ndarray) -> None:
    for c in range(len(channel_offsets)):
        re, im = channel_offsets[c, 0], channel_offsets[c, 1]
        for k in range(channel_offsets[c, 2]):
            fr, fi, xr, xi = f[re + k], f[im + k], x[re + k], x[im + k]
            out[0, k] += fr * xr - fi * xi
            out[1, k] += fr * xi + fi * xr


@kernel
def add_correlation(channel_offsets: np.ndarray, x: np.ndarray, s: np.ndarray, out: np.ndarray) -> None:
    for c in range(len(channel_offsets)):
        re, im = channel_offsets[c, 0], channel_offsets[c, 1]
        for k in range(channel_offsets[c, 2]):
            xr, xi, sr, si = x[re + k], x[im + k], s[0, k], s[1, k]
            out[re + k] += xr * sr + xi * si
            out[im + k] += xr * si - xi * sr


@kernel
def _multiply_channels(channel_offsets: np.ndarray, x: np.ndarray, s: np.ndarray) -> None:
    for c in range(len(channel_offsets)):
        multiply_in_place(
            x[channel_offsets[c, 0] : channel_offsets[c, 1] + channel_offsets[c, 2]].reshape(2, -1), s
        )


@kernel
def _add_cross_spectrum(channel_offsets: np.ndarray, x: np.ndarray, z: np.ndarray, out: np.ndarray) -> None:
    for c in range(len(channel_offsets)):
        re, im = channel_offsets[c, 0], channel_offsets[c, 1]
        for k in range(channel_offsets[c, 2]):
            xr, xi, zr, zi = x[re + k], x[im + k], z[re + k], z[im + k]
            out[0, k] += xr * zr + xi * zi
            out[1, k] += xr * zi - xi * zr


@kernel
def _halve_dc_terms(channel_offsets: np.ndarray, vector: np.ndarray) -> None:
    for c in range(len(channel_offsets)):
        vector[channel_offsets[c, 0]] *= np.float32(0.5)


@kernel
def _sum_real_and_imaginary(channel_offsets: np.ndarray, vector: np.ndarray) -> None:
    for c in range(len(channel_offsets)):
        re, im = channel_offsets[c, 0], channel_offsets[c, 1]
        for k in range(channel_offsets[c, 2]):
            vector[re + k] = vector[im + k] = vector[re + k] + vector[im + k]
