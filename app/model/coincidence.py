"""Two targets on one object: at most one of them is right, and neither tracker can tell which."""

from collections.abc import Sequence

import numpy as np

from ..analysis.overlap import compute_iou
from .track import ROW, RowSource, RowState, Track, has_box

MIN_OVERLAP = 0.5
"""The intersection over union above which two boxes coincide."""
MAX_CONFIDENCE = 0.5
"""The highest confidence of an uncertain row."""


def find_coinciding(tracks: Sequence[Track], frame: int) -> list[Track]:
    """Return the tracks whose `tracked` row on `frame` coincides with the row of another target.

    Targets that the user put on one object, as to compare trackers, do not count against each other.
    """
    if len(tracks) < 2:
        return []
    rows = np.frombuffer(b"".join(track.rows[frame : frame + 1].tobytes() for track in tracks), ROW)
    candidates = _find_candidates(rows["box"])
    if not len(candidates):
        return []
    tracks = [tracks[index] for index in candidates.tolist()]
    rows = rows[candidates]
    is_visible = has_box(rows)
    coincides = (
        (compute_iou(rows["box"][:, None], rows["box"][None]) > MIN_OVERLAP)
        & is_visible
        & ~np.eye(len(tracks), dtype=bool)
    )
    coincides &= ((rows["status"] == RowState.TRACKED) & (rows["origin"] == RowSource.TRACKER))[:, None]
    return [
        tracks[index]
        for index in np.flatnonzero(coincides.any(axis=1)).tolist()
        if not all(
            _share_keyframe(tracks[index], tracks[other])
            for other in np.flatnonzero(coincides[index]).tolist()
        )
    ]


def mark_uncertain(track: Track, frame: int) -> None:
    track.status[frame] = RowState.UNCERTAIN
    track.confidence[frame] = min(track.confidence[frame], MAX_CONFIDENCE)


def mark_coinciding(tracks: Sequence[Track], frame: int) -> None:
    """For tracks that have no undo history."""
    for track in find_coinciding(tracks, frame):
        mark_uncertain(track, frame)


def _find_candidates(boxes: np.ndarray) -> np.ndarray:
    """Return the indices of the `boxes` that may coincide with another, which keeps 1,000 targets cheap.

    Boxes whose intersection over union exceeds 0.5 each contain the other's centre.
    """
    contains_centre = ~np.eye(len(boxes), dtype=bool)
    for axis in (0, 1):
        low = boxes[:, axis, None]
        size = boxes[:, axis + 2, None]
        centres = np.ascontiguousarray((low + size / 2).T)
        contains_centre &= (low < centres) & (centres < low + size)
    return np.flatnonzero(contains_centre.any(axis=0) & contains_centre.any(axis=1))


def _share_keyframe(first: Track, second: Track) -> bool:
    frames = np.intersect1d(first.keyframes, second.keyframes)
    return bool((compute_iou(first.boxes[frames], second.boxes[frames]) > MIN_OVERLAP).any())
