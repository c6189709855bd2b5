"""One continuous heading for a track whose trackers each measured it from their own start.

Rows with the same `heading_reference` are consistent with each other. Each reference gets an offset that
joins its rows to those before it. The offsets are not stored, since any edit can change a later one.
"""

from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from .track import NO_HEADING, Track, has_box, has_heading

MIN_ASPECT_RATIO = 1.25
"""The long axis of a rounder mask is arbitrary."""
MAX_AXIS_ERROR_DEGREES = 20


@dataclass(frozen=True)
class HeadingStitcher:
    """Converts a track's stored headings to continuous ones. The default instance leaves them unchanged."""

    offsets: dict[int, float] = field(default_factory=dict)
    """In degrees, by heading reference."""
    user_frames: np.ndarray = field(default_factory=lambda: np.zeros(0, int))
    """The ascending keyframes and interpolated frames that have no stored heading."""
    user_headings: np.ndarray = field(default_factory=lambda: np.zeros(0))
    """Interpolated between their neighbours. NaN beside a tracker's row without a heading."""

    @classmethod
    def from_track(cls, track: Track) -> HeadingStitcher:
        """Takes time proportional to the length of `track`."""
        is_measured = has_heading(track.rows)
        if not is_measured.any():
            return cls()
        offsets = _compute_offsets(track, np.flatnonzero(is_measured))
        is_missing = track.by_user & ~is_measured
        user_frames = np.flatnonzero(track.visible & is_missing)
        knots = np.flatnonzero(track.visible & ~is_missing)
        knot_headings = cls(offsets).get_headings(track, knots)
        return cls(offsets, user_frames, np.interp(user_frames, knots, knot_headings))

    def get_headings(self, track: Track, frames: np.ndarray) -> np.ndarray:
        """Return the headings on `frames`, in degrees clockwise. NaN if lost, or without an estimate."""
        rows = track.rows.take(frames)
        references, indices = np.unique(rows["heading_reference"], return_inverse=True)
        offsets = np.array([self.offsets.get(reference, 0.0) for reference in references.tolist()])
        headings = np.where(has_heading(rows), rows["heading"] + offsets[indices], np.nan)
        if len(self.user_frames):
            indices = self.user_frames.searchsorted(frames).clip(max=len(self.user_frames) - 1)
            is_interpolated = (self.user_frames[indices] == frames) & has_box(rows) & np.isnan(headings)
            headings[is_interpolated] = self.user_headings[indices[is_interpolated]]
        return headings

    def covers_frames(self, track: Track, frames: np.ndarray) -> bool:
        """Return whether there is an offset for each heading reference on `frames`."""
        return set(track.rows["heading_reference"][frames].tolist()) <= {NO_HEADING, *self.offsets}


def _compute_offsets(track: Track, frames: np.ndarray) -> dict[int, float]:
    """`frames` are those that have a heading."""
    references = track.rows["heading_reference"][frames]
    headings = track.rows["heading"][frames]
    bounds = [0, *(np.flatnonzero(np.diff(references)) + 1).tolist(), len(frames)]
    offsets: dict[int, float] = {}
    axis_offset = None
    previous = None
    for start, stop in pairwise(bounds):
        span = slice(start, stop)
        if (reference := int(references[start])) not in offsets:
            offset = 0.0
            if previous:
                turn = _estimate_turn(frames, headings, previous, span)
                offset = offsets[references[start - 1]] + headings[start - 1] + turn - headings[start]
            # Headings along the long axis are absolute but for half turns, so they do not inherit drift.
            if any(is_along_long_axis(track, int(frames[index])) for index in (start, stop - 1)):
                axis_offset = offset if axis_offset is None else axis_offset
                offset = axis_offset + 180 * round((offset - axis_offset) / 180)
            offsets[reference] = float(offset)
        previous = span
    return offsets


def _estimate_turn(frames: np.ndarray, headings: np.ndarray, before: slice, after: slice) -> float:
    """Return the turn in the gap between two spans, at the rate that both sustain for as long as the gap."""
    end, start = frames[before][-1], frames[after][0]
    gap = start - end
    rates = []
    for span, window in ((before, (end - gap, end)), (after, (start, start + gap))):
        first, last = np.clip(window, frames[span][0], frames[span][-1])
        if last > first:
            first_heading, last_heading = np.interp((first, last), frames[span], headings[span])
            rates.append((last_heading - first_heading) / (last - first))
    return float(gap * np.clip(0, min(rates), max(rates))) if rates else 0.0


def is_along_long_axis(track: Track, frame: int) -> bool:
    box = track.get_rotated_box(frame)
    if box is None or max(box.w, box.h) < MIN_ASPECT_RATIO * min(box.w, box.h):
        return False
    axis = box.angle if box.w > box.h else box.angle + 90
    return abs((track.rows["heading"][frame] - axis + 90) % 180 - 90) < MAX_AXIS_ERROR_DEGREES
