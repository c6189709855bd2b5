"""Builds a batch's jobs from its job list and the command's options."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from ...trackers import summary
from ..formats import FORMATS, FormatError
from ..formats.job_list import JobList, JobRow, read_job_list
from ..jobs.batch.outputs import OutputNames
from ..jobs.batch.records import BatchJob
from ..jobs.batch.rows import apply_cells, assign_outputs, parse_cell_path, report_row_errors
from ..jobs.job import Job
from ..model.target import TrackerChoice
from . import measure_options, options
from .console import print_message

MAX_REPORTED_CELLS = 10


def read_jobs(arguments: Namespace, output_directory: Path, reserved: Path) -> dict[int, BatchJob]:
    """By row number. Raises if any row is invalid. No job writes to `reserved`."""
    job_list = read_job_list(arguments.jobs)
    if not (rows := job_list.job_rows):
        raise FormatError(f"{arguments.jobs} lists no jobs")
    _report_code_page(job_list)
    trackers = {}
    for row in rows:
        with report_row_errors(arguments.jobs, row):
            trackers[row.number] = row.cells.get("tracker", arguments.tracker).lower()
            summary(trackers[row.number])
    choices = options.parse_tracker_choices(sorted(set(trackers.values())), arguments)
    jobs = {}
    for row in rows:
        with report_row_errors(arguments.jobs, row):
            jobs[row.number] = _create_job(row, arguments, output_directory, choices[trackers[row.number]])
    options.check_options_used(arguments, jobs.values())
    _report_unused_columns(job_list, jobs, bool(arguments.summary))
    names = OutputNames(output_directory, arguments.jobs, reserved, arguments.redo)
    batch_jobs = assign_outputs(jobs, rows, arguments.jobs, names)
    for note in names.notes:
        print_message(f"Note: {note}")
    return batch_jobs


def _report_code_page(job_list: JobList) -> None:
    """A file does not declare its code page, so the user must see how the non-ASCII cells were decoded."""
    if job_list.encoding.lower().startswith("utf"):
        return
    cells = dict.fromkeys(
        cell for row in job_list.job_rows for cell in row.cells.values() if not cell.isascii()
    )
    if cells:
        examples = ", ".join(map(repr, list(cells)[:MAX_REPORTED_CELLS]))
        print_message(
            f"Note: the list was read as {job_list.encoding}: {examples}. If that is wrong, save it as UTF-8."
        )


def _report_unused_columns(job_list: JobList, jobs: dict[int, Job], has_summary: bool) -> None:
    filled = [(column, jobs[row.number].format) for row in job_list.job_rows for column in row.cells]
    # A name is also part of the output's file name.
    used = {
        "name",
        *(
            column
            for column, format in filled
            if options.is_setting_used(column.split()[0], format, has_summary)
        ),
    }
    if unused := [*job_list.ignored_columns, *sorted({column for column, _ in filled} - used)]:
        print_message(f"Note: these columns are not used: {', '.join(unused)}")


def _create_job(row: JobRow, arguments: Namespace, output_directory: Path, tracker: TrackerChoice) -> Job:
    """Without an `output` cell, the output's stem is a placeholder for OutputNames to replace."""
    placeholder = f"_{FORMATS[arguments.format or 'csv'].suffix}"
    output = output_directory / parse_cell_path(row.cells.get("output", placeholder))
    job = options.create_job(arguments, "", [], output, tracker)
    job = replace(measure_options.apply_measure_options(job, arguments), overwrite=arguments.redo)
    return apply_cells(job, row, arguments.jobs, arguments.plane, arguments.plane_size)
