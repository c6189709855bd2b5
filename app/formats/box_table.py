"""A table with a header and a row for each box: a keyframe file, or dcftrack's own CSV."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ...trackers import Box
from .headings import SEPARATORS, normalize_heading
from .numbers import parse_number
from .typed_tables import NumberedRows, check_cell_count, find_header

BOX_COLUMNS = ("x", "y", "w", "h")
DEFAULT_NAME = "Target 1"
_REQUIRED_COLUMNS = ("frame", *BOX_COLUMNS)
_COLUMN_ALIASES = {
    **dict.fromkeys(("frame_index", "frame_number", "frame_no", "frame_id", "keyframe"), "frame"),
    **dict.fromkeys(("name", "object", "target_name"), "target"),
}
_ID_COLUMNS = ("target_id", "track_id", "object_id", "id", "track", "label")
"""The first of these that a file has replaces a missing `target` column."""
_DECIMAL_COMMA = re.compile(r",(\d{1,2}|\d{4,})$")


class BoxHeader(NamedTuple):
    headings: list[str]
    """Normalised."""
    rows: NumberedRows


def find_box_header(text: str) -> BoxHeader | None:
    header = find_header(
        text, lambda cells: {*_REQUIRED_COLUMNS} <= {*_normalise_headings(cells)}, SEPARATORS + " "
    )
    return header and BoxHeader(_normalise_headings(header[1]), header[2])


def _normalise_headings(cells: list[str]) -> list[str]:
    return [_COLUMN_ALIASES.get(name, name) for name in map(normalize_heading, cells)]


class BoxTable:
    """Raises ValueError for a row that lacks a required cell."""

    def __init__(
        self, header: BoxHeader, optional_columns: Sequence[str] = (), *, allows_empty_boxes: bool = False
    ) -> None:
        columns = list(header.headings)
        if "target" not in columns and (names := [name for name in _ID_COLUMNS if name in columns]):
            columns[columns.index(names[0])] = "target"
        self.columns = [name for name in (*_REQUIRED_COLUMNS, "target", *optional_columns) if name in columns]
        """Those that are used."""
        if repeated := [name for name in self.columns if columns.count(name) > 1]:
            raise ValueError(f"the header has two columns for {repeated[0]}")
        required_columns = ["frame"] if allows_empty_boxes else list(_REQUIRED_COLUMNS)
        all_rows = list(header.rows)
        if any(dict(zip(columns, cells, strict=False)).get("target") for _, cells in all_rows):
            required_columns.append("target")
        self.rows: dict[int, dict[str, str]] = {}
        """The cells of `columns`, by row number."""
        for row_number, cells in all_rows:
            row = dict(zip(columns, cells, strict=False))
            if normalize_heading(row.get("x", "")) == "x":  # Concatenated files repeat their header.
                continue
            try:
                check_cell_count(cells, len(columns))
                missing = [name for name in required_columns if not row.get(name)]
                if missing := missing or [name for name in BOX_COLUMNS if name not in row]:
                    raise ValueError(f"it has no {', '.join(missing)}")
            except ValueError as error:
                raise ValueError(f"row {row_number}: {error}") from None
            self.rows[row_number] = {name: row.get(name, "") for name in self.columns}
        self._has_decimal_commas = any(
            _DECIMAL_COMMA.search(row[name]) for row in self.rows.values() for name in BOX_COLUMNS
        )

    @staticmethod
    def get_name(cells: dict[str, str]) -> str:
        return " ".join(cells.get("target", "").split()) or DEFAULT_NAME

    def parse_box(self, cells: dict[str, str]) -> Box:
        return Box(*(self._parse_coordinate(cells[name]) for name in BOX_COLUMNS))

    def _parse_coordinate(self, text: str) -> float:
        """In a file with decimal commas, "12,500" is not ambiguous, but "1.250" is."""
        if self._has_decimal_commas and re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", text):
            raise ValueError(f"{text} is ambiguous beside decimal commas: remove any thousands separators")
        return parse_number(text.replace(",", ".") if self._has_decimal_commas else text)
