"""Sending rows as they are tracked, to a pipe or over UDP. Sending never blocks the caller."""

from .address import Address, parse_address
from .datagrams import DatagramSink
from .pipe import STREAM_FORMATS, PipeSink, open_standard_output
from .rows import Row, RowSink, create_rows

__all__ = [
    "STREAM_FORMATS",
    "Address",
    "DatagramSink",
    "PipeSink",
    "Row",
    "RowSink",
    "create_rows",
    "open_standard_output",
    "parse_address",
]
