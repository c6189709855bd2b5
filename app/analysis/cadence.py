"""Detection of footage that was converted to a higher frame rate by repeating frames.

Each candidate cadence gives every frame another time. The true one makes a moving target's path much
smoother than the file's own times do, and a false one makes it rougher. A still target is no evidence.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

import numpy as np

RATIOS = tuple(map(Fraction, ("1/2", "2/3", "4/5", "5/6", "2/5", "3/5", "5/12", "12/25", "24/25")))
"""Source rate over file rate. Lower ratios are excluded: they look like a target that moves in steps."""
NTSC_FACTOR = Fraction(1000, 1001)
"""Either rate may have it, as in 23.976 to 30. The cadence then slips once in a few hundred frames."""
MIN_SLIP_GAIN = 1.5
"""A cadence that slips must explain this many more windows than one that does not."""
BLOCK_ROWS = 100
MAX_BLOCKS = 20
"""A longer path is sampled in this many blocks."""
MIN_RESIDUAL_PX = 0.4
"""An RMS residual below this may be tracking noise, or motion that is rounded to whole pixels."""
MIN_RESIDUAL_RATIOS = {2: 3.0, 4: 6.0}
"""A window votes for the times that make its residual this many times smaller, by polynomial degree.

A parabola fits between frequent impacts. A quartic fits a fast oscillation, but also more by chance.
"""
MAX_RELATIVE_RESIDUAL = 0.04
"""Of the window's extent. A vibration whose turning points fall between two frames is above it."""
MIN_VOTES = 3
MIN_VOTE_FRACTION = 0.3
"""Of the windows that the file's times do not fit. Those that contain an impact fit no times."""
CHANCE_VOTES = 4
"""A cadence needs this many votes beyond that fraction, unless every such window votes for it."""
MAX_OPPOSING_FRACTION = 0.2


@dataclass(frozen=True)
class Cadence:
    """Frame `n` of the file shows source frame `floor(n * ratio + phase / ratio.denominator)`."""

    ratio: Fraction
    phase: int

    def get_source_frames(self, frames: np.ndarray) -> np.ndarray:
        return (frames * self.ratio.numerator + self.phase) // self.ratio.denominator


def detect_cadence(paths: Iterable[tuple[np.ndarray, np.ndarray]]) -> Cadence | None:
    """Return the cadence that `paths` show, if any. Each is (rows,) frames and (rows, 2) pixel positions."""
    frames, points, steps = _sample_moving_rows(paths)
    if not steps.any():
        return None
    step = int(np.percentile(steps[steps > 0], 50, method="lower"))
    break_counts = np.cumsum(steps != step)
    for degree in MIN_RESIDUAL_RATIOS:
        results: list[tuple[float, Cadence]] = []
        for ratio in RATIOS:
            # Two more distinct frames than the polynomial has coefficients.
            row_count = max(math.ceil((degree + 2) / (ratio * step)), degree + 2) + 1
            starts = np.flatnonzero(break_counts[row_count - 1 :] == break_counts[: 1 - row_count])
            windows = points[starts[:, None] + np.arange(row_count)] - points[starts, None]
            if result := _evaluate_ratio(frames[starts], windows, step, ratio, degree):
                results.append(result)
        if results:
            return max(results, key=lambda result: result[0])[1]
    return None


def _sample_moving_rows(
    paths: Iterable[tuple[np.ndarray, np.ndarray]],
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return frames, points, and frame steps from the previous row, which are 0 at a break in the sample."""
    parts = [np.empty((0, 4))]
    for frames, points in paths:
        parts.append(np.column_stack([frames, points, np.diff(frames, prepend=frames[:1])]))
    rows = np.concatenate(parts)
    if len(rows) > MAX_BLOCKS * BLOCK_ROWS:
        starts = np.arange(0, len(rows), BLOCK_ROWS)
        is_moving = np.hypot(*np.diff(rows[:, 1:3], axis=0, prepend=rows[:1, 1:3]).T) > 2 * MIN_RESIDUAL_PX
        counts = np.add.reduceat(is_moving & (rows[:, 3] > 0), starts, dtype=int)
        # The block with the most motion in each part of the paths.
        groups = np.array_split(np.arange(len(starts)), MAX_BLOCKS)
        starts = starts[[group[counts[group].argmax()] for group in groups]]
        rows[starts, 3] = 0
        rows = np.concatenate([rows[start : start + BLOCK_ROWS] for start in starts])
    return rows[:, 0].astype(int), rows[:, 1:3], rows[:, 3].astype(int)


def _evaluate_ratio(
    frames: np.ndarray, windows: np.ndarray, step: int, ratio: Fraction, degree: int
) -> tuple[float, Cadence] | None:
    """Return the mean gain and the cadence at or near `ratio`, if the windows prove one.

    `windows` are (windows, rows, 2) positions that start at `frames`, `step` frames apart.
    """
    original = _compute_residuals(windows, step, Fraction(1), degree)[:, 0]
    rough_count = int(np.count_nonzero(original > MIN_RESIDUAL_PX))
    min_votes = max(MIN_VOTES, min(MIN_VOTE_FRACTION * rough_count + CHANCE_VOTES, rough_count))
    if rough_count < min_votes:
        return None
    residuals = _compute_residuals(windows, step, ratio, degree)
    min_ratio = MIN_RESIDUAL_RATIOS[degree]
    is_supporting = original[:, None] > np.maximum(min_ratio * residuals, MIN_RESIDUAL_PX)
    extents = np.hypot(*np.ptp(windows, axis=1).T)
    is_supporting &= residuals < np.maximum(MAX_RELATIVE_RESIDUAL * extents, MIN_RESIDUAL_PX)[:, None]
    if is_supporting.any(axis=1).sum() < min_votes:
        return None
    gains = (original[:, None] - residuals) / (original[:, None] + residuals + MIN_RESIDUAL_PX)
    gain, cadence, phases = _fit_phase(frames, gains, ratio)
    selected = np.arange(len(frames)), phases
    votes = frames[is_supporting[selected]]
    is_opposing = residuals[selected] > np.maximum(min_ratio * original, MIN_RESIDUAL_PX)
    is_opposing |= is_supporting.any(axis=1) & ~is_supporting[selected]  # A pause at another phase.
    if len(votes) < min_votes or is_opposing.sum() > MAX_OPPOSING_FRACTION * len(votes):
        return None
    # A single pause is not a cadence.
    ends = np.array([votes.min(), votes.max() + (windows.shape[1] - 1) * step])
    repeat_count = np.ptp(ends) - np.ptp(cadence.get_source_frames(ends))
    return (gain / rough_count, cadence) if repeat_count >= 2 else None


def _compute_residuals(windows: np.ndarray, step: int, ratio: Fraction, degree: int) -> np.ndarray:
    """Return the (windows, phases) RMS residual of a polynomial, by the phase at a window's first frame."""
    row_count = windows.shape[1]
    products = (windows @ windows.mT).reshape(len(windows), row_count**2)
    return np.sqrt((products @ _build_projections(row_count, step, ratio, degree)).clip(min=0) / row_count)


@lru_cache(256)
def _build_projections(row_count: int, step: int, ratio: Fraction, degree: int) -> np.ndarray:
    """Return (row_count², phases) matrices that project a window onto the residual of its polynomial."""
    frames = step * np.arange(row_count)
    times = np.array([Cadence(ratio, phase).get_source_frames(frames) for phase in range(ratio.denominator)])
    design = (times[..., None] / times.max()) ** np.arange(degree + 1)
    return (np.eye(row_count) - design @ np.linalg.pinv(design)).reshape(len(times), -1).T


def _fit_phase(frames: np.ndarray, gains: np.ndarray, ratio: Fraction) -> tuple[float, Cadence, np.ndarray]:
    """Return the highest total of `gains` at or near `ratio`, its cadence, and each window's column."""
    results = []
    for exact in (ratio, ratio * NTSC_FACTOR, ratio / NTSC_FACTOR):
        period = exact.denominator
        offsets = frames * exact.numerator % period
        columns = np.arange(period) * ratio.denominator // period
        # The total for every phase is a circular cross-correlation, for each column of `gains`.
        histograms = np.array([np.bincount(offsets, column, period) for column in gains.T])
        masks = columns == np.arange(ratio.denominator)[:, None]
        totals = np.fft.irfft((np.fft.rfft(masks) * np.fft.rfft(histograms).conj()).sum(axis=0), period)
        phase = int(totals.argmax())
        score = totals[phase] - MIN_SLIP_GAIN * (exact != ratio)
        results.append((score, Cadence(exact, phase), columns[(offsets + phase) % period]))
    return max(results, key=lambda result: result[0])
