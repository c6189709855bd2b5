"""Tracks that were read from a file, and adding them to a document."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from .edits import check_target_count, create_target, replace_target
from .history import History
from .target import TrackerChoice
from .track import RowSource, has_box


@dataclass(frozen=True)
class ImportedTrack:
    name: str
    label: str
    frames: np.ndarray
    """Ascending, and not empty."""
    rows: np.ndarray
    """Of the type `ROW`, one for each of `frames`."""
    is_complete: bool = True
    """Whether the target exists only from the first of `frames` to the last."""


def import_tracks(history: History, tracks: Sequence[ImportedTrack], tracker: TrackerChoice) -> None:
    """Add a target for each track, as one undo step. `tracker` is for their corrections."""
    document = history.document
    check_target_count(history, len(tracks))
    history.begin("Import Tracks")
    if not document.targets:
        history.set_settings(replace(document.settings, frame_step=_find_frame_step(tracks)))
    for imported in tracks:
        target = create_target(history, imported.name, tracker)
        first, last = imported.frames[[0, -1]].tolist()
        history.edit_rows(target.track, first, last + 1)
        target.track.set_rows(imported.frames, imported.rows)
        target = replace_target(history, target, label=imported.label)
        if imported.is_complete:
            reaches_end = last + document.settings.frame_step >= document.frame_count
            replace_target(history, target, first=first, last=None if reaches_end else last)


def _find_frame_step(tracks: Sequence[ImportedTrack]) -> int:
    """Return the step of the tracker's rows, so that playback tracks no frame between them."""
    masks = (has_box(track.rows) & (track.rows["origin"] == RowSource.TRACKER) for track in tracks)
    frames = np.unique(
        np.concatenate([track.frames[mask] for track, mask in zip(tracks, masks, strict=True)])
    )
    return int(np.gcd.reduce(frames)) if len(frames) > 2 else 1
