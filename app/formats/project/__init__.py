"""Saving and opening projects, as docs/projects.md specifies them. Opening one never runs code.

Both functions block, and import the trackers that the runs name. Call them on a worker thread.
"""

import os
from pathlib import Path
from typing import NamedTuple

from ...model.document import Document
from ..files import FormatError
from .container import Members, is_database, read_members, write_members
from .decoding import decode_document
from .encoding import encode_document
from .format_1 import migrate_format_1
from .schema import MAX_FRAMES, NewerFormatError

SUFFIX = ".dcftrack"
MAX_FILE_SIZE_MB = 2000


class Project(NamedTuple):
    document: Document
    video_locations: list[str]
    """The paths at which the video may be, in order of preference. Empty if it was never recorded."""


def save_project(document: Document, path: Path) -> None:
    """Write `document` atomically. If `path` is a project in the current format, write only what differs."""
    if document.frame_count > MAX_FRAMES:
        raise FormatError(f"a project holds at most {MAX_FRAMES:,} frames: export the tracks instead")
    write_members(path, encode_document(document, path.absolute().parent), MAX_FILE_SIZE_MB)


def load_project(path: Path) -> Project:
    try:
        document, relative_path = decode_document(_read_any_format(path))
    except OSError as error:
        raise FormatError(f"cannot read {path}: {error.strerror}") from None
    except NewerFormatError as error:
        raise FormatError(
            f"{path} was saved by a newer dcftrack, in format {error.version}: update to open it"
        ) from None
    except (ValueError, RecursionError) as error:
        raise FormatError(f"{path} is not a dcftrack project, or is corrupt: {error}") from None
    resolved_path = relative_path and os.path.normpath(path.absolute().parent / relative_path)
    return Project(document, list(dict.fromkeys(filter(None, (resolved_path, document.video.location)))))


def _read_any_format(path: Path) -> Members:
    if path.stat().st_size > MAX_FILE_SIZE_MB << 20:
        raise FormatError(f"{path} is over the limit of {MAX_FILE_SIZE_MB} MB")
    return read_members(path) if is_database(path) else migrate_format_1(path.read_bytes())
