"""The log file, which all windows, commands and worker processes share."""

import logging
import os
import platform
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from logging.handlers import RotatingFileHandler
from pathlib import Path

from filelock import FileLock
from platformdirs import user_log_path

from . import LOG_FILE_VARIABLE
from .redaction import redact_credentials

logger = logging.getLogger(__name__)

MAX_FILE_BYTES = 1 << 20
BACKUP_COUNT = 2
LOCK_TIMEOUT_S = 2
LOGGED_PACKAGES = (
    "dcftrack",
    "numpy",
    "numba",
    "opencv-python-headless",
    "av",
    "onnxruntime",
    "torch",
    "PySide6-Essentials",
)


class RedactingFormatter(logging.Formatter):
    def __init__(self, known_urls: Sequence[str]) -> None:
        super().__init__("%(asctime)s %(levelname)s [%(process)d %(threadName)s] %(name)s: %(message)s")
        self._known_urls = known_urls

    def format(self, record: logging.LogRecord) -> str:
        return redact_credentials(super().format(record), self._known_urls)


class SharedFileHandler(RotatingFileHandler):
    """Opens the file for one record at a time, under a lock, since Windows cannot rotate an open file."""

    def __init__(self, path: Path) -> None:
        super().__init__(
            path, "a", MAX_FILE_BYTES, BACKUP_COUNT, "utf-8", delay=True, errors="backslashreplace"
        )

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(OSError):
            Path(self.baseFilename).parent.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{self.baseFilename}.lock", timeout=LOCK_TIMEOUT_S):
                super().emit(record)
                self.close()

    def handleError(self, record: logging.LogRecord) -> None:
        """A full disk or an unwritable file loses the record, and prints nothing."""
        if not isinstance(sys.exception(), OSError):
            super().handleError(record)


def get_log_path() -> Path:
    return Path(
        os.environ.get(LOG_FILE_VARIABLE) or user_log_path("dcftrack", appauthor=False) / "dcftrack.log"
    )


def add_file_handler(known_urls: Sequence[str] = ()) -> None:
    """Send the package's records to the log file. `known_urls` is for `redact_credentials`."""
    package_logger = logging.getLogger("dcftrack")
    handler = SharedFileHandler(get_log_path())
    handler.setFormatter(RedactingFormatter(known_urls))
    for previous in [other for other in package_logger.handlers if isinstance(other, SharedFileHandler)]:
        package_logger.removeHandler(previous)
    package_logger.addHandler(handler)
    package_logger.setLevel(logging.INFO)


def start_logging(arguments: Sequence[str]) -> None:
    """Log the versions and the command line, then the errors of this process and of its workers."""
    os.environ[LOG_FILE_VARIABLE] = str(get_log_path().absolute())
    add_file_handler(arguments)
    print_thread_error = threading.excepthook

    def log_thread_error(failure: threading.ExceptHookArgs) -> None:
        logger.error("uncaught error in a thread", exc_info=failure.exc_value)
        print_thread_error(failure)

    threading.excepthook = log_thread_error
    versions = ", ".join(f"{name} {get_package_version(name)}" for name in LOGGED_PACKAGES)
    logger.info("started on %s with Python %s, %s", platform.platform(), platform.python_version(), versions)
    logger.info("arguments: %s", " ".join(arguments))


def get_package_version(name: str) -> str:
    try:
        return version(name)
    except PackageNotFoundError:
        return "(not installed)"
