"""Reading and writing whole files, with error messages for the user."""

import io
import os
import secrets
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

# Among all code pages, detection is wrong for half of the short lists with one accented name.
ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "cp1252")
RETRY_DELAYS_S = (0.02, 0.05, 0.1, 0.2, 0.4, 0.8)


class FormatError(Exception):
    """A file cannot be read, parsed or written. The message names the cause."""


def read_text(path: Path, limit_mb: int) -> str:
    return read_text_and_encoding(path, limit_mb)[0]


def read_text_and_encoding(path: Path, limit_mb: int) -> tuple[str, str]:
    """The text with universal newlines, and the name of the detected encoding."""
    import chardet  # Slow to import, and `track` reads no text.

    try:
        with path.open("rb") as file:
            content = file.read((limit_mb << 20) + 1)
    except OSError as error:
        raise FormatError(f"cannot read {path}: {error.strerror}") from None
    if len(content) > limit_mb << 20:
        raise FormatError(f"{path} is over the limit of {limit_mb} MB")
    encoding = chardet.detect(content, max_bytes=limit_mb << 20, include_encodings=ENCODINGS)["encoding"]
    try:
        if encoding and "\0" not in (text := io.TextIOWrapper(io.BytesIO(content), encoding).read()):
            return text, encoding
    except UnicodeError:
        raise FormatError(f"{path} is not valid {encoding} text: save it as UTF-8") from None
    raise FormatError(f"{path} is not a text file")


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yields a temporary path, whose file replaces `path` only if the block exits without an error."""
    with _create_temporary_file(path) as (temporary_path, final_path):
        yield temporary_path
        if temporary_path != final_path:
            with temporary_path.open("rb+") as file:
                os.fsync(file.fileno())
            with suppress(OSError):  # A new file has no mode to keep, and some file systems have none.
                shutil.copymode(final_path, temporary_path)
            try:
                _retry_while_locked(lambda: temporary_path.replace(final_path))
            except PermissionError:
                raise FormatError(
                    f"cannot write {path}: another program has it open, or permission to replace it is denied"
                ) from None


def write_file(path: Path, content: bytes | memoryview) -> None:
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(content)


def check_writable(path: Path) -> None:
    """Raise the error that writing `path` would raise, before its content is computed."""
    with _create_temporary_file(path) as (temporary_path, final_path):
        if temporary_path != final_path:
            temporary_path.write_bytes(bytes(512))  # A full disk can still hold an empty file.


@contextmanager
def lock_exclusively(lock_file: Path, busy_message: str) -> Iterator[None]:
    """Raises FormatError(busy_message) if another process has the lock. A crash releases it too."""
    from filelock import FileLock, Timeout

    lock = FileLock(lock_file, blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise FormatError(busy_message) from None
    except OSError, NotImplementedError:
        pass  # Some network file systems have no locks, and an unwritable directory is reported later.
    try:
        yield
    finally:
        if lock.is_locked:
            with suppress(OSError):
                lock_file.unlink()
            lock.release()


def is_special_file(path: Path) -> bool:
    """Whether `path` is a pipe or a device, which is written to and never replaced."""
    return path.exists() and not path.is_file() and not path.is_dir()


def check_not_input(output: Path, source: Path) -> None:
    with suppress(OSError, ValueError):
        if output.samefile(source):
            raise FormatError(f"cannot write {output}: it is the file that is being read")


def make_directory(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise FormatError(f"cannot create the directory {path}: {error.strerror}") from None


def _retry_while_locked(operation: Callable[[], object]) -> None:
    """On Windows, a virus scanner or an indexer causes a PermissionError while it has a file open."""
    for delay in RETRY_DELAYS_S:
        with suppress(PermissionError):
            operation()
            return
        time.sleep(delay)
    operation()


@contextmanager
def _create_temporary_file(path: Path) -> Iterator[tuple[Path, Path]]:
    """Yields an empty temporary file and `path` with its links resolved, which share a directory."""
    try:
        if path.is_dir():
            raise FormatError(f"cannot write {path}: it is a directory")
        if is_special_file(path):
            yield path, path
            return
        final_path = Path(os.path.realpath(path))
        if not final_path.parent.is_dir():
            raise FormatError(f"cannot write {path}: the directory {final_path.parent} does not exist")
        try:
            # Unlike a check of the mode, this detects Windows's access control lists and Excel's locks.
            _retry_while_locked(lambda: final_path.open("rb+").close())
        except FileNotFoundError:
            pass
        except PermissionError:
            raise FormatError(f"cannot write {path}: it is read-only, or open in another program") from None
        temporary_path = final_path.with_name(f".dcftrack-{secrets.token_hex(6)}{path.suffix}")
        temporary_path.touch(exist_ok=False)
        try:
            yield temporary_path, final_path
        finally:
            with suppress(PermissionError):  # A locked file must not mask the original error.
                temporary_path.unlink(missing_ok=True)
    except OSError as error:
        raise FormatError(f"cannot write {path}: {error.strerror or error}") from None
