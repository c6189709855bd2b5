"""Registration of a grey patch to a template, by a similarity transform.

Points are complex numbers x + iy. A pose maps the point p of the unit disc to `centre + axis * p` in the
patch, so the phase of `axis` is the rotation, clockwise on screen.
"""

import cmath
import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy import float32, uint64

from ..runtime.jit import kernel

RING_COUNT = 8
ANGLE_COUNT = 64
ANGLE_STEP = 2 * math.pi / ANGLE_COUNT
SHIFT_PER_FRAME = 5
"""In angle steps per frame. The coarse search covers this much on each side of the initial pose."""
SHIFT_PENALTY = 0.1
"""The correlation that the largest shift costs, so that a periodic target keeps the nearest match."""
MAX_ITERATIONS = 6
MIN_STEP = 0.005
"""In radii. A smaller Gauss-Newton step is the last."""
DAMPING = (0.02, 0.3, 0.3, 0.3, 0.02)
"""Of gain, x, y, scale and angle. It holds what the template leaves free, such as a slide along a bar."""
NOISE_VARIANCE = 1.0
"""In squared grey levels. No residual counts as smaller than this."""
INTERPOLATION_ERROR = 0.01
"""The fraction of the gradients' energy that interpolation turns into a false derivative by the angle."""
RESIDUAL_EXPONENT = 0.75
"""Above 0.5, because a small residual is noise, which averages out, and a large one is deformation."""

POINTS = np.outer(
    np.exp(1j * ANGLE_STEP * np.arange(ANGLE_COUNT)), np.sqrt(np.linspace(0.03, 0.9, RING_COUNT))
).ravel()
"""Ordered by angle. Each represents the same area of the unit disc."""
GRID = np.array([POINTS.real, POINTS.imag], float32)


class Pose(NamedTuple):
    centre: complex
    axis: complex


class Match(NamedTuple):
    pose: Pose
    correlation: float
    uncertainty: float
    """Of the rotation, in degrees: about the angle that changes the template as much as the residual."""


def sample_patch(patch: np.ndarray, pose: Pose) -> np.ndarray:
    """Return the values of a square float32 patch at POINTS."""
    return _sample_grid(patch, GRID, *pose)


class Template:
    """Inverse compositional alignment, invariant to gain and bias. `weights` has a value for each point."""

    def __init__(self, patch: np.ndarray, pose: Pose, weights: np.ndarray) -> None:
        self._weights = (weights / weights.sum()).astype(float32, copy=False)
        basis, hessian, self._variance = _linearise(patch, GRID, self._weights, *pose)
        inverse = cv2.invert(hessian)[1]
        self._values = basis[0]
        self._projection = inverse[1:].astype(float32) @ basis
        self._angle_deviation = math.degrees(math.sqrt(inverse[-1, -1]))
        information = 1 / inverse[-1, -1] - INTERPOLATION_ERROR * (hessian[1, 1] + hessian[2, 2])
        self.angular_contrast = math.sqrt(self._variance * max(information, 0))
        """In grey levels per radian: the change by rotation that no translation or scaling can imitate."""

    def register_patch(self, patch: np.ndarray, initial_pose: Pose, frame_count: int) -> Match:
        """`frame_count` is the number of frames in which the target may have rotated from `initial_pose`."""
        max_shift = min(frame_count * SHIFT_PER_FRAME, ANGLE_COUNT // 4)
        centre, axis, correlation = _register(
            patch, GRID, self._weights, self._values, self._projection, *initial_pose, max_shift
        )
        residual = max(2 * (1 - correlation), 0) + NOISE_VARIANCE / self._variance
        return Match(Pose(centre, axis), correlation, self._angle_deviation * residual**RESIDUAL_EXPONENT)


@kernel
def _sample_grid(patch: np.ndarray, grid: np.ndarray, centre: complex, axis: complex) -> np.ndarray:
    count, size = grid.shape[1], uint64(len(patch))
    pixels, limit = patch.reshape(-1), float32(len(patch) - 1.001)
    cx, cy, cos, sin = float32(centre.real), float32(centre.imag), float32(axis.real), float32(axis.imag)
    values, y_fractions, starts = (
        np.empty(count, float32),
        np.empty(count, float32),
        np.empty(count, np.uint32),
    )
    for i in range(count):
        x = min(max(cx + cos * grid[0, i] - sin * grid[1, i], float32(0)), limit)
        y = min(max(cy + sin * grid[0, i] + cos * grid[1, i], float32(0)), limit)
        column, row = np.floor(x), np.floor(y)
        values[i], y_fractions[i], starts[i] = x - column, y - row, np.int32(row * float32(size) + column)
    for i in range(count):
        above, below = uint64(starts[i]), starts[i] + size
        upper = pixels[above] + values[i] * (pixels[above + uint64(1)] - pixels[above])
        lower = pixels[below] + values[i] * (pixels[below + uint64(1)] - pixels[below])
        values[i] = upper + y_fractions[i] * (lower - upper)
    return values


@kernel
def _compute_dot(first: np.ndarray, second: np.ndarray) -> float:
    total = float32(0)
    for i in range(len(first)):
        total += first[i] * second[i]
    return float(total)


@kernel
def _measure_variance(values: np.ndarray, weights: np.ndarray) -> float:
    # The initial total keeps the variance of a uniform patch above zero.
    mean, total = float32(_compute_dot(weights, values)), float32(1e-2)
    for i in range(len(weights)):
        total += weights[i] * (values[i] - mean) * (values[i] - mean)
    return float(total)


@kernel
def _linearise(
    patch: np.ndarray, grid: np.ndarray, weights: np.ndarray, centre: complex, axis: complex
) -> tuple[np.ndarray, np.ndarray, float]:
    """Return the weighted basis, its Hessian, and the variance of the samples.

    The basis is the normalised samples, and their derivatives by x, y, scale and angle, with zero means.
    """
    values, step = _sample_grid(patch, grid, centre, axis), 0.5 / abs(axis)
    left = _sample_grid(patch, grid, centre - step * axis, axis)
    right = _sample_grid(patch, grid, centre + step * axis, axis)
    up = _sample_grid(patch, grid, centre - 1j * step * axis, axis)
    down = _sample_grid(patch, grid, centre + 1j * step * axis, axis)
    variance = _measure_variance(values, weights)
    basis, weighted = np.empty((5, len(values)), float32), np.empty((5, len(values)), float32)
    for i in range(len(values)):
        dx, dy = (right[i] - left[i]) * float32(0.5 / step), (down[i] - up[i]) * float32(0.5 / step)
        x, y = grid[0, i], grid[1, i]
        basis[0, i], basis[1, i], basis[2, i] = values[i], dx, dy
        basis[3, i], basis[4, i] = x * dx + y * dy, x * dy - y * dx
    hessian, gain = np.empty((5, 5)), float32(variance**-0.5)
    for row in range(5):
        mean = float32(_compute_dot(weights, basis[row]))
        for i in range(len(values)):
            basis[row, i] = (basis[row, i] - mean) * gain
            weighted[row, i] = basis[row, i] * weights[i]
        for column in range(row + 1):
            hessian[row, column] = hessian[column, row] = _compute_dot(weighted[row], basis[column])
        hessian[row, row] += DAMPING[row]
    return weighted, hessian, variance


@kernel
def _search_angles(values: np.ndarray, weights: np.ndarray, template: np.ndarray, max_shift: int) -> int:
    """Return the best rotation in angle steps. Each is a cyclic shift of the samples."""
    count, margin = len(values), max_shift * RING_COUNT
    wrapped = np.empty(count + 2 * margin, float32)
    for i in range(len(wrapped)):
        wrapped[i] = values[uint64(i + count - margin) % uint64(ANGLE_COUNT * RING_COUNT)]
    best_score, best_shift = -2.0, 0
    for shift in range(-max_shift, max_shift + 1):
        shifted = wrapped[margin + shift * RING_COUNT :]
        score = _compute_dot(template, shifted) / math.sqrt(_measure_variance(shifted, weights))
        score -= SHIFT_PENALTY * (shift / max_shift) ** 2
        if score > best_score:
            best_score, best_shift = score, shift
    return best_shift


@kernel
def _register(
    patch: np.ndarray,
    grid: np.ndarray,
    weights: np.ndarray,
    template: np.ndarray,
    projection: np.ndarray,
    centre: complex,
    axis: complex,
    max_shift: int,
) -> tuple[complex, complex, float]:
    """Return the pose and its correlation, after a coarse search and Gauss-Newton iterations."""
    shift = _search_angles(_sample_grid(patch, grid, centre, axis), weights, template, max_shift)
    axis *= cmath.rect(1.0, shift * ANGLE_STEP)
    correlation = 0.0
    for _ in range(MAX_ITERATIONS):
        values = _sample_grid(patch, grid, centre, axis)
        deviation = math.sqrt(_measure_variance(values, weights))
        correlation = _compute_dot(template, values) / deviation
        translation = (
            complex(_compute_dot(projection[0], values), _compute_dot(projection[1], values)) / deviation
        )
        log_axis = (
            complex(_compute_dot(projection[2], values), _compute_dot(projection[3], values)) / deviation
        )
        axis *= cmath.exp(-log_axis)
        centre -= axis * translation
        if abs(translation) + abs(log_axis) < MIN_STEP:
            break
    return centre, axis, correlation
