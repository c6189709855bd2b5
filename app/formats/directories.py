"""Writing an export that is a directory, without deleting or mixing with other content."""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from .files import FormatError, check_writable

_MARKER_NAME = ".dcftrack-export"
"""Holds the checksum of the directory's listing."""


def check_directory(path: Path, identity: str) -> None:
    """Raise unless `path` is new, empty, or an unmodified export with the same `identity`."""
    if not path.exists():
        check_writable(path)
        return
    if not path.is_dir():
        raise FormatError(f"cannot write {path}: a training set is a directory, and this is a file")
    _check_content(path, identity)
    check_writable(path / _MARKER_NAME)


@contextmanager
def write_directory(path: Path, identity: str) -> Iterator[Path]:
    """Yield a temporary directory, whose entries replace those of `path` unless the block raises."""
    check_directory(path, identity)
    is_new = not path.exists()
    try:
        path.mkdir(exist_ok=True)
        # Inside `path`, which may be a mount point or the working directory, and so cannot be replaced.
        with TemporaryDirectory(prefix=".dcftrack-", dir=path) as name:
            staging = path / Path(name).name
            yield staging
            (staging / _MARKER_NAME).write_text(_compute_checksum(staging, identity))
            _check_content(path, identity, staging)
            for entry in set(path.iterdir()) - {staging}:
                (shutil.rmtree if entry.is_dir() else os.unlink)(entry)
            for entry in list(staging.iterdir()):
                entry.rename(path / entry.name)
    except OSError as error:
        raise FormatError(f"cannot write {path}: {error.strerror or error}") from None
    finally:
        if is_new:
            with suppress(OSError):  # It is empty only after an error.
                path.rmdir()


def _check_content(path: Path, identity: str, staging: Path | None = None) -> None:
    if all(entry == staging for entry in path.iterdir()):
        return
    with suppress(OSError, ValueError):
        if (path / _MARKER_NAME).read_text() == _compute_checksum(path, identity, staging):
            return
    raise FormatError(
        f"{path} is not empty, and is not an unmodified export of this video in this format: "
        "choose a new or an empty directory"
    )


def _compute_checksum(directory: Path, identity: str, staging: Path | None = None) -> str:
    """Return a digest of the entries' names and the files' sizes and modification times."""
    digest = hashlib.sha256(identity.encode(errors="replace"))
    for path in sorted(directory.rglob("*")):
        if path != directory / _MARKER_NAME and not (staging and path.is_relative_to(staging)):
            status = path.lstat()
            version = (status.st_size, status.st_mtime_ns) if path.is_file() else ()
            digest.update(ascii((path.relative_to(directory).as_posix(), version)).encode())
    return digest.hexdigest()
