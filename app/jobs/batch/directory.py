"""A batch's results directory."""

from contextlib import AbstractContextManager
from pathlib import Path

from ...formats import lock_exclusively

STATUS_FILE = "status.csv"


def get_default_directory(list_path: Path) -> Path:
    return list_path.with_name(f"{list_path.stem}-results")


def lock_directory(output_directory: Path, advice: str) -> AbstractContextManager[None]:
    """If another batch has the lock, raise a FormatError that ends with `advice`."""
    busy_message = f"another batch is writing to {output_directory}: {advice}"
    return lock_exclusively(output_directory / ".lock", busy_message)
