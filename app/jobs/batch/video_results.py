"""The state of one video of a set-up, from its rows and the files on disk."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from threading import Event

from ....trackers import summary
from ...formats import FormatError
from ...formats.exports import PROJECT_FORMAT
from ...formats.job_list import JobRow
from ...formats.summary import SummaryRow
from ...media import CancelledError, compute_fingerprint, open_clip
from ...model.target import TrackerChoice
from ..errors import EXPECTED_ERRORS, format_error
from ..job import Job, JobStatus
from .directory import STATUS_FILE
from .outputs import OutputNames
from .projects import update_project
from .records import BatchJob, check_ownership, read_result
from .rows import apply_cells, assign_outputs, report_row_errors
from .setup import BatchSetup, VideoSetup


class VideoStatus(StrEnum):
    NO_BOXES = "no boxes"
    NOT_TRACKED = "not tracked"
    DONE = "done"
    CORRECTED = "corrected"
    OUTDATED = "outdated"
    PARTIAL = "partial"
    FAILED = "failed"


@dataclass(frozen=True)
class VideoResult:
    status: VideoStatus
    message: str = ""
    rows: tuple[SummaryRow, ...] = ()
    pending_job: BatchJob | None = None
    """None if the video needs no tracking, or cannot be tracked."""
    is_protected: bool = False
    """Whether `pending_job` would replace a file that is not its own unmodified result."""


def inspect_video(
    setup: BatchSetup, video: VideoSetup, rows: Sequence[JobRow], may_save: bool, cancel: Event
) -> VideoResult:
    """`rows` are the video's from `create_job_rows`. With `may_save`, its project gets the current scene."""
    path = setup.get_video_path(video)
    try:
        if not rows:
            open_clip(path, cancel).close()
            return VideoResult(VideoStatus.NO_BOXES)
        compute_fingerprint(path)  # Raises for a missing video, whose project would seem to be another's.
        batch_job = _create_job(setup, setup.get_project_path(video), rows)
    except CancelledError:
        raise
    except EXPECTED_ERRORS as error:
        return VideoResult(VideoStatus.FAILED, format_error(error))
    if not batch_job.job.output.exists():
        return VideoResult(VideoStatus.NOT_TRACKED, pending_job=batch_job)
    return _inspect_project(batch_job, may_save)


def _create_job(setup: BatchSetup, output: Path, rows: Sequence[JobRow]) -> BatchJob:
    jobs = {}
    for row in rows:
        with report_row_errors(setup.list_path, row):
            tracker = TrackerChoice(row.cells.get("tracker", setup.tracker_name).lower())
            summary(tracker.name)  # Raises for an unknown name.
            job = Job("", (), output, tracker, format=PROJECT_FORMAT)
            jobs[row.number] = apply_cells(job, row, setup.list_path)
    directory = setup.output_directory
    names = OutputNames(directory, setup.list_path, directory / STATUS_FILE, redo=False)
    (batch_job,) = assign_outputs(jobs, rows, setup.list_path, names).values()
    return batch_job


def _inspect_project(batch_job: BatchJob, may_save: bool) -> VideoResult:
    job = batch_job.job
    try:
        check_ownership(batch_job, "move it, or run the batch to replace it")
        project = update_project(job, may_save=may_save)
    except FormatError as error:
        return VideoResult(VideoStatus.FAILED, str(error), (), batch_job, is_protected=True)
    status = VideoStatus.CORRECTED if project.is_corrected else VideoStatus.DONE
    result = VideoResult(status, " ".join(project.notes), project.rows, None, project.is_corrected)
    outcome = read_result(job)
    if outcome is None:
        status, message = VideoStatus.OUTDATED, "Tracked with other boxes, frames or another tracker."
    elif outcome.status is not JobStatus.DONE:
        status, message = VideoStatus.PARTIAL, outcome.message
    else:
        return replace(result, message=" ".join([*project.notes, *outcome.notes]))
    message = " ".join([message, *project.notes])
    return replace(result, status=status, message=message, pending_job=batch_job)
