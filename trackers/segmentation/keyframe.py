"""The target's appearance at a known heading, against which later frames measure their rotation."""

import cmath
import math
from typing import NamedTuple

import cv2
import numpy as np

from ..box_estimation.score_maps import Segmentation
from ..features.patch_sampler import PatchSampler, convert_colour
from ..geometry import Box
from .registration import GRID, Pose, Template, sample_patch

PATCH_SIZE = 40
PATCH_CENTRE = (PATCH_SIZE - 1) / 2 * (1 + 1j)
REGION_SCALE = 1.1
"""The patch's side over the box's diagonal, which changes little as an elongated target rotates."""
BLUR_KERNEL = cv2.getGaussianKernel(5, 1.0, cv2.CV_32F)
WINDOW_EXPONENT = 0.6
"""Below 1, so that the window is wider than an elongated box and includes the target's long edges."""
MIN_WEIGHT = 1e-3
MAX_POSE_ERROR = 0.6
"""A match has diverged if its offset from the box in radii, or its log scale, exceeds this."""
POSE_ERROR_PENALTY = 2.0


class Measurement(NamedTuple):
    rotation: float
    """In degrees from -180 to 180, since the keyframe."""
    correlation: float
    uncertainty: float
    """In degrees."""


def extract_grey_patch(frame: PatchSampler, box: Box) -> np.ndarray:
    patches = frame.extract_patches([_get_region(box)], PATCH_SIZE)
    return _blur_patch(convert_colour(patches, to_grey=True)[0])


def compute_window(box: Box, rotation: float = 0.0) -> np.ndarray:
    """Return a weight for each sample point: a tapered ellipse in `box`, rotated by `rotation` degrees."""
    length, angle = max(box.w, box.h), math.radians(rotation)
    x_gain, y_gain = (length / box.w) ** WINDOW_EXPONENT, (length / box.h) ** WINDOW_EXPONENT
    cos, sin = math.cos(angle), math.sin(angle)
    transform = np.array([[x_gain * cos, x_gain * sin], [-y_gain * sin, y_gain * cos]], np.float32)
    x_squared, y_squared = np.square(transform @ GRID)
    return np.maximum(1 - x_squared - y_squared, MIN_WEIGHT**2)


class Keyframe:
    def __init__(
        self,
        patch: np.ndarray,
        box: Box,
        segmentation: Segmentation | None,
        window: np.ndarray,
        heading: float,
    ) -> None:
        self.heading = heading
        region = _get_region(box)
        self._radius = max(box.w, box.h) / 2 / region.w * PATCH_SIZE
        self._pose = Pose(PATCH_CENTRE, complex(self._radius))
        if segmentation is not None:
            probability = _blur_patch(segmentation.resample(region, PATCH_SIZE))
            window = window * (sample_patch(probability, self._pose) + MIN_WEIGHT)
        self._template = Template(patch, self._pose, window)
        self.contrast = self._template.angular_contrast / max(cv2.meanStdDev(patch)[1].item(), 1.0)
        """The change per radian over the patch's standard deviation. Near 0 if featureless or concentric."""

    def measure_rotation(self, patch: np.ndarray, predicted_heading: float, frame_count: int) -> Measurement:
        """Search near `predicted_heading`. The correlation is 0 if the registration diverged."""
        # The last offset and scale relative to the box are partly the box's noise, and partly persistent.
        radius = (abs(self._pose.axis) + self._radius) / 2
        axis = cmath.rect(radius, math.radians(predicted_heading - self.heading))
        initial_pose = Pose((self._pose.centre + PATCH_CENTRE) / 2, axis)
        pose, correlation, uncertainty = self._template.register_patch(patch, initial_pose, frame_count)
        offset = abs(pose.centre - PATCH_CENTRE) / self._radius
        error = max(offset, abs(math.log(abs(pose.axis) / self._radius))) / MAX_POSE_ERROR
        # A match that disagrees with the box often follows the background or a shadow.
        uncertainty *= 1 + POSE_ERROR_PENALTY * error**2
        if error > 1:
            pose, correlation = Pose(PATCH_CENTRE, complex(self._radius)), 0.0
        self._pose = pose
        return Measurement(math.degrees(cmath.phase(pose.axis)), correlation, uncertainty)


def _get_region(box: Box) -> Box:
    side = REGION_SCALE * math.hypot(box.w, box.h)
    return Box.from_centre(*box.centre, side, side)


def _blur_patch(patch: np.ndarray) -> np.ndarray:
    return cv2.sepFilter2D(patch, cv2.CV_32F, BLUR_KERNEL, BLUR_KERNEL)
