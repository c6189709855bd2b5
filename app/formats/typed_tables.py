"""Tables with a header row, as people type them or save them from a spreadsheet."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from itertools import islice

from .headings import MAX_HEADER_ROW, SEPARATORS

NumberedRows = Iterator[tuple[int, list[str]]]
"""Each row's number, from 1 as a spreadsheet shows it, and its cells."""


def iter_rows(text: str, separator: str) -> NumberedRows:
    """Skip empty rows and comments. Typographic quotes count as plain ones."""
    lines = io.StringIO(text.replace("“", '"').replace("”", '"'))
    for row_number, row in enumerate(csv.reader(lines, delimiter=separator, skipinitialspace=True), 1):
        cells = [cell.strip() for cell in row]
        if any(cells) and not re.match(r"#(\s|$)", cells[0]):
            yield row_number, cells


def find_header(
    text: str, is_header: Callable[[list[str]], bool], separators: str = SEPARATORS
) -> tuple[int, list[str], NumberedRows] | None:
    """Return the header's row number, its cells and the rows under it, for the first separator with one."""
    for separator in separators:
        rows = iter_rows(text, separator)
        for row_number, cells in islice(rows, MAX_HEADER_ROW):
            if is_header(cells):
                return row_number, cells, rows
    return None


def check_cell_count(cells: list[str], column_count: int) -> None:
    if any(cells[column_count:]):
        raise ValueError(
            "it has more cells than the header; put quotes around a cell that contains a separator"
        )
