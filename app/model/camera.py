"""The stored camera transforms, and conversions between a frame's pixels and the scene's."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ..analysis.homography import apply_homography
from .columns import Column

CAMERA_COLUMN = "camera_transform"


@dataclass(frozen=True)
class CameraMotion:
    """Scene pixels are those of the first frame that was registered.

    Every conversion gives NaN on a frame whose registration failed or was not attempted.
    """

    column: Column
    """(3, 3) homographies from a frame's pixels to scene pixels. NaN where registration failed."""

    @classmethod
    def from_transforms(cls, transforms: dict[int, np.ndarray]) -> CameraMotion:
        frames = sorted(transforms)
        matrices = np.array([transforms[frame] for frame in frames], float).reshape(-1, 3, 3)
        return cls(Column().set_values(frames, matrices))

    @cached_property
    def failed_frames(self) -> np.ndarray:
        """Ascending. It takes time proportional to the clip's length."""
        frames, matrices = self.column.to_arrays()
        return frames[np.isnan(matrices.reshape(-1, 9)[:, 0])]

    @property
    def notes(self) -> tuple[str, ...]:
        if not (count := len(self.failed_frames)):
            return ()
        return (
            f"The camera's motion could not be estimated on {count} frame{'s' * (count != 1)}, from frame "
            f"{self.failed_frames[0]}. Positions are empty there.",
        )

    def check_transforms(self) -> None:
        """Raise ValueError unless each value is all NaN, or an invertible homography."""
        frames, matrices = self.column.to_arrays()
        if len(frames) == 0:
            return
        if matrices.dtype != float or matrices.shape[1:] != (3, 3):
            raise ValueError(f"each {CAMERA_COLUMN} must be 3 by 3 float64 numbers")
        matrices = matrices[~np.isnan(matrices).all(axis=(1, 2))]
        if not np.isfinite(matrices).all() or not np.linalg.det(matrices).all():
            raise ValueError(f"each {CAMERA_COLUMN} must be all NaN, or finite and invertible")

    def get_transforms(self, frames: np.ndarray) -> np.ndarray:
        """Return the (frames, 3, 3) homographies to scene pixels of the ascending `frames`."""
        matrices = np.full((len(frames), 3, 3), np.nan)
        self.column.copy_values(frames, matrices)
        return matrices

    def get_transform(self, frame: int) -> np.ndarray | None:
        """Return the (3, 3) homography from `frame` to scene pixels, or None if it has none."""
        matrix = self.column.get_value(frame)
        return None if matrix is None or np.isnan(matrix[0, 0]) else matrix

    def map_to_scene(self, frames: np.ndarray, points: np.ndarray) -> np.ndarray:
        """Return (frames, 2) `points`, each on its own of the ascending `frames`, in scene pixels."""
        return apply_homography(self.get_transforms(frames), points)

    def map_from_frame(self, frame: int, points: ArrayLike) -> np.ndarray:
        """Return (..., 2) `points` on `frame`, such as clicks, in scene pixels."""
        return apply_homography(self.get_transforms(np.array([frame]))[0], points)

    def map_to_frame(self, frame: int, points: ArrayLike) -> np.ndarray:
        """Return (..., 2) scene `points`, such as a trail, a zone's outline or a grid, on `frame`."""
        matrix = self.get_transform(frame)
        if matrix is None:
            return np.full(np.shape(points), np.nan)
        return apply_homography(np.linalg.inv(matrix), points)
