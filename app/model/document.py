"""The in-memory contents of a project."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np

from ..analysis.calibration import Calibration, Point, compute_capture_times
from ..analysis.measures import Measure
from ..analysis.zones import Zone
from .camera import CAMERA_COLUMN, CameraMotion
from .columns import Columns
from .target import Extensions, Run, Target
from .track import Track

MAX_TARGETS = 100


@dataclass(frozen=True)
class VideoMetadata:
    """Identifies the tracked video."""

    name: str
    width: int
    height: int
    location: str = ""
    """The path of the video or image sequence. Empty for a camera run that was not recorded."""
    fingerprint: str = ""
    """Empty during recording."""


class PendingSpan(NamedTuple):
    """The rows next to a keyframe or a re-detection on `frame`, which have yet to be tracked again."""

    target_id: int
    frame: int
    direction: Literal[-1, 0, 1]
    """1 for the rows after `frame`, and -1 for those before it. 0 tracks the span after it from both ends."""


@dataclass(frozen=True)
class ProjectSettings:
    """Everything that is undoable apart from rows. Undo swaps whole instances."""

    targets: tuple[Target, ...] = ()
    frame_step: int = 1
    """Only frames that are multiples of `frame_step` are played and tracked."""
    calibration: Calibration | None = None
    ruler: tuple[Point, Point] | None = None
    """The line that the calibration's scale was taken from."""
    capture_fps: float | None = None
    smoothing: float | None = None
    """Seconds, or None for automatic."""
    ground_truth: Track | None = None
    pending_spans: frozenset[PendingSpan] = frozenset()
    frame_columns: Columns = field(default_factory=dict, hash=False)
    """Optional values by frame that belong to no target, such as camera transforms."""
    extensions: Extensions = field(default_factory=dict, hash=False)
    measures: tuple[Measure, ...] = ()
    zones: tuple[Zone, ...] = ()
    immobility_threshold: float | None = None
    """A speed in the calibration's unit per second, or None for automatic."""

    @property
    def camera_motion(self) -> CameraMotion | None:
        """If it is set, the calibration, the ruler and the zones are in its scene coordinates."""
        column = self.frame_columns.get(CAMERA_COLUMN)
        return None if column is None else CameraMotion(column)


class Document:
    """Modify it only through a `History`."""

    def __init__(self, video: VideoMetadata, times: np.ndarray | None = None) -> None:
        self.video = video
        self.settings = ProjectSettings()
        self.runs: dict[int, Run] = {}
        """By sequence number, which is the `run` field of their rows."""
        self.attachments: Mapping[str, bytes] = {}
        """The members of the project file that this release does not interpret, by name."""
        self.last_sequence_number = 0
        """The last sequence number that was assigned."""
        self.revision = 0
        """Incremented by each change that needs saving."""
        self._times = np.zeros(0) if times is None else times
        self.frame_count = len(self._times)
        self._real_times: tuple[tuple, np.ndarray] | None = None

    @property
    def times(self) -> np.ndarray:
        """(frames,) playback times, in seconds since the first frame."""
        return self._times[: self.frame_count]

    @property
    def real_times(self) -> np.ndarray:
        """(frames,) capture times, in seconds since the first frame."""
        key = self.settings.capture_fps, self.frame_count, self.video
        if self._real_times is None or self._real_times[0] != key:
            self._real_times = key, compute_capture_times(self.times, self.settings.capture_fps)
        return self._real_times[1]

    @property
    def targets(self) -> tuple[Target, ...]:
        return self.settings.targets

    @property
    def has_rows(self) -> bool:
        return any(target.track.filled.any() for target in self.targets)

    def get_target(self, target_id: int | None) -> Target | None:
        return next((target for target in self.targets if target.id == target_id), None)

    def next_sequence_number(self) -> int:
        """Return a number above all earlier ones, which identifies and orders a target, keyframe or run."""
        self.last_sequence_number += 1
        return self.last_sequence_number

    def mark_changed(self) -> None:
        self.revision += 1
        self._extend_tracks()

    def add_frame(self, time: float) -> None:
        if self.frame_count == len(self._times):
            self._times = np.concatenate([self._times, np.zeros(self.frame_count + 1024)])
        self._times[self.frame_count] = time
        self.frame_count += 1
        self._extend_tracks()

    def link_video(self, video: VideoMetadata, times: np.ndarray) -> None:
        """Use another `video` with these frame `times`. Rows beyond its end are kept, with their times."""
        self.video = video
        surplus_times = self.times[len(times) :]
        if len(surplus_times):
            surplus_times = surplus_times + (times[-1] - self.times[len(times) - 1])
        self._times = np.concatenate([times, surplus_times])
        self.frame_count = len(self._times)
        self._extend_tracks()

    def create_snapshot(self) -> Document:
        """Return a copy for another thread to read. It shares the optional columns, which are immutable."""
        copy = Document(self.video, self.times)
        copy.settings = replace(
            self.settings,
            targets=tuple(replace(target, track=target.track.copy()) for target in self.targets),
        )
        copy.runs = dict(self.runs)
        copy.attachments = self.attachments
        copy.last_sequence_number = self.last_sequence_number
        copy.revision = self.revision
        return copy

    def _extend_tracks(self) -> None:
        for target in self.targets:
            target.track.extend(self.frame_count)
