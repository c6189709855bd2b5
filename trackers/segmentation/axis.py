"""The long axis of a mask or a box: evidence of the orientation, modulo 180 degrees, that cannot drift."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from ..geometry import Box
from ..mask import Mask

MAX_SAMPLES_PER_SIDE = 64


class Axis(NamedTuple):
    angle: float
    """In degrees from -90 to 90, clockwise on screen."""
    elongation: float
    """The ratio of the length to the width, at least 1."""


def measure_box_axis(box: Box) -> Axis:
    return Axis(0.0, box.w / box.h) if box.w >= box.h else Axis(90.0, box.h / box.w)


def measure_mask_axis(mask: Mask) -> Axis:
    """Return the principal axis of the second moments, at a cost that does not grow with the mask."""
    height, width = mask.pixels.shape
    size = min(width, MAX_SAMPLES_PER_SIDE), min(height, MAX_SAMPLES_PER_SIDE)
    x_step, y_step = width / size[0], height / size[1]
    moments = cv2.moments(cv2.resize(mask.pixels.view(np.uint8), size, interpolation=cv2.INTER_NEAREST_EXACT))
    if not (count := moments["m00"]):
        return Axis(0.0, 1.0)
    # A sample is a rectangle, whose own variance is step² / 12.
    xx = (moments["mu20"] / count + 1 / 12) * x_step**2
    yy = (moments["mu02"] / count + 1 / 12) * y_step**2
    xy = moments["mu11"] / count * x_step * y_step
    difference = math.hypot(xx - yy, 2 * xy)
    elongation = math.sqrt((xx + yy + difference) / (xx + yy - difference))
    return Axis(math.degrees(math.atan2(2 * xy, xx - yy)) / 2, elongation)
