"""Tracks with known contents."""

import numpy as np

from dcftrack.app.model.track import RowSource, RowState, Track


def make_track_from_centres(centres, lost=(), size=(20, 10)):
    """A track that starts with a keyframe and has a row on every frame."""
    track = Track(len(centres))
    track.boxes[:, :2], track.boxes[:, 2:] = centres - np.divide(size, 2), size
    track.confidence[:], track.status[:], track.origin[:1] = 0.75, RowState.TRACKED, RowSource.KEYFRAME
    track.status[list(lost)] = RowState.LOST
    return track
