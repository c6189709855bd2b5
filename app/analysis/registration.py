"""Registration of a thumbnail to a reference, by corner tracking and a robust homography."""

from typing import NamedTuple

import cv2
import numpy as np

from .homography import apply_homography
from .thumbnails import WINDOW_SIZE, Thumbnail

PYRAMID_LEVELS = 3
MAX_RELATIVE_ERROR = 0.7
"""A tracked window's mean absolute difference, over its contrast. A blank image gives 1."""
INLIER_RADIUS_PX = 0.75
MIN_INLIERS = 12
MIN_INLIER_FRACTION = 0.3
"""Of the corners in view."""
MAX_ERROR_GAIN = 6.0
"""The homography's standard error at the image's corners over that of one inlier. Clustering raises it."""
STILL_RADIUS_PX = (0.05, 0.15)
"""A correction whose RMS length is below the RMS residual, limited to this range, is noise."""
MIN_GRADIENT_RATIO = 0.5
MIN_KEPT_EDGE_FRACTION = 0.6
MAX_EDGE_SHIFT_PX = 0.1
"""Two thumbnails show the same view if most edges keep their gradient, with a median shift below this."""


class Registration(NamedTuple):
    homography: np.ndarray
    """From the reference to the current thumbnail."""
    inlier_count: int


def register_thumbnail(
    reference: Thumbnail, current: Thumbnail, prediction: np.ndarray
) -> Registration | None:
    """Refine the homography `prediction`. Return None if the result would be unreliable."""
    registration = _track_corners(reference, current, prediction)
    corners = reference.corners[0]
    if registration:
        displacement = _compute_rms_length(apply_homography(registration.homography, corners) - corners)
        if not 0 < displacement < INLIER_RADIUS_PX:
            return registration
    # A scene of plain edges, such as a round arena, has few or ambiguous corners, yet shows a still camera.
    if _have_same_edges(reference, current):
        return Registration(np.eye(3), registration.inlier_count if registration else len(corners))
    return registration


def match_thumbnails(reference: Thumbnail, current: Thumbnail) -> np.ndarray | None:
    """Return a coarse homography from ORB matches, which needs no prediction, or None."""
    reference_points, reference_descriptors = reference.descriptors
    points, descriptors = current.descriptors
    if reference_descriptors is None or descriptors is None:
        return None
    matches = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(reference_descriptors, descriptors)
    starts = reference_points[[match.queryIdx for match in matches]]
    fit = _fit_homography(starts, points[[match.trainIdx for match in matches]], 4 * INLIER_RADIUS_PX)
    return fit[0] if fit else None


def _have_same_edges(reference: Thumbnail, current: Thumbnail) -> bool:
    for axis, indices in enumerate(reference.edge_indices):
        indices = indices[current.mask.take(indices) > 0]
        gradients = reference.compute_gradients(indices, axis)
        is_kept = current.compute_gradients(indices, axis) / gradients > MIN_GRADIENT_RATIO
        if np.count_nonzero(is_kept) < max(MIN_KEPT_EDGE_FRACTION * len(indices), MIN_INLIERS):
            return False
        shifts = (current.image.take(indices).astype(int) - reference.image.take(indices)) / gradients
        # A zoom or a roll shifts opposite halves of the image in opposite directions.
        for coordinates in np.divmod(indices, reference.size[0]):
            for half in np.array_split(shifts[coordinates.argsort()], 2):
                if abs(np.median(half)) > MAX_EDGE_SHIFT_PX:
                    return False
    return True


def _track_corners(reference: Thumbnail, current: Thumbnail, prediction: np.ndarray) -> Registration | None:
    corners, contrast = reference.corners
    starts = apply_homography(prediction, corners).astype(np.float32)
    is_visible = current.contains_points(starts)
    if np.count_nonzero(is_visible) < MIN_INLIERS:
        return None
    starts = starts[is_visible]
    # Lucas-Kanade models only translation, so any rotation and zoom are removed first.
    warped = cv2.warpPerspective(reference.image, prediction, current.size, borderValue=128)
    ends, is_found, errors = cv2.calcOpticalFlowPyrLK(
        warped,
        current.image,
        starts,
        starts.copy(),
        winSize=(WINDOW_SIZE, WINDOW_SIZE),
        maxLevel=PYRAMID_LEVELS,
        criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.02),
        minEigThreshold=1e-6,
    )
    is_matched = (is_found.ravel() > 0) & (errors.ravel() < MAX_RELATIVE_ERROR * contrast[is_visible])
    is_matched &= current.contains_points(ends)
    fit = _fit_homography(starts[is_matched], ends[is_matched], INLIER_RADIUS_PX)
    if fit is None:
        return None
    correction, is_inlier = fit
    starts, ends = starts[is_matched][is_inlier], ends[is_matched][is_inlier]
    if len(starts) < MIN_INLIER_FRACTION * len(is_matched):
        return None
    if _compute_error_gain(starts, current.size) > MAX_ERROR_GAIN:
        return None
    fitted = apply_homography(correction, starts)
    residual = _compute_rms_length(fitted - ends)
    is_still = _compute_rms_length(fitted - starts) < np.clip(residual, *STILL_RADIUS_PX)
    return Registration(prediction if is_still else correction @ prediction, len(starts))


def _fit_homography(
    starts: np.ndarray, ends: np.ndarray, radius: float
) -> tuple[np.ndarray, np.ndarray] | None:
    """Return the homography and the mask of its inliers, if it has enough."""
    if len(starts) < MIN_INLIERS:
        return None
    homography, inliers = cv2.findHomography(starts, ends, cv2.RANSAC, radius, maxIters=500)
    if homography is None or np.count_nonzero(inliers) < MIN_INLIERS or not np.linalg.det(homography) > 1e-6:
        return None
    return homography, inliers.ravel() > 0


def _compute_rms_length(vectors: np.ndarray) -> float:
    return float(np.sqrt(np.vdot(vectors, vectors) / len(vectors)))


def _compute_error_gain(points: np.ndarray, size: tuple[int, int]) -> float:
    """Return the RMS error at the image's corners of a homography fitted to `points`, per unit of noise."""
    x, y = np.vstack([points / size - 0.5, [(-0.5, -0.5), (-0.5, 0.5), (0.5, -0.5), (0.5, 0.5)]]).T
    jacobian = np.zeros((len(x), 2, 8))
    jacobian[:, 0, :3] = jacobian[:, 1, 3:6] = np.column_stack([x, y, np.ones_like(x)])
    jacobian[:, :, 6:] = np.column_stack([x * x, x * y, x * y, y * y]).reshape(-1, 2, 2)
    design, corner_design = jacobian[:-4].reshape(-1, 8), jacobian[-4:].reshape(-1, 8)
    covariance = np.linalg.inv(design.T @ design + 1e-9 * np.eye(8))
    return float(np.sqrt(np.vdot(corner_design @ covariance, corner_design) / 8))
