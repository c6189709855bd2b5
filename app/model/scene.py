"""Shapes that are fixed in the scene, and their position on one frame."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..analysis.calibration import Calibration, Point
from ..analysis.homography import apply_homography
from .camera import CameraMotion

MAX_COORDINATE_PX = 1e6
"""Near the horizon, larger coordinates would overflow a rasteriser's fixed-point numbers."""


class FrameMapping(NamedTuple):
    """Converts between the pixels of `frame` and scene pixels, which are equal without `camera_motion`."""

    camera_motion: CameraMotion | None = None
    frame: int = 0

    @property
    def is_registered(self) -> bool:
        """If False, every conversion gives NaN."""
        return self.camera_motion is None or self.camera_motion.get_transform(self.frame) is not None

    def map_to_scene(self, points: ArrayLike) -> np.ndarray:
        if self.camera_motion is None:
            return np.asarray(points, float)
        return self.camera_motion.map_from_frame(self.frame, points)

    def map_to_frame(self, points: ArrayLike) -> np.ndarray:
        if self.camera_motion is None:
            return np.asarray(points, float)
        mapped = self.camera_motion.map_to_frame(self.frame, points)
        return np.where(np.abs(mapped).max(axis=-1, keepdims=True) < MAX_COORDINATE_PX, mapped, np.nan)

    def map_trail(self, frames: np.ndarray, points: np.ndarray) -> np.ndarray:
        """Return (frames, 2) `points`, each on its own of the ascending `frames`, on `frame`."""
        if self.camera_motion is None:
            return points
        return self.map_to_frame(self.camera_motion.map_to_scene(frames, points))

    def get_scene_points(self, points: ArrayLike) -> tuple[Point, ...]:
        """Like `map_to_scene` for (count, 2) `points`, but raises ValueError instead of returning NaN."""
        mapped = self.map_to_scene(points)
        if np.isnan(mapped).any():
            raise ValueError(f"the camera motion is unknown at this position of frame {self.frame}")
        return to_point_tuple(mapped)


def to_point_tuple(points: np.ndarray) -> tuple[Point, ...]:
    return tuple((x, y) for x, y in points.tolist())


def find_label_vertex(outline: np.ndarray) -> np.ndarray:
    """Return the leftmost of the (vertices, 2) `outline` that are within a tenth of its height of its top."""
    ys = outline[:, 1]
    top_vertices = outline[ys <= ys.min() + 0.1 * np.ptp(ys)]
    return top_vertices[top_vertices[:, 0].argmin()]


def compute_axis_directions(calibration: Calibration, point: ArrayLike, mapping: FrameMapping) -> np.ndarray:
    """Return the (2, 2) unit vectors on the frame of the calibrated x and y axes at the scene `point`."""
    if plane := calibration.plane:
        steps = plane.transform_points(point) + calibration.units_per_pixel * np.eye(2)
        tips = apply_homography(plane.homography, steps)
    else:
        tips = np.add(point, [(1, 0), (0, -1)])
    directions = mapping.map_to_frame(tips) - mapping.map_to_frame(point)
    return directions / np.linalg.norm(directions, axis=1, keepdims=True)
