"""Fourier series of real, periodic maps.

A spectrum is a float32 array (..., 2, count): the real and the imaginary parts of the series
coefficients (the DFT over the number of cells) of one half-plane, without the Nyquist terms.
Frequencies are ordered in rings of max(|ky|, kx), so a coarse grid's are a prefix of a fine grid's.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from ..runtime.fftw import pyfftw
from ..runtime.jit import kernel


@dataclass(frozen=True, eq=False)
class FrequencyGrid:
    """The frequencies that a map of `size` cells along each axis keeps."""

    size: int
    ky: np.ndarray
    kx: np.ndarray

    @property
    def count(self) -> int:
        return len(self.kx)

    @property
    def radius(self) -> int:
        return (self.size - 1) // 2

    def __reduce__(self) -> tuple:
        return get_square_grid if self.ky.any() else get_line_grid, (self.size,)


@cache
def get_square_grid(size: int) -> FrequencyGrid:
    radius = (size - 1) // 2
    ky, kx = np.mgrid[-radius : radius + 1, : radius + 1].reshape(2, -1)
    in_half_plane = (kx > 0) | (ky >= 0)
    ky, kx = ky[in_half_plane], kx[in_half_plane]
    ring_order = np.argsort(np.maximum(np.abs(ky), kx), kind="stable")
    return FrequencyGrid(size, ky[ring_order], kx[ring_order])


@cache
def get_line_grid(size: int) -> FrequencyGrid:
    kx = np.arange((size + 1) // 2)
    return FrequencyGrid(size, np.zeros_like(kx), kx)


def to_spectrum(values: np.ndarray) -> np.ndarray:
    """Complex (..., count) as a spectrum."""
    return np.ascontiguousarray(np.stack([values.real, values.imag], axis=-2), np.float32)


def to_complex(spectrum: np.ndarray) -> np.ndarray:
    return spectrum[..., 0, :] + 1j * spectrum[..., 1, :]


def build_gaussian_label(grid: FrequencyGrid, width: float) -> np.ndarray:
    """Return Y, the (count,) real coefficients of a Gaussian of height 1. `width` is σ in periods."""
    dimensions = 2 if grid.ky.any() else 1
    integral = (np.sqrt(2 * np.pi) * width) ** dimensions
    return (integral * np.exp(-2 * (np.pi * width) ** 2 * (grid.ky**2 + grid.kx**2))).astype(np.float32)


def build_cubic_interpolation(grid: FrequencyGrid) -> np.ndarray:
    """Return B, the (count,) transform of the cubic spline in C-COT's interpolation operator J{x}."""
    a = -0.75
    v = 2 * np.pi * np.stack([grid.ky, grid.kx]) / grid.size
    is_zero = v == 0
    v[is_zero] = 1
    cosines = 24 * (1 - np.cos(v)) + 12 * a * (1 - np.cos(2 * v))
    sines = (12 + 16 * a) * np.sin(v) + 4 * a * np.sin(2 * v)
    return np.where(is_zero, 1, (cosines - v * sines) / v**4).prod(axis=0)


@kernel
def compute_phases(radius: int, position: float) -> np.ndarray:
    """exp(2πi k position) for k from -radius to radius."""
    step = np.exp(2j * np.pi * position)
    table = np.ones(2 * radius + 1, np.complex128)
    for k in range(1, radius + 1):
        table[radius + k] = table[radius + k - 1] * step
        table[radius - k] = np.conj(table[radius + k])
    return table


@kernel
def _build_origin_shift(ky: np.ndarray, kx: np.ndarray, radius: int, x: float, y: float) -> np.ndarray:
    x_phases, y_phases = compute_phases(radius, x), compute_phases(radius, y)
    shift = np.empty((2, len(kx)), np.float32)
    for k in range(len(kx)):
        phase = x_phases[np.uint64(kx[k] + radius)] * y_phases[np.uint64(ky[k] + radius)]
        shift[0, k], shift[1, k] = phase.real, phase.imag
    return shift


def build_origin_shift(grid: FrequencyGrid, x: float, y: float) -> np.ndarray:
    """The spectrum to multiply by so that the point (x, y), in periods, becomes the origin."""
    return _build_origin_shift(grid.ky, grid.kx, grid.radius, x, y)


@kernel
def multiply_in_place(spectrum: np.ndarray, factor: np.ndarray) -> np.ndarray:
    """Multiply a spectrum by a `factor` that has at least as many frequencies, and return it."""
    for k in range(spectrum.shape[1]):
        re, im = spectrum[0, k], spectrum[1, k]
        spectrum[0, k] = re * factor[0, k] - im * factor[1, k]
        spectrum[1, k] = re * factor[1, k] + im * factor[0, k]
    return spectrum


@kernel
def _pack_spectra(transformed: np.ndarray, indices: np.ndarray, factor: np.ndarray, out: np.ndarray) -> None:
    for c in range(len(out)):
        for k in range(len(indices)):
            value = transformed[c, indices[k]]
            out[c, 0, k], out[c, 1, k] = value.real, value.imag
        multiply_in_place(out[c], factor)


@kernel
def _unpack_spectra(spectra: np.ndarray, indices: np.ndarray, transformed: np.ndarray) -> None:
    _, size, columns = transformed.shape
    for c in range(len(spectra)):
        flat = transformed[c].reshape(-1)
        flat[:] = 0
        for k in range(spectra.shape[2]):
            flat[indices[k]] = complex(spectra[c, 0, k], spectra[c, 1, k])
        for ky in range(1, (size + 1) // 2):
            flat[(size - ky) * columns] = np.conj(flat[ky * columns])


class FourierTransform:
    """FFTW plans and buffers between (channels, size, size) maps and their spectra. Not thread-safe."""

    def __init__(self, channels: int, size: int) -> None:
        self.grid = grid = get_square_grid(size)
        self.maps = pyfftw.empty_aligned((channels, size, size), np.float32)
        self._transformed = pyfftw.empty_aligned((channels, size, size // 2 + 1), np.complex64)
        self._flat = self._transformed.reshape(channels, -1)
        # Measured plans differ from run to run, and so would the last digits of the boxes.
        options = {"axes": (1, 2), "flags": ("FFTW_ESTIMATE",)}
        self._forward = pyfftw.FFTW(self.maps, self._transformed, **options)
        self._inverse = pyfftw.FFTW(self._transformed, self.maps, direction="FFTW_BACKWARD", **options)
        self._indices = (grid.ky % size * (size // 2 + 1) + grid.kx).astype(np.uint32)
        self._default_factor = to_spectrum(np.full(grid.count, 1 / size**2))

    def __reduce__(self) -> tuple:
        return FourierTransform, (len(self.maps), self.grid.size)

    def forward(self, factor: np.ndarray | None = None, out: np.ndarray | None = None) -> np.ndarray:
        """The spectra of `maps`; with a `factor`, their DFT times that spectrum."""
        if out is None:
            out = np.empty((len(self.maps), 2, self.grid.count), np.float32)
        self._forward.execute()
        _pack_spectra(self._flat, self._indices, self._default_factor if factor is None else factor, out)
        return out

    def inverse(self, spectra: np.ndarray) -> np.ndarray:
        """Fill and return `maps`, with the origin in cell (0, 0). Coarser spectra are interpolated."""
        _unpack_spectra(spectra, self._indices, self._transformed)
        self._inverse.execute()
        return self.maps


def render_filters(spectra: np.ndarray, grid: FrequencyGrid) -> np.ndarray:
    """Return (channels, size, size) filters, mirrored to look like the target: convolution mirrors them."""
    return render_spectra(to_spectrum(to_complex(spectra).conj()), grid, grid.size)


def render_spectra(spectra: np.ndarray, grid: FrequencyGrid, size: int) -> np.ndarray:
    """(channels, size, size) images of spectra, whose pixels tile one period centred on the origin."""
    first_pixel = 0.5 / size - 0.5
    shifted = to_complex(spectra) * to_complex(build_origin_shift(grid, first_pixel, first_pixel))
    return FourierTransform(len(spectra), size).inverse(to_spectrum(shifted))
