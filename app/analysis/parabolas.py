"""Least-squares parabolas in a sliding window: a Savitzky-Golay filter, extended to uneven times."""

import numpy as np

from ...trackers.runtime.jit import kernel


def fit_parabolas(
    times: np.ndarray, points: np.ndarray, bounds: np.ndarray, width: int, out: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Fit `width` rows around each of (rows, 2) `points`, in a time that does not depend on `width`.

    Span `i` is the rows from `bounds[i]` up to `bounds[i + 1]`, at least three. A window shifts to stay
    inside its span. Returns the (rows, 3, 2) position, velocity and acceleration, in `out` if given,
    and the (rows,) RMS residual of each window.
    """
    derivatives = np.empty((len(times), 3, 2)) if out is None else out
    residuals = np.empty(len(times))
    _fit_windows(times, points, bounds, width, derivatives, residuals)
    return derivatives, residuals


@kernel
def _fit_windows(
    times: np.ndarray,
    points: np.ndarray,
    bounds: np.ndarray,
    width: int,
    derivatives: np.ndarray,
    residuals: np.ndarray,
) -> None:
    for span in range(len(bounds) - 1):
        start, stop = bounds[span], bounds[span + 1]
        row_count = min(width, stop - start)
        # The running sums restart from a new origin in each block, which bounds their rounding error.
        for origin in range(start, stop, row_count):
            t1 = t2 = t3 = t4 = x0 = x1 = x2 = y0 = y1 = y2 = squares = 0.0
            tail = head = max(min(origin - row_count // 2, stop - row_count), start)
            for row in range(origin, min(origin + row_count, stop)):
                first = max(min(row - row_count // 2, stop - row_count), start)
                while tail < first or head < first + row_count:
                    if tail < first:
                        index = tail
                        sign = -1.0
                        tail += 1
                    else:
                        index = head
                        sign = 1.0
                        head += 1
                    t = times[index] - times[origin]
                    x, y = points[index, 0] - points[origin, 0], points[index, 1] - points[origin, 1]
                    linear, square = sign * t, sign * t * t
                    t1, t2, t3, t4 = t1 + linear, t2 + square, t3 + square * t, t4 + square * t * t
                    x0, x1, x2 = x0 + sign * x, x1 + linear * x, x2 + square * x
                    y0, y1, y2 = y0 + sign * y, y1 + linear * y, y2 + square * y
                    squares += sign * (x * x + y * y)
                # The orthogonal basis is 1, p = t - mean and q = t² - mean_square - skew · p.
                mean, mean_square = t1 / row_count, t2 / row_count
                p_norm = t2 - t1 * mean
                skew = (t3 - t2 * mean) / p_norm
                q_norm = t4 - t2 * mean_square - skew * skew * p_norm
                t = times[row] - times[origin]
                p, q = t - mean, t * t - mean_square - skew * (t - mean)
                error = squares
                for axis in range(2):
                    m0, m1, m2 = (x0, x1, x2) if axis == 0 else (y0, y1, y2)
                    slope = (m1 - mean * m0) / p_norm
                    curvature = (m2 - mean_square * m0 - skew * slope * p_norm) / q_norm
                    derivatives[row, 0, axis] = (
                        points[origin, axis] + m0 / row_count + slope * p + curvature * q
                    )
                    derivatives[row, 1, axis] = slope + curvature * (2 * t - skew)
                    derivatives[row, 2, axis] = 2 * curvature
                    error -= m0 * m0 / row_count + slope * slope * p_norm + curvature * curvature * q_norm
                residuals[row] = np.sqrt(max(error, 0.0) / max(row_count - 3, 1))
