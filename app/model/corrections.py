"""Plans the spans that a keyframe or a re-detection outdates, and stores their new rows."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ...trackers import Box, Result
from .document import PendingSpan
from .plan import create_run, get_frame_grid
from .spans import find_next_frame
from .target import Run, Target, TrackerChoice
from .track import RowSource, RowState, Track, has_box

CONFIRMATION_ROW_COUNT = 5
"""This many consecutive `tracked` rows confirm a re-detection."""


@dataclass(frozen=True)
class Span:
    """Frames of one target, and the runs that track them."""

    target_id: int
    frames: range
    """In the order of `run`. They exclude the anchors."""
    run: Run
    opposite_run: Run | None = None
    """For a span between two keyframes, the run from the other one."""
    is_gap: bool = False
    """Whether `run` starts from a re-detection, and may replace only lost rows."""
    box_before_gap: Box | None = None
    """The target's box on the last of a gap's `frames`, unless the track begins with the loss."""
    end: int | None = None
    """The keyframe after `frames`, on which `run` arrives."""
    existing_rows: np.ndarray | None = field(default=None, compare=False)
    """A copy of the rows on `visited_frames`, for a correction: a span that ends where `run` rejoins them."""

    @property
    def visited_frames(self) -> list[int]:
        return [self.run.anchor, *self.frames, *([] if self.end is None else [self.end])]

    @property
    def runs(self) -> tuple[Run, ...]:
        return (self.run, self.opposite_run) if self.opposite_run else (self.run,)

    @property
    def is_open(self) -> bool:
        """Whether only one end has a keyframe, so that each result is final at once."""
        return not (self.opposite_run or self.is_gap or self.existing_rows is not None)


class SpanRows(NamedTuple):
    """The final rows of a span that is not open."""

    span: Span
    track: Track
    """The rows on `span.visited_frames`. Those of a gap or a correction may end early.

    Their fields `run` and `heading_reference` are 1 + an index of `span.runs`, or 2 for an existing row's.
    """


def create_span(
    target_id: int, tracker: TrackerChoice, track: Track, anchor: int, frames: range, end: int | None = None
) -> Span:
    """Return the span of `frames` between the keyframes `anchor` and `end`, or beyond `anchor` alone."""
    opposite_run = None if end is None else create_run(tracker, track, end, frames[::-1])
    return Span(target_id, frames, create_run(tracker, track, anchor, frames), opposite_run, end=end)


def plan_span(target: Target, pending: PendingSpan, frame_step: int) -> Span | None:
    """Return what is to be tracked for `pending`, or None if an edit has made that unnecessary."""
    track = target.track
    _, frame, direction = pending
    step = (direction or 1) * frame_step
    if track.origin[frame] != RowSource.KEYFRAME:
        is_fitted_later = find_enclosing_keyframe(track, frame) is not None
        return None if is_fitted_later else find_gap(target.id, target.tracker, track, frame, -step)
    stop = find_next_frame(np.flatnonzero(track.by_user), frame, direction or 1)
    end = stop if stop is not None and track.origin[stop] == RowSource.KEYFRAME else None
    frames = get_frame_grid(frame, stop if stop is not None else len(track) if step > 0 else -1, step)
    is_empty = track.status.take(np.arange(frames.start, frames.stop, step)) == RowState.EMPTY.value
    if end is not None and frames and (not direction or is_empty.any()):
        first, last = sorted((frame, end))
        frames = get_frame_grid(first, last, frame_step)
        return create_span(target.id, target.tracker, track, first, frames, last)

    # A correction replaces only existing rows. Playback tracks the empty ones.
    frames = frames[: np.append(is_empty, True).argmax()]
    return _plan_correction(target, frame, frames, end) if frames and direction else None


def _plan_correction(target: Target, anchor: int, frames: range, end: int | None) -> Span:
    """Limit `frames` to those that can share the error that the keyframe on `anchor` corrects."""
    track = target.track
    run = create_run(target.tracker, track, anchor, frames)
    is_visible = has_box(track.rows.take(np.arange(frames.start, frames.stop, frames.step)))
    # The rows after a loss are from a re-detection, so the keyframe is no evidence against them.
    row_count = int(np.append(is_visible[1:] > is_visible[:-1], True).argmax()) + 1
    span = Span(target.id, frames[:row_count], run, end=end if row_count == len(frames) else None)
    return replace(span, existing_rows=track.rows.take(span.visited_frames))


def find_enclosing_keyframe(track: Track, frame: int) -> int | None:
    """Return the keyframe before `frame`, if the nearest user rows on both sides are keyframes."""
    user_frames = np.flatnonzero(track.by_user)
    ends = [find_next_frame(user_frames, frame, direction) for direction in (-1, 1)]
    is_enclosed = all(end is not None and track.origin[end] == RowSource.KEYFRAME for end in ends)
    return ends[0] if is_enclosed else None


def find_gap(target_id: int, tracker: TrackerChoice, track: Track, frame: int, step: int) -> Span | None:
    """If the row on `frame` confirms a re-detection by a run with `step`, return the gap before it.

    It takes constant time on any other row.
    """
    earlier_frames = range(frame, -1 if step > 0 else len(track), -step)
    states = track.status
    if (
        len(earlier_frames) <= CONFIRMATION_ROW_COUNT
        or states[earlier_frames[CONFIRMATION_ROW_COUNT]] == RowState.TRACKED.value
    ):
        return None
    tracked_count = last_lost_index = 0
    for index, earlier_frame in enumerate(earlier_frames):
        state = int(states[earlier_frame])
        if state != RowState.TRACKED and index < CONFIRMATION_ROW_COUNT:
            return None
        tracked_count = tracked_count + 1 if state == RowState.TRACKED else 0
        is_before_gap = index >= CONFIRMATION_ROW_COUNT == tracked_count
        if is_before_gap or state == RowState.EMPTY or track.origin[earlier_frame] != RowSource.TRACKER:
            break
        if state == RowState.LOST:
            last_lost_index = index
    if not last_lost_index:
        return None
    frames = earlier_frames[1 : last_lost_index + 2]
    box_before_gap = track.get_box(frames[-1]) if has_box(track.rows[frames[-1]]) else None
    frames = frames if box_before_gap else frames[:last_lost_index]
    run = create_run(tracker, track, frame, frames)
    return Span(target_id, frames, run, is_gap=True, box_before_gap=box_before_gap)


def store_run_result(
    track: Track, frame: int, result: Result, initial_result: Result, run: Run, number: int
) -> None:
    """Write an update of `run`, whose sequence number is `number`. The first also completes its keyframe."""
    if frame == run.first and track.origin[run.anchor] == RowSource.KEYFRAME:
        track.set_initial_result(run.anchor, initial_result, number)
    track.set_result(frame, result, run=number)
    track.align_headings(np.array([frame]), run.anchor, initial_result.heading)


def store_span_rows(track: Track, span_rows: SpanRows, run_numbers: list[int]) -> np.ndarray:
    """Write to `track`, with a sequence number for each run. Return the ascending frames of the new rows."""
    span, source = span_rows
    source_frames = np.array(span.visited_frames[: len(source)])
    is_new = track.origin[source_frames] == RowSource.TRACKER
    if span.is_gap:
        is_new &= track.status[source_frames] == RowState.LOST
    if not span.opposite_run:
        is_new &= source.visible
    indices = np.flatnonzero(is_new)[:: 1 if span.frames.step > 0 else -1]
    frames = source_frames[indices]
    rows = source.rows[indices]
    # A correction's rows that follow the existing ones keep their masks.
    is_existing = rows["run"] > len(run_numbers)
    for name in ("run", "heading_reference"):
        numbers = np.take([0, *run_numbers], rows[name], mode="clip")
        rows[name] = np.where(rows[name] > len(run_numbers), track.rows[name][frames], numbers)
    track.rows[frames] = rows
    track.remove_values(frames[~is_existing], track.columns)

    for position, (run, number) in enumerate(zip(span.runs, run_numbers, strict=True)):
        initial_result = source.get_result(position * (len(source) - 1))
        assert initial_result
        if not span.is_gap:
            track.set_initial_result(run.anchor, initial_result, number)
        track.align_headings(frames[rows["heading_reference"] == number], run.anchor, initial_result.heading)
    for name, column in source.columns.items():
        value_indices, values = column.to_arrays()
        is_keyframe = track.origin[source_frames] == RowSource.KEYFRAME
        is_stored = is_new | is_keyframe & np.isin(source_frames, [run.anchor for run in span.runs])
        order = np.flatnonzero(is_stored[value_indices])[:: 1 if span.frames.step > 0 else -1]
        if len(order):
            track.set_values(name, source_frames[value_indices[order]], values[order])
    return frames
