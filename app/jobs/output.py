"""Checking and writing a job's output, without replacing a file that is not an earlier export."""

import sys
from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from pathlib import Path

from ...trackers.progress import ProgressCallback, ignore_progress
from ..formats import FORMATS, FormatError, Measurement, check_writable, export
from ..formats.datasets.export import DATASET_FORMATS
from ..formats.datasets.selection import DatasetOptions
from ..formats.exports import check_has_rows, list_export_paths
from ..formats.files import check_not_input, is_special_file
from ..formats.provenance import is_export, record_export
from ..media import VideoWriter, parse_path
from ..media.image_sequence import is_image
from .job import Job


def is_standard_output(path: Path) -> bool:
    # If the shell redirects it, /dev/stdout resolves to a regular file, which must not be replaced.
    return path.as_posix() in ("-", "/dev/stdout", "/dev/fd/1")


def is_stream(path: Path) -> bool:
    return is_standard_output(path) or is_special_file(path)


def has_existing_output(job: Job) -> bool:
    if job.format in DATASET_FORMATS:
        return job.output.is_dir() and any(job.output.iterdir())
    return not is_stream(job.output) and any(map(has_content, _list_paths(job)))


def check_output(job: Job) -> None:
    """Raise unless every file of the output can be written, and may be replaced if it exists."""
    if dataset_format := DATASET_FORMATS.get(job.format):
        if is_stream(job.output):
            raise FormatError(f"cannot write {job.output}: format {job.format} needs a directory")
        dataset_format.check_output(job.output, job.source)
        return
    if FORMATS[job.format].needs_clip:
        VideoWriter.check_suffix(job.output)
    if is_stream(job.output):
        if len(_list_paths(job)) > 1:
            raise FormatError(f"cannot write {job.output}: format {job.format} needs a file for each target")
        return
    for path in _list_paths(job):
        check_replaceable(job, path, job.format, job.output)


def check_replaceable(job: Job, path: Path, format: str, output: Path) -> None:
    """`path` is `output`, or one of its numbered files."""
    check_not_source(path, job.source)
    check_writable(path)
    if has_content(path) and not job.overwrite and not is_export(path, format, output):
        raise FormatError(
            f"{path} exists and is not an unmodified dcftrack export in format {format}: "
            "choose another output, or replace it with --overwrite (in a batch, --redo)"
        )


def write_output(
    job: Job,
    measurement: Measurement,
    progress: ProgressCallback,
    report_note: Callable[[str], object],
    before_export: Callable[[], None] = lambda: None,
) -> list[Path]:
    if is_standard_output(job.output):
        print_export(measurement, job.format, progress)
        return [job.output]
    check_output(job)  # The file may have been created or edited during the run.
    before_export()
    first, last = job.frame_bounds
    frames = range(first, max(len(measurement.times), first + 1) if last is None else last + 1)
    video_options = replace(job.video_options, frames=frames)
    dataset_options = DatasetOptions(frames=frames, frame_interval=job.frame_interval)
    paths = export(measurement, job.output, job.format, progress, video_options, report_note, dataset_options)
    if all(path.is_file() for path in paths):
        record_export(paths, job.format, job.output)
    return paths


def print_export(
    measurement: Measurement,
    format: str,
    progress: ProgressCallback = ignore_progress,
    *,
    has_header: bool = True,
) -> None:
    """Write a text format to standard output. Only a CSV's header can be omitted."""
    check_has_rows(measurement)
    serialize = FORMATS[format].serialize
    assert serialize
    blocks = islice(serialize(measurement, progress), format == "csv" and not has_header, None)
    sys.stdout.writelines(map(bytes.decode, blocks))
    sys.stdout.flush()


def _list_paths(job: Job) -> list[Path]:
    return list_export_paths(job.output, job.format, job.target_count)


def has_content(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def check_not_source(path: Path, location: str) -> None:
    if location and path.is_file():
        source = parse_path(location)
        for input_path in filter(is_image, source.iterdir()) if source.is_dir() else [source]:
            check_not_input(path, input_path)
