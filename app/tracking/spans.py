"""Tracks spans of a clip in both directions, for the window and the commands alike.

All forward runs share one pass over the clip, and all backward runs another. No frame is retained: a run
keeps only its rows, with compressed masks, until its span is complete.
"""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from ...trackers import Result, State
from ...trackers.progress import ProgressCallback
from ..media import Clip, Frame
from ..model.corrections import Span, SpanRows
from ..model.plan import MAX_REFERENCE_COUNT
from ..model.target import Run
from ..model.track import Track
from .fusion import fuse_directions, trim_gap_rows
from .loop import track_frames
from .pool import TargetStart, TrackerPool
from .rejoining import Correction
from .runs import start_run_tracker

CACHED_REFERENCE_COUNT = MAX_REFERENCE_COUNT + 2
"""Images of keyframes. Consecutive spans share most of their references."""


class RunRow(NamedTuple):
    """A result of `span.run`. It is final for an open span, and provisional between two keyframes."""

    span: Span
    result: Result
    initial_result: Result


class SpanProgress(NamedTuple):
    frame_index: int
    done_count: int
    total_count: int
    """Both count the frames of all runs."""
    rows: list[RunRow]
    """They include the results on the runs' anchors."""
    completed: list[SpanRows]


@dataclass(eq=False)
class _Pass:
    """The state of one run."""

    span: Span
    run: Run
    frames: Iterator[int]
    """Those that remain, from the anchor to the opposite keyframe if there is one."""
    remaining_count: int
    initial_result: Result | None = None
    track: Track = field(default_factory=Track)
    """Its results in order, from the anchor on. Empty for an open span or a correction."""
    correction: Correction | None = None
    lost_count: int = 0


def track_spans(
    pool: TrackerPool,
    clip: Clip,
    spans: Sequence[Span],
    on_progress: ProgressCallback | None = None,
    max_lost_count: int | None = None,
) -> Iterator[SpanProgress]:
    """Yield after each frame. An open span ends after `max_lost_count` consecutive lost rows.

    `pool` must be empty. A span between two keyframes must have its forward run as `run`.
    """
    passes = [_create_pass(span, run) for span in spans for run in span.runs]
    total_count = sum(each.remaining_count for each in passes)
    done_count = 0
    forward_tracks: dict[Span, Track] = {}
    for direction in (1, -1):
        selected = [each for each in passes if each.run.step * direction > 0]
        for frame_index, results in _run_passes(pool, clip, selected, direction, on_progress):
            rows, completed = [], []
            for each, result in results:
                span = each.span
                done_count += _record_result(each, result, max_lost_count)
                assert each.initial_result
                is_arrival = not each.remaining_count
                if span.is_open or (span.opposite_run and each.run is span.run and not is_arrival):
                    rows.append(RunRow(span, result, each.initial_result))
                if each.remaining_count:
                    continue
                each.initial_result = None  # Its mask is not compressed.
                if span.is_gap:
                    completed.append(SpanRows(span, trim_gap_rows(each.track, span.box_before_gap)))
                elif each.correction:
                    completed.append(SpanRows(span, each.correction.merge_rows()))
                elif each.run is span.opposite_run:
                    completed.append(SpanRows(span, fuse_directions(forward_tracks.pop(span), each.track)))
                elif span.opposite_run:
                    forward_tracks[span] = each.track
                each.track = Track()
            yield SpanProgress(frame_index, done_count, total_count, rows, completed)


def _create_pass(span: Span, run: Run) -> _Pass:
    frames = span.frames if run is span.run else span.frames[::-1]
    arrival = [] if span.end is None else [span.end if run is span.run else span.run.anchor]
    each = _Pass(span, run, chain([run.anchor], frames, arrival), 1 + len(frames) + len(arrival))
    if span.existing_rows is not None:
        each.correction = Correction(span.existing_rows, ends_on_keyframe=bool(arrival))
    return each


def _record_result(each: _Pass, result: Result, max_lost_count: int | None) -> int:
    """Return the number of frames by which the pass's `remaining_count` falls."""
    span = each.span
    each.initial_result = each.initial_result or result
    each.lost_count = each.lost_count + 1 if result.state is State.LOST else 0
    if each.correction:
        each.correction.add_result(result)
    elif not span.is_open:
        each.track.set_result(len(each.track), result)
    # In a gap, a tracker that has lost the target could only find it again by a guess.
    lost_limit = 1 if span.is_gap else max_lost_count if span.is_open else None
    is_complete = each.correction.is_complete if each.correction else each.lost_count == lost_limit
    count = each.remaining_count if is_complete else 1
    each.remaining_count -= count
    return count


def _run_passes(
    pool: TrackerPool,
    clip: Clip,
    passes: Sequence[_Pass],
    direction: int,
    on_progress: ProgressCallback | None,
) -> Iterator[tuple[int, list[tuple[_Pass, Result]]]]:
    """Visit only the frames that a pass needs. A pass ends when its `remaining_count` is 0."""
    queue = [(direction * next(each.frames), index) for index, each in enumerate(passes)]
    heapq.heapify(queue)
    due_indices: list[int] = []

    def read_frames() -> Iterator[Frame]:
        while queue:
            key = queue[0][0]
            due_indices.clear()
            while queue and queue[0][0] == key:
                due_indices.append(index := heapq.heappop(queue)[1])
                if index in pool:
                    pool.set_active(index, True)
            yield clip.read(direction * key)

    pool.set_remaining_frame_count(max((each.remaining_count for each in passes), default=0))
    # With the same decoder, reading a reference would cost a second seek.
    with clip.clone() as reference_clip:
        read_reference = lru_cache(CACHED_REFERENCE_COUNT)(reference_clip.read)
        for frame, results, _ in track_frames(pool, read_frames()):
            new_trackers = {}
            for index in due_indices:
                if index not in pool:
                    new_trackers[index], results[index] = start_run_tracker(
                        passes[index].run, frame.image, read_reference, on_progress
                    )
            yield frame.index, [(passes[index], results[index]) for index in due_indices]
            # Removals come first: the scene would take a run that arrives on a keyframe for a second target.
            for index in due_indices:
                if not passes[index].remaining_count:
                    pool.remove_target(index)
            continuing_indices = [index for index in due_indices if passes[index].remaining_count]
            for index in continuing_indices:
                if index in new_trackers:
                    pool.add_target(index, new_trackers[index], TargetStart(frame, results[index]))
            for index in continuing_indices:
                pool.set_active(index, False)
                heapq.heappush(queue, (direction * next(passes[index].frames), index))
