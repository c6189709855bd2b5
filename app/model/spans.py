"""Searches a track for low-confidence spans and for spans between keyframes."""

from collections.abc import Iterable

import numpy as np

from .target import Target
from .track import RowState, Track


def find_low_confidence_spans(track: Track) -> np.ndarray:
    """Return the (spans, 2) first and last frames of the spans of uncertain or lost tracker rows."""
    frames = np.flatnonzero(track.filled)
    is_low_confidence = ((track.status != RowState.TRACKED) & ~track.by_user)[frames]
    edges = np.flatnonzero(np.diff(is_low_confidence, prepend=False, append=False)).reshape(-1, 2)
    return frames[edges - (0, 1)]


def find_low_confidence_span(track: Track, frame: int) -> range | None:
    spans = find_low_confidence_spans(track)
    enclosing = spans[(spans[:, 0] <= frame) & (frame <= spans[:, 1])]
    return range(enclosing[0, 0], enclosing[0, 1] + 1) if len(enclosing) else None


def find_next_frame(frames: np.ndarray, frame: int, direction: int) -> int | None:
    """Return the nearest of the ascending `frames` after `frame` in `direction`, which is 1 or -1."""
    candidates = frames[frames > frame] if direction > 0 else frames[frames < frame][::-1]
    return int(candidates[0]) if len(candidates) else None


def find_next_low_confidence(
    targets: Iterable[Target], frame: int, direction: int
) -> tuple[int, Target] | None:
    """Return the first frame and the target of the next low-confidence span in `direction`."""
    starts = (
        (find_next_frame(find_low_confidence_spans(target.track)[:, 0], frame, direction), target)
        for target in targets
    )
    candidates = [(start, target) for start, target in starts if start is not None]
    return min(candidates, key=lambda item: abs(item[0] - frame), default=None)


def find_keyframe_span(track: Track, frame: int, direction: int) -> tuple[int, int] | None:
    """Return the last keyframe up to `frame` in `direction`, and the next user row or out-of-range frame."""
    start = find_next_frame(track.keyframes, frame + direction, -direction)
    if start is None:
        return None
    stop = find_next_frame(np.flatnonzero(track.by_user), start, direction)
    return start, stop if stop is not None else len(track) if direction > 0 else -1
