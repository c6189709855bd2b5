"""Masks and rotated boxes as polygons, in the coordinates of a Box."""

import cv2
import numpy as np

from ...trackers import Mask, RotatedBox


def find_mask_outlines(mask: Mask) -> list[np.ndarray]:
    """Return a (points, 2) polygon along the pixel edges of each part and each hole of `mask`."""
    # OpenCV's contours pass through pixel centres, so they are traced on the grid of pixel corners.
    padded = np.pad(mask.pixels, 1)
    corners = padded[1:, 1:] | padded[1:, :-1] | padded[:-1, 1:] | padded[:-1, :-1]
    contours, _ = cv2.findContours(
        corners.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE, offset=(mask.x, mask.y)
    )
    return [contour[:, 0] for contour in contours]


def get_corners(box: RotatedBox) -> np.ndarray:
    """Return the (4, 2) corners of `box`."""
    return cv2.boxPoints(((box.cx, box.cy), (box.w, box.h), box.angle))
