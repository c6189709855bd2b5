"""Masks for tests."""

import cv2
import numpy as np

from dcftrack.trackers.mask import Mask


def create_mask(pixels):
    """Return the Mask of a boolean image, or None if it has no true pixel."""
    x, y, w, h = cv2.boundingRect(np.uint8(pixels))
    return Mask(pixels[y : y + h, x : x + w], x, y, pixels.shape[::-1]) if w else None
