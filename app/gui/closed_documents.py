"""Project files of the documents that were closed with unsaved work. An export holds only their rows."""

import re
import secrets
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256
from pathlib import Path
from threading import Event

from ..formats.files import make_directory
from ..formats.project import SUFFIX, load_project, save_project
from ..model.document import Document, VideoMetadata
from ..session.opening import OpenedDocument, get_video_metadata, open_matching_clip, open_project

MAX_COUNT = 50
MAX_TOTAL_BYTES = 1 << 30
_FILE_STEM = re.compile(r"(.*)\.([0-9a-f]{16})\.[0-9a-f]{8}")
"""The source's name and key, so that listing the files parses none of them, and a random token."""


@dataclass(frozen=True)
class ClosedDocument:
    path: Path
    source_name: str
    source_key: str
    closed_at: datetime
    byte_count: int

    def open_project(self, location: str | None, cancel: Event) -> OpenedDocument:
        """`location` is that of the video, which may have moved. If None, the stored location is used."""
        if location is None:
            return open_project(self.path, cancel)
        document = load_project(self.path).document
        clip = open_matching_clip(document.video, location, cancel)
        document.link_video(get_video_metadata(clip), clip.times)
        return OpenedDocument(document, clip)


class ClosedDocuments:
    """Several windows may share `directory`: a file is never rewritten, and may vanish at any time."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory

    def list_documents(self) -> list[ClosedDocument]:
        """Newest first."""
        documents = []
        for path in self._directory.glob(f"*{SUFFIX}"):
            if match := _FILE_STEM.fullmatch(path.stem):
                with suppress(OSError):
                    stat = path.stat()
                    closed_at = datetime.fromtimestamp(stat.st_mtime).astimezone()
                    documents.append(ClosedDocument(path, match[1], match[2], closed_at, stat.st_size))
        return sorted(documents, key=lambda document: document.closed_at, reverse=True)

    def find_document(self, video: VideoMetadata) -> ClosedDocument | None:
        """The newest one with the fingerprint of `video`."""
        key = _get_source_key(video) if video.fingerprint else None
        return next((document for document in self.list_documents() if document.source_key == key), None)

    def add_document(self, document: Document, superseded: Path | None) -> Path:
        """Write `document`, then delete `superseded` and the oldest files beyond the limits."""
        name = re.sub(r"[^\w .-]", "_", document.video.name)[:48]
        path = self._directory / f"{name}.{_get_source_key(document.video)}.{secrets.token_hex(4)}{SUFFIX}"
        make_directory(self._directory)
        save_project(document, path)
        self.delete_document(superseded)
        total_bytes = 0
        # The new file is first even if the system clock was set back.
        for index, closed in enumerate(sorted(self.list_documents(), key=lambda other: other.path != path)):
            total_bytes += closed.byte_count
            if index > 0 and (index >= MAX_COUNT or total_bytes > MAX_TOTAL_BYTES):
                self.delete_document(closed.path)
        return path

    def delete_document(self, path: Path | None) -> None:
        if path:
            delete_project(path)


def delete_project(path: Path) -> None:
    """Delete a project file and the SQLite journal of an interrupted save, if they can be deleted."""
    with suppress(OSError):
        path.unlink(missing_ok=True)
        # Not if the project remains, since it needs the journal to roll back.
        Path(f"{path}-journal").unlink()


def _get_source_key(video: VideoMetadata) -> str:
    return sha256(video.fingerprint.encode()).hexdigest()[:16]
