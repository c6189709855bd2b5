"""A bar and a disc with known rotation, and a tracker that finds their masks by thresholding."""

import sys
from dataclasses import dataclass
from typing import Annotated

import cv2
import numpy as np

from dcftrack.app.model.target import TrackerChoice
from dcftrack.trackers import Box, Detail, Inspection, Mask, Result, RotatedBox, State, Tracker
from dcftrack.trackers.base import validate_image
from dcftrack.trackers.parameters import ParameterSpec
from dcftrack.trackers.registry import TRACKERS, RegistryEntry

IMAGE_SIZE = (240, 180)
BAR_SIZE = (90, 24)
DISC_RADIUS = 45
MARKER_OFFSET = 32
WITH_MASKS = TrackerChoice("threshold", (("masks", True),))
WITHOUT_MASKS = TrackerChoice("threshold")


class TurningScene:
    """A grey shape with a white marker on its axis. `angles` are in degrees, clockwise on screen."""

    def __init__(self, shape, angles, scales=1.0, hidden=()):
        self.angles = np.asarray(angles, float)
        self.centres = np.linspace((100, 85), (140, 95), len(angles))
        self.scales = np.broadcast_to(scales, len(angles))
        directions = np.exp(1j * np.radians(self.angles))
        offsets = MARKER_OFFSET * self.scales * directions
        self.markers = self.centres + np.column_stack([offsets.real, offsets.imag])
        self.masks, self.images = [], []
        y, x = np.indices(IMAGE_SIZE[::-1]) + 0.5
        for index, (centre, scale, direction) in enumerate(
            zip(self.centres, self.scales, directions, strict=True)
        ):
            local = (x + 1j * y - complex(*centre)) / (scale * direction)
            is_in_bar = (abs(local.real) < BAR_SIZE[0] / 2) & (abs(local.imag) < BAR_SIZE[1] / 2)
            mask = (is_in_bar if shape == "bar" else abs(local) < DISC_RADIUS) & (index not in hidden)
            grey = np.select([mask & (abs(local - MARKER_OFFSET) < 8), mask], [255, 150], 30)
            self.masks.append(mask)
            self.images.append(cv2.cvtColor(grey.astype(np.uint8), cv2.COLOR_GRAY2BGR))

    def get_box(self, frame):
        return Box(*map(float, cv2.boundingRect(self.masks[frame].astype(np.uint8))))


class ThresholdTracker(Tracker):
    """It measures turns from the marker, but starts its heading as the contract says, without the marker."""

    def __init__(self, masks):
        self._masks = masks

    def init(self, image, box):
        self._box = Box(*box)
        self._direction = self._heading = None
        result = self.update(image)
        return Result(Box(*box), 1.0, State.TRACKED, result.mask, result.rotated_box, result.heading)

    def update(self, image):
        self._image = image.copy()
        pixels = (image[..., 1] > 90).astype(np.uint8)
        if not pixels.any():
            return Result(self._box, 0.0, State.LOST)
        x, y, w, h = cv2.boundingRect(pixels)
        self._box = Box(float(x), float(y), float(w), float(h))
        mask = Mask(pixels[y : y + h, x : x + w] > 0, x, y, validate_image(image))
        (cx, cy), size, angle = cv2.minAreaRect(cv2.findNonZero(pixels))
        rotated_box = RotatedBox(cx + 0.5, cy + 0.5, *size, angle)
        marker = np.argwhere(image[..., 1] > 200).mean(axis=0)[::-1] + 0.5
        direction = complex(*(marker - mask.centroid))
        if self._heading is None:
            self._heading = (angle + 90 * (size[0] < size[1]) + 90) % 180 - 90 if self._masks else 0.0
        else:
            self._heading += float(np.angle(direction / self._direction, deg=True))
        self._direction = direction
        shapes = (mask, rotated_box) if self._masks else (None, None)
        return Result(self._box, 0.9, State.TRACKED, *shapes, self._heading)

    def inspect(self, details=Detail.ALL):
        area = self._box.scale_by(1.5, 1.5)
        if not (self._masks and Detail.MASK in details and self._image.max() > 90):
            return Inspection(area)
        crop = cv2.getRectSubPix(self._image, (round(area.w), round(area.h)), area.centre)
        patch = cv2.resize(crop, (64, 64))
        probability = ((patch[..., 1] - 30.0) / 120).clip(0, 1)
        return Inspection(area, mask_probability=probability, mask_area=area, mask_patch=patch)

    # The public methods above replace those that would call these.
    _start = _step = _inspect = None


@dataclass(frozen=True)
class ThresholdConfig:
    masks: Annotated[bool, ParameterSpec("Give masks.")] = False

    def create_tracker(self):
        return ThresholdTracker(self.masks)


def register_threshold_tracker(monkeypatch):
    monkeypatch.setitem(sys.modules, "dcftrack.trackers.configs.threshold", sys.modules[__name__])
    monkeypatch.setitem(TRACKERS, "threshold", RegistryEntry("threshold.ThresholdConfig", "For tests"))
