"""Passes the arrays of a `Track` to `analysis.kinematics`."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ..analysis.calibration import Calibration, Point
from ..analysis.kinematics import CENTRE, Motion, compute_kinematics, correct_repeated_frames, get_box_points
from .camera import CameraMotion
from .points import PointLocator
from .track import RowSource, Track


def measure_motion(
    track: Track,
    times: np.ndarray,
    calibration: Calibration | None = None,
    smoothing: float | None = None,
    point: Point = CENTRE,
    capture_fps: float | None = None,
    point_frame: int | None = None,
    camera_motion: CameraMotion | None = None,
) -> Motion:
    """Apply `correct_times` with `track` alone, then `compute_motion`."""
    times, notes = correct_times([track], times, capture_fps)
    motion = compute_motion(track, times, calibration, smoothing, point, point_frame, camera_motion)
    return replace(motion, notes=notes)


def correct_times(
    tracks: Iterable[Track], times: np.ndarray, capture_fps: float | None = None
) -> tuple[np.ndarray, tuple[str, ...]]:
    """Apply `correct_repeated_frames` to the box centres of `tracks`."""
    return correct_repeated_frames(map(_get_measured_path, tracks), times, capture_fps)


def compute_motion(
    track: Track,
    times: np.ndarray,
    calibration: Calibration | None = None,
    smoothing: float | None = None,
    point: Point = CENTRE,
    point_frame: int | None = None,
    camera_motion: CameraMotion | None = None,
) -> Motion:
    """Apply `compute_kinematics` to `locate_scene_points`. `times` is (frames,)."""
    frames = np.flatnonzero(track.filled)
    points = locate_scene_points(PointLocator(track, point, point_frame), frames, camera_motion)
    return compute_kinematics(frames, points, times, calibration, smoothing)


def locate_scene_points(
    locator: PointLocator, frames: np.ndarray, camera_motion: CameraMotion | None
) -> np.ndarray:
    """Return the (frames, 2) measured points in scene pixels. NaN without a box or a camera transform."""
    points = locator.locate_points(frames)
    return camera_motion.map_to_scene(frames, points) if camera_motion else points


def _get_measured_path(track: Track) -> tuple[np.ndarray, np.ndarray]:
    """Return the frames whose box was located in the image, not interpolated, and the box centres."""
    frames = np.flatnonzero(track.visible & (track.origin != RowSource.INTERPOLATED))
    return frames, get_box_points(track.rows.take(frames)["box"])
