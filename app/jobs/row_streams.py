"""Sending a job's rows while it tracks: over UDP at once, and to standard output once they are final."""

import sys
from contextlib import ExitStack
from dataclasses import replace
from io import UnsupportedOperation
from typing import Self

from ...trackers import Result, State
from ..formats import Measurement
from ..formats.cells import replace_surrogates
from ..formats.csv_columns import LABEL_COLUMN
from ..media import Frame, is_live
from ..model.document import Document
from ..model.kinematics import correct_times
from ..streaming import STREAM_FORMATS, DatagramSink, PipeSink, Row, create_rows, open_standard_output
from .job import Job
from .output import is_standard_output, print_export

CADENCE_FRAME_COUNT = 60
"""The rows of a file's first frames are held, to find whether it repeats frames, which changes its times."""


class RowStreams:
    """Standard output gets an export's content, so a row that may yet change waits for `finish_output`."""

    def __init__(self, job: Job, document: Document) -> None:
        self._job = job
        self._document = document
        self._is_live = is_live(job.source)
        self._has_labels = any(job.labels)
        self._stack = ExitStack()
        self._datagram_sink: DatagramSink | None = None
        self._pipe_sink: PipeSink | None = None
        self._is_piping = False
        self._held_rows: list[Row] = []
        self._frame_count = 0
        self._first_unwritten_frame = 0

    def __enter__(self) -> Self:
        job = self._job
        if job.send_address:
            self._datagram_sink = self._stack.enter_context(DatagramSink(job.send_address))
        if _can_stream_output(job):
            sink = open_standard_output(
                job.format,
                has_masks=job.tracker.has_masks,
                has_labels=self._has_labels,
                is_lossless=not self._is_live,
            )
            self._pipe_sink = self._stack.enter_context(sink)
            self._is_piping = True
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    @property
    def has_output(self) -> bool:
        """Whether standard output has received rows."""
        return self._first_unwritten_frame > 0

    @property
    def notes(self) -> list[str]:
        notes = []
        if (sink := self._datagram_sink) and sink.dropped_count:
            cause = sink.error_message or "sending failed for a time"
            notes.append(f"{sink.dropped_count:,} rows were not sent to {sink.address}: {cause}.")
        if self._pipe_sink and (count := self._pipe_sink.dropped_count):
            notes.append(f"{count:,} rows were dropped, because standard output was not read in time.")
        return notes

    def send_results(self, frame: Frame, results: dict[int, Result]) -> None:
        """`results` are by target index, and are already stored. `frame` has its real time."""
        if not (self._datagram_sink or self._is_piping):
            return
        targets = self._document.targets
        named_results = []
        for index, result in sorted(results.items()):
            # A row that coincides with another target's is stored as uncertain.
            stored = targets[index].track.get_result(frame.index)
            assert stored
            named_results.append(
                (targets[index].name, replace(result, state=stored.state, confidence=stored.confidence))
            )
        rows = create_rows(frame, named_results, is_keyframe=frame.index == self._job.start)
        if self._has_labels:
            for row, index in zip(rows, sorted(results), strict=True):
                row[LABEL_COLUMN] = replace_surrogates(targets[index].label) or None
        if self._datagram_sink:
            self._datagram_sink.send_rows(rows)
        if self._is_piping:
            self._pipe_rows(frame.index, rows)

    def finish_output(self, measurement: Measurement) -> list[str]:
        """Write the rows that standard output has not received, if `has_output`. Return notes."""
        self._stack.close()
        remainder = replace(measurement, first_frame=self._first_unwritten_frame)
        print_export(remainder, self._job.format, has_header=False)
        if not measurement.notes:
            return []
        return [
            f"The rows before frame {self._first_unwritten_frame} were written before the repeated frames "
            "were detected, and have uncorrected times. A file as the output gets the corrected ones."
        ]

    def _pipe_rows(self, frame_index: int, rows: list[Row]) -> None:
        assert self._pipe_sink
        self._frame_count += 1
        self._held_rows += rows
        if not self._is_live:
            # After a re-detection, the lost rows of a file are tracked again at the end.
            is_lost = any(row["state"] == State.LOST for row in rows)
            if is_lost or (self._frame_count == CADENCE_FRAME_COUNT and self._has_repeated_frames()):
                self._is_piping = False
            if not self._is_piping or self._frame_count < CADENCE_FRAME_COUNT:
                return
        self._pipe_sink.send_rows(self._held_rows)
        self._held_rows = []
        self._first_unwritten_frame = frame_index + 1

    def _has_repeated_frames(self) -> bool:
        document = self._document
        tracks = (target.track for target in document.targets)
        return bool(correct_times(tracks, document.real_times, self._job.capture_fps)[1])


def _can_stream_output(job: Job) -> bool:
    """False if the rows are not tracked in the output's order, or if a column needs whole tracks."""
    has_derived_columns = job.is_calibrated or job.camera_motion or job.angles or job.distances or job.zones
    if has_derived_columns or job.keyframes or job.is_backward:
        return False
    try:
        return job.format in STREAM_FORMATS and is_standard_output(job.output) and sys.stdout.fileno() >= 0
    except UnsupportedOperation:  # The caller of `main` collects the output in memory.
        return False
