"""A CSV beside the output that receives the rows during a run, so that they survive a crash."""

import os
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count, takewhile
from pathlib import Path
from threading import Event, Thread
from typing import Self

import numpy as np

from ...trackers.progress import ProgressCallback, ignore_progress
from ..formats import FormatError, Measurement, Trajectory, export
from ..formats.tables import generate_csv
from ..model.headings import HeadingStitcher
from ..model.track import RowState
from .output import is_stream

FLUSH_INTERVAL_S = 2.0


def find_partial_files(output: Path) -> list[Path]:
    return list(takewhile(os.path.exists, _generate_paths(output)))


def _generate_paths(output: Path) -> Iterator[Path]:
    for number in count(1):
        yield output.with_name(f"{output.stem}.partial{f'-{number}' if number > 1 else ''}.csv")


@dataclass(frozen=True)
class _Increment(Measurement):
    """Only the rows of `indices`, so that the cost of a flush does not grow with the run."""

    indices: Sequence[int] = ()
    target_indices: Sequence[Sequence[int] | None] = ()
    """For each of `indices`, the targets whose rows are new. None is all."""

    @property
    def corrected_times(self) -> np.ndarray:
        """Uncorrected: `times` is valid only at `indices`, and a correction needs the complete tracks."""
        return self.times

    def create_heading_stitcher(self, trajectory: Trajectory) -> HeadingStitcher:
        """Stitching needs the complete tracks, so the heading starts again at each keyframe."""
        return HeadingStitcher()

    def iter_blocks(self, progress: ProgressCallback) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        indices = np.array(self.indices)
        first = min(self.indices)
        table = self.get_rows(range(first, max(self.indices) + 1))[indices - first]
        for states, selection in zip(table["status"], self.target_indices, strict=True):
            if selection is not None:
                states[np.setdiff1d(range(len(states)), selection)] = RowState.EMPTY
        yield indices, table


class PartialFile:
    """Appends on its own thread, which also runs while the source stalls. A stream has no partial file."""

    def __init__(self, output: Path, trajectories: Sequence[Trajectory]) -> None:
        self._output = output
        self._trajectories = trajectories
        self._is_stream = is_stream(output)
        self._path: Path | None = None
        self._size = 0
        """The bytes that are known to be on disk."""
        self._pending: deque[tuple[int, float, Sequence[int] | None]] = deque()
        self._times = np.zeros(0)
        self._stopped = Event()
        self._thread = Thread(target=self._flush_periodically, name="partial-file", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop_thread()

    def add_frame(self, index: int, time: float, target_indices: Sequence[int] | None = None) -> None:
        """Call it once these targets, by default all, have their rows for `index`."""
        if not self._is_stream:
            self._pending.append((index, time, target_indices))

    def finalize(self, measurement: Measurement) -> Path:
        """Replace the content with the CSV export of `measurement`."""
        self._stop_thread()
        if self._is_stream:
            raise FormatError(f"{self._output} has no partial file")
        try:
            return export(measurement, self._create_file())[0]
        except FormatError:
            if not self._size:
                self.remove()
            raise

    def remove(self) -> None:
        self._stop_thread()
        if self._path:
            with suppress(OSError):
                self._path.unlink()

    def _stop_thread(self) -> None:
        self._stopped.set()
        self._thread.join()

    def _flush_periodically(self) -> None:
        while not self._stopped.wait(FLUSH_INTERVAL_S):
            # After a failure the rows stay pending, and tracking continues.
            with suppress(OSError):
                self._flush_rows()

    def _flush_rows(self) -> None:
        if not (frames := self._pending.copy()):
            return
        indices, times, target_indices = zip(*frames, strict=True)
        if max(indices) >= len(self._times):
            self._times = np.zeros(2 * max(indices) + 1)
        self._times[list(indices)] = times
        increment = _Increment(
            self._trajectories, self._times, (0, 0), indices=indices, target_indices=target_indices
        )
        header, *blocks = generate_csv(increment, ignore_progress)
        self._append_bytes(header, b"".join(blocks))
        for _ in frames:
            self._pending.popleft()

    def _append_bytes(self, header: bytes, rows: bytes) -> None:
        path = self._create_file()
        try:
            with path.open("ab") as file:
                file.write(rows if file.tell() else header + rows)
                file.flush()
                os.fsync(file.fileno())
                self._size = file.tell()
        except OSError:
            os.truncate(path, self._size)  # A full disk would leave an incomplete row.
            raise

    def _create_file(self) -> Path:
        """Under the first unused name, since an existing file belongs to another run."""
        candidates = _generate_paths(self._output)
        while self._path is None:
            with suppress(FileExistsError):
                (path := next(candidates)).touch(exist_ok=False)
                self._path = path
                _sync_directory(path.parent)
        return self._path


def _sync_directory(directory: Path) -> None:
    with suppress(OSError):  # Windows cannot open a directory.
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
