"""Checking and writing a job's one-page report."""

from pathlib import Path

from ..figures.suffixes import get_figure_format
from ..formats import Measurement
from ..formats.provenance import record_export
from .job import Job
from .output import check_replaceable

_FORMAT = "report"


def check_report_output(job: Job) -> None:
    if job.report:
        get_figure_format(job.report)
        check_replaceable(job, job.report, _FORMAT, job.report)


def write_report_output(measurement: Measurement, path: Path) -> None:
    """`measurement` is that of a document."""
    from ..figures.report import write_report  # matplotlib is slow to import.

    assert measurement.document
    write_report(measurement, path, [target.tracker.name for target in measurement.document.targets])
    record_export([path], _FORMAT, path)
