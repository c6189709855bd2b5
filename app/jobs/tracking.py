"""Tracking boxes through one source and exporting the rows, which are preserved after any error."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...trackers import State
from ..formats import FormatError, Measurement, Trajectory
from ..formats.summary import compute_summary_rows
from ..media import Clip, LiveSource, is_live, open_source
from ..model.camera import CAMERA_COLUMN, CameraMotion
from ..model.coincidence import mark_coinciding
from ..model.plan import create_run
from ..model.track import RowSource
from ..tracking.loop import TrackedFrame, track_boxes
from ..tracking.pool import TrackerPool
from ..tracking.starting import warm_up_tracker
from .camera_motion import iter_camera_transforms
from .document import create_document
from .errors import EXPECTED_ERRORS, format_error
from .fallback import export_with_fallback
from .frame_streams import ClipFrameStream, FrameStream, LiveFrameStream
from .job import Job, JobListener, JobResult, JobStatus
from .keyframes import finalise_tracks, plan_keyframe_spans, store_keyframes
from .output import has_content, has_existing_output, write_output
from .partial_file import PartialFile
from .report import write_report_output
from .row_streams import RowStreams
from .span_writer import SpanWriter
from .validation import validate_job

logger = logging.getLogger(__name__)


def run_job(
    job: Job,
    listener: JobListener | None = None,
    thread_count: int | None = None,
    *,
    before_export: Callable[[], None] = lambda: None,
    keep_existing: bool = True,
    summarise: bool = False,
) -> JobResult:
    """Raise only if no row could be written to `job.output`.

    `thread_count` is passed to the TrackerPool; None allows worker processes.
    With `keep_existing`, a run that ends early does not replace an existing output.
    `before_export` is called just before the output is written.
    With `summarise`, the result has `summary_rows`.
    """
    listener = listener or JobListener()
    validate_job(job)
    if is_live(job.source):
        # Otherwise the target would move away during a slow first update.
        warm_up_tracker(job.tracker.name, listener.report_preparation)
    with open_source(job.source) as source:
        runner = _JobRunner(job, source, listener)
        with runner.partial_file, runner.row_streams:
            status, message = runner.track_source(thread_count)
            if job.camera_motion and status is not JobStatus.INTERRUPTED:
                status, message = runner.estimate_camera_motion() or (status, message)
            measurement = runner.create_measurement()
            if status is not JobStatus.DONE and keep_existing and has_existing_output(job):
                files = [export_with_fallback(measurement, runner.partial_file, message.rstrip("."))]
                message = f"{message.rstrip('.')}. The existing output {job.output} is unchanged."
            else:
                files = runner.export_with_fallback(measurement, before_export)
        notes = (*source.notes, *measurement.notes, *runner.row_streams.notes, *runner.export_notes)
        # Like the output, an existing report is not replaced by that of an incomplete run.
        if job.report and (status is JobStatus.DONE or not has_content(job.report)):
            try:
                write_report_output(measurement, job.report)
                files.append(job.report)
            except EXPECTED_ERRORS as error:
                status, message = JobStatus.PARTIAL, f"The report was not written: {format_error(error)}"
    is_visible = np.concatenate([track.visible[track.filled] for track in runner.tracks])
    lost_fraction = float(np.mean(~is_visible)) if len(is_visible) else 0.0
    summary_rows = tuple(compute_summary_rows(measurement)) if summarise else ()
    return JobResult(
        status, message, runner.frame_count, lost_fraction, tuple(map(str, files)), notes, summary_rows
    )


class _JobRunner:
    def __init__(self, job: Job, source: Clip | LiveSource, listener: JobListener) -> None:
        self._job = job
        self._listener = listener
        self._document = document = create_document(job, source)
        self._stream: FrameStream = (
            ClipFrameStream(job, source)
            if isinstance(source, Clip)
            else LiveFrameStream(job, source, listener, document)
        )
        self.tracks = [target.track for target in document.targets]
        self.frame_count = 0
        """The number of frames whose rows are stored."""
        self._run_numbers: list[int] = []
        """The sequence number of the run from each of the job's boxes."""
        self._camera_transforms: dict[int, np.ndarray] = {}
        self.partial_file = PartialFile(job.output, list(map(Trajectory.from_target, document.targets)))
        self.row_streams = RowStreams(job, document)
        self.export_notes: list[str] = []
        clip = self._stream.clip
        self._span_writer = None if clip is None else SpanWriter(clip, job.tracker, document, listener)

    def track_source(self, thread_count: int | None) -> tuple[JobStatus, str]:
        """Return the job's status and message. Raise only if no frame was tracked."""
        try:
            with TrackerPool(thread_count) as pool:
                outcome = self._track_keyframes(pool) if self._job.keyframes else self._track_boxes(pool)
                if self._span_writer:
                    self._span_writer.fill_gaps(pool)
                return outcome
        except (Exception, KeyboardInterrupt) as error:
            if self.frame_count == 0 or isinstance(error, BrokenPipeError):
                raise
            return self._handle_error(error)
        finally:
            if self._job.keyframes and isinstance(self._stream, ClipFrameStream):
                self.frame_count = finalise_tracks(self.tracks, self._stream.indices)

    def estimate_camera_motion(self) -> tuple[JobStatus, str] | None:
        """Return a status and a message only after an error, which keeps the transforms so far."""
        stream = self._stream
        assert isinstance(stream, ClipFrameStream)
        row_frames = np.flatnonzero(np.any([track.filled for track in self.tracks], axis=0))
        # With keyframes, the start frame may have no row.
        frames = sorted({self._job.start, *row_frames.tolist()}, reverse=stream.indices.step < 0)
        try:
            self._camera_transforms.update(
                iter_camera_transforms(stream.clip, self.tracks, frames, self._report_fraction)
            )
        except (Exception, KeyboardInterrupt) as error:
            return self._handle_error(error)
        return None

    def create_measurement(self) -> Measurement:
        if self._job.camera_motion:
            column = CameraMotion.from_transforms(self._camera_transforms).column
            self._document.settings = replace(self._document.settings, frame_columns={CAMERA_COLUMN: column})
        return Measurement.from_document(self._document, self._stream.clip)

    def export_with_fallback(self, measurement: Measurement, before_export: Callable[[], None]) -> list[Path]:
        """If the output cannot be written, save the rows as a CSV, and raise an error that names it."""
        try:
            if self.row_streams.has_output:
                self.export_notes += self.row_streams.finish_output(measurement)
                return [self._job.output]
            files = write_output(
                self._job, measurement, self._report_fraction, self.export_notes.append, before_export
            )
        except BrokenPipeError:
            raise
        except (Exception, KeyboardInterrupt) as error:
            logger.exception("the export failed")
            cause = "writing was interrupted" if isinstance(error, KeyboardInterrupt) else format_error(error)
            path = export_with_fallback(measurement, self.partial_file, cause)
            raise FormatError(f"{cause}. The rows are saved in {path}") from None
        self.partial_file.remove()
        return files

    def _handle_error(self, error: BaseException) -> tuple[JobStatus, str]:
        if isinstance(error, KeyboardInterrupt):
            return self._stream.status_on_interrupt, "Interrupted."
        logger.exception("the job failed after %d frames", self.frame_count)
        return JobStatus.PARTIAL, f"Stopped early: {format_error(error)}"

    def _report_fraction(self, description: str, fraction: float | None) -> None:
        if fraction:
            self._listener.report_progress(description, round(fraction * self.frame_count), self.frame_count)

    def _track_boxes(self, pool: TrackerPool) -> tuple[JobStatus, str]:
        job = self._job
        with self._stream.open_frames() as frames:
            pool.set_remaining_frame_count(self._stream.frame_count or 0)
            tracked_frames = track_boxes(
                pool, frames, job.tracker, job.boxes, self._listener.report_preparation
            )
            self._run_numbers = [self._document.next_sequence_number() for _ in job.boxes]
            self._store_rows(next(tracked_frames), RowSource.KEYFRAME)
            return self._store_remaining_rows(tracked_frames)

    def _track_keyframes(self, pool: TrackerPool) -> tuple[JobStatus, str]:
        job, stream = self._job, self._stream
        assert isinstance(stream, ClipFrameStream) and self._span_writer

        def add_rows(index: int, target_ids: list[int]) -> None:
            if index == job.start or index in stream.update_indices:
                self.frame_count += 1
                self.partial_file.add_frame(index, stream.get_time(index), target_ids)

        store_keyframes(job, stream.clip, self.tracks)
        spans = plan_keyframe_spans(job, stream.indices, stream.grid_origin, self.tracks)
        self._span_writer.write_spans(pool, spans, job.stop_when_lost, add_rows)
        return stream.get_final_status()

    def _store_rows(self, tracked: TrackedFrame, row_source: RowSource) -> None:
        index = tracked.frame.index
        update_indices = self._stream.update_indices
        for target_id, result in tracked.results.items():
            track = self.tracks[target_id]
            number = self._run_numbers[target_id]
            track.set_result(index, result, row_source, number)
            # A project rejects a run whose first update is beyond the clip.
            if index == update_indices.start:
                self._document.runs[number] = create_run(
                    self._job.tracker, track, self._job.start, update_indices
                )
        mark_coinciding(self.tracks, index)
        time = self._stream.get_time(index)
        self.row_streams.send_results(replace(tracked.frame, time=time), tracked.results)
        if self._span_writer and isinstance(self._stream, ClipFrameStream):
            for target_id in tracked.results:
                self._span_writer.check_redetection(target_id, index, self._stream.indices.step)
        self.frame_count += 1
        self.partial_file.add_frame(index, time)

    def _store_remaining_rows(self, tracked_frames: Iterator[TrackedFrame]) -> tuple[JobStatus, str]:
        lost_frame_count = 0
        for tracked in tracked_frames:
            self._store_rows(tracked, RowSource.TRACKER)
            self._listener.report_progress("Tracking", self.frame_count, self._stream.frame_count)
            are_all_lost = all(result.state is State.LOST for result in tracked.results.values())
            lost_frame_count = lost_frame_count + 1 if are_all_lost else 0
            if lost_frame_count == self._job.stop_when_lost:
                message = f"Stopped at frame {tracked.frame.index}, after {lost_frame_count} lost frames."
                return JobStatus.DONE, message
        return self._stream.get_final_status()
