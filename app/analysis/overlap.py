"""The overlap of boxes."""

import numpy as np


def compute_iou(boxes: np.ndarray, other_boxes: np.ndarray) -> np.ndarray:
    """Return the intersection over union of (..., 4) boxes; NaN where either is NaN."""
    top_left = np.maximum(boxes[..., :2], other_boxes[..., :2])
    bottom_right = np.minimum(boxes[..., :2] + boxes[..., 2:], other_boxes[..., :2] + other_boxes[..., 2:])
    intersection = (bottom_right - top_left).clip(min=0).prod(axis=-1)
    union = boxes[..., 2:].prod(axis=-1) + other_boxes[..., 2:].prod(axis=-1) - intersection
    # Rounding can give identical boxes more than 1, which would pass the highest success threshold.
    return (intersection / union.clip(min=1e-12)).clip(max=1)
