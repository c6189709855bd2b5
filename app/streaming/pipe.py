"""Rows as lines of CSV or JSON on a pipe, such as standard output."""

import sys
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from threading import Condition, Thread
from typing import BinaryIO

from ..formats.cells import COMMA
from ..formats.csv_columns import LABEL_COLUMN, MASK_COLUMNS
from ..formats.tables import COLUMNS
from .encoding import encode_csv, encode_json
from .rows import Row, RowSink

STREAM_FORMATS = ("csv", "jsonl")
MAX_PENDING_ROWS = 500_000
"""About 100 MB, or four hours of one target at 30 frames a second. Beyond it, the oldest are dropped."""


class PipeSink(RowSink):
    """Writes UTF-8 lines on its own thread, and closes `stream` when it ends.

    After a write has failed, `send_rows` and `close` raise its error: BrokenPipeError for a closed pipe.
    """

    def __init__(
        self,
        stream: BinaryIO,
        format_name: str,
        *,
        has_masks: bool = False,
        has_labels: bool = False,
        is_lossless: bool = False,
    ) -> None:
        """`has_masks` and `has_labels` add columns. With `is_lossless`, sending waits for the reader."""
        if format_name not in STREAM_FORMATS:
            raise ValueError(f"rows are streamed as {' or '.join(STREAM_FORMATS)}, not as {format_name}")
        columns = COLUMNS + MASK_COLUMNS * has_masks + (LABEL_COLUMN,) * has_labels
        is_csv = format_name == "csv"
        empty_row: Row = dict.fromkeys(columns)
        self._encode_row: Callable[[Row], bytes] = (
            partial(encode_csv, columns) if is_csv else lambda row: encode_json(empty_row | row)
        )
        self._is_lossless = is_lossless
        self._pending_lines: deque[bytes] = deque(maxlen=MAX_PENDING_ROWS)
        self._condition = Condition()
        self._is_closed = False
        self._error: OSError | None = None
        header = COMMA.format_line(columns) if is_csv else b""
        # A daemon, so that Ctrl-C ends the program while the reader blocks a write.
        self._thread = Thread(target=self._write_lines, args=(stream, header), name="row writer", daemon=True)
        self._thread.start()

    def send_rows(self, rows: Sequence[Row]) -> None:
        lines = list(map(self._encode_row, rows))
        with self._condition:
            if self._is_lossless:
                self._condition.wait_for(
                    lambda: self._error or len(self._pending_lines) + len(lines) <= MAX_PENDING_ROWS
                )
            if self._error:
                raise self._error
            self.dropped_count += max(len(self._pending_lines) + len(lines) - MAX_PENDING_ROWS, 0)
            self._pending_lines.extend(lines)
            self._condition.notify()

    def close(self) -> None:
        """Wait until the reader has taken all pending rows."""
        with self._condition:
            self._is_closed = True
            self._condition.notify()
        self._thread.join()
        if self._error:
            raise self._error

    def _write_lines(self, stream: BinaryIO, header: bytes) -> None:
        try:
            with stream:
                while lines := self._take_lines():
                    stream.write(header + lines)
                    stream.flush()
                    header = b""
        except OSError as error:
            with self._condition:
                self._error = error
                self._condition.notify()

    def _take_lines(self) -> bytes:
        """Wait for pending lines. The result is empty once the sink is closed and none remain."""
        with self._condition:
            self._condition.wait_for(lambda: self._pending_lines or self._is_closed)
            lines = b"".join(self._pending_lines)
            self._pending_lines.clear()
            self._condition.notify()
            return lines


def open_standard_output(format_name: str, **options: bool) -> PipeSink:
    """`options` are those of PipeSink."""
    sys.stdout.flush()
    # Not sys.stdout itself: the interpreter aborts at exit if a blocked thread holds its lock.
    stream = open(sys.stdout.fileno(), "wb", closefd=False)  # noqa: SIM115
    return PipeSink(stream, format_name, **options)
