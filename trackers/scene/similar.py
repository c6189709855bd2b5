"""Finds the objects that look like a given one, at any angle, in one image."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ..geometry import MIN_INITIAL_BOX_SIZE, Box
from .foreground import Moments
from .pixels import PixelReader, get_centre, move_box, pad_box


@dataclass(frozen=True, kw_only=True)
class SimilarityConfig:
    resolution: float = 14.0
    """Samples along the box's mean side."""
    max_sample_count: int = 1_000_000
    angle_count: int = 24
    blur: float = 0.07
    """In target sizes. It allows for bending, and for angles between those that are tried."""
    margin: float = 0.3
    """In target sizes. The template includes this much around the box, so that a part matches no whole."""
    min_contrast: float = 1.0
    """In grey levels, of the object in the box."""
    min_score: float = 0.78
    """1 for an identical object, and 0 for an unrelated one."""
    max_count: int = 200


def find_similar_boxes(
    image: np.ndarray,
    box: Box,
    existing_boxes: Sequence[Box] = (),
    on_progress: Callable[[float], None] = lambda _: None,
    config: SimilarityConfig = SimilarityConfig(),
) -> list[Box]:
    """Return a box on each object like that in `box`, best first, except in `box` and `existing_boxes`."""
    reader = PixelReader(image)
    width, height = reader.image_size
    size = math.sqrt(box.w * box.h)
    scale = min(config.resolution / size, math.sqrt(config.max_sample_count / (width * height)), 1.0)
    shape = max(round(width * scale), 1), max(round(height * scale), 1)
    pixels = cv2.resize(reader.read_pixels(image, reader.bounds), shape, interpolation=cv2.INTER_AREA)
    # Without the local median, a match does not depend on the brightness of the background.
    median_size = min(2 * round(size * scale) + 1, 255)
    detail = pixels.astype(np.float32) - cv2.medianBlur(pixels, max(median_size, 3))
    detail = np.atleast_3d(cv2.GaussianBlur(detail, (0, 0), max(config.blur * size * scale, 0.5)))
    x_scale, y_scale = shape[0] / width, shape[1] / height
    scaled_box = Box(box.x * x_scale, box.y * y_scale, box.w * x_scale, box.h * y_scale)

    template, mask = _extract_template(detail, scaled_box, 0.0)
    energy = np.square(template).sum(axis=2)
    if energy.sum() <= config.min_contrast**2 * mask.sum():
        return []
    rows, columns = np.indices(energy.shape) - len(energy) // 2
    offsets = (columns + 1j * rows).ravel() / scale
    weights = energy.ravel() / energy.sum()
    centroid = complex((weights * offsets).sum())
    moments = Moments(offsets - centroid, weights, 1)
    margin = complex(box.w, box.h) - moments.compute_extent()

    scores, angles = _match_rotations(
        detail, pad_box(scaled_box, config.margin * size * scale), config.angle_count, on_progress
    )
    is_peak = (scores > config.min_score) & (scores == cv2.dilate(scores, np.ones((3, 3), np.uint8)))
    peaks = np.argwhere(is_peak)[np.argsort(-scores[is_peak], stable=True)]
    boxes: list[Box] = []
    for row, column in peaks.tolist():
        extent = moments.compute_extent(angles[row, column])
        sides = (max(side, MIN_INITIAL_BOX_SIZE) for side in ((extent + margin).real, (extent + margin).imag))
        proposal = Box.from_centre((column + 0.5) / x_scale, (row + 0.5) / y_scale, *sides)
        # Two poses of one object differ in their boxes, but share its densest part.
        point = get_centre(proposal) + centroid * np.exp(1j * angles[row, column])
        core = move_box(proposal.scale_by(0.1, 0.1), point)
        if not any(core.compute_intersection_area(other) for other in (box, *existing_boxes, *boxes)):
            boxes.append(proposal)
            if len(boxes) == config.max_count:
                break
    return boxes


def _extract_template(detail: np.ndarray, box: Box, angle: float) -> tuple[np.ndarray, np.ndarray]:
    """Return a square with the box's content turned by `angle` radians and zero around it, and its mask."""
    radius = math.ceil(math.hypot(box.w, box.h) / 2) + 1
    rows, columns = np.indices((2 * radius + 1,) * 2) - radius
    offsets = (columns + 1j * rows) * np.exp(-1j * angle)
    mask = ((abs(offsets.real) <= box.w / 2 + 1) & (abs(offsets.imag) <= box.h / 2 + 1)).astype(np.float32)
    points = (offsets + complex(*box.centre) - (0.5 + 0.5j)).astype(np.complex64)
    template = cv2.remap(detail, points.real.copy(), points.imag.copy(), cv2.INTER_LINEAR)
    return np.atleast_3d(template) * mask[..., None], mask


def _match_rotations(
    detail: np.ndarray, box: Box, angle_count: int, on_progress: Callable[[float], None]
) -> tuple[np.ndarray, np.ndarray]:
    """Return each pixel's best score, and the angle in radians that gave it."""
    energy = np.square(detail).sum(axis=2)
    best_scores = np.zeros(energy.shape, np.float32)
    best_angles = np.zeros(energy.shape)
    for index in range(angle_count):
        on_progress(index / angle_count)
        angle = math.tau * index / angle_count
        template, mask = _extract_template(detail, box, angle)
        correlation = sum(
            cv2.filter2D(detail[..., channel], -1, template[..., channel], borderType=cv2.BORDER_CONSTANT)
            for channel in range(detail.shape[2])
        )
        local_energy = cv2.filter2D(energy, -1, mask, borderType=cv2.BORDER_CONSTANT)
        # Unlike a normalised correlation, this is low for the same shape at another contrast.
        scores = 2 * correlation / (local_energy + np.square(template).sum() + 1)
        best_angles[scores > best_scores] = angle
        np.maximum(best_scores, scores, out=best_scores)
    return best_scores, best_angles
