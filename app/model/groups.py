"""Edits of several targets at once. Each is one undo step; an invalid one raises ValueError."""

import math
from collections.abc import Sequence

import numpy as np

from ...trackers import Box
from .document import Document
from .edits import check_target_count, create_target, put_keyframe, replace_target
from .history import History
from .spans import find_next_frame
from .target import Target
from .track import RowSource, Track, has_box


def add_similar_targets(history: History, model: Target, frame: int, boxes: Sequence[Box]) -> list[Target]:
    """Add a target for each of `boxes` on `frame`, with the tracker and the label of `model`."""
    check_target_count(history, len(boxes))
    history.begin("Find Similar")
    targets = []
    for box in boxes:
        targets.append(replace_target(history, create_target(history, "", model.tracker), label=model.label))
        put_keyframe(history, targets[-1], frame, box)
    return targets


def list_swap_partners(document: Document, target: Target, frame: int) -> list[Target]:
    """Return the other targets that have a box on `frame`, the nearest to `target` first."""
    others = [
        other for other in document.targets if other.id != target.id and has_box(other.track.rows[frame])
    ]
    if not (others and has_box(target.track.rows[frame])):
        raise ValueError(f"to swap identities, {target.name} and another target need a box on frame {frame}")
    centre = target.track.get_box(frame).centre
    return sorted(others, key=lambda other: math.dist(centre, other.track.get_box(frame).centre))


def swap_identities(history: History, first: Target, second: Target, frame: int) -> range:
    """Exchange the targets' rows from `frame` up to the next keyframe of either. Return those frames."""
    document = history.document
    keyframes = np.union1d(first.track.keyframes, second.track.keyframes)
    stop = find_next_frame(keyframes, frame, 1)
    frames = range(frame, document.frame_count if stop is None else stop)
    history.begin("Swap Identities")
    if stop is None:
        replace_target(history, first, last=second.last)
        replace_target(history, second, last=first.last)
    sources = second.track.copy(), first.track.copy()
    for target, source in zip((first, second), sources, strict=True):
        history.edit_rows(target.track, frames.start, frames.stop)
        _copy_frames(source, target.track, frames)
        _renumber_runs(document, target.track.rows[frames.start : frames.stop])
    return frames


def _copy_frames(source: Track, destination: Track, frames: range) -> None:
    destination.set_rows(np.arange(frames.start, frames.stop), source.rows[frames.start : frames.stop])
    for name, column in source.columns.items():
        value_frames, values = column.to_arrays()
        is_selected = (value_frames >= frames.start) & (value_frames < frames.stop)
        if is_selected.any():
            destination.set_values(name, value_frames[is_selected], values[is_selected])


def _renumber_runs(document: Document, rows: np.ndarray) -> None:
    """With their old numbers, the rows could count as older than their new target's last keyframe."""
    is_tracker_row = (rows["origin"] == RowSource.TRACKER) & (rows["run"] > 0)
    for number in np.unique(rows["run"][is_tracker_row]).tolist():
        new_number = document.next_sequence_number()
        rows["run"][is_tracker_row & (rows["run"] == number)] = new_number
        if run := document.runs.get(number):
            document.runs[new_number] = run
