"""Estimating the camera's motion through a clip."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...trackers.progress import ProgressCallback, ignore_progress
from ..analysis.camera import CameraEstimator
from ..media import Clip, read_ahead
from ..model.camera import CameraMotion
from ..model.track import Track, has_box

PROGRESS_DESCRIPTION = "Estimating camera motion"


def estimate_camera_motion(
    clip: Clip, tracks: Sequence[Track], progress: ProgressCallback = ignore_progress
) -> CameraMotion:
    """Register every frame of `clip` to frame 0, without the boxes of `tracks`. It reads a clone of `clip`.

    `progress` is called on each frame, and may raise to cancel.
    """
    return CameraMotion.from_transforms(
        dict(iter_camera_transforms(clip, tracks, range(len(clip)), progress))
    )


def iter_camera_transforms(
    clip: Clip, tracks: Sequence[Track], frames: Sequence[int], progress: ProgressCallback
) -> Iterator[tuple[int, np.ndarray]]:
    """Yield each of `frames` with its homography to the first of them."""
    estimator = CameraEstimator()
    with clip.clone() as clone, read_ahead(map(clone.read, frames)) as decoded_frames:
        for count, frame in enumerate(decoded_frames):
            progress(PROGRESS_DESCRIPTION, count / len(frames))
            rows = (track.rows[frame.index] for track in tracks if frame.index < len(track))
            boxes = np.array([row["box"] for row in rows if has_box(row)]).reshape(-1, 4)
            yield frame.index, estimator.estimate_transform(frame.image, boxes)
