"""From a job list's rows to jobs, each with a unique output."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...formats import FormatError
from ...formats.job_list import JobRow
from ...formats.numbers import parse_integer
from ...formats.typed_values import parse_box, parse_count, parse_positive
from ...media import is_live, parse_path
from ..job import Job
from ..measuring import create_calibration, resolve_measures
from .outputs import OutputNames
from .records import BatchJob
from .scene import Scene, parse_scene

_SETTING_PARSERS: dict[str, Callable[[str], Any]] = {
    "start": parse_integer,
    "end": parse_integer,
    "step": parse_count,
    "capture_fps": parse_positive,
    "immobility_threshold": parse_positive,
}
"""The columns that override the field of the same name, apart from those of the scene."""
_KEY_COLUMNS = ("start", "end", "step", "capture_fps", "units_per_pixel", "unit", "origin")
"""The settings for which an edit makes the row another job, with another output."""


@contextmanager
def report_row_errors(list_path: Path, row: JobRow) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise FormatError(f"{list_path}, row {row.number}: {error}") from None


def apply_cells(
    job: Job,
    row: JobRow,
    list_path: Path,
    corners: Sequence[float] | None = None,
    plane_size: Sequence[float] | None = None,
) -> Job:
    """Return `job` with the row's video, target and settings. `parse_scene` has the last two parameters."""
    cells = row.cells
    if is_live(cells["video"]):
        raise ValueError("a batch takes video files and image directories, not live sources")
    job = replace(
        job,
        source=str(get_video_path(cells["video"], list_path)),
        boxes=(parse_box(cells["box"]),),
        names=(cells["name"],) if "name" in cells else (),
        **{name: parse(cells[name]) for name, parse in _SETTING_PARSERS.items() if name in cells},
    )
    job = parse_scene(cells, Scene.from_job(job), corners, plane_size).apply_to(job)
    create_calibration(job, image_height=0)
    return job


def assign_outputs(
    jobs: dict[int, Job], rows: Sequence[JobRow], list_path: Path, names: OutputNames
) -> dict[int, BatchJob]:
    """`jobs` has the job of each of `rows` by its number. A merged job has the number of its first row."""
    jobs = _merge_targets(jobs, rows)
    for row in rows:
        if job := jobs.get(row.number):
            with report_row_errors(list_path, row):
                resolve_measures(job)
                names.add_row(row, job, [name for name in _KEY_COLUMNS if name in row.cells])
    return names.assign_outputs()


def parse_cell_path(text: str) -> Path:
    """Accepts backslashes, so that a list written on Windows also works on a cluster."""
    return parse_path(text.replace("\\", "/"))


def get_video_path(cell: str, list_path: Path) -> Path:
    return list_path.absolute().parent / parse_cell_path(cell)


def _merge_targets(jobs: dict[int, Job], rows: Sequence[JobRow]) -> dict[int, Job]:
    """Merge jobs that differ only in box and name, if they have measures, or names and one `output` cell."""
    groups: dict[Job | int, list[int]] = {}
    for row in rows:
        job = jobs[row.number]
        is_mergeable = job.angles or job.distances or (job.names and "output" in row.cells)
        key = replace(job, boxes=(), names=()) if is_mergeable else row.number
        groups.setdefault(key, []).append(row.number)
    return {
        row_numbers[0]: jobs[key]
        if isinstance(key, int)
        else replace(
            key,
            boxes=tuple(jobs[number].boxes[0] for number in row_numbers),
            names=tuple(
                (*jobs[number].names, f"Target {position}")[0]
                for position, number in enumerate(row_numbers, 1)
            ),
        )
        for key, row_numbers in groups.items()
    }
