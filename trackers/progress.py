"""Progress reports of slow work."""

from collections.abc import Callable

ProgressCallback = Callable[[str, float | None], None]
"""Receives a description of the current step, and the completed fraction of it if that is known."""


def ignore_progress(description: str, fraction: float | None) -> None:
    """The ProgressCallback that does nothing."""
