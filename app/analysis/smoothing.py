"""Local parabola fits whose window adapts to each row.

Each row has three sequences of growing windows: centred on it, ending at it and starting at it. As in
Lepski's method, a sequence stops at the first window that the noise does not explain. Of the windows
before that, the one with the least estimated error is used. Fast motion thus gets short windows, and a
row beside an impact or a release gets a window on its own side.
"""

import numpy as np
from scipy.ndimage import percentile_filter

from ...trackers.runtime.jit import kernel
from .parabolas import fit_parabolas

WIDTHS = (5, 7, 9, 11, 15, 21, 31, 45, 65, 91, 129)
SIDES = (0, -1, 1)
"""The offset of a window's centre from its row, in half widths, for each sequence."""
MAX_WINDOW_S = 0.6
NOISE_WINDOW_ROWS = 31
MIN_ONE_SIDED_WIDTH = 7
"""A shorter window also fits the turning point of a fast oscillation, and overestimates its speed."""
ONE_SIDED_PENALTY = 4.0
"""The estimated error of a one-sided window, relative to a centred one with the same residual."""
MAX_RESIDUAL = 4.0
"""In units of the noise, for five rows. It grows with the square root of the width, as a random walk does."""
MAX_ERROR_GROWTH = 1.5
"""A sequence also stops at this multiple of its least error, before a window spans a whole vibration."""
ERROR_EXPONENT = 1.25
"""The estimated error is the residual over the width to this power. A higher one prefers longer windows."""


def fit_adaptive_parabolas(
    times: np.ndarray, points: np.ndarray, bounds: np.ndarray, min_noise: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the derivatives as `fit_parabolas` does, and the (rows,) width of each row's window.

    `times` are in seconds. `min_noise` is the minimum tracking error to assume, in the unit of `points`.
    """
    noise = np.maximum(estimate_noise(times, points), min_noise)
    derivatives, _ = fit_parabolas(times, points, bounds, 3)
    candidates = np.empty_like(derivatives)
    widths = np.full(len(times), 3)
    errors = np.full((len(times), 3), np.finfo(float).max / 2)
    is_stopped = np.zeros(errors.shape, bool)
    max_width = max(MAX_WINDOW_S / np.median(np.diff(times)) + 1, MIN_ONE_SIDED_WIDTH)
    for width in WIDTHS:
        if width > max_width:
            break
        _, residuals = fit_parabolas(times, points, bounds, width, candidates)
        _select_windows(
            times,
            points,
            bounds,
            noise,
            width,
            candidates,
            residuals,
            errors,
            is_stopped,
            derivatives,
            widths,
        )
    return derivatives, widths


def estimate_noise(times: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Return the (rows,) RMS length of the position error around each row."""
    row_count = len(times)
    if row_count < 5:
        return np.zeros(row_count)
    # Fourth divided differences cancel cubic motion. Alternating signs give their gain for white noise.
    values = np.vstack([points.T, (-1.0) ** np.arange(row_count)])
    for order in range(1, 5):
        values = np.diff(values) / (times[order:] - times[:-order])
    lengths = np.hypot(values[0], values[1]) / np.abs(values[2]) * 16 / np.sqrt(70)
    # A low percentile ignores impacts. The divisor is that percentile of a Rayleigh distribution of RMS 1.
    noise = percentile_filter(lengths, 35, min(NOISE_WINDOW_ROWS, len(lengths))) / np.sqrt(-np.log(0.65))
    return np.pad(noise, 2, "edge")


@kernel
def _select_windows(
    times: np.ndarray,
    points: np.ndarray,
    bounds: np.ndarray,
    noise: np.ndarray,
    width: int,
    candidates: np.ndarray,
    residuals: np.ndarray,
    errors: np.ndarray,
    is_stopped: np.ndarray,
    derivatives: np.ndarray,
    widths: np.ndarray,
) -> None:
    """Advance each row's sequences to `width`, and update the last four arguments.

    `errors` and `is_stopped` are (rows, 3): each sequence's least error so far, and whether it has ended.
    """
    for span in range(len(bounds) - 1):
        start, last = bounds[span], bounds[span + 1] - 1
        row_count = min(width, last + 1 - start)
        half = (row_count - 1) // 2
        max_residual = MAX_RESIDUAL * np.sqrt(row_count / WIDTHS[0])
        error_gain = row_count**-ERROR_EXPONENT
        for row in range(start, last + 1):
            for side in range(3):
                is_one_sided = side > 0 or not start < row < last
                if is_stopped[row, side] or (is_one_sided and width < MIN_ONE_SIDED_WIDTH):
                    continue
                centre = min(max(row + SIDES[side] * half, start + half), last - half)
                delay = times[row] - times[centre]
                deviation = 0.0
                for axis in range(2):
                    velocity = candidates[centre, 1, axis] + delay * candidates[centre, 2, axis] / 2
                    deviation += (candidates[centre, 0, axis] + delay * velocity - points[row, axis]) ** 2
                # A long window can fit well overall, and still miss the row at its end.
                local_noise = max(noise[row], noise[centre])
                residual = max(residuals[centre], np.sqrt(deviation) / 2, local_noise)
                # At a turning point the cubic term vanishes, which would hide the window's bias. The
                # neighbouring windows show it, except one beyond the row, which may contain an impact.
                before = centre if SIDES[side] > 0 else max(centre - width // 4, start)
                after = centre if SIDES[side] < 0 else min(centre + width // 4, last)
                residual = max(residual, residuals[before], residuals[after])
                error = residual * error_gain * (ONE_SIDED_PENALTY if side else 1.0)
                if residual > max_residual * local_noise or error > MAX_ERROR_GROWTH * errors[row, side]:
                    is_stopped[row, side] = True
                    if width > WIDTHS[0]:  # Otherwise its error stands for the fit of three rows.
                        continue
                elif error < min(errors[row, 0], errors[row, 1], errors[row, 2]):
                    widths[row] = row_count
                    for axis in range(2):
                        velocity, acceleration = candidates[centre, 1, axis], candidates[centre, 2, axis]
                        displacement = delay * (velocity + delay * acceleration / 2)
                        derivatives[row, 0, axis] = candidates[centre, 0, axis] + displacement
                        derivatives[row, 1, axis] = velocity + delay * acceleration
                        derivatives[row, 2, axis] = acceleration
                errors[row, side] = min(error, errors[row, side])
