"""Saving a run's rows after a failure to write its output."""

import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ...trackers.progress import ignore_progress
from ..formats import FormatError, Measurement, export
from ..formats.tables import generate_csv
from .partial_file import PartialFile


class UnsavedRowsError(FormatError):
    """No file could be written at all. It holds the rows, so that the caller can print them."""

    def __init__(self, cause: str, measurement: Measurement) -> None:
        super().__init__(cause)
        self._measurement = measurement

    def generate_csv(self) -> Iterator[str]:
        return map(bytes.decode, generate_csv(self._measurement, ignore_progress))


def export_with_fallback(measurement: Measurement, partial_file: PartialFile, cause: str) -> Path:
    """Write a CSV beside the output, or else in the temporary directory. Raises UnsavedRowsError."""
    with suppress(OSError, FormatError):
        return partial_file.finalize(measurement)
    try:
        return _write_temporary_csv(measurement)
    except OSError, FormatError:
        raise UnsavedRowsError(cause, measurement) from None


def _write_temporary_csv(measurement: Measurement) -> Path:
    directory = Path(tempfile.mkdtemp(prefix="dcftrack-"))
    try:
        return export(measurement, directory / "rescued.csv")[0]
    except FormatError:
        directory.rmdir()
        raise
