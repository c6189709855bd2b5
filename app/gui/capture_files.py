"""Names for recordings and snapshots, which are written without a dialog."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import count
from pathlib import Path

from ..formats import FormatError
from ..formats.files import make_directory


@contextmanager
def reserve_capture_path(directory: Path, prefix: str, suffix: str) -> Iterator[Path]:
    """Yield a new, empty file whose name has the current time. It is deleted if the block raises."""
    make_directory(directory)
    path = _create_unique_file(directory, f"{prefix} {datetime.now():%Y-%m-%d %H.%M.%S}", suffix)
    try:
        yield path
    except BaseException:
        path.unlink(missing_ok=True)
        raise


def _create_unique_file(directory: Path, stem: str, suffix: str) -> Path:
    """Creation is exclusive, since another window may choose the same name in the same second."""
    path = directory / f"{stem}{suffix}"
    numbers = count(2)
    while True:
        try:
            path.touch(exist_ok=False)
            return path
        except FileExistsError:
            path = directory / f"{stem} ({next(numbers)}){suffix}"
        except OSError as error:
            raise FormatError(f"cannot write {path}: {error.strerror}") from None
