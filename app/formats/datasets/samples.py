"""The images of a training set, and the objects on each."""

import re
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from ....trackers import Box, Mask, RotatedBox
from ....trackers.progress import ProgressCallback
from ...media import Clip, read_ahead
from ...model.track import has_box
from ..measurement import PROGRESS_DESCRIPTION, Measurement

JPEG_QUALITY = 95
MAX_STEM_LENGTH = 50
"""In characters, of up to four bytes each."""


class Instance(NamedTuple):
    target_index: int
    class_index: int
    """Into `Measurement.class_names`."""
    box: Box
    """Clipped to the image."""
    mask: Mask | None
    rotated_box: RotatedBox | None


class Sample(NamedTuple):
    frame: int
    image_path: Path
    instances: list[Instance]


@dataclass(frozen=True)
class Dataset:
    measurement: Measurement
    clip: Clip
    frames: np.ndarray
    has_masks: bool
    """If so, each instance has a mask and a rotated box."""
    progress: ProgressCallback

    @property
    def name(self) -> str:
        """The clip's name, as a file name that is valid on every system."""
        return re.sub(r"[^\w-]+", "_", Path(self.clip.name).stem)[:MAX_STEM_LENGTH].strip("_") or "video"

    def write_images(self, directory: Path, *, has_prefix: bool = True) -> Generator[Sample]:
        """Yield each sample once its image is written. With the prefix, several clips' sets can be merged."""
        directory.mkdir(parents=True)
        class_indices = self.measurement.class_indices
        with self.clip.clone() as clip, read_ahead(map(clip.read, self.frames.tolist())) as frames:
            for count, frame in enumerate(frames):
                self.progress(PROGRESS_DESCRIPTION, count / len(self.frames))
                stem = f"{self.name}_{frame.index:06}" if has_prefix else f"{frame.index:05}"
                path = directory / f"{stem}.jpg"
                path.write_bytes(
                    cv2.imencode(".jpg", frame.image, (cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY))[1].data
                )
                yield Sample(frame.index, path, list(self._iter_instances(frame.index, class_indices)))

    def _iter_instances(self, frame: int, class_indices: list[int]) -> Iterator[Instance]:
        size = self.measurement.size
        for index, trajectory in enumerate(self.measurement.trajectories):
            track = trajectory.track
            if frame >= len(track) or not has_box(track.rows[frame]):
                continue
            x, y, w, h = track.get_box(frame)
            (left, top), (right, bottom) = np.clip([(x, y), (x + w, y + h)], 0, size).tolist()
            mask = track.get_mask(frame, *size) if self.has_masks else None
            if right > left and bottom > top and (mask or not self.has_masks):
                box = Box(left, top, right - left, bottom - top)
                yield Instance(index, class_indices[index], box, mask, track.get_rotated_box(frame))
