"""Statistics and polynomial fits of a series over a range of frames."""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial import polynomial
from numpy.typing import ArrayLike


@dataclass(frozen=True)
class RangeStatistics:
    peak: float
    """The value of the largest magnitude, with its sign."""
    peak_frame: int
    mean: float
    minimum: float
    maximum: float
    count: int

    @property
    def range(self) -> float:
        return self.maximum - self.minimum


@dataclass(frozen=True)
class PolynomialFit:
    """y = coefficients[0] + coefficients[1] · (x - x_origin) + coefficients[2] · (x - x_origin)²."""

    coefficients: np.ndarray
    standard_errors: np.ndarray
    x_origin: float
    residual_std: float
    count: int

    def evaluate(self, x: ArrayLike) -> np.ndarray:
        return polynomial.polyval(np.subtract(x, self.x_origin), self.coefficients)


def select_rows(frames: np.ndarray, frame_range: range | None) -> slice:
    """Return the slice of the ascending `frames` that is in `frame_range`. None selects all."""
    if frame_range is None:
        return slice(None)
    return slice(*frames.searchsorted((frame_range.start, frame_range.stop)).tolist())


def compute_statistics(
    frames: np.ndarray, values: np.ndarray, frame_range: range | None = None
) -> RangeStatistics | None:
    """Return the statistics of the finite (rows,) `values` in `frame_range`, or None if there are none."""
    rows = select_rows(frames, frame_range)
    is_finite = np.isfinite(values[rows])
    values = values[rows][is_finite]
    if len(values) == 0:
        return None
    peak_index = np.abs(values).argmax()
    return RangeStatistics(
        peak=float(values[peak_index]),
        peak_frame=int(frames[rows][is_finite][peak_index]),
        mean=float(values.mean()),
        minimum=float(values.min()),
        maximum=float(values.max()),
        count=len(values),
    )


def fit_polynomial(
    x: np.ndarray, y: np.ndarray, degree: int, x_origin: float | None = None
) -> PolynomialFit | None:
    """Fit the finite (rows,) points by least squares. Return None if they leave no degree of freedom.

    The standard errors assume independent errors, so `y` must not be smoothed. Consecutive rows with the
    same `x`, such as repeated frames, count once. `x_origin` defaults to the first `x`.
    """
    is_used = np.isfinite(x) & np.isfinite(y) & (np.diff(x, prepend=np.nan) != 0)
    x, y = x[is_used], y[is_used]
    if len(x) < degree + 2 or len(np.unique(x)) <= degree:
        return None
    x_origin = float(x[0]) if x_origin is None else x_origin
    coefficients, covariance = np.polyfit(x - x_origin, y, degree, cov="unscaled")
    residuals = y - np.polyval(coefficients, x - x_origin)
    residual_std = float(np.sqrt(residuals @ residuals / (len(x) - degree - 1)))
    standard_errors = residual_std * np.sqrt(covariance.diagonal())
    return PolynomialFit(coefficients[::-1], standard_errors[::-1], x_origin, residual_std, len(x))
