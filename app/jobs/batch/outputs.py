"""The name of each job's output in a batch's results directory."""

import hashlib
import json
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from ...formats.job_list import JobRow
from ...media import MediaError, compute_fingerprint
from ..job import Job
from .records import BatchJob, compute_identity, read_records

MAX_STEM_BYTES = 200
"""Leaves space in a 255-byte file name for a digest and the suffixes."""


@dataclass(frozen=True)
class _Entry:
    job: Job
    key: str
    video_key: str
    short_path: Path
    qualified_path: Path | None
    """For when `short_path` is ambiguous. None if the row has an `output` cell."""


class OutputNames:
    """A row keeps the output that it has written. Otherwise it gets its short name, if that is unambiguous.

    Both of a row's possible names are computed from that row alone.
    """

    def __init__(self, directory: Path, job_list: Path, reserved: Path, redo: bool) -> None:
        self.notes: list[str] = []
        """For the user, about the rows that `assign_outputs` could not give their short name."""
        self._directory = directory
        self._list_directory = job_list.absolute().parent
        self._redo = redo
        self._claimed = {_normalize_path(job_list), _normalize_path(reserved)}
        self._inputs: set[str] = set()
        self._entries: dict[int, _Entry] = {}
        self._duplicate_counts: Counter[str] = Counter()
        self._get_fingerprint = cache(_compute_fingerprint)

    def add_row(self, row: JobRow, job: Job, setting_names: Sequence[str]) -> None:
        """`setting_names` are the fields of `job` that the row's cells set."""
        video = Path(os.path.normpath(job.source))
        if video.is_relative_to(list_directory := os.path.normpath(self._list_directory)):
            video = video.relative_to(list_directory)
        video_key = _compute_digest(video.as_posix(), self._get_fingerprint(job.source))
        source = _normalize_path(Path(job.source))
        if source not in self._inputs and source in self._claimed:
            raise ValueError(f"its video {video.name} is also another row's output")
        self._inputs.add(source)
        self._claimed.add(source)
        if "output" in row.cells:
            self._claim_explicit_output(job.output)
            self._entries[row.number] = _Entry(job, video_key, video_key, job.output, None)
            return
        settings = {name: getattr(job, name) for name in setting_names}
        tracker = row.cells.get("tracker", "").lower()
        digest = _compute_digest(video_key, job.boxes, job.names, job.format, tracker, settings)
        self._duplicate_counts[digest] += 1
        digest = _compute_digest(digest, self._duplicate_counts[digest])
        stem = _create_stem(video, job.names)
        box = "_".join(f"{value:.0f}" for value in job.boxes[0])
        frames = [f"{name}{settings[name]}" for name in ("start", "end") if name in settings]
        qualified_stem = _truncate_stem("-".join(filter(None, (stem, box, tracker, *frames))))
        self._entries[row.number] = _Entry(
            job,
            f"{video_key}-{digest}",
            video_key,
            job.output.with_stem(_truncate_stem(stem)),
            job.output.with_stem(f"{qualified_stem}-{digest[:8]}"),
        )

    def assign_outputs(self) -> dict[int, BatchJob]:
        has_default_names = any(entry.qualified_path for entry in self._entries.values())
        records = read_records(self._directory) if has_default_names else {}
        # A record without a key is matched by the identity of its job.
        written = {record.key or record.job: path for path, record in records.items()}
        owners = {_normalize_path(path): record.key for path, record in records.items()}
        outputs = {}
        for row_number, entry in self._entries.items():
            if entry.qualified_path is None:
                outputs[row_number] = entry.short_path
            elif written:
                identity = compute_identity(entry.job, self._get_fingerprint(entry.job.source))
                path = written.get(entry.key) or written.get(identity)
                if path and path.suffix == entry.short_path.suffix and self._claim_path(path):
                    outputs[row_number] = path
        remaining = {
            row_number: entry for row_number, entry in self._entries.items() if row_number not in outputs
        }
        request_counts = Counter(_normalize_path(entry.short_path) for entry in remaining.values())
        for row_number, entry in remaining.items():
            assert entry.qualified_path
            short_name = _normalize_path(entry.short_path)
            outputs[row_number] = entry.qualified_path
            if request_counts[short_name] > 1 or short_name in self._claimed:
                continue
            owner = owners.get(short_name)
            if owner is None or (self._redo and owner.startswith(entry.video_key)):
                outputs[row_number] = entry.short_path
            else:
                self.notes.append(
                    f"{entry.short_path.name} is the result of another video or other settings, "
                    f"so row {row_number} goes to {entry.qualified_path.name}."
                )
        return {
            row_number: BatchJob(replace(entry.job, output=outputs[row_number]), entry.key)
            for row_number, entry in self._entries.items()
        }

    def _claim_explicit_output(self, output: Path) -> None:
        if self._directory.resolve() not in output.resolve().parents:
            raise ValueError(
                f"its output must be inside the results directory {self._directory}, which -o sets"
            )
        if not self._claim_path(output):
            raise ValueError(f"its output {output.name} is also another row's, or an input")

    def _claim_path(self, path: Path) -> bool:
        is_free = (name := _normalize_path(path)) not in self._claimed
        self._claimed.add(name)
        return is_free


def _create_stem(video: Path, target_names: Sequence[str]) -> str:
    """`video` is relative to the job list, or absolute if it is outside the list's directory."""
    if video.is_absolute():
        parts = [video.parent.name, video.stem, _compute_digest(video.parent.as_posix())[:6]]
    else:
        parts = [*video.parent.parts, video.stem]
    parts += (re.sub(r"[^\w-]+", "_", unicodedata.normalize("NFC", name)) for name in target_names)
    return "-".join(filter(None, parts)) or "images"


def _truncate_stem(stem: str) -> str:
    return stem.encode(errors="replace")[-MAX_STEM_BYTES:].decode(errors="ignore")


def _compute_digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:32]


def _compute_fingerprint(source: str) -> str:
    """Empty for an unreadable source, whose job fails when it runs."""
    try:
        return compute_fingerprint(Path(source))
    except MediaError, OSError:
        return ""


def _normalize_path(path: Path) -> str:
    """The same for two names that some file system would treat as one file."""
    return unicodedata.normalize("NFC", os.path.realpath(path)).casefold()
