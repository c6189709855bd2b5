"""A record for each output, so that a batch neither repeats work nor replaces another job's result."""

import hashlib
import json
from contextlib import suppress
from copy import replace
from dataclasses import asdict, dataclass
from pathlib import Path

import msgspec

from ...formats import FormatError, make_directory, write_file
from ...formats.exports import PROJECT_FORMAT
from ...media import MediaError, compute_fingerprint
from ..job import Job, JobListener, JobResult, JobStatus
from ..tracking import run_job
from .scene import ProjectOptions

_RECORD_DIRECTORY = ".finished"


@dataclass(frozen=True)
class BatchJob:
    job: Job
    key: str
    """Identifies the row: it depends on the row's cells and its video, and not on the other rows."""


@dataclass(frozen=True)
class JobRecord:
    key: str = ""
    """That of the BatchJob that wrote the output."""
    job: str = ""
    """The job's identity, which covers every setting."""
    outcome: JobResult | None = None
    """None while the output is being written."""
    options: ProjectOptions | None = None
    """For a project, the values that the batch last stored in it."""


def read_record(output: Path) -> JobRecord | None:
    try:
        return msgspec.convert(json.loads(_get_record_path(output).read_bytes()), JobRecord)
    except OSError, ValueError, RecursionError, msgspec.ValidationError:
        return None


def read_records(directory: Path) -> dict[Path, JobRecord]:
    """By output, for the outputs that exist."""
    outputs = (directory / path.stem for path in sorted((directory / _RECORD_DIRECTORY).glob("*.json")))
    return {output: record for output in outputs if output.exists() and (record := read_record(output))}


def read_earlier_result(job: Job) -> JobResult | None:
    """The result of a completed run with the same settings and video, if its output still exists."""
    result = read_result(job)
    if result and result.status is JobStatus.DONE and job.output.exists():
        return replace(result, files=(str(job.output),))
    return None


def run_and_record(batch_job: BatchJob, listener: JobListener | None = None) -> JobResult:
    """Runs on the worker, so finished work counts even if the batch's own process has exited."""
    job = batch_job.job
    identity = compute_identity(job, compute_fingerprint(Path(job.source)))
    previous = read_result(job)
    make_directory(_get_record_path(job.output).parent)
    result = run_job(
        job,
        listener,
        thread_count=1,
        summarise=True,  # So that a later run can write the summary without tracking again.
        before_export=lambda: write_record(job.output, JobRecord(batch_job.key)),
        # Each resume would otherwise add a partial file for a truncated video.
        keep_existing=not previous or previous.status is JobStatus.DONE,
    )
    if result.files == (str(job.output),):
        saved = replace(result, files=(job.output.name,))
        options = ProjectOptions.from_job(job) if job.format == PROJECT_FORMAT else None
        write_record(job.output, JobRecord(batch_job.key, identity, saved, options))
    else:
        result = replace(result, message=f"{result.message} The rows are in {result.files[0]}")
    return result


def check_ownership(batch_job: BatchJob, advice: str) -> None:
    """Raise an error that ends with `advice` if the job would replace a file that it did not write."""
    output = batch_job.job.output
    if output.exists():
        record = read_record(output)
        if not record or (record.key != batch_job.key and not read_earlier_result(batch_job.job)):
            cause = "is the result of another job" if record else "was not written by a batch"
            raise FormatError(f"{output} {cause}: {advice}")


def compute_identity(job: Job, fingerprint: str) -> str:
    """A digest that omits paths, so that files can move, and defaults, so that options can be added.

    For a project it also omits the `ProjectOptions`, which are applied without tracking again.
    """
    if job.format == PROJECT_FORMAT:
        job = ProjectOptions().apply_to(job)
    defaults = asdict(Job("", (), Path()))
    settings = asdict(replace(job, source=fingerprint, output=Path(), overwrite=False))
    non_defaults = {
        name: value for name, value in settings.items() if value != defaults[name] or name == "tracker"
    }
    return hashlib.sha256(json.dumps(non_defaults, sort_keys=True).encode()).hexdigest()


def read_result(job: Job) -> JobResult | None:
    """The result of the last run with the same settings and video, even if it ended early."""
    with suppress(OSError, ValueError, MediaError):
        record = read_record(job.output)
        if record and record.job == compute_identity(job, compute_fingerprint(Path(job.source))):
            return record.outcome
    return None


def write_record(output: Path, record: JobRecord) -> None:
    write_file(_get_record_path(output), json.dumps(msgspec.to_builtins(record)).encode())


def _get_record_path(output: Path) -> Path:
    return output.parent / _RECORD_DIRECTORY / f"{output.name}.json"
