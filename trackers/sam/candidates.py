"""SAM's logits over a crop, as masks and boxes in the image."""

import math
from itertools import compress
from typing import NamedTuple

import cv2
import numpy as np
from scipy.special import expit

from ..box_estimation.score_maps import Segmentation
from ..geometry import Box, unite_boxes
from ..mask import Mask
from ..segmentation.shape import rasterise_mask
from .networks import SamOutput

UPSAMPLING_FACTOR = 4
BACKGROUND_LOGIT = -10.0
MIN_PART_FRACTION = 0.03
"""Of the main part's area. A smaller separate part is noise."""
PART_REACH = 1.1
MIN_PART_OVERLAP = 0.7
"""A separate part must have this fraction of its box within PART_REACH times the expected box."""


class MaskCandidate(NamedTuple):
    crop: Box
    logits: np.ndarray
    """Over the crop, at the network's input resolution."""
    box: Box
    """The mask's bounding box."""
    predicted_iou: float
    pointer: np.ndarray

    @property
    def area(self) -> float:
        """In pixels of the image."""
        return float(np.mean(self.logits > 0)) * self.crop.w * self.crop.h

    def contains_point(self, x: float, y: float) -> bool:
        size = len(self.logits)
        column, row = (
            (np.subtract((x, y), self.crop[:2]) / self.crop[2:] * size).clip(0, size - 1).astype(int)
        )
        return bool(self.logits[row, column] > 0)

    def create_mask(self, image_size: tuple[int, int]) -> Mask | None:
        return rasterise_mask(self.logits, self.crop, image_size)

    def create_segmentation(self) -> Segmentation:
        return Segmentation(self.crop, expit(self.logits))


def list_candidates(output: SamOutput, crop: Box, expected_box: Box) -> list[MaskCandidate]:
    """Return the masks that are not empty, without their parts far from `expected_box`."""
    candidates = []
    for coarse_logits, iou, pointer in zip(output.logits, output.ious, output.pointers, strict=True):
        logits = cv2.resize(coarse_logits, None, fx=UPSAMPLING_FACTOR, fy=UPSAMPLING_FACTOR)
        if box := _keep_main_parts(logits, crop, expected_box):
            candidates.append(MaskCandidate(crop, logits, box, float(iou), pointer))
    return candidates


def clear_outside(logits: np.ndarray, crop: Box, box: Box) -> None:
    """Set the `logits` over `crop` to the background's value outside `box`."""
    for lines, start, length in ((logits.T, box.x - crop.x, box.w), (logits, box.y - crop.y, box.h)):
        scale = len(logits) / (crop.h if lines is logits else crop.w)
        lines[: max(math.floor(start * scale), 0)] = BACKGROUND_LOGIT
        lines[max(math.ceil((start + length) * scale), 0) :] = BACKGROUND_LOGIT


def _keep_main_parts(logits: np.ndarray, crop: Box, expected_box: Box) -> Box | None:
    """Clear the other parts in place, and return the box of those that remain."""
    count, labels, statistics, _ = cv2.connectedComponentsWithStats((logits > 0).view(np.uint8))
    if count == 1:
        return None
    steps = np.array([crop.w, crop.h] * 2) / len(logits)
    boxes = [Box(*row) for row in (statistics[1:, :4] * steps + (crop.x, crop.y, 0, 0)).tolist()]
    areas = statistics[1:, 4]
    reach = expected_box.scale_by(PART_REACH, PART_REACH)
    overlaps = np.array([reach.compute_intersection_area(box) / (box.w * box.h) for box in boxes])
    main_index = (areas * overlaps).argmax() if overlaps.any() else areas.argmax()
    is_kept = (overlaps >= MIN_PART_OVERLAP) & (areas >= MIN_PART_FRACTION * areas[main_index])
    is_kept[main_index] = True
    if not is_kept.all():
        logits[np.append(False, ~is_kept).take(labels.astype(int))] = BACKGROUND_LOGIT
    return unite_boxes(compress(boxes, is_kept))
