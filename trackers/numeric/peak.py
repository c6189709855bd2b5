"""The maximum of a response, between the cells of its grid."""

from typing import NamedTuple

import numpy as np

from ..runtime.jit import kernel
from .fourier import FourierTransform, compute_phases

MAX_NEWTON_STEPS = 5


class Peak(NamedTuple):
    x: float
    """In periods from the origin, within ±1/2."""
    y: float
    height: float


class PeakFinder:
    """Searches the grid, then maximises the Fourier series by Newton's method.

    A `prior` on the grid weights the choice between peaks, and does not move the chosen one.
    """

    def __init__(self, size: int, prior: np.ndarray | None = None) -> None:
        self.prior = np.ones((size, size), np.float32) if prior is None else prior
        self._transform = FourierTransform(1, size)
        self.grid = self._transform.grid

    def compute_scores(self, response: np.ndarray) -> np.ndarray:
        """The response on the grid, with the origin in cell (0, 0). Valid until the next call."""
        return self._transform.inverse(response[None])[0]

    def refine_position(self, response: np.ndarray, x: float, y: float) -> Peak:
        """The local maximum next to a point."""
        return Peak(*_maximise_series(response, self.grid.ky, self.grid.kx, self.grid.size, x, y))

    def refine_cell(self, response: np.ndarray, row: int, column: int) -> Peak:
        """The local maximum next to a cell."""
        return self.refine_position(response, column / self.grid.size, row / self.grid.size)

    def evaluate_response(self, response: np.ndarray, peak: Peak) -> float:
        """Another response's value at a peak."""
        return _evaluate_series(response, self.grid.ky, self.grid.kx, self.grid.radius, peak.x, peak.y)

    def __call__(self, response: np.ndarray) -> Peak:
        weighted_scores = self.compute_scores(response) * self.prior
        return self.refine_cell(response, *divmod(int(weighted_scores.argmax()), self.grid.size))


@kernel
def _evaluate_series(
    response: np.ndarray, ky: np.ndarray, kx: np.ndarray, radius: int, x: float, y: float
) -> float:
    x_phases, y_phases, value = compute_phases(radius, x), compute_phases(radius, y), 0.0
    for k in range(1, response.shape[1]):
        phase = x_phases[np.uint64(kx[k] + radius)] * y_phases[np.uint64(ky[k] + radius)]
        value += response[0, k] * phase.real - response[1, k] * phase.imag
    return 2 * value + response[0, 0]


@kernel
def _maximise_series(
    response: np.ndarray, ky: np.ndarray, kx: np.ndarray, size: int, x: float, y: float
) -> tuple[float, float, float]:
    radius = (size - 1) // 2
    best_x, best_y, best_value = x, y, -1e30
    for _ in range(MAX_NEWTON_STEPS):
        x_phases, y_phases = compute_phases(radius, x), compute_phases(radius, y)
        value = gx = gy = hxx = hxy = hyy = 0.0
        for k in range(1, response.shape[1]):
            u, v = kx[k], ky[k]
            term = complex(response[0, k], response[1, k])
            term *= x_phases[np.uint64(u + radius)] * y_phases[np.uint64(v + radius)]
            value += term.real
            gx -= u * term.imag
            gy -= v * term.imag
            hxx -= u * u * term.real
            hxy -= u * v * term.real
            hyy -= v * v * term.real
        value = 2 * value + response[0, 0]
        if value < best_value:
            break
        best_x, best_y, best_value = x, y, value
        determinant = hxx * hyy - hxy * hxy
        if hxx >= 0 or determinant <= 1e-20:
            break
        dx = (hxy * gy - hyy * gx) / (2 * np.pi * determinant)
        dy = (hxy * gx - hxx * gy) / (2 * np.pi * determinant)
        step_cells = size * np.hypot(dx, dy)
        step_factor = min(1.0, 0.5 / max(step_cells, 1e-9))
        x, y = x + step_factor * dx, y + step_factor * dy
        if step_cells < 0.02:
            # Convergence is quadratic, so a step this short needs no check.
            best_x, best_y = x, y
            break
    return (best_x + 0.5) % 1 - 0.5, (best_y + 0.5) % 1 - 0.5, best_value
