"""A row as a line of JSON, a line of CSV or an OSC message."""

from collections.abc import Sequence

import orjson
from pythonosc.osc_message_builder import build_msg

from ..formats.cells import COMMA
from .rows import BOX_COLUMNS, Row

_OSC_BOX_COLUMNS = ("frame", "time_s", "target", *BOX_COLUMNS, "confidence", "state")
_OSC_LOST_COLUMNS = ("frame", "time_s", "target", "confidence")


def encode_json(row: Row) -> bytes:
    return orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE)


def encode_csv(columns: Sequence[str], row: Row) -> bytes:
    return COMMA.separator.join(_format_cell(row.get(column)) for column in columns) + b"\n"


def encode_osc(row: Row) -> bytes:
    """A lost target has its own address, since many receivers reject nil and propagate NaN."""
    if row["x"] is None:
        return build_msg("/dcftrack/lost", [row[column] for column in _OSC_LOST_COLUMNS]).dgram
    return build_msg("/dcftrack/box", [row[column] for column in _OSC_BOX_COLUMNS]).dgram


def _format_cell(value: float | str | None) -> bytes:
    if value is None:
        return b""
    return COMMA.format_text(value) if isinstance(value, str) else orjson.dumps(value)
