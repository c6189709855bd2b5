"""A keyframe file: a table with a row for each box that the user gives, in any order."""

import csv
from pathlib import Path

from ...trackers import Box
from ..model.target import Keyframe
from .box_table import BoxTable, find_box_header
from .files import FormatError, read_text
from .numbers import parse_integer

MAX_FILE_SIZE_MB = 100


def read_keyframes(path: Path) -> dict[str, tuple[Keyframe, ...]]:
    """Return each target's keyframes in ascending order, by name, in the order of the names' first rows."""
    text = read_text(path, MAX_FILE_SIZE_MB)
    try:
        if (header := find_box_header(text)) is None:
            raise ValueError("no header row was found; it needs the columns frame, target, x, y, w and h")
        table = BoxTable(header)
    except (csv.Error, ValueError) as error:
        raise FormatError(f"{path}: {error}") from None
    if not table.rows:
        raise FormatError(f"{path} lists no keyframes")
    boxes_by_name: dict[str, dict[int, Box]] = {}
    for row_number, cells in table.rows.items():
        try:
            name = table.get_name(cells)
            frame = parse_integer(cells["frame"])
            box = table.parse_box(cells)
            if boxes_by_name.setdefault(name, {}).setdefault(frame, box) != box:
                raise ValueError(f"an earlier row gives {name!r} another box on frame {frame}")
        except ValueError as error:
            raise FormatError(f"{path}: row {row_number}: {error}") from None
    return {name: tuple(map(Keyframe._make, sorted(boxes.items()))) for name, boxes in boxes_by_name.items()}
