"""The homography from each frame to the first.

A frame is registered to a stored reference frame, not to its predecessor, so error accumulates only when
the view moves on to a new reference. A view that returns is registered to its earlier reference again.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .homography import apply_homography
from .registration import MIN_INLIERS, Registration, match_thumbnails, register_thumbnail
from .thumbnails import Thumbnail

MAX_REFERENCES = 100
MIN_SUPPORT = 0.5
"""A reference is replaced once fewer of its corners are in view, or of its best inlier count remain."""
MAX_ZOOM = 1.4
"""It is also replaced beyond this change of scale."""
REVISIT_INTERVAL = 30
"""The number of frames between attempts to return to an older reference."""


@dataclass(eq=False)
class _Reference:
    thumbnail: Thumbnail
    to_scene: np.ndarray
    """The homography to the first thumbnail."""
    max_inlier_count: int = 0


class CameraEstimator:
    """Call `estimate_transform` with each frame of one clip, in order."""

    def __init__(self) -> None:
        self._references: list[_Reference] = []
        """Oldest first."""
        self._frame_count = 0

    def estimate_transform(self, image: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        """Return the (3, 3) homography from `image` to the first image, or NaN if it cannot be estimated.

        The pixels of the (targets, 4) `boxes` are not used.
        """
        thumbnail = Thumbnail.from_image(image, boxes)
        self._frame_count += 1
        if not self._references:
            self._active = self._latest = _Reference(thumbnail, np.eye(3))
            self._references.append(self._active)
            return np.eye(3)
        if self._register_frame(thumbnail):
            transform = _scale_homography(self._latest.to_scene, thumbnail.factor)
            # After a quarter turn, the first image's plane is out of view.
            if np.isfinite(apply_homography(transform, np.divide(image.shape[1::-1], 2))).all():
                return transform
        return np.full((3, 3), np.nan)

    def _register_frame(self, thumbnail: Thumbnail) -> bool:
        """On success, `thumbnail` becomes `_latest`."""
        found = self._find_registration(thumbnail)
        if found is None:
            return False
        reference, registration = found
        self._activate_reference(reference)
        self._update_latest(thumbnail, reference, registration)
        is_supported = self._is_supported(reference, registration)
        if is_supported and self._frame_count % REVISIT_INTERVAL:
            return True
        candidates = (
            self._references[: self._references.index(reference)] if is_supported else self._references
        )
        other = next((each for each in candidates if each is not reference and self._is_in_view(each)), None)
        if other:
            revisit = register_thumbnail(other.thumbnail, thumbnail, self._predict_homography(other))
            if revisit and self._is_supported(other, revisit):
                self._active = other
                self._update_latest(thumbnail, other, revisit)
                return True
        # A blurred or covered frame has few corners, and would be a worse reference.
        if not is_supported and len(thumbnail.corners[0]) >= 2 * MIN_INLIERS:
            self._activate_reference(self._latest)
        return True

    def _find_registration(self, thumbnail: Thumbnail) -> tuple[_Reference, Registration] | None:
        for reference, prediction in self._generate_predictions(thumbnail):
            if registration := register_thumbnail(reference.thumbnail, thumbnail, prediction):
                return reference, registration
        return None

    def _generate_predictions(self, thumbnail: Thumbnail) -> Iterator[tuple[_Reference, np.ndarray]]:
        """Yield references with their homography to `thumbnail`, the cheapest first."""
        for reference in dict.fromkeys((self._active, self._latest)):
            yield reference, self._predict_homography(reference)
        # The search covers one more stored reference on each frame, which bounds its time.
        stored = self._references[self._frame_count % len(self._references)]
        for reference in dict.fromkeys((self._active, stored)):
            if (prediction := match_thumbnails(reference.thumbnail, thumbnail)) is not None:
                yield reference, prediction

    def _predict_homography(self, reference: _Reference) -> np.ndarray:
        """Return the homography from `reference` to the latest registered frame."""
        return np.linalg.solve(self._latest.to_scene, reference.to_scene)

    def _update_latest(self, thumbnail: Thumbnail, reference: _Reference, registration: Registration) -> None:
        to_scene = reference.to_scene @ np.linalg.inv(registration.homography)
        self._latest = _Reference(thumbnail, to_scene / np.cbrt(np.linalg.det(to_scene)))
        reference.max_inlier_count = max(reference.max_inlier_count, registration.inlier_count)

    def _activate_reference(self, reference: _Reference) -> None:
        self._active = reference
        if reference not in self._references:
            if len(self._references) == MAX_REFERENCES:
                del self._references[MAX_REFERENCES // 2]  # The oldest ones have the least drift.
            self._references.append(reference)

    def _is_supported(self, reference: _Reference, registration: Registration) -> bool:
        has_inliers = registration.inlier_count >= MIN_SUPPORT * reference.max_inlier_count
        return has_inliers and self._is_in_view(reference)

    def _is_in_view(self, reference: _Reference) -> bool:
        """Return whether the latest registered frame shows most of `reference`, at a similar scale."""
        corners = reference.thumbnail.corners[0]
        points = apply_homography(self._predict_homography(reference), corners)
        is_visible = self._latest.thumbnail.contains_points(points)
        if np.count_nonzero(is_visible) < max(MIN_SUPPORT * len(corners), MIN_INLIERS):
            return False
        zoom = np.hypot(*np.ptp(points[is_visible], axis=0)) / np.hypot(*np.ptp(corners[is_visible], axis=0))
        return bool(1 / MAX_ZOOM < zoom < MAX_ZOOM)


def _scale_homography(homography: np.ndarray, factor: int) -> np.ndarray:
    """Convert `homography` from thumbnail coordinates to image coordinates, in which (0, 0) is a corner."""
    to_thumbnail = np.array([[1 / factor, 0, -0.5], [0, 1 / factor, -0.5], [0, 0, 1]])
    # The identity stays exact.
    return np.eye(3) + np.linalg.solve(to_thumbnail, (homography - np.eye(3)) @ to_thumbnail)
