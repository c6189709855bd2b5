"""A target's position on every frame of a clip, including the frames on which it has no box."""

from enum import IntEnum

import numpy as np
from numpy.typing import ArrayLike

from ..model.track import RowSource, RowState, Track

MIN_STEP_INTERVAL_COUNT = 3
"""Fewer intervals before a tracker's rows are no evidence of a frame step."""


class Coverage(IntEnum):
    TRACKED = 0
    UNCERTAIN = 1
    SKIPPED = 2
    """By the frame step."""
    BRIDGED = 3
    """In a short gap between two boxes."""
    MISSING = 4
    """In a long gap, or beyond an end of the track."""
    ABSENT = 5
    """Marked so by the user."""


class TargetPath:
    """Bounds are (left, top, right, bottom) in pixels. `times` are the clip's, in seconds."""

    def __init__(self, track: Track, times: np.ndarray, max_gap_s: float) -> None:
        self.track = track
        self.times = times
        self.frames = np.flatnonzero(track.visible[: len(times)])
        """The frames that have a box."""
        self.coverage = self._classify_frames(max_gap_s)
        """(frames,) a `Coverage` for each frame of the clip."""

    def get_bounds(self, frames: ArrayLike) -> np.ndarray:
        """Return the (..., 4) bounds on `frames`, which have a box."""
        boxes = self.track.boxes[np.asarray(frames)]
        return np.concatenate([boxes[..., :2], boxes[..., :2] + boxes[..., 2:]], axis=-1)

    def interpolate_bounds(self, frames: ArrayLike) -> np.ndarray:
        """Return the (..., 4) bounds on any `frames`: linear in time in a gap, and constant beyond an end."""
        before, after = find_neighbours(self.frames, frames)
        interval = np.maximum(self.times[after] - self.times[before], 1e-9)
        weight = np.clip((self.times[np.asarray(frames)] - self.times[before]) / interval, 0, 1)[..., None]
        return (1 - weight) * self.get_bounds(before) + weight * self.get_bounds(after)

    def _classify_frames(self, max_gap_s: float) -> np.ndarray:
        rows = self.track.rows[: len(self.times)]
        frames = np.arange(len(self.times))
        coverage = np.full(len(frames), Coverage.MISSING, np.uint8)
        if len(self.frames):
            before, after = find_neighbours(self.frames, frames)
            coverage[(before < after) & (self.times[after] - self.times[before] <= max_gap_s)] = (
                Coverage.BRIDGED
            )
            filled = np.flatnonzero(rows["status"] != RowState.EMPTY)
            intervals = np.diff(filled)[rows["origin"][filled[1:]] == RowSource.TRACKER]
            step = np.median(intervals) if len(intervals) >= MIN_STEP_INTERVAL_COUNT else 1
            before, after = find_neighbours(filled, frames)
            has_box = self.track.visible
            is_within_step = (after - before <= step) & (np.abs(frames - before) < step)
            coverage[has_box[before] & has_box[after] & is_within_step] = Coverage.SKIPPED
        row_coverage = coverage[: len(rows)]
        row_coverage[rows["status"] == RowState.TRACKED] = Coverage.TRACKED
        row_coverage[rows["status"] == RowState.UNCERTAIN] = Coverage.UNCERTAIN
        row_coverage[rows["origin"] == RowSource.ABSENT] = Coverage.ABSENT
        return coverage


def find_neighbours(knots: np.ndarray, frames: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Return the ascending `knots` at or before, and at or after, each frame. Beyond an end, both are it."""
    before = np.maximum(knots.searchsorted(frames, "right") - 1, 0)
    after = np.minimum(knots.searchsorted(frames), len(knots) - 1)
    return knots[before], knots[after]


def compute_hull(bounds: ArrayLike) -> np.ndarray:
    """Return the (..., 4) bounds that contain all of (count, ..., 4) `bounds`."""
    bounds = np.asarray(bounds)
    return np.concatenate([bounds[..., :2].min(axis=0), bounds[..., 2:].max(axis=0)], axis=-1)


def format_frame_ranges(frames: np.ndarray) -> str:
    """Return the ascending `frames` as text such as "3, 10-19"."""
    runs = np.split(frames, np.flatnonzero(np.diff(frames) > 1) + 1)
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
