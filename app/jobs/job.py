"""A job's settings, its progress callbacks and its result."""

from dataclasses import dataclass, field
from enum import StrEnum
from itertools import zip_longest
from pathlib import Path

import msgspec

from ...trackers import Box
from ..analysis.calibration import Point
from ..analysis.plane import Plane
from ..analysis.zones import Zone
from ..effects.options import DEFAULT_VIDEO_OPTIONS, VideoOptions
from ..formats.summary import SummaryRow
from ..model.target import Keyframe, TrackerChoice
from ..streaming import Address


@dataclass(frozen=True)
class Job:
    source: str
    boxes: tuple[Box, ...]
    """On frame `start`."""
    output: Path
    tracker: TrackerChoice = field(default_factory=TrackerChoice)
    names: tuple[str, ...] = ()
    start: int = 0
    end: int | None = None
    """The last frame to track. Below `start`, tracking runs backward."""
    step: int = 1
    stop_when_lost: int | None = None
    """Stop once every target has been lost for this many tracked frames."""
    format: str = "csv"
    units_per_pixel: float | None = None
    unit: str = "m"
    origin: Point | None = None
    """None is the image's bottom-left corner."""
    capture_fps: float | None = None
    smoothing: float | None = None
    recording: Path | None = None
    """Where to record a live source."""
    overwrite: bool = False
    """Replace the output even if it is not an earlier export in the same format."""
    keyframes: tuple[tuple[Keyframe, ...], ...] = ()
    """Instead of `boxes`: for each of `names`, its keyframes in ascending order."""
    plane: Plane | None = None
    """Instead of `units_per_pixel`. Its first corner is the default `origin`."""
    camera_motion: bool = False
    """Measure in the coordinates of frame `start`."""
    angles: tuple[tuple[str, ...], ...] = ()
    distances: tuple[tuple[str, ...], ...] = ()
    """Both by the targets' names."""
    zones: tuple[Zone, ...] = ()
    immobility_threshold: float | None = None
    labels: tuple[str, ...] = ()
    """The class of each target, or one for all."""
    video_options: VideoOptions = DEFAULT_VIDEO_OPTIONS
    """Its `frames` are replaced by those from `start` to `end`."""
    frame_interval: int = 1
    """A training set has every Nth tracked frame."""
    send_address: Address | None = None
    report: Path | None = None

    @property
    def is_calibrated(self) -> bool:
        return bool(self.units_per_pixel or self.plane)

    @property
    def target_names(self) -> list[str]:
        pairs = zip_longest(range(self.target_count), self.names[: self.target_count])
        return [name or f"Target {index + 1}" for index, name in pairs]

    @property
    def target_labels(self) -> tuple[str, ...]:
        """Raises ValueError if `labels` do not match the targets."""
        if len(self.labels) not in (0, 1, self.target_count):
            raise ValueError(
                f"--label is given {len(self.labels)} times: give it once, "
                f"or once for each of the {self.target_count} targets"
            )
        return self.labels if len(self.labels) > 1 else (self.labels or ("",)) * self.target_count

    @property
    def frame_bounds(self) -> tuple[int, int | None]:
        """The lowest and the highest frame. None is the end of the source."""
        return (self.end, self.start) if self.is_backward and self.end is not None else (self.start, self.end)

    @property
    def is_backward(self) -> bool:
        return self.end is not None and self.end < self.start

    @property
    def target_count(self) -> int:
        return len(self.boxes or self.keyframes or self.names)


class JobListener:
    """Receives a job's progress. The base class ignores it."""

    def report_preparation(self, stage: str, fraction: float | None) -> None: ...

    def report_progress(self, stage: str, done: int, total: int | None) -> None: ...


class JobStatus(StrEnum):
    DONE = "done"
    PARTIAL = "partial"
    """An error ended the run early, and the rows before it were written."""
    INTERRUPTED = "interrupted"
    FAILED = "failed"


class JobResult(msgspec.Struct, frozen=True):
    status: JobStatus = msgspec.field(name="ending")  # The names are the keys in stored job records.
    message: str = ""
    """Why the run ended. Empty if it reached its last frame."""
    frames: int = 0
    lost_fraction: float = msgspec.field(default=0.0, name="lost_share")
    files: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    summary_rows: tuple[SummaryRow, ...] = ()

    @property
    def summary(self) -> str:
        lost = f" ({self.lost_fraction:.1%} lost)" if self.lost_fraction else ""
        return f"{self.frames} frame{'s' * (self.frames != 1)}{lost}"
