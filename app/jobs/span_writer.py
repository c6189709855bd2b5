"""Writes the rows of spans to a job's tracks, and fills the gaps before re-detections."""

from collections.abc import Callable, Sequence

from ..media import Clip
from ..model.coincidence import mark_coinciding
from ..model.corrections import Span, find_gap, store_run_result, store_span_rows
from ..model.document import Document
from ..model.target import Run, TrackerChoice
from ..tracking.pool import TrackerPool
from ..tracking.spans import RunRow, track_spans
from .job import JobListener


class SpanWriter:
    """A target's id is the index of its track."""

    def __init__(self, clip: Clip, tracker: TrackerChoice, document: Document, listener: JobListener) -> None:
        self._clip = clip
        self._tracker = tracker
        self._document = document
        self._tracks = [target.track for target in document.targets]
        self._listener = listener
        self._gaps: list[Span] = []
        self._run_numbers: dict[Span, int] = {}

    def write_spans(
        self,
        pool: TrackerPool,
        spans: Sequence[Span],
        max_lost_count: int | None,
        on_rows: Callable[[int, list[int]], None],
    ) -> None:
        """`on_rows` receives a frame, and the targets that have got their first row on it."""
        for progress in track_spans(
            pool, self._clip, spans, self._listener.report_preparation, max_lost_count
        ):
            for row in progress.rows:
                self._store_row(progress.frame_index, row)
            for completed in progress.completed:
                numbers = list(map(self._add_run, completed.span.runs))
                store_span_rows(self._tracks[completed.span.target_id], completed, numbers)
            if rows := [row for row in progress.rows if progress.frame_index != row.span.run.anchor]:
                on_rows(progress.frame_index, [row.span.target_id for row in rows])
            self._listener.report_progress("Tracking", progress.done_count, progress.total_count)

    def check_redetection(self, target_id: int, frame: int, step: int) -> None:
        """Call it after a run with `step` has written the row on `frame`."""
        if gap := find_gap(target_id, self._tracker, self._tracks[target_id], frame, step):
            self._gaps.append(gap)

    def fill_gaps(self, pool: TrackerPool) -> None:
        pool.remove_all_targets()
        for progress in track_spans(pool, self._clip, self._gaps, self._listener.report_preparation):
            for completed in progress.completed:
                track = self._tracks[completed.span.target_id]
                for frame in store_span_rows(track, completed, [self._add_run(completed.span.run)]).tolist():
                    mark_coinciding(self._tracks, frame)
            self._listener.report_progress("Filling lost spans", progress.done_count, progress.total_count)

    def _add_run(self, run: Run) -> int:
        number = self._document.next_sequence_number()
        self._document.runs[number] = run
        return number

    def _store_row(self, frame: int, row: RunRow) -> None:
        span, result, initial_result = row
        track = self._tracks[span.target_id]
        if frame == span.run.anchor:
            self._run_numbers[span] = self._add_run(span.run)
            track.set_initial_result(frame, result, self._run_numbers[span])
            return
        store_run_result(track, frame, result, initial_result, span.run, self._run_numbers[span])
        if span.is_open:
            self.check_redetection(span.target_id, frame, span.run.step)
