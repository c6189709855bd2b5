"""Real objects without their background, which change pose and bend."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from .figures import Part, Texture, build_affine, create_colour_matrix
from .sources import CUTOUT_SIZE

MARGIN = 20
"""In pixels, for the parts that a deformation moves outwards."""
CONTROL_POINTS = (4, 4, 2)


class AnimatedCutout:
    """`poses` are BGRA images. Their mean is moved towards a BGR `colour`, if there is one.

    One that `is_attached` lies off the figure's centre and swings, as a rider does on a horse.
    """

    def __init__(
        self, poses: Sequence[np.ndarray], colour: np.ndarray | None, random: Generator, is_attached: bool
    ) -> None:
        direction = random.uniform(0, 2 * np.pi)
        self._joint = (
            is_attached * random.uniform(0.3, 0.7) * np.array([np.cos(direction), np.sin(direction)])
        )
        self._max_rotation = is_attached * random.uniform(0, 0.5)
        self._zoom = CUTOUT_SIZE / (random.uniform(0.55, 1.1) if is_attached else 1)
        self._poses = poses
        self._random = random
        self._position = random.uniform(0, len(poses) - 1)
        self._flexibility = random.choice([0, 3, 7, 10])
        self._displacements = random.normal(0, 1, CONTROL_POINTS)
        self._lighting = random.normal(0, 1, CONTROL_POINTS[:2])
        self._lighting_sigma = random.exponential(0.18)
        self._colour_matrix = create_colour_matrix(random)
        if colour is not None:
            pose = poses[round(self._position)]
            mean = self._colour_matrix @ [*cv2.mean(pose, pose[..., 3])[:3], 1]
            self._colour_matrix[:, 3] += random.uniform(0.4, 1) * (colour - mean)

    def advance_time(self, elapsed_time: float) -> None:
        random = self._random
        self._position = np.clip(self._position + random.normal(0, 2 * elapsed_time), 0, len(self._poses) - 1)
        correlation = np.exp(-(elapsed_time**2) / 2)
        for values in (self._displacements, self._lighting):
            values[:] = correlation * values + random.normal(0, np.sqrt(1 - correlation**2), values.shape)

    def create_part(self) -> Part:
        pose = self._poses[round(self._position)]
        size = (pose.shape[1] + 2 * MARGIN, len(pose) + 2 * MARGIN)
        displacements = (self._flexibility * self._displacements.clip(-2, 2) - MARGIN).astype(np.float32)
        image = cv2.remap(
            pose,
            cv2.resize(displacements, size, interpolation=cv2.INTER_CUBIC),
            None,
            cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP,
        )
        alpha = image[..., 3].copy()
        gains = cv2.resize(np.exp(self._lighting_sigma * self._lighting, dtype=np.float32), size)
        pixels = cv2.convertScaleAbs(image[..., :3] * gains[..., None])
        to_photo = build_affine(size[0] / 2, size[1] / 2, 0, self._zoom, self._zoom)
        hull = cv2.convexHull(cv2.findNonZero((alpha > alpha.max() // 2).view(np.uint8))).reshape(-1, 2)
        polygon = np.linalg.inv(to_photo) @ np.vstack([hull.T, np.ones(len(hull))])
        return Part(
            polygon,
            self._joint,
            Texture(pixels, to_photo, self._colour_matrix),
            self._max_rotation,
            alpha=alpha,
        )
