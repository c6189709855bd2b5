"""The kinds of training set, and writing one."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ....trackers.progress import ProgressCallback
from ...media import CancelledError, MediaError, parse_path
from ..directories import check_directory, write_directory
from ..files import FormatError
from ..measurement import Measurement
from .coco import write_coco
from .davis import MAX_OBJECT_COUNT, write_davis
from .samples import Dataset
from .selection import DatasetOptions, FrameSelection, have_masks, select_frames
from .yolo import get_centre_and_size, get_rotated_corners, trace_polygon, write_yolo


@dataclass(frozen=True)
class DatasetFormat:
    label: str
    write_files: Callable[[Dataset, Path], None]
    needs_masks: bool = False
    takes_masks: bool = False
    """Whether it has masks if every target does."""
    max_target_count: int | None = None

    def check_targets(self, target_count: int, has_masks: bool) -> None:
        if self.needs_masks and not has_masks:
            raise FormatError(
                f"the format {self.label} needs masks for every target: track with --masks, "
                "or with the tracker's parameter masks in the window"
            )
        if self.max_target_count and target_count > self.max_target_count:
            raise FormatError(
                f"the format {self.label} holds at most {self.max_target_count} targets, not {target_count}"
            )

    def check_output(self, path: Path, clip_location: str) -> None:
        check_directory(path, self._get_identity(clip_location))

    def select_frames(self, measurement: Measurement, options: DatasetOptions) -> FrameSelection:
        """Raise FormatError if the targets do not suit the format, or if no frame remains."""
        self.check_targets(len(measurement.trajectories), have_masks(measurement))
        selection = select_frames(measurement, options, self._uses_masks(measurement))
        if not len(selection.frames):
            raise FormatError(f"there is nothing to export. {selection.description.rstrip('.')}")
        return selection

    def write(
        self, measurement: Measurement, path: Path, options: DatasetOptions, progress: ProgressCallback
    ) -> list[str]:
        """Return notes for the user."""
        if (clip := measurement.clip) is None:
            raise FormatError("a training set needs a recording or a video file, not a live source")
        selection = self.select_frames(measurement, options)
        dataset = Dataset(measurement, clip, selection.frames, self._uses_masks(measurement), progress)
        try:
            with write_directory(path, self._get_identity(clip.location)) as directory:
                self.write_files(dataset, directory)
        except CancelledError:
            raise
        except MediaError as error:
            raise FormatError(str(error)) from None
        notes = [selection.description]
        if self.takes_masks and measurement.has_masks and not dataset.has_masks:
            notes.append("It has only boxes, because a target has no masks.")
        return notes

    def _uses_masks(self, measurement: Measurement) -> bool:
        return self.needs_masks or (self.takes_masks and have_masks(measurement))

    def _get_identity(self, clip_location: str) -> str:
        """An export replaces only an earlier one with the same identity."""
        return f"{self.label}:{parse_path(clip_location).resolve()}"


DATASET_FORMATS = {
    "yolo": DatasetFormat("YOLO boxes", partial(write_yolo, get_points=get_centre_and_size)),
    "yolo-obb": DatasetFormat(
        "YOLO oriented boxes", partial(write_yolo, get_points=get_rotated_corners), needs_masks=True
    ),
    "yolo-seg": DatasetFormat(
        "YOLO polygons", partial(write_yolo, get_points=trace_polygon), needs_masks=True
    ),
    "coco": DatasetFormat("COCO", write_coco, takes_masks=True),
    "davis": DatasetFormat("DAVIS masks", write_davis, needs_masks=True, max_target_count=MAX_OBJECT_COUNT),
}
