"""Tracks in dcftrack's own CSV, and in MOTChallenge's results and ground truth."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from ....trackers import Box
from ...model.coincidence import MAX_CONFIDENCE
from ...model.track import RowSource, RowState
from ..box_table import BOX_COLUMNS, BoxTable, find_box_header
from ..boxes import ONE_BASED_OFFSET
from ..cells import restore_text
from ..csv_columns import LABEL_COLUMN
from ..headings import SEPARATORS, normalize_heading
from ..numbers import parse_integer, parse_number
from ..typed_tables import iter_rows
from .collector import NO_BOX, ParsedRow, TrackCollector

_STATES = {"tracked": RowState.TRACKED, "uncertain": RowState.UNCERTAIN, "lost": RowState.LOST}
_SOURCES = {"user": RowSource.KEYFRAME, "tracker": RowSource.TRACKER}
_MISSING_VALUES = ("", "nan", "na")
"""As pandas and R write an empty cell."""
_MOT_HEADER = re.compile(r"#?_?frame\w*,\w*id\w*,\w*(x|left)\w*,\w*(y|top)\w*,\w*(w|width),\w*(h|height)")
_MOT_COLUMN_COUNTS = range(6, 11)
_GROUND_TRUTH_COLUMN_COUNT = 9


def parse_table(text: str, collector: TrackCollector) -> None:
    header = find_box_header(text)
    if header is None:
        _parse_mot(text, collector)
    elif "id" in header.headings and "target" not in header.headings:
        raise ValueError(
            "its header fits both MOT, which counts from 1, and dcftrack's CSV, which counts from 0: "
            "remove the header for MOT, or rename the column id to target"
        )
    else:
        _parse_csv(
            BoxTable(header, ("confidence", "state", "source", LABEL_COLUMN), allows_empty_boxes=True),
            collector,
        )


@contextmanager
def _report_row(row_number: int) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"row {row_number}: {error}") from None


def _parse_csv(table: BoxTable, collector: TrackCollector) -> None:
    # Without these columns it is a keyframe file, whose targets are yet to be tracked.
    collector.are_tracks_complete = is_export = bool({"state", "source"} & set(table.columns))
    for row_number, cells in table.rows.items():
        with _report_row(row_number):
            has_box = any(cells[name].lower() not in _MISSING_VALUES for name in BOX_COLUMNS)
            state = _parse_choice(cells.get("state") or ("tracked" if has_box else "lost"), _STATES)
            source = _parse_choice(cells.get("source") or ("tracker" if is_export else "user"), _SOURCES)
            confidence = _parse_confidence(cells.get("confidence", ""))
            if state is RowState.LOST:
                row = ParsedRow(
                    NO_BOX, confidence, state, RowSource.ABSENT if source is RowSource.KEYFRAME else source
                )
            else:
                row = ParsedRow(table.parse_box(cells), confidence, state, source)
            name = restore_text(table.get_name(cells))
            track = collector.get_track(name, name, restore_text(cells.get(LABEL_COLUMN, "")))
            collector.add_row(track, parse_integer(cells["frame"]), row)


def _parse_choice[Value](text: str, values: dict[str, Value]) -> Value:
    if text.lower() not in values:
        raise ValueError(f"expected {' or '.join(values)}, not {text!r}")
    return values[text.lower()]


def _parse_confidence(text: str) -> float:
    """A missing or negative value, as MOT has for none, is 1."""
    confidence = -1 if text.lower() in _MISSING_VALUES else parse_number(text.replace(",", "."))
    return 1.0 if confidence < 0 else min(confidence, 1.0)


def _parse_mot(text: str, collector: TrackCollector) -> None:
    ignored_count = 0
    for row_number, cells in _iter_mot_rows(text):
        with _report_row(row_number):
            frame, track_id, *values = (parse_number(cell.replace(",", ".")) for cell in cells)
            if frame < 1 or frame % 1 or track_id % 1:
                raise ValueError(
                    f"MOT's frames are integers from 1, and its ids integers, not {frame:g} and {track_id:g}"
                )
            if track_id < 0:
                raise ValueError(f"the id is {track_id:g}: detections without identities are not tracks")
            confidence = _parse_confidence(cells[6] if len(cells) > 6 else "")
            is_ground_truth = len(cells) == _GROUND_TRUTH_COLUMN_COUNT
            if is_ground_truth and confidence == 0:
                ignored_count += 1
                continue
            # In results, the last three values may instead be a position in the world.
            has_class = len(cells) > 7 and values[5] > 0 and (len(cells) < 10 or values[6:] == [-1, -1])
            box = Box(*(value - offset for value, offset in zip(values, ONE_BASED_OFFSET, strict=False)))
            state = RowState.TRACKED if confidence > MAX_CONFIDENCE else RowState.UNCERTAIN
            track = collector.get_track(
                track_id, f"Target {track_id:.0f}", f"class {values[5]:g}" if has_class else ""
            )
            collector.add_row(track, int(frame) - 1, ParsedRow(box, confidence, state))
    if ignored_count:
        collector.notes.append(
            f"{ignored_count:,} rows are skipped, because the ground truth marks them as ignored"
        )


def _iter_mot_rows(text: str) -> Iterator[tuple[int, list[str]]]:
    """Yield rows with equal numbers of cells, from 6 to 10. Only titles and a header may precede them."""
    first_line = re.search(r"""^[ \t"]*\d.*""", text, re.MULTILINE)
    line = first_line[0] if first_line else ""
    # With decimal commas, a line has commas besides its separators.
    marks = (mark for mark in f"{SEPARATORS[::-1]} " if line.count(mark) >= _MOT_COLUMN_COUNTS[0] - 1)
    separator = next(marks, ",")
    column_count = 0
    for row_number, cells in iter_rows(text, separator):
        while not cells[-1]:
            cells.pop()
        if _MOT_HEADER.fullmatch(",".join(map(normalize_heading, cells[:6]))):
            continue
        if not column_count and len(cells) not in _MOT_COLUMN_COUNTS and not cells[0][:1].isdigit():
            continue
        column_count = column_count or len(cells)
        if len(cells) != column_count or column_count not in _MOT_COLUMN_COUNTS:
            raise ValueError(
                f"row {row_number} has {len(cells)} values: expected MOT's frame,id,x,y,w,h and 0 to 4 more, "
                "as many in each row, or a header with frame, target, x, y, w and h"
            )
        yield row_number, cells
