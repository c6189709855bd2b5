"""Errors as one line for a terminal or a notification."""

from concurrent.futures import BrokenExecutor

from ...trackers import WeightsUnavailable
from ..formats import FormatError
from ..media import MediaError

EXPECTED_ERRORS = (
    MediaError,
    FormatError,
    WeightsUnavailable,
    ValueError,
    OSError,
    MemoryError,
    BrokenExecutor,
)
"""The errors that do not indicate a bug, and so are reported in one line without a traceback."""


def format_error(error: BaseException) -> str:
    if isinstance(error, WeightsUnavailable):
        return f"{str(error).rstrip('.')}. To track without a network, use --tracker eco-hc"
    if isinstance(error, MemoryError):
        return f"there is not enough memory ({error})" if str(error) else "there is not enough memory"
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error) if isinstance(error, EXPECTED_ERRORS) else f"{type(error).__name__}: {error}"
