"""Selects the frames that playback must track: those with no row, and those whose row is outdated.

Keyframes, runs and changes of tracker take sequence numbers from one counter. A tracker's row is outdated if
its run is older than the target's tracker choice, or than the preceding keyframe in playback order.
"""

from dataclasses import dataclass

import numpy as np

from ...trackers import Box
from .document import Document
from .spans import find_next_frame
from .target import Keyframe, Run, Target, TrackerChoice
from .track import RowSource, RowState, Track, has_box, is_outdated

MAX_REFERENCE_COUNT = 4


@dataclass(frozen=True)
class Resumption:
    """An earlier run that ends on `frame`, just before a segment, and could continue through it."""

    number: int
    """The run's sequence number."""
    run: Run
    frame: int
    box: Box


@dataclass(frozen=True)
class TrackingSegment:
    """Consecutive playback frames in which one run tracks one target."""

    target: int
    """The target's id."""
    frames: range
    number: int
    """The run's sequence number."""
    run: Run
    resumption: Resumption | None = None


def get_frame_grid(start: int, stop: int, step: int) -> range:
    """Return the multiples of `step` strictly between `start` and `stop`, in the direction of its sign."""
    return range((start // step + 1) * step, stop, step)


def create_run(tracker: TrackerChoice, track: Track, anchor: int, frames: range) -> Run:
    """Return the run through `frames` from the box on `anchor`.

    Its reference is the next keyframe in its direction, so that a span between two keyframes depends on no
    others. Beyond the last keyframe, the references are the nearest ones.
    """
    keyframes = track.keyframes
    next_keyframe = find_next_frame(keyframes, anchor, frames.step)
    others = keyframes[keyframes != anchor][:: -1 if frames.step > 0 else 1]
    nearest = others[:MAX_REFERENCE_COUNT].tolist() if next_keyframe is None else [next_keyframe]
    references = tuple(Keyframe(frame, track.get_box(frame)) for frame in nearest)
    mask = track.get_selected_mask(anchor)
    return Run(tracker, anchor, track.get_box(anchor), frames.start, frames.step, references, mask)


def find_run(document: Document, target: Target, frame_index: int) -> Run | None:
    """Return the run that made the row of `target` on a frame, or would start there."""
    row = target.track.rows[frame_index]
    if row["origin"] == RowSource.KEYFRAME:
        grid = get_frame_grid(frame_index, frame_index, document.settings.frame_step)
        return create_run(target.tracker, target.track, frame_index, grid)
    return document.runs.get(int(row["run"]))


def plan_segments(
    document: Document, target: Target, frames: range, *, include_current: bool = False
) -> list[TrackingSegment]:
    """Return the segments of `target` to track in `frames`, which is from `get_frame_grid`.

    `include_current` includes up-to-date rows.
    """
    if not frames:
        return []
    step = frames.step
    direction = 1 if step > 0 else -1
    is_visited = target.track.by_user
    is_visited[:: abs(step)] = True
    visited_frames = np.flatnonzero(is_visited)[::direction]
    rows = target.track.rows[::step] if step == direction else target.track.rows.take(visited_frames)
    # Plain values, since NumPy would widen a whole column to compare it with an enum.
    is_user_row = rows["origin"] != RowSource.TRACKER.value
    is_empty = rows["status"] == RowState.EMPTY.value

    edit_indices = np.flatnonzero(is_user_row)
    rows_per_edit = np.diff(edit_indices, prepend=0, append=len(rows))
    preceding_edit_numbers = np.append(0, rows["run"][edit_indices]).repeat(rows_per_edit)
    is_superseded = is_outdated(rows, preceding_edit_numbers)
    is_pending = (
        include_current | is_empty | is_superseded | is_outdated(rows, target.tracker_sequence_number)
    )
    min_frame, max_frame = sorted((frames[0], frames[-1]))
    min_frame = max(min_frame, target.first)
    max_frame = max_frame if target.last is None else min(max_frame, target.last)
    is_pending &= ~is_user_row & (visited_frames >= min_frame) & (visited_frames <= max_frame)

    # A segment starts after a row. After a row that a keyframe has superseded, it starts only if empty.
    can_precede = ~is_empty & (rows["origin"] != RowSource.ABSENT.value)
    is_start = is_pending[1:] & can_precede[:-1] & (is_empty[1:] | ~is_superseded[:-1] | include_current)
    starts = np.flatnonzero(is_start) + 1
    boundaries = np.append(np.flatnonzero(~is_pending), len(rows))
    stops, first_indices = np.unique(boundaries[boundaries.searchsorted(starts)], return_index=True)
    segments = []
    for start, stop in zip(starts[first_indices], stops, strict=True):
        segment_frames = range(visited_frames[start], visited_frames[stop - 1] + direction, step)
        if segment := _create_segment(document, target, int(visited_frames[start - 1]), segment_frames):
            segments.append(segment)
    return segments


def _create_segment(
    document: Document, target: Target, previous_frame: int, frames: range
) -> TrackingSegment | None:
    rows = target.track.rows
    direction = 1 if frames.step > 0 else -1
    # If the target is lost, a new tracker starts on the last frame that has a box.
    preceding_rows = rows[previous_frame::-direction]
    distance = 0 if has_box(preceding_rows[0]) else int(has_box(preceding_rows).argmax())
    if not has_box(preceding_rows[distance]):
        return None
    anchor = previous_frame - direction * distance
    run = create_run(target.tracker, target.track, anchor, frames)

    previous_row = rows[previous_frame]
    previous_number = int(previous_row["run"])
    previous_run = document.runs.get(previous_number)
    resumption = None
    if (
        previous_run
        and previous_run.step == frames.step
        # They differ if a default has changed since the run was saved.
        and previous_run.tracker == target.tracker
        and not is_outdated(previous_row, target.tracker_sequence_number)
    ):
        resumption = Resumption(
            previous_number, previous_run, previous_frame, Box(*previous_row["box"].tolist())
        )
    return TrackingSegment(target.id, frames, document.next_sequence_number(), run, resumption)
