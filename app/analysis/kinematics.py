"""Velocity, acceleration and distance from positions and their capture times.

Each row gets the slope and curvature of a parabola fitted to its neighbours, which is exact for constant
acceleration, also at the ends of a span.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .cadence import detect_cadence
from .calibration import Calibration, count_periods
from .distance import compute_path_length
from .parabolas import fit_parabolas
from .smoothing import fit_adaptive_parabolas

CENTRE = (0.5, 0.5)
MAX_GAP_STEPS = 4
"""A gap between rows ends a span if it exceeds this multiple of the median frame step."""
MAX_STALL_INTERVALS = 15
"""So does a time interval above both this multiple of the median and one second, as when a stream stalls."""
MAX_FIT_ROWS = 1001
MIN_NOISE_PX = 0.05
"""The minimum tracking error that automatic smoothing assumes."""
MIN_REGULAR_FRACTION = 0.9
"""With fewer regular intervals a source has a variable frame rate, and its timestamps are trusted."""
DEAD_BAND_PX = 0.5
"""With automatic smoothing, motion that stays within this radius adds no distance."""


@dataclass(frozen=True)
class Motion:
    """One entry for each row, in pixels or in the calibration's unit. NaN where the target is lost."""

    frames: np.ndarray
    times: np.ndarray
    """(rows,) a repeated frame has the time of the frame that it repeats."""
    position: np.ndarray
    """(rows, 2) unsmoothed."""
    velocity: np.ndarray
    """(rows, 2); also NaN in a span of fewer than three distinct frames."""
    acceleration: np.ndarray
    span: np.ndarray
    """(rows,) the index of each row's span, or -1 where the target is lost."""
    distance: float
    """The length of the smoothed path, without the jumps between spans."""
    smoothing: float
    """The duration of a fit in seconds: the median over the rows, if the smoothing is automatic."""
    frame_times: np.ndarray
    """(frames,) the time of every frame of the source, with or without a row."""
    notes: tuple[str, ...] = ()
    """Messages for the user about corrections to `times`."""


def correct_repeated_frames(
    paths: Iterable[tuple[np.ndarray, np.ndarray]], times: np.ndarray, capture_fps: float | None = None
) -> tuple[np.ndarray, tuple[str, ...]]:
    """Return `times` corrected for any repeated frames that `paths` show, and notes on the correction.

    Each path is (rows,) frame indices and (rows, 2) pixel positions. `times` is (frames,), from
    `compute_capture_times` with the same `capture_fps`.
    """
    if len(times) < 2:
        return times, ()
    intervals = np.diff(times)
    median_interval = np.median(intervals)
    is_regular = np.abs(intervals - median_interval) < median_interval / 4
    if is_regular.mean() < MIN_REGULAR_FRACTION:
        return times, ()
    period_counts = count_periods(times)
    cadence = detect_cadence((period_counts[frames], points) for frames, points in paths)
    if cadence is None:
        return times, ()
    # Not the median interval, since a container may round timestamps to milliseconds.
    period = (times[-1] - times[0]) / period_counts[-1]
    source_period = 1 / capture_fps if capture_fps else period / float(cadence.ratio)
    ratio = cadence.ratio.limit_denominator(25)
    note = (
        f"The video repeats {ratio.denominator - ratio.numerator} of every {ratio.denominator} frames. "
        f"Times and motion use its distinct frames, at {1 / source_period:.5g} fps."
    )
    return times[0] + cadence.get_source_frames(period_counts) * source_period, (note,)


def compute_kinematics(
    frames: np.ndarray,
    points: np.ndarray,
    frame_times: np.ndarray,
    calibration: Calibration | None = None,
    smoothing: float | None = None,
) -> Motion:
    """Return the motion of (rows, 2) pixel `points`, which are NaN where the target is lost.

    `frames` is (rows,) ascending indices into `frame_times`. `smoothing` is in seconds: 0 fits three rows
    at a time, and None adapts to the data at each row. Points are calibrated before they are differentiated.
    """
    if calibration is None:
        return differentiate_points(frames, points, frame_times, smoothing)
    positions = calibration.transform_points(points)
    visible = np.flatnonzero(~np.isnan(positions[:, 0]))
    pixel_length = calibration.get_pixel_length(points[visible[0]]) if len(visible) else 1.0
    return differentiate_points(frames, positions, frame_times, smoothing, pixel_length)


def differentiate_points(
    frames: np.ndarray,
    points: np.ndarray,
    frame_times: np.ndarray,
    smoothing: float | None = None,
    pixel_length: float = 1.0,
) -> Motion:
    """Like `compute_kinematics`, for `points` in a unit in which a pixel measures `pixel_length`."""
    if smoothing is not None and not 0 <= smoothing < np.inf:
        raise ValueError(f"the smoothing must be zero or more seconds, not {smoothing:g}")
    times = frame_times[frames]
    span = label_spans(frames, ~np.isnan(points[:, 0] + points[:, 1]), times)
    visible = np.flatnonzero(span >= 0)
    derivatives = np.full((len(frames), 3, 2), np.nan)
    distance = fit_duration = 0.0
    if len(visible) > 1:
        # Rows that show the same source frame are averaged into one sample.
        is_distinct = np.r_[True, (np.diff(times[visible]) > 0) | (np.diff(span[visible]) > 0)]
        sample_indices = is_distinct.cumsum() - 1
        samples = visible[is_distinct]
        sums = np.column_stack([np.bincount(sample_indices, values[visible]) for values in points.T])
        means = sums / np.bincount(sample_indices)[:, None]
        fits, fit_duration = _fit_samples(times[samples], means, span[samples], smoothing, pixel_length)
        derivatives[visible] = fits.take(sample_indices, axis=0)
        dead_band = DEAD_BAND_PX * pixel_length if smoothing is None else 0.0
        distance = compute_path_length(fits[:, 0].copy(), span[samples], dead_band)
    return Motion(
        frames, times, points, derivatives[:, 1], derivatives[:, 2], span, distance, fit_duration, frame_times
    )


def get_box_points(boxes: np.ndarray, point: ArrayLike = CENTRE) -> np.ndarray:
    """Return the (..., 2) positions of `point`, in fractions of the width and height of (..., 4) `boxes`."""
    return boxes[..., :2] + boxes[..., 2:] * np.asarray(point)


def label_spans(frames: np.ndarray, is_visible: np.ndarray, times: np.ndarray | None = None) -> np.ndarray:
    """Return the index of each row's contiguous span, or -1 where not `is_visible`. All are (rows,)."""
    steps = np.diff(frames)
    is_start = np.ones(len(frames), bool)
    if len(steps):
        is_start[1:] = ~is_visible[:-1] | (steps > MAX_GAP_STEPS * np.median(steps))
        if times is not None:
            intervals = np.diff(times)
            if intervals.any():  # Repeated frames have an interval of zero.
                is_start[1:] |= intervals > max(MAX_STALL_INTERVALS * np.median(intervals[intervals != 0]), 1)
    return np.where(is_visible, np.cumsum(is_start & is_visible) - 1, -1)


def _fit_samples(
    times: np.ndarray, points: np.ndarray, span: np.ndarray, smoothing: float | None, pixel_length: float
) -> tuple[np.ndarray, float]:
    """Return the (samples, 3, 2) position, velocity and acceleration, and the median duration of a fit."""
    fits = np.full((len(times), 3, 2), np.nan)
    fits[:, 0] = points
    lengths = np.bincount(span)
    fittable = np.flatnonzero(lengths[span] >= 3)
    if len(fittable) == 0:
        return fits, 0.0
    period = float(np.median(np.diff(times)))
    samples = times[fittable], points.take(fittable, axis=0), np.r_[0, lengths[lengths >= 3].cumsum()]
    if smoothing is None:
        fits[fittable], widths = fit_adaptive_parabolas(*samples, MIN_NOISE_PX * pixel_length)
        return fits, float(np.median(widths) - 1) * period
    width = min(max(2 * round(smoothing / period / 2) + 1, 3), MAX_FIT_ROWS)
    fits[fittable], _ = fit_parabolas(*samples, width)
    return fits, (width - 1) * period
