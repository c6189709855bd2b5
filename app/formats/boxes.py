"""Ground-truth files with a line for each frame, as OTB, UAV123, LaSOT, GOT-10k and VOT write them."""

import csv
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .files import FormatError, read_text
from .headings import MAX_HEADER_ROW, SEPARATORS, normalize_heading
from .numbers import MAX_COORDINATE_PX, parse_float, split_numbers

MAX_FILE_SIZE_MB = 100
ONE_BASED_OFFSET = (1, 1, 0, 0)
"""Added to (x, y, w, h) for a format whose pixel coordinates start at 1."""

_ABSENT_BOX = (math.nan,) * 4
_MISSING_VALUES = ("", "nan", "na", "n/a", "#n/a", "null", "none", "-")
_VOT_FILES = ("sequence", "camera_motion.tag", "camera_motion.label")
# A spreadsheet's error, such as #DIV/0!, is a frame's row and not a comment.
_COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?])")
_MASK = re.compile(r"m(-?\d+(?:\s*,\s*-?\d+){0,3})")


@dataclass(frozen=True)
class _Header:
    line_number: int
    separator: str
    columns: list[str]

    def parse_cells(self, line: str) -> dict[str, str]:
        if sum(map(bool, self.columns)) == 4 and all(self.columns[:4]):
            cells = split_numbers(line)
        else:
            cells = next(csv.reader([line], delimiter=self.separator, skipinitialspace=True))
        if any(cells[len(self.columns) :]):
            raise ValueError("it has more cells than the header")
        return dict(zip(self.columns, map(str.strip, cells), strict=False))


def read_boxes(path: Path) -> np.ndarray:
    """(frames, 4) x, y, w, h with pixels counted from 0, and NaN where the target is absent.

    A file counts pixels from 1, unless it is in a VOT sequence or contains VOT's polygons or masks.
    """
    lines = read_text(path, MAX_FILE_SIZE_MB).rstrip().split("\n")
    parser = _BoxParser(_find_header(lines), any(path.with_name(name).is_file() for name in _VOT_FILES))
    header_line_count = parser.header.line_number if parser.header else 0
    for line_number, line in enumerate(lines[header_line_count:], header_line_count + 1):
        try:
            parser.parse_line(line.strip(" "))
        except (ValueError, csv.Error) as error:
            raise FormatError(f"{path}, line {line_number}: {error}") from None
    if not parser.boxes:
        raise FormatError(f"{path} has no boxes")
    return np.array(parser.boxes) - (0 if parser.is_vot else ONE_BASED_OFFSET)


def _find_header(lines: list[str]) -> _Header | None:
    """The line that names the columns, or None if a line of numbers comes first."""
    for line_number, line in enumerate(lines[:MAX_HEADER_ROW], 1):
        if re.fullmatch(r"[-+\d\s.,;]*", line) and re.search(r"\d", line):
            break
        for separator in SEPARATORS + " ":
            headings = line.split() if separator == " " else line.split(separator)
            columns = [normalize_heading(heading.strip().strip('"')) for heading in headings]
            if all(columns.count(name) == 1 for name in "xywh"):
                return _Header(line_number, separator, columns)
    return None


class _BoxParser:
    def __init__(self, header: _Header | None, is_vot: bool) -> None:
        self.header = header
        self.is_vot = is_vot
        self.boxes: list[Sequence[float]] = []
        self._decimal_marks: set[str] = set()
        self._first_frame = 0

    def parse_line(self, line: str) -> None:
        text = line.strip()
        if _COMMENT.match(text) or (not self.boxes and (not text or text.startswith("sep="))):
            return
        if self.header and "frame" in self.header.columns and not text.strip(SEPARATORS + " "):
            return  # The frame numbers show whether a frame is missing.
        if not text:
            raise ValueError("it is empty; remove it, or write NaN,NaN,NaN,NaN if the target is absent")
        if mask := _MASK.match(text):
            items = split_numbers(mask[1])
            self.is_vot = True
        elif self.header:
            items = self._get_box_cells(self.header.parse_cells(line))
        else:
            items = split_numbers(text)
        values = self._parse_values(items)
        self.is_vot |= len(values) > 4
        self.boxes.append(_convert_to_box(values))

    def _get_box_cells(self, cells: dict[str, str]) -> list[str]:
        if "time_s" in cells and "cx" in cells:
            raise ValueError("this CSV counts pixels from 0; export the track in the otb format instead")
        if "frame" in cells:
            (frame,) = self._parse_values([cells["frame"]])
            if not self.boxes and frame == 1:
                self._first_frame = 1
            if frame != (expected := self._first_frame + len(self.boxes)):
                raise ValueError(f"expected frame {expected}, as every frame needs one line")
        return [cells[name] for name in "xywh" if name in cells] or [""]

    def _parse_values(self, items: list[str]) -> list[float]:
        while len(items) > 4 and not items[-1]:
            items.pop()
        try:
            values = [math.nan if item.lower() in _MISSING_VALUES else parse_float(item) for item in items]
        except ValueError:
            expected = "numbers" if self.boxes or self.header else "a box or the headings x,y,w,h"
            raise ValueError(f"expected {expected}, not {','.join(items)[:60]!r}") from None
        self._decimal_marks.update(filter("".join(items).__contains__, ".,"))
        if len(self._decimal_marks) > 1:
            raise ValueError("the numbers have both points and commas; remove any thousands separators")
        return values


def _convert_to_box(values: list[float]) -> Sequence[float]:
    # A single number is one of VOT's codes for a frame without a box.
    if len(values) == 1 or all(map(math.isnan, values)):
        return _ABSENT_BOX
    if len(values) == 10 and values[8:] == [-1, -1]:
        raise ValueError("this is a MOT row; a box file has one target, as x,y,w,h on a line for each frame")
    if (
        len(values) in (2, 6)
        or len(values) % 2
        or not all(abs(value) <= MAX_COORDINATE_PX for value in values)
    ):
        raise ValueError("expected four numbers x,y,w,h or the corners of a polygon")
    if len(values) > 4:
        xs, ys = values[::2], values[1::2]
        values = [min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys)]
    return values if min(values[2:]) > 0 else _ABSENT_BOX
