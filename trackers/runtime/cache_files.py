"""Cache files with a checksum. One that is missing, corrupt, stale or unwritable is computed again."""

import hashlib
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

_CHECKSUM_BYTES = 32


def read_cache_file(file: Path, source_key: str = "") -> bytes | None:
    """Return what `write_cache_file` wrote with this `source_key`, or None if that is absent or corrupt."""
    with suppress(OSError):
        stored = file.read_bytes()
        checksum = stored[:_CHECKSUM_BYTES]
        content = stored[_CHECKSUM_BYTES:]
        if checksum == _compute_checksum(content, source_key):
            return content
    return None


def write_cache_file(file: Path, content: bytes, source_key: str = "") -> None:
    """Atomic, so other processes may read or write the same file meanwhile."""
    temporary_file = file.with_name(f"{uuid4().hex[:16]}.part")
    with suppress(OSError):
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            temporary_file.write_bytes(_compute_checksum(content, source_key) + content)
            temporary_file.replace(file)
        finally:
            temporary_file.unlink(missing_ok=True)


def _compute_checksum(content: bytes, source_key: str) -> bytes:
    return hashlib.sha256(source_key.encode() + content).digest()
