"""Frame times: exact where the container rounded them, and described where they are irregular."""

from collections.abc import Iterable
from fractions import Fraction

import numpy as np


def compute_exact_times(timestamps: np.ndarray, time_base: Fraction, rates: Iterable[Fraction]) -> np.ndarray:
    """Seconds since the first of the ascending `timestamps`, whose unit is `time_base` seconds.

    Containers round timestamps, Matroska to the millisecond, and a derivative would amplify that. If
    one of the constant `rates` fits every timestamp to within the rounding, its times are returned.
    """
    times = (timestamps - timestamps[0]) * float(time_base.numerator) / time_base.denominator
    for rate in rates:
        frame_indices = np.rint(times * float(rate))
        constant_rate_times = frame_indices * rate.denominator / rate.numerator
        is_close = np.abs(constant_rate_times - times).max() <= float(time_base) * 1.001
        if is_close and rate * time_base < 0.5 and np.all(np.diff(frame_indices) > 0):
            return constant_rate_times
    return times


def describe_timing(times: np.ndarray) -> tuple[str, ...]:
    """A sentence on missing frames or a varying rate, if the intervals of `times` show either."""
    intervals = np.diff(times)
    if len(intervals) < 2:
        return ()
    ratios = intervals / np.median(intervals)
    irregular = np.flatnonzero(np.abs(ratios - 1) > 0.2)
    if len(irregular) == 0:
        return ()
    if len(irregular) <= 5 and np.all(ratios[irregular] > 1.5):
        indices = ", ".join(map(str, irregular))
        description = f"The video has a gap in time after frame {indices}"
    else:
        min_fps, max_fps = 1 / np.percentile(intervals, [98, 2])
        description = f"The frame rate varies, from about {min_fps:.4g} to {max_fps:.4g} frames a second"
    return (f"{description}; each frame's own timestamp is used.",)
