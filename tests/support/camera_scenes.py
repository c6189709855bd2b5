"""A textured wall seen by a camera that rotates and zooms, with the true homographies."""

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from .videos import generate_texture

_TO_OPENCV = np.array([[1, 0, -0.5], [0, 1, -0.5], [0, 0, 1]])


def create_camera_transform(size, pan=0.0, tilt=0.0, roll=0.0, zoom=1.0):
    """The homography to the unturned camera, whose view is 53 degrees wide. Angles are in degrees."""
    width, height = size

    def get_intrinsics(focal_length):
        return np.array([[focal_length, 0, width / 2], [0, focal_length, height / 2], [0, 0, 1]])

    rotation = Rotation.from_euler("yxz", (pan, tilt, roll), degrees=True).as_matrix()
    return get_intrinsics(width) @ rotation @ np.linalg.inv(get_intrinsics(width * zoom))


def create_shaky_pan(size, pans, zooms=1.0, shake=0.4):
    """(frames, 3, 3) transforms. The first has no shake."""
    angles = np.random.default_rng(0).normal(0, shake, (len(pans), 3))
    angles[0] = 0
    angles[:, 0] += pans
    zooms = np.broadcast_to(zooms, len(pans))
    return np.array(
        [create_camera_transform(size, *row, zoom) for row, zoom in zip(angles, zooms, strict=True)]
    )


class Wall:
    """It extends `margin` image sizes beyond the unturned camera's image on each side."""

    def __init__(self, size, margin=(1.0, 0.5)):
        self.size = size
        self._offset = np.multiply(size, margin)
        width, height = (np.add(size, 2 * self._offset)).astype(int)
        coarse, fine = (
            generate_texture(height, width, seed, size[0] // cell_count, 70, 180)
            for seed, cell_count in enumerate((12, 60))
        )
        self._texture = cv2.addWeighted(coarse, 0.5, fine, 0.5, 0)

    def render_view(self, transform, marker_centres=(), marker_size=28):
        """With a textured square on each of `marker_centres`, which are in the unturned camera's pixels."""
        image = self._warp_texture(self._texture, -self._offset, transform)
        for seed, centre in enumerate(marker_centres, 2):
            marker = generate_texture(marker_size, marker_size, seed)
            corner = np.subtract(centre, marker_size / 2)
            alpha = self._warp_texture(
                np.ones(marker.shape[:2], np.float32), corner, transform, cv2.BORDER_CONSTANT
            )
            image = cv2.blendLinear(self._warp_texture(marker, corner, transform), image, alpha, 1 - alpha)
        return image

    def _warp_texture(self, texture, corner, transform, border=cv2.BORDER_REPLICATE):
        translation = np.array([[1, 0, corner[0]], [0, 1, corner[1]], [0, 0, 1]])
        matrix = _TO_OPENCV @ np.linalg.inv(transform) @ translation @ np.linalg.inv(_TO_OPENCV)
        return cv2.warpPerspective(texture, matrix, self.size, borderMode=border)


def project_points(matrix, points):
    return cv2.perspectiveTransform(np.array(points, float).reshape(-1, 1, 2), matrix).reshape(-1, 2)
