"""`dcftrack batch`: every job in a list, resuming where an earlier run stopped."""

from argparse import ArgumentParser, Namespace
from collections import Counter
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from ..formats import FormatError, check_writable, make_directory, write_file
from ..formats.cells import COMMA
from ..formats.files import check_not_input
from ..formats.summary import SummaryRow
from ..jobs.batch.directory import STATUS_FILE, get_default_directory, lock_directory
from ..jobs.batch.projects import resume_job
from ..jobs.batch.records import BatchJob, check_ownership, run_and_record
from ..jobs.job import Job, JobResult, JobStatus
from ..jobs.measuring import check_summary_output, write_summary_output
from ..jobs.partial_file import find_partial_files
from ..jobs.workers import Failure, run_all
from ..media import parse_path
from ..redaction import redact_credentials
from . import FAILED, options
from .batch_jobs import read_jobs
from .console import create_progress_bar, print_message
from .measure_options import add_measure_options
from .signals import interrupt_on_termination


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("jobs", type=parse_path, help="a CSV with the columns video and box; tracker, start, end and more")
    add("-o", "--output", type=parse_path, metavar="DIR", help="default: JOBS-results, beside the list")
    add("--redo", action="store_true", help="run every job, replacing any earlier output")
    add("--dry-run", action="store_true", help="show how the list is parsed, and track nothing")
    options.add_worker_options(parser)
    options.add_job_options(parser)
    add_measure_options(parser)


def run(arguments: Namespace) -> int:
    output_directory = (arguments.output or get_default_directory(arguments.jobs)).absolute()
    batch_jobs = read_jobs(arguments, output_directory, reserved=output_directory / STATUS_FILE)
    jobs = {row: batch_job.job for row, batch_job in batch_jobs.items()}
    if arguments.dry_run:
        print(*map(_describe_job, jobs.values()), sep="\n")
        for row, job in jobs.items():
            if not Path(job.source).exists():
                print_message(f"Note: row {row} will fail, as {job.source} does not exist.")
        return 0
    if not arguments.redo:
        for batch_job in batch_jobs.values():
            check_ownership(batch_job, "move it, or replace it with --redo")
    make_directory(output_directory)
    check_not_input(output_directory / STATUS_FILE, arguments.jobs)
    check_writable(output_directory / STATUS_FILE)
    if summary_path := arguments.summary:
        check_not_input(summary_path, arguments.jobs)
        if summary_path.resolve() == (output_directory / STATUS_FILE).resolve():
            raise FormatError(f"cannot write the summary to {summary_path}: it is the batch's status file")
        check_summary_output(summary_path, jobs.values(), arguments.redo)
    with (
        lock_directory(output_directory, "wait for it, or choose a directory with -o"),
        interrupt_on_termination(),
    ):
        results = _run_jobs(batch_jobs, output_directory, arguments)
        if summary_path:
            summary_rows = _collect_summary_rows(jobs, results, arguments.jobs.absolute().parent)
            write_summary_output(summary_rows, summary_path, arguments.format)
            print_message(f"Wrote the summary to {summary_path}")
    counts = Counter(result.status for result in results.values())
    summary = ", ".join(f"{counts[status]} {status}" for status in JobStatus if counts[status])
    print_message(f"{summary}. The results and {STATUS_FILE} are in {output_directory}")
    return 0 if counts[JobStatus.DONE] == len(jobs) else FAILED


def _run_jobs(
    batch_jobs: dict[int, BatchJob], output_directory: Path, arguments: Namespace
) -> dict[int, JobResult]:
    jobs = {row: batch_job.job for row, batch_job in batch_jobs.items()}
    earlier_results = {} if arguments.redo else {row: resume_job(job) for row, job in jobs.items()}
    # The records of release 0.1.0 have no summary.
    results = {
        row: result
        for row, result in earlier_results.items()
        if result and (result.summary_rows or not arguments.summary)
    }
    if results:
        print_message(f"{len(results)} of {len(jobs)} jobs were finished by an earlier run.")
    rows = [row for row in jobs if row not in results]
    completions = run_all(
        run_and_record, [batch_jobs[row] for row in rows], arguments.workers, arguments.scheduler
    )
    try:
        with closing(completions), create_progress_bar("Batch", len(rows), " jobs") as bar:
            for index, result in completions:
                row = rows[index]
                if isinstance(result, Failure):
                    result = _create_aborted_result(jobs[row], JobStatus.FAILED, result.message)
                results[row] = result
                print_message(_format_status_line(row, jobs[row], results[row]))
                bar.update()
    finally:
        for row in rows:
            if row not in results:
                results[row] = _create_aborted_result(jobs[row], JobStatus.INTERRUPTED)
                if results[row].message:
                    print_message(_format_status_line(row, jobs[row], results[row]))
        _write_status(output_directory / STATUS_FILE, jobs, results)
    return results


def _collect_summary_rows(
    jobs: dict[int, Job], results: dict[int, JobResult], list_directory: Path
) -> list[SummaryRow]:
    """In the list's order. A failed job has rows without totals."""
    summary_rows = []
    for row, job in jobs.items():
        video = Path(job.source)
        video = video.relative_to(list_directory) if video.is_relative_to(list_directory) else video
        job_rows = results[row].summary_rows or [SummaryRow("", name, "", None) for name in job.target_names]
        summary_rows += [replace(job_row, video=video.as_posix()) for job_row in job_rows]
    return summary_rows


def _create_aborted_result(job: Job, status: JobStatus, cause: str = "") -> JobResult:
    """For a job whose worker returned no result. The message names its partial files."""
    paths = ", ".join(str(path) for path in find_partial_files(job.output) if str(path) not in cause)
    return JobResult(status, ". ".join(filter(None, (cause, paths and f"Partial rows are in {paths}"))))


def _describe_job(job: Job) -> str:
    box = " and ".join(",".join(f"{value:g}" for value in box) for box in job.boxes)
    frames = f"frames {job.start} to {'the end' if job.end is None else job.end}"
    frames += f" in steps of {job.step}" if job.step > 1 else ""
    scale = f", {job.units_per_pixel:g} {job.unit} per pixel" if job.units_per_pixel else ""
    if job.plane:
        scale = f", a plane of {job.plane.size[0]:g} by {job.plane.size[1]:g} {job.unit}"
    scale += "".join(f", {zone.shape} {zone.name}" for zone in job.zones)
    rate = f", shot at {job.capture_fps:g} fps" if job.capture_fps else ""
    return (
        f"{Path(job.source).name}: {job.tracker.name} from {box}, {frames}{scale}{rate} -> {job.output.name}"
    )


def _format_status_line(row: int, job: Job, result: JobResult) -> str:
    details = (result.summary if result.frames else "", result.message)
    return f"{result.status:7} row {row}, {Path(job.source).name}: {'. '.join(filter(None, details))}"


def _write_status(path: Path, jobs: dict[int, Job], results: dict[int, JobResult]) -> None:
    lines = [COMMA.format_line(["row", "video", "status", "frames", "lost_share", "output", "message"])]
    for row, job in jobs.items():
        result = results[row]
        source = redact_credentials(job.source)
        message = redact_credentials(" ".join([result.message, *result.notes]).strip())
        metrics = str(result.frames), f"{result.lost_fraction:.3f}"
        files = " ".join(result.files)
        lines.append(COMMA.format_line([str(row), source, result.status, *metrics, files, message]))
    write_file(path, b"".join(lines))
