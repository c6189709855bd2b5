"""The interfaces of frame sources: seekable clips, live sources and their frames."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

MAX_IMAGE_SIZE = 16_384
"""The maximum width and height, in pixels."""
MAX_FRAMES = 20_000_000
"""Over a week at 30 frames a second."""


class MediaError(Exception):
    """A source cannot be opened, read or written. The message names the cause, for the user."""


class CancelledError(MediaError):
    """Opening a source was cancelled by the caller."""


@dataclass(frozen=True, slots=True)
class Frame:
    index: int
    """From 0. A live source counts every frame that it captured, so dropped frames leave gaps."""
    time: float
    """Seconds since the source's first frame."""
    image: np.ndarray
    """(height, width, 3) BGR or (height, width) grey, uint8, upright, with square pixels. Never reused."""


@dataclass(frozen=True)
class CameraMode:
    """What a camera is asked for. It delivers the nearest mode that it has."""

    width: int = 1280
    height: int = 720
    fps: int = 30


class Source(ABC):
    name: str
    """Short, for titles and messages."""
    location: str
    """The argument that reopens it with `open_source`. Like `name`, it contains no credentials."""
    width: int
    height: int

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Clip(Source):
    """A source with a known length and exact seeking. One thread reads it at a time: see `clone`."""

    times: np.ndarray
    """(frames,) each frame's timestamp minus the first frame's, in seconds, ascending."""
    notes: tuple[str, ...] = ()
    """Sentences for the user about this clip, such as that its frame rate varies."""
    truncation_message: str | None = None
    """A sentence, if the file is known to be truncated. Its `len` frames can still be read."""

    def __len__(self) -> int:
        return len(self.times)

    @property
    def fps(self) -> float:
        """The median frame rate. Use `times` for measurements."""
        return 1 / float(np.median(np.diff(self.times))) if len(self) > 1 else 30.0

    @abstractmethod
    def _read_image(self, index: int) -> np.ndarray: ...

    @abstractmethod
    def clone(self) -> Clip:
        """Another reader of the same clip, for another thread. It is cheap, and closed separately."""

    @abstractmethod
    def compute_fingerprint(self) -> str:
        """A digest that stays the same when the clip is moved or renamed, and differs between clips."""

    def read(self, index: int) -> Frame:
        """The frame at `index`, identical to sequential decoding. Consecutive reads need no seek."""
        if not 0 <= index < len(self):
            raise MediaError(f"{self.name} has no frame {index}: its frames are 0 to {len(self) - 1}")
        return Frame(index, float(self.times[index]), self._read_image(index))

    def frames(self, indices: range | None = None) -> Iterator[Frame]:
        """The frames of a range, which may run backward or skip frames; all of them by default."""
        return map(self.read, range(len(self)) if indices is None else indices)


class LiveSource(Source):
    """A camera or stream, captured on its own thread. Every method is safe to call from any thread."""

    dropped_count: int
    """The number of frames that were replaced by a newer one before they were read."""
    requested_mode: CameraMode | None = None
    """None for a stream."""
    arrival_time: float | None = None
    """The `perf_counter` time at which the frame that `newest` last returned was received."""

    @property
    @abstractmethod
    def fps(self) -> float:
        """The mean frame rate of the most recent frames."""

    @property
    def notes(self) -> tuple[str, ...]:
        """Sentences for the user about the faults so far, such as reconnects."""
        return ()

    @abstractmethod
    def newest(self, timeout: float = 0.1) -> Frame | None:
        """The latest unread frame, or None after `timeout` seconds. MediaError once capture has ended."""


def check_size(name: str, width: int, height: int) -> None:
    if max(width, height) > MAX_IMAGE_SIZE:
        raise MediaError(f"{name} is {width}x{height} pixels, over the limit of {MAX_IMAGE_SIZE} a side")


def compute_file_fingerprint(*paths: Path) -> str:
    """A digest of each file's size and of 16 evenly spaced blocks, so it takes constant time."""
    digest = hashlib.sha256()
    for path in paths:
        with translate_read_errors(path), path.open("rb") as file:
            size = path.stat().st_size
            digest.update(str(size).encode())
            for block_index in range(16):
                file.seek(size * block_index // 16)
                digest.update(file.read(65_536))
    return digest.hexdigest()[:32]


@contextmanager
def translate_read_errors(path: Path) -> Iterator[None]:
    """Convert an OSError from reading `path` to a MediaError."""
    try:
        yield
    except FileNotFoundError:
        raise MediaError(f"{path} does not exist") from None
    except OSError as error:
        raise MediaError(f"cannot read {path}: {error.strerror}") from None
