"""Whether a file is an export that dcftrack wrote, and so safe to replace with a new one."""

import csv
import hashlib
import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

from ..media import is_overlay_export
from .csv_columns import is_optional_header
from .files import FormatError, write_file
from .summary import is_summary_header
from .tables import COLUMNS

# CVAT's own files have an <id> before the name.
CVAT_HEADER = re.compile(
    rb"<\?xml [^>]*>\s*<annotations>\s*<version>1\.1</version>\s*<meta>\s*<task>\s*"
    rb"(<name>[^<]*</name>|<name />)\s*<size>\d+</size>\s*<mode>interpolation</mode>\s*<start_frame>0<"
)


def is_export(path: Path, format: str, output: Path) -> bool:
    """`path` is `output`, or one of its numbered files."""
    try:
        if format in _CONTENT_CHECKS:
            return _CONTENT_CHECKS[format](path)
        return _read_manifest(output).get(path.name) == _compute_checksum(path, format)
    except OSError, ValueError, csv.Error:
        return False


def is_summary(path: Path) -> bool:
    try:
        return any(
            _is_table_export(path, is_summary_header, separator=separator, has_frames=False)
            for separator in ",;"
        )
    except OSError, ValueError, csv.Error:
        return False


def record_export(paths: Sequence[Path], format: str, output: Path) -> None:
    """MOT and OTB files look like ground truth and allow no marker, so a manifest has their checksums."""
    if format not in _CONTENT_CHECKS:
        with suppress(OSError, FormatError):  # Without the manifest, a rerun fails and nothing is lost.
            checksums = {path.name: _compute_checksum(path, format) for path in paths}
            write_file(_get_manifest_path(output), json.dumps(_read_manifest(output) | checksums).encode())


def _get_manifest_path(output: Path) -> Path:
    return output.with_name(f".{output.name}.checksums")


def _read_manifest(output: Path) -> dict[str, str]:
    try:
        return dict(json.loads(_get_manifest_path(output).read_bytes()))
    except OSError, ValueError, TypeError, RecursionError:
        return {}


def _compute_checksum(path: Path, format: str) -> str:
    with path.open("rb") as file:
        return f"{format}:{hashlib.file_digest(file, 'sha256').hexdigest()}"


def _is_table_export(
    path: Path,
    is_header: Callable[[list[str]], bool],
    header_row_count: int = 1,
    separator: str = ",",
    has_frames: bool = True,
) -> bool:
    """False also if a column or a row of another type was added."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = filter(None, csv.reader(file, delimiter=separator))
        header = list(islice(rows, header_row_count))
        if not header or not is_header(header[0]):
            return False
        return all(len(row) == len(header[0]) and (row[0].isdigit() or not has_frames) for row in rows)


def _is_csv_header(cells: list[str]) -> bool:
    return tuple(cells[: len(COLUMNS)]) == COLUMNS and is_optional_header(cells[len(COLUMNS) :])


def _is_deeplabcut_header(cells: list[str]) -> bool:
    return cells[0] == "scorer" and set(cells[1:]) == {"dcftrack"} and len(cells) % 3 == 1


def _is_cvat_export(path: Path) -> bool:
    with path.open("rb") as file:
        return bool(CVAT_HEADER.match(file.read(65_536)))


_CONTENT_CHECKS: dict[str, Callable[[Path], bool]] = {
    "csv": partial(_is_table_export, is_header=_is_csv_header),
    "csv-semicolon": partial(_is_table_export, is_header=_is_csv_header, separator=";"),
    "deeplabcut": partial(_is_table_export, is_header=_is_deeplabcut_header, header_row_count=3),
    "cvat": _is_cvat_export,
    "video": is_overlay_export,
}
