"""Tracks a document's pending spans in the background, one at a time, and stores their rows."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from threading import Event
from time import perf_counter
from typing import NamedTuple

import numpy as np

from ..media import Clip
from ..model.coincidence import find_coinciding, mark_uncertain
from ..model.corrections import Span, SpanRows, find_enclosing_keyframe, find_gap, plan_span, store_span_rows
from ..model.document import PendingSpan
from ..model.history import History
from ..model.plan import get_frame_grid
from ..model.target import Target
from ..model.track import RowState, has_box
from ..tracking.pool import TrackerPool
from ..tracking.spans import track_spans
from .events import EventQueue, SpanTracked
from .status import PlaybackStatus, Progress
from .worker import WorkerThread

REPORT_INTERVAL_S = 0.1


class _Request(NamedTuple):
    span: Span
    number: int
    """It identifies the request."""


class Corrector:
    """It belongs to the GUI thread. Its rows amend the latest undo step, and never add one.

    The pending spans are part of the undoable settings, so an undo or a redo to a state that lacks their rows
    has them tracked again.
    """

    def __init__(
        self, history: History, clip: Clip | None, events: EventQueue, status: PlaybackStatus
    ) -> None:
        self._history = history
        self._document = history.document
        self._clip = clip
        self._events = events
        self._status = status
        self._thread = WorkerThread("correction", events.post_failure)
        self._request: _Request | None = None
        self._planned_spans: dict[PendingSpan, Span] = {}

    @property
    def is_idle(self) -> bool:
        return self._request is None and self._thread.is_idle

    @property
    def has_spans(self) -> bool:
        return self._request is not None

    def can_change_row(self, target_id: int, frame: int) -> bool:
        """Return whether a pending correction extends to `frame`."""
        return any(
            span.target_id == target_id and span.existing_rows is not None and frame in span.frames
            for span in self._planned_spans.values()
        )

    @contextmanager
    def observe_edit(self) -> Iterator[None]:
        """After the block, track the spans on both sides of each keyframe that it has placed."""
        last_number = self._document.last_sequence_number
        row_counts = {
            pending: (span, self._count_rows(span))
            for pending, span in self._planned_spans.items()
            if not span.is_gap
        }
        yield
        # Rows that the user has cleared between two keyframes must not reappear.
        self._remove_spans(
            pending
            for pending, (span, row_count) in row_counts.items()
            if self._count_rows(span) < row_count and self._is_enclosed(span)
        )
        for target in self._document.targets:
            keyframes, numbers = target.track.keyframes, target.track.rows["run"]
            for frame in keyframes[numbers[keyframes] > last_number].tolist():
                self._add_corrections(target, frame)
                # Otherwise the keyframe would outdate the rows that its corrections keep.
                numbers[frame] = 0
        self._schedule_spans()

    def add_spans(self, spans: Iterable[PendingSpan]) -> None:
        self._set_pending(self._document.settings.pending_spans.union(spans))

    def check_redetection(self, target: Target, frame: int, step: int) -> None:
        """Call it after a run with `step` has written the row on `frame`."""
        if gap := find_gap(target.id, target.tracker, target.track, frame, step):
            self.add_spans([PendingSpan(target.id, frame, 1 if gap.run.step > 0 else -1)])

    def schedule_new_spans(self) -> None:
        if self._document.settings.pending_spans != self._planned_spans.keys():
            self._schedule_spans()

    def restart_spans(self) -> None:
        """Call it after an undo or a redo, which may have changed the rows that a correction has copied."""
        self._cancel_request()
        self._schedule_spans()

    def apply_event(self, event: SpanTracked) -> bool:
        """Return whether `event` is of the current request."""
        if self._request is None or event.request_id != self._request.number:
            return False
        span = self._request.span
        target = self._document.get_target(span.target_id)
        assert target
        if event.completed:
            self._store_completed(target, event.completed)
        self._status.correction_progress = Progress(f"Updating {target.name}", event.fraction)
        if event.is_last:
            self._remove_spans(pending for pending, other in self._planned_spans.items() if other == span)
            self.restart_spans()
        return True

    def close(self) -> None:
        self._cancel_request()
        self._clip = None
        self._thread.close(lambda: None)

    def join(self, timeout: float | None) -> None:
        self._thread.join(timeout)

    def _add_corrections(self, target: Target, keyframe: int) -> None:
        """A keyframe on the first or the last row of a loss is no evidence against the rows beyond it."""
        was_lost = self._history.get_original_track(target.track).status[keyframe] == RowState.LOST
        for direction in (-1, 1):
            step = direction * self._document.settings.frame_step
            frames = get_frame_grid(keyframe, len(target.track) if step > 0 else -1, step)
            if not (was_lost and frames and has_box(target.track.rows[frames[0]])):
                self.add_spans([PendingSpan(target.id, keyframe, direction)])

    def _schedule_spans(self) -> None:
        """Start on the most urgent span, unless it is in progress."""
        self._planned_spans = {}
        if self._clip is None:
            return
        settings = self._document.settings
        for pending in sorted(settings.pending_spans):
            target = self._document.get_target(pending.target_id)
            span = target and plan_span(target, pending, settings.frame_step)
            # After a crash, a project can have a few more rows than its recording has frames.
            if span and max(span.frames[-1], span.run.anchor, span.end or 0) < len(self._clip):
                self._planned_spans[pending] = span
        self._set_pending(frozenset(self._planned_spans))
        spans = list(self._planned_spans.values())
        # A span without an end can be as long as the clip, so it must not delay one between keyframes.
        is_urgent = any(span.end is not None for span in spans)
        current = self._request and self._request.span
        if current in spans and not (is_urgent and current and current.end is None):
            return
        self._cancel_request()
        if spans:
            span = min(spans, key=lambda span: (span.end is None, len(span.frames)))
            self._request = _Request(span, self._document.next_sequence_number())
            self._thread.submit(partial(self._track_span, self._clip, self._request))

    def _count_rows(self, span: Span) -> int:
        target = self._document.get_target(span.target_id)
        return int(np.count_nonzero(target.track.status[span.frames])) if target else 0

    def _is_enclosed(self, span: Span) -> bool:
        target = self._document.get_target(span.target_id)
        return target is not None and find_enclosing_keyframe(target.track, span.frames[0]) is not None

    def _remove_spans(self, spans: Iterable[PendingSpan]) -> None:
        self._set_pending(self._document.settings.pending_spans.difference(spans))

    def _set_pending(self, spans: frozenset[PendingSpan]) -> None:
        if spans != self._document.settings.pending_spans:
            self._history.amend_settings(replace(self._document.settings, pending_spans=spans))

    def _cancel_request(self) -> None:
        self._thread.cancel()
        self._request = self._status.correction_progress = None

    def _store_completed(self, target: Target, span_rows: SpanRows) -> None:
        span = span_rows.span
        numbers = [self._document.next_sequence_number() for _ in span.runs]
        self._document.runs.update(zip(numbers, span.runs, strict=True))
        visited_frames = span.visited_frames[: len(span_rows.track)]
        self._history.amend_rows(target.track, min(visited_frames), max(visited_frames) + 1)
        frames = store_span_rows(target.track, span_rows, numbers).tolist()
        self._mark_coinciding(frames)
        if span.existing_rows is not None:
            for frame in frames:
                self.check_redetection(target, frame, span.run.step)

    def _mark_coinciding(self, frames: list[int]) -> None:
        tracks = [target.track for target in self._document.targets]
        for frame in frames:
            for track in find_coinciding(tracks, frame):
                self._history.amend_rows(track, frame, frame + 1)
                mark_uncertain(track, frame)

    def _track_span(self, clip: Clip, request: _Request, cancel: Event) -> None:
        """It runs on the correction thread."""
        span, number = request
        completed = None
        report_time = 0.0
        try:
            with clip.clone() as reader, TrackerPool(thread_count=1) as pool:
                for progress in track_spans(pool, reader, [span]):
                    if cancel.is_set():
                        return
                    completed = next(iter(progress.completed), completed)
                    fraction = progress.done_count / progress.total_count
                    if perf_counter() > report_time + REPORT_INTERVAL_S and fraction < 1:
                        self._events.post_event(SpanTracked(number, fraction))
                        report_time = perf_counter()
        finally:
            # Also after an error, since the span would otherwise stay pending.
            if not cancel.is_set():
                self._events.post_event(SpanTracked(number, 1.0, completed, is_last=True))
