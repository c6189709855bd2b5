"""A target's totals: distance, speed, immobility and visits to zones."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .kinematics import Motion, label_spans
from .zones import Zone

IMMOBILE_LENGTHS_PER_S = 0.25
"""The automatic immobility threshold, in target lengths per second: 2 cm/s for an 8 cm mouse."""
EXIT_MARGIN_LENGTHS = 0.1
MIN_EXIT_MARGIN_PX = 3.0
"""A visit ends once the target is further from the zone than both margins."""
MAX_BRIDGED_LOSS_S = 0.5
"""A loss of up to this duration between two positions in a zone counts as time in it."""


@dataclass(frozen=True)
class ZoneSummary:
    name: str
    time_s: float
    entry_count: int
    latency_s: float
    """From the target's first row to its first position in the zone. NaN without an entry."""


@dataclass(frozen=True)
class Summary:
    """Lengths are in the calibration's unit. A speed that cannot be measured is NaN."""

    duration_s: float
    tracked_s: float
    lost_s: float
    """The part of `duration_s` without a position."""
    distance: float
    mean_speed: float
    peak_speed: float
    immobile_s: float
    immobility_threshold: float
    zones: tuple[ZoneSummary, ...]


def compute_row_durations(frames: np.ndarray, frame_times: np.ndarray) -> np.ndarray:
    """Return the (rows,) time until the next row. Before a gap and at the end, it is the mean interval."""
    if len(frames) == 0:
        return np.zeros(0)
    times = frame_times[frames]
    intervals = np.diff(times)
    is_contiguous = np.diff(label_spans(frames, np.ones(len(frames), bool), times)) == 0
    if is_contiguous.any():
        mean_interval = intervals[is_contiguous].mean()
    else:
        mean_interval = np.ptp(frame_times) / max(len(frame_times) - 1, 1)
    return np.r_[np.where(is_contiguous, intervals, np.minimum(intervals, mean_interval)), mean_interval]


def summarise_motion(
    motion: Motion,
    points: np.ndarray,
    zones: Sequence[Zone],
    target_length_px: float,
    pixel_length: float = 1.0,
    immobility_threshold: float | None = None,
) -> Summary:
    """`points` are the (rows, 2) scene pixels of the rows of `motion`."""
    if immobility_threshold is None:
        immobility_threshold = IMMOBILE_LENGTHS_PER_S * target_length_px * pixel_length
    start_time = motion.times[0] if len(motion.times) else 0.0
    all_durations = compute_row_durations(motion.frames, motion.frame_times)
    duration_s = float((motion.times[-1:] - start_time + all_durations[-1:]).sum())
    rows = np.flatnonzero(motion.span >= 0)
    times = motion.times[rows] - start_time
    durations = all_durations[rows]
    speeds = np.hypot(*motion.velocity.T)[rows]
    tracked_s = float(durations.sum())
    path_duration_s = float(np.diff(times)[np.diff(motion.span[rows]) == 0].sum())
    margin_px = max(EXIT_MARGIN_LENGTHS * target_length_px, MIN_EXIT_MARGIN_PX)
    points = points.take(rows, axis=0)
    losses = np.diff(times) - durations[:-1]
    bridged_losses = np.where(losses <= MAX_BRIDGED_LOSS_S + 1e-9, losses, 0)
    zone_summaries = []
    for zone in zones:
        distances = zone.compute_distances(points)
        is_inside = distances == 0
        time_s = durations.sum(where=is_inside) + bridged_losses.sum(where=is_inside[:-1] & is_inside[1:])
        # Hysteresis: a position in the margin neither starts nor ends a visit.
        states = is_inside[is_inside | (distances > margin_px)]
        entry_count = int(np.count_nonzero(states[1:] & ~states[:-1]) + states[:1].sum())
        latency_s = float(times[is_inside.argmax()]) if entry_count else math.nan
        zone_summaries.append(ZoneSummary(zone.name, float(time_s), entry_count, latency_s))
    return Summary(
        duration_s=duration_s,
        tracked_s=tracked_s,
        lost_s=max(duration_s - tracked_s, 0.0),
        distance=motion.distance,
        mean_speed=motion.distance / path_duration_s if path_duration_s else math.nan,
        peak_speed=float(np.fmax.reduce(speeds, initial=math.nan)),
        immobile_s=float(durations.sum(where=speeds < immobility_threshold)),
        immobility_threshold=immobility_threshold,
        zones=tuple(zone_summaries),
    )
