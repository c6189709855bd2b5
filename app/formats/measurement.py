"""The input of an export: trajectories, frame times and calibration."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce

import numpy as np
from natsort import natsorted

from ...trackers.progress import ProgressCallback
from ..analysis.calibration import PIXEL_UNIT, Calibration, Point
from ..analysis.kinematics import CENTRE, Motion, compute_kinematics
from ..analysis.measures import Measure, MeasureKind, Series, compute_measure
from ..analysis.summary import Summary, compute_row_durations, summarise_motion
from ..analysis.zones import Zone, compute_occupancy
from ..media import Clip
from ..model.camera import CameraMotion
from ..model.document import Document
from ..model.headings import HeadingStitcher
from ..model.kinematics import correct_times, locate_scene_points
from ..model.points import PointLocator
from ..model.target import Target
from ..model.track import ROW, Track
from ..naming import make_unique_name

BLOCK_ROWS = 4_000
"""Rows are formatted in blocks of this size, so that an export holds the GIL only briefly."""

PROGRESS_DESCRIPTION = "Writing"
OCCUPANCY_CELLS = 64
"""Along the image's longer side, by default."""


@dataclass(frozen=True)
class Trajectory:
    name: str
    track: Track
    colour: str
    """As #rrggbb."""
    point: Point = CENTRE
    """The point that is measured, as fractions of the box's width and height."""
    point_frame: int | None = None
    """The frame on which `point` was set, from which it turns with the heading."""
    uses_masks: bool = False
    """Whether the tracker is set to give masks, even if it has given none yet."""
    label: str = ""
    """The object class. Empty stands for `name`."""
    first: int = 0
    last: int | None = None
    """The target exists from frame `first` to `last`, inclusive. None is the end of the clip."""

    @classmethod
    def from_target(cls, target: Target) -> Trajectory:
        return cls(
            target.name,
            target.track,
            target.colour,
            target.point,
            target.point_frame,
            target.tracker.has_masks,
            target.label,
            target.first,
            target.last,
        )

    def create_point_locator(self) -> PointLocator:
        return PointLocator(self.track, self.point, self.point_frame)


@dataclass(frozen=True)
class Measurement:
    trajectories: Sequence[Trajectory]
    times: np.ndarray
    """(frames,) the real time of each frame of the source, after any capture-rate override."""
    size: tuple[int, int]
    """The frames' (width, height) in pixels."""
    source_name: str = ""
    calibration: Calibration | None = None
    smoothing: float | None = None
    """Seconds, as `kinematics.compute_motion` takes it."""
    clip: Clip | None = None
    """The source, for a format that needs its frames. The export reads a clone of it."""
    capture_fps: float | None = None
    """The override that `times` were computed with. It is the rate of the distinct frames."""
    draws_masks: bool = True
    draws_rotated_boxes: bool = True
    """Both apply to the video with overlays."""
    camera_motion: CameraMotion | None = None
    measures: Sequence[Measure] = ()
    zones: Sequence[Zone] = ()
    immobility_threshold: float | None = None
    """In `unit` per second, or None for automatic."""
    document: Document | None = None
    """The origin of the other fields, which only a project is written from."""
    first_frame: int = 0
    """Where `iter_blocks` starts."""

    @classmethod
    def from_document(cls, document: Document, clip: Clip | None = None) -> Measurement:
        """The trajectories and measures are in the document's order. The tracks are shared, not copied."""
        settings = document.settings
        video = document.video
        indices = {target.id: index for index, target in enumerate(document.targets)}
        return cls(
            list(map(Trajectory.from_target, document.targets)),
            document.real_times,
            (video.width, video.height),
            video.name,
            settings.calibration,
            settings.smoothing,
            clip,
            settings.capture_fps,
            camera_motion=settings.camera_motion,
            measures=[
                replace(measure, targets=tuple(indices[target_id] for target_id in measure.targets))
                for measure in settings.measures
            ],
            zones=settings.zones,
            immobility_threshold=settings.immobility_threshold,
            document=document,
        )

    @property
    def unit(self) -> str:
        """The unit of length."""
        return self.calibration.unit if self.calibration else PIXEL_UNIT

    @property
    def effective_calibration(self) -> Calibration:
        """`calibration`, or pixels from the bottom-left corner with y pointing up."""
        return self.calibration or Calibration(1.0, PIXEL_UNIT, (0, self.size[1]))

    @property
    def measure_names(self) -> list[str]:
        """The CSV column of each of `measures`."""
        target_names = self.names
        names: list[str] = []
        for measure in self.measures:
            name = "_".join([measure.kind, *(target_names[index] for index in measure.targets)])
            names.append(make_unique_name(name, names))
        return names

    @property
    def has_masks(self) -> bool:
        return any(trajectory.uses_masks or trajectory.track.has_masks for trajectory in self.trajectories)

    @property
    def names(self) -> list[str]:
        """The targets' names, with duplicates numbered so that their rows can be distinguished."""
        names: list[str] = []
        for trajectory in self.trajectories:
            names.append(make_unique_name(trajectory.name, names))
        return names

    @property
    def has_labels(self) -> bool:
        return any(trajectory.label for trajectory in self.trajectories)

    @property
    def labels(self) -> list[str]:
        """Each target's class. That of a target without a label is its name."""
        return [
            trajectory.label or name for trajectory, name in zip(self.trajectories, self.names, strict=True)
        ]

    @property
    def class_names(self) -> list[str]:
        """The distinct `labels`, sorted so that videos with the same classes number them alike."""
        return natsorted(sorted(set(self.labels)))

    @property
    def class_indices(self) -> list[int]:
        """Each target's index in `class_names`."""
        return list(map(self.class_names.index, self.labels))

    @property
    def notes(self) -> tuple[str, ...]:
        """Sentences for the user about corrections that the measurement applies."""
        return self._time_correction[1] + (self.camera_motion.notes if self.camera_motion else ())

    @property
    def corrected_times(self) -> np.ndarray:
        """`times`, corrected for repeated frames."""
        return self._time_correction[0]

    @cached_property
    def _time_correction(self) -> tuple[np.ndarray, tuple[str, ...]]:
        tracks = (trajectory.track for trajectory in self.trajectories)
        return correct_times(tracks, self.times, self.capture_fps)

    def compute_motion(self, trajectory: Trajectory) -> Motion:
        """Return the motion in `effective_calibration`."""
        return self._differentiate_points(*self.locate_scene_points(trajectory))

    def _differentiate_points(self, frames: np.ndarray, points: np.ndarray) -> Motion:
        motion = compute_kinematics(
            frames, points, self.corrected_times, self.effective_calibration, self.smoothing
        )
        return replace(motion, notes=self.notes)

    def locate_scene_points(
        self, trajectory: Trajectory, frames: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return `frames`, by default those with a row, and their measured points in scene pixels."""
        frames = np.flatnonzero(trajectory.track.filled) if frames is None else frames
        return frames, locate_scene_points(trajectory.create_point_locator(), frames, self.camera_motion)

    def compute_series(self, measure: Measure) -> Series:
        """`measure` is one of `measures`."""
        trajectories = [self.trajectories[index] for index in measure.targets]
        frames = reduce(
            partial(np.intersect1d, assume_unique=True),
            (np.flatnonzero(trajectory.track.filled) for trajectory in trajectories),
        )
        calibration = self.effective_calibration
        positions = [
            calibration.transform_points(self.locate_scene_points(trajectory, frames)[1])
            for trajectory in trajectories
        ]
        times = self.corrected_times
        values, rates = compute_measure(
            measure.kind, frames, positions, times, self.smoothing, calibration.units_per_pixel
        )
        name = self.measure_names[self.measures.index(measure)]
        unit = "°" if measure.kind is MeasureKind.ANGLE else self.unit
        return Series(name, unit, frames, times[frames], values, rates)

    def compute_summary(self, trajectory: Trajectory) -> Summary:
        track = trajectory.track
        frames, points = self.locate_scene_points(trajectory)
        lengths = np.maximum(track.boxes[:, 2], track.boxes[:, 3])[track.visible]
        return summarise_motion(
            self._differentiate_points(frames, points),
            points,
            self.zones,
            float(np.median(lengths)) if len(lengths) else 0.0,
            self.effective_calibration.units_per_pixel,
            self.immobility_threshold,
        )

    def compute_occupancy(self, trajectory: Trajectory, cell_size: float | None = None) -> np.ndarray:
        """Return the seconds spent in each square cell of `cell_size` scene pixels, as an image."""
        frames, points = self.locate_scene_points(trajectory)
        durations = compute_row_durations(frames, self.corrected_times)
        return compute_occupancy(points, durations, self.size, cell_size or max(self.size) / OCCUPANCY_CELLS)

    def create_heading_stitcher(self, trajectory: Trajectory) -> HeadingStitcher:
        return HeadingStitcher.from_track(trajectory.track)

    def get_rows(self, frames: range) -> np.ndarray:
        """(frames, targets) rows, which are empty beyond the end of a track."""
        table = np.zeros((len(frames), len(self.trajectories)), ROW)
        for column, trajectory in zip(table.T, self.trajectories, strict=True):
            rows = trajectory.track.rows[frames.start : frames.stop]
            column[: len(rows)] = rows
        return table

    def iter_blocks(self, progress: ProgressCallback) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Frame indices and their rows, in blocks of about BLOCK_ROWS rows to limit memory use."""
        frame_count = len(self.times)
        block_size = max(BLOCK_ROWS // len(self.trajectories), 1)
        for start in range(self.first_frame, frame_count, block_size):
            progress(PROGRESS_DESCRIPTION, start / frame_count)
            frames = range(start, min(start + block_size, frame_count))
            yield np.arange(frames.start, frames.stop), self.get_rows(frames)
