"""Storing a directory's set-up as a job list, which `dcftrack batch` runs unchanged."""

import re
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path

from natsort import natsorted, ns

from ...formats import FormatError, write_file
from ...formats.job_list import (
    ALL_VIDEOS,
    NO_VALUE,
    JobList,
    JobRow,
    format_job_list,
    is_scene_column,
    merge_cells,
    parse_job_list,
    read_job_list,
)
from ...formats.project import SUFFIX
from ...formats.typed_values import parse_box
from ...media import VIDEO_SUFFIXES
from ...naming import make_unique_name
from .rows import parse_cell_path, report_row_errors
from .scene import Scene, format_pixels, format_scene, parse_scene
from .setup import BatchSetup, Cells, TargetSetup, VideoSetup

LIST_NAME = "dcftrack-batch.csv"
_FIRST_COLUMNS = ("video", "name", "box", "output")


def load_setup(directory: Path, tracker_name: str) -> BatchSetup:
    """Combine the videos in `directory` with its job list. `tracker_name` applies if it has no list."""
    list_path = directory.absolute() / LIST_NAME
    setup = BatchSetup(list_path, (), cells={"tracker": tracker_name})
    if list_path.exists():
        setup = _convert_job_list(read_job_list(list_path), list_path)
    videos = {video.name: video for video in setup.videos}
    for name in _list_videos(directory):
        # Otherwise the cell would be a comment or a home directory, or lose its first character.
        location = f"./{name}" if re.match(r"[#~'\s]", name) else name
        videos.setdefault(name, VideoSetup(location, ""))
    if not videos:
        raise FormatError(f"{directory} has no video files")
    sorted_videos = [videos[name] for name in natsorted(videos, alg=ns.IGNORECASE | ns.PATH)]
    return replace(setup, videos=_assign_outputs(sorted_videos))


def save_setup(setup: BatchSetup) -> None:
    # Without the byte-order mark, Excel decodes non-ASCII names incorrectly.
    write_file(setup.list_path, format_job_list(_format_rows(setup), _FIRST_COLUMNS).encode("utf-8-sig"))


def create_job_rows(setup: BatchSetup) -> dict[str, list[JobRow]]:
    """Return the rows that `dcftrack batch` would read, by the video's `location`.

    Raises ValueError or FormatError if the job list cannot represent `setup`.
    """
    rows = _format_rows(setup)
    job_list = parse_job_list(setup.list_path, format_job_list(rows, _FIRST_COLUMNS), "utf-8")
    for cells, row in zip_longest(rows, [job_list.shared_row, *job_list.rows]):
        parsed_cells = {**row.ignored_cells, **row.cells} if row else {}
        for column, cell in cells.items():
            if parsed_cells.get(column) != cell:
                raise ValueError(f"a job list cannot store {cell!r} in the column {column!r}: rename it")
    rows_by_location: dict[str, list[JobRow]] = {}
    for row in job_list.job_rows:
        rows_by_location.setdefault(row.cells["video"], []).append(row)
    return rows_by_location


def _list_videos(directory: Path) -> list[str]:
    try:
        return [
            path.name
            for path in directory.iterdir()
            if path.suffix.lower() in VIDEO_SUFFIXES and not path.name.startswith(".")
        ]
    except OSError as error:
        raise FormatError(f"cannot read the directory {directory}: {error.strerror}") from None


def _assign_outputs(videos: list[VideoSetup]) -> tuple[VideoSetup, ...]:
    """Give each video a unique project. Those that have one keep it."""
    stems: dict[str, str] = {}
    for video in sorted(videos, key=lambda video: not video.output):
        stem = video.output.removesuffix(SUFFIX) or Path(video.name).stem.strip("~' ") or "video"
        stems[video.location] = make_unique_name(stem, stems.values(), ignore_case=True)
    return tuple(replace(video, output=stems[video.location] + SUFFIX) for video in videos)


def _convert_job_list(job_list: JobList, list_path: Path) -> BatchSetup:
    shared_row = job_list.shared_row
    with report_row_errors(list_path, shared_row):
        scene = parse_scene(shared_row.cells, Scene())
    setup = BatchSetup(list_path, (), scene, _get_other_cells(shared_row.cells), shared_row.ignored_cells)
    videos: dict[Path, VideoSetup] = {}
    for row in job_list.rows:
        with report_row_errors(list_path, row):
            video = _convert_row(row, shared_row)
            setup.get_start(video)  # Raises for an invalid cell.
            path = parse_cell_path(video.location)
            first = videos.get(path, video)
            if (first.scene, first.cells) != (video.scene, video.cells):
                raise ValueError(f"in the window, the rows of {video.name} may differ only in name and box")
            if row.is_job:
                name = row.cells.get("name") or shared_row.cells.get("name")
                name = name or f"Target {len(first.targets) + 1}"
                name = make_unique_name(name, (target.name for target in first.targets))
                target = TargetSetup(name, parse_box(row.cells["box"]), row.ignored_cells)
                first = replace(first, targets=(*first.targets, target))
            videos[path] = first
    return replace(setup, videos=tuple(videos.values()))


def _convert_row(row: JobRow, shared_row: JobRow) -> VideoSetup:
    """Without its target."""
    cells = row.cells
    output = cells.get("output", "")
    if output and not output.endswith(SUFFIX):
        raise ValueError(f"in the window, the output must be a {SUFFIX} project, not {output!r}")
    has_scene = any(map(is_scene_column, cells))
    scene = parse_scene(merge_cells(shared_row.cells, cells), Scene()) if has_scene else None
    ignored_cells = {} if row.is_job else row.ignored_cells
    return VideoSetup(cells["video"], output, (), scene, _get_other_cells(cells), ignored_cells)


def _get_other_cells(cells: Cells) -> Cells:
    return {
        column: cell
        for column, cell in cells.items()
        if column not in _FIRST_COLUMNS and not is_scene_column(column)
    }


def _format_rows(setup: BatchSetup) -> list[Cells]:
    shared_scene_cells = format_scene(setup.scene)
    rows: list[Cells] = [{"video": ALL_VIDEOS, **setup.cells, **shared_scene_cells, **setup.ignored_cells}]
    for video in setup.videos:
        settings = {**video.cells, **video.ignored_cells}
        if video.scene:
            settings |= dict.fromkeys(shared_scene_cells, NO_VALUE) | format_scene(video.scene)
        cells = {"video": video.location, "output": video.output, **settings}
        rows += (
            {**cells, "name": target.name, "box": format_pixels(target.box), **target.ignored_cells}
            for target in video.targets
        )
        if settings and not video.targets:
            rows.append({**cells, "box": NO_VALUE})
    return rows
