"""A batch's job list: a table with a row for each job, saved from a spreadsheet or typed by hand."""

import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import partial
from itertools import islice
from pathlib import Path

from .cells import COMMA
from .files import FormatError, read_text_and_encoding
from .headings import SEPARATORS, normalize_heading
from .typed_tables import NumberedRows, check_cell_count, find_header, iter_rows

MAX_FILE_SIZE_MB = 10
MAX_JOBS = 100_000
COLUMNS = (
    *("video", "box", "x", "y", "w", "h", "tracker", "start", "end", "step"),
    *("name", "output", "units_per_pixel", "unit", "capture_fps", "immobility_threshold"),
)
SCENE_COLUMNS = ("plane", "plane_size", "origin")
"""A similar heading, such as "plate", is not taken for a misspelling of these."""
ZONE_PREFIX = "zone "
"""The column of a zone is this and the zone's name."""
ALL_VIDEOS = "*"
"""The `video` of the row whose cells fill the empty cells of the other rows."""
NO_VALUE = "none"
"""A row with this box is no job. As a zone or a calibration, it omits the shared one."""
_CALIBRATION_COLUMNS = ("units_per_pixel", "unit", *SCENE_COLUMNS)

_COLUMN_ALIASES = {
    **dict.fromkeys(("file", "filename", "path", "clip", "source", "video_path", "video_file"), "video"),
    **dict.fromkeys(("start_frame", "first", "first_frame", "from"), "start"),
    **dict.fromkeys(("end_frame", "last", "last_frame", "stop", "to"), "end"),
    **{"bbox": "box", "target": "name", "units": "unit"},
}
_DEFAULT_COLUMNS = ["video", "box", "tracker", "start", "end"]
_NUMBER = re.compile(r"[(\[]?\s*[-+]?\d+([.,]\d*)?(e[-+]?\d+)?\s*[)\]]?", re.IGNORECASE)


@dataclass(frozen=True)
class JobRow:
    number: int
    """From 1, as a spreadsheet shows it."""
    cells: dict[str, str]
    """The non-empty cells, by their column's name. x, y, w and h are joined into `box`."""
    ignored_cells: dict[str, str] = field(default_factory=dict)
    """By heading."""

    @property
    def is_job(self) -> bool:
        return self.cells["box"].lower() != NO_VALUE


@dataclass(frozen=True)
class JobList:
    rows: list[JobRow]
    ignored_columns: list[str]
    encoding: str
    shared_row: JobRow
    """The row of ALL_VIDEOS, which is not among `rows`. It has no cells if there is none."""

    @property
    def job_rows(self) -> list[JobRow]:
        """The rows that have a box, with the shared cells filled in."""
        return [
            JobRow(row.number, merge_cells(self.shared_row.cells, row.cells))
            for row in self.rows
            if row.is_job
        ]


def is_scene_column(column: str) -> bool:
    return column in _CALIBRATION_COLUMNS or column.startswith(ZONE_PREFIX)


def merge_cells(shared_cells: Mapping[str, str], cells: Mapping[str, str]) -> dict[str, str]:
    return {
        column: cell
        for column, cell in {**shared_cells, **cells}.items()
        if not (is_scene_column(column) and cell.lower() == NO_VALUE)
    }


def format_job_list(rows: Sequence[Mapping[str, str]], first_columns: Iterable[str]) -> str:
    """Each of `rows` has its cells by column."""
    columns = dict.fromkeys([*first_columns, *(column for cells in rows for column in cells)])
    lines = [columns, *([cells.get(column, "") for column in columns] for cells in rows)]
    return b"".join(map(COMMA.format_line, lines)).decode()


def read_job_list(path: Path) -> JobList:
    return parse_job_list(path, *read_text_and_encoding(path, MAX_FILE_SIZE_MB))


def parse_job_list(path: Path, text: str, encoding: str) -> JobList:
    """`path` is for error messages."""
    try:
        headings, table = _split_header(text)
        numbered_rows = list(islice(table, MAX_JOBS + 1))
    except (csv.Error, ValueError) as error:
        raise FormatError(f"{path}: {error}") from None
    if len(numbered_rows) > MAX_JOBS:
        raise FormatError(f"{path} is over the limit of {MAX_JOBS:,} jobs")
    columns = [_get_column_name(heading) for heading in headings]
    rows = []
    shared_row = None
    for row_number, cells in numbered_rows:
        if list(map(_get_column_name, cells)) == columns:
            continue  # Concatenated lists repeat their header.
        try:
            row = _create_row(row_number, list(map(_unescape_cell, cells)), columns, headings)
            if row.cells["video"] != ALL_VIDEOS:
                rows.append(row)
            elif shared_row:
                raise ValueError(f"row {shared_row.number} already has the video {ALL_VIDEOS}")
            else:
                shared_row = row
        except ValueError as error:
            raise FormatError(f"{path}, row {row_number}: {error}") from None
    if not rows and not shared_row:
        raise FormatError(f"{path} lists no jobs")
    ignored_columns = [h for h, name in zip(headings, columns, strict=True) if h and not _is_known(name)]
    return JobList(rows, ignored_columns, encoding, shared_row or JobRow(0, {}))


def _unescape_cell(cell: str) -> str:
    """Remove the apostrophe that keeps a spreadsheet from evaluating a cell, such as the name +/+."""
    return re.sub(r"^'(?=[=+@-])", "", cell)


def _split_header(text: str) -> tuple[list[str], NumberedRows]:
    """The headings and the rows under them."""
    if header := find_header(text, _is_header):
        row_number, headings, rows = header
        _check_header(row_number, [_get_column_name(heading) for heading in headings])
        return headings, rows
    for separator in SEPARATORS:
        _, cells = next(iter_rows(text, separator), (0, []))
        if len(cells) > 1 and re.match(r"[(\[]?\s*[-+]?\d", cells[1]):
            return _DEFAULT_COLUMNS, iter_rows(text, separator)
    raise ValueError("no header row was found; it needs the columns video and box, or video, x, y, w and h")


def _is_header(cells: list[str]) -> bool:
    columns = set(map(_get_column_name, cells))
    return "video" in columns and not columns.isdisjoint(("box", "x"))


def _get_column_name(heading: str) -> str:
    if match := re.fullmatch(r"zone[\s_:]+(\S.*)", heading, re.IGNORECASE | re.DOTALL):
        return ZONE_PREFIX + match[1]
    name = normalize_heading(heading)
    return _COLUMN_ALIASES.get(name, name)


def _is_known(column: str) -> bool:
    return column in COLUMNS or column in SCENE_COLUMNS or column.startswith(ZONE_PREFIX)


def _check_header(row_number: int, columns: list[str]) -> None:
    for name in filter(None, dict.fromkeys(columns)):
        if _is_known(name) and columns.count(name) > 1:
            raise ValueError(f"row {row_number} has two columns for {name}")
        find_similar = partial(get_close_matches, possibilities=COLUMNS, n=1, cutoff=0.8)
        similar = find_similar(name.split("_")[0]) or find_similar(name)
        if not _is_known(name) and similar and similar[0] not in columns:
            raise ValueError(
                f"row {row_number} has a column {name!r}; rename it, to {similar[0]!r} if that is meant"
            )


def _create_row(row_number: int, cells: list[str], columns: list[str], headings: list[str]) -> JobRow:
    if "box" in columns:
        box_index = columns.index("box")
        parts = cells[box_index : box_index + 4]
        if len(parts) == 4 and all(map(_NUMBER.fullmatch, parts)):
            # A box typed without quotes was split into four cells.
            cells = [*cells[:box_index], ";".join(parts), *cells[box_index + 4 :]]
    check_cell_count(cells, len(columns))
    cells_by_column = {
        name: cell for name, cell in zip(columns, cells, strict=False) if cell and _is_known(name)
    }
    if box_cells := [cells_by_column.pop(name) for name in "xywh" if name in cells_by_column]:
        if "box" in cells_by_column or len(box_cells) < 4:
            raise ValueError("give either box, or all of x, y, w and h")
        cells_by_column["box"] = ";".join(box_cells)
    is_shared = cells_by_column.get("video") == ALL_VIDEOS
    if is_shared and (column := next((c for c in ("box", "output") if c in cells_by_column), None)):
        raise ValueError(f"the videos cannot share one {column}: leave it empty in the row of {ALL_VIDEOS}")
    for required in () if is_shared else ("video", "box"):
        if required not in cells_by_column:
            raise ValueError(f"it has no {required}")
    ignored_cells = {
        heading: cell
        for heading, name, cell in zip(headings, columns, cells, strict=False)
        if heading and cell and not _is_known(name)
    }
    return JobRow(row_number, cells_by_column, ignored_cells)
