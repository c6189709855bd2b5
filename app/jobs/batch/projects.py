"""Measuring a finished job's project again, with the job's current options and the user's corrections."""

from copy import replace
from dataclasses import dataclass
from typing import Any

from ...formats import FormatError, Measurement
from ...formats.exports import PROJECT_FORMAT
from ...formats.project import load_project, save_project
from ...formats.provenance import is_export, record_export
from ...formats.summary import SummaryRow, compute_summary_rows
from ...model.document import Document
from ...session.opening import get_modified_time_ns
from ..job import Job, JobResult, JobStatus
from ..measuring import create_calibration
from .records import read_earlier_result, read_record, read_result, write_record
from .scene import ProjectOptions

_SETTING_NAMES = ("zones", "capture_fps", "smoothing", "immobility_threshold")
"""The fields that `Job` and `ProjectSettings` have in common."""


@dataclass(frozen=True)
class ProjectSummary:
    rows: tuple[SummaryRow, ...]
    is_corrected: bool
    """Whether something other than a batch has changed the file."""
    notes: tuple[str, ...]


def resume_job(job: Job) -> JobResult | None:
    """Return the result of an earlier run, or None if `job` must be tracked."""
    result = read_earlier_result(job)
    if result is None or job.format != PROJECT_FORMAT:
        return result
    try:
        summary = update_project(job)
    except FormatError as error:
        return JobResult(JobStatus.FAILED, str(error))
    return replace(result, summary_rows=summary.rows, notes=(*result.notes, *summary.notes))


def update_project(job: Job, *, may_save: bool = True) -> ProjectSummary:
    """Apply the `ProjectOptions` of `job` to its output, and summarise that. Raises FormatError.

    The rows are never changed, and neither is a value that the user has changed in the project.
    """
    path = job.output
    modified_time_ns = get_modified_time_ns(path)
    is_corrected = not is_export(path, PROJECT_FORMAT, path)
    document = load_project(path).document
    record = read_record(path)
    notes = []
    if record and record.options:
        options = ProjectOptions.from_job(job)
        if read_result(job) is None:
            # The rows are those of other boxes, to which the job's names do not apply.
            options = replace(options, names=record.options.names)
        stored_settings = document.settings
        notes += _merge_options(document, record.options.apply_to(job), options.apply_to(job))
        if may_save and options != record.options and get_modified_time_ns(path) == modified_time_ns:
            if document.settings != stored_settings:
                # The stored location is outdated if the video and the results have been moved.
                document.video = replace(document.video, location=job.source)
                save_project(document, path)
                if not is_corrected:
                    record_export([path], PROJECT_FORMAT, path)
            write_record(path, replace(record, options=options))
    if is_corrected and document.settings.pending_spans:
        notes.append("The project was saved before a correction was tracked: open it and save it again.")
    rows = compute_summary_rows(Measurement.from_document(document))
    return ProjectSummary(tuple(rows), is_corrected, tuple(notes))


def _merge_options(document: Document, stored_job: Job, job: Job) -> list[str]:
    """Replace each value that is still that of `stored_job`. Return a note if others differ from `job`'s."""
    settings = document.settings
    values = {name: getattr(settings, name) for name in (*_SETTING_NAMES, "calibration")}
    values["names"] = [target.name for target in document.targets]
    stored_values, job_values = (_get_values(other, document.video.height) for other in (stored_job, job))
    differing = [name for name, value in values.items() if value != job_values[name]]
    changes = {name: job_values[name] for name in differing if values[name] == stored_values[name]}
    kept = ", ".join(name for name in differing if name not in changes and name != "names")
    if names := changes.pop("names", None):
        changes["targets"] = tuple(
            replace(target, name=name) for target, name in zip(document.targets, names, strict=True)
        )
    if "calibration" in changes:
        changes["ruler"] = None
    document.settings = replace(settings, **changes)
    return [f"Changed in the project, so the batch's values do not apply: {kept}."] if kept else []


def _get_values(job: Job, image_height: int) -> dict[str, Any]:
    return {
        **{name: getattr(job, name) for name in _SETTING_NAMES},
        "calibration": create_calibration(job, image_height),
        "names": job.target_names,
    }
