"""Ground truth as a track."""

import numpy as np

from .track import RowSource, RowState, Track


def create_ground_truth_track(boxes: np.ndarray, first: int, frame_count: int) -> Track:
    """Return a track with (rows, 4) `boxes` from frame `first` on. A box of NaN means an absent target."""
    if first + len(boxes) > frame_count:
        raise ValueError(
            f"the file has {len(boxes)} boxes, but there are only {frame_count - first} frames for them"
        )
    track = Track(frame_count)
    rows = track.rows[first : first + len(boxes)]
    is_absent = np.isnan(boxes).any(axis=1)
    rows["box"] = np.nan_to_num(boxes)
    rows["confidence"] = ~is_absent
    rows["status"] = np.where(is_absent, RowState.LOST, RowState.TRACKED)
    rows["origin"] = np.where(is_absent, RowSource.ABSENT, RowSource.KEYFRAME)
    return track
