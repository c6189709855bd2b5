"""From a job's options to a measurement's calibration and measures, and the job's summary file."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..analysis.calibration import Calibration
from ..analysis.measures import Measure, MeasureKind
from ..formats import FormatError, check_writable
from ..formats.cells import COMMA, SEMICOLON
from ..formats.provenance import is_summary
from ..formats.summary import SummaryRow, format_summary, write_summary
from .job import Job
from .output import check_not_source, has_content, is_standard_output, is_stream


def create_calibration(job: Job, image_height: int) -> Calibration | None:
    if job.plane:
        return Calibration.from_plane(job.plane, job.unit, job.origin)
    if job.units_per_pixel is None:
        return None
    return Calibration(job.units_per_pixel, job.unit, job.origin or (0, image_height))


def resolve_measures(job: Job) -> list[Measure]:
    """Raise ValueError unless each name in `job.angles` and `job.distances` is that of exactly one target."""
    target_names = [name.strip() for name in job.target_names]

    def find_target(name: str, kind: MeasureKind) -> int:
        if target_names.count(name) > 1:
            raise ValueError(f"--{kind} is ambiguous: several targets are called {name!r}")
        if name not in target_names:
            available = ", ".join(map(repr, target_names))
            raise ValueError(f"--{kind}: no target is called {name!r}. The targets are {available}")
        return target_names.index(name)

    return [
        Measure(kind, tuple(find_target(name, kind) for name in names))
        for kind, name_lists in ((MeasureKind.ANGLE, job.angles), (MeasureKind.DISTANCE, job.distances))
        for names in dict.fromkeys(name_lists)
    ]


def check_summary_output(path: Path, jobs: Iterable[Job], overwrite: bool) -> None:
    """Raise unless the summary can be written to `path` without replacing another kind of file."""
    if path.suffix.lower() not in (".csv", ".txt", ""):
        raise FormatError(f"cannot write {path}: the summary is a CSV, so use the suffix .csv")
    for job in jobs:
        if any(other and other.resolve() == path.resolve() for other in (job.output, job.recording)):
            raise FormatError(f"cannot write the summary to {path}: it needs a file of its own")
        check_not_source(path, job.source)
    if is_stream(path):
        return
    check_writable(path)
    if has_content(path) and not overwrite and not is_summary(path):
        raise FormatError(
            f"{path} exists and is not an unmodified dcftrack summary: "
            "choose another name, or replace it with --overwrite (in a batch, --redo)"
        )


def write_summary_output(rows: Sequence[SummaryRow], path: Path, format: str | None) -> None:
    """`format` is that of the tracks, whose dialect the summary shares."""
    dialect = SEMICOLON if format == "csv-semicolon" else COMMA
    if is_standard_output(path):
        sys.stdout.write(format_summary(rows, dialect).decode())
    else:
        write_summary(rows, path, dialect)
