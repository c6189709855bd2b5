"""Passes every message that a command prints through `redact_credentials`."""

import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TextIO

from ..redaction import redact_credentials


class _RedactingStream:
    """Redacts `write`, which `print`, argparse, logging and tqdm call.

    `writelines` and `buffer` are not redacted: exported rows, which must not be altered, use those.
    """

    def __init__(self, stream: TextIO, arguments: Sequence[str]) -> None:
        self._stream = stream
        self._arguments = arguments

    def write(self, text: str) -> int:
        self._stream.write(redact_credentials(text, self._arguments))
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextmanager
def redact_output(arguments: Sequence[str]) -> Iterator[None]:
    """Redact standard output and standard error. `arguments` are those of the command line."""
    streams = sys.stdout, sys.stderr
    # Both are None under pythonw.
    sys.stdout, sys.stderr = (stream and _RedactingStream(stream, arguments) for stream in streams)
    try:
        yield
    finally:
        sys.stdout, sys.stderr = streams


def print_redacted_traceback(arguments: Sequence[str], error: BaseException) -> None:
    with redact_output(arguments):
        traceback.print_exception(error)
