"""Training pairs: a target in one frame, and its search region in a nearby frame."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from ...trackers import Box
from ...trackers.configs.base import BoxTrackerConfig
from ...trackers.features.resample import resample_regions
from ...trackers.geometry import get_search_region
from ..evaluation.clips import AnnotatedClip
from ..formats import FormatError

# Crops are stored as JPEG, so this many take about a gigabyte. Larger data sets are subsampled evenly.
MAX_CROP_COUNT = 50_000
# A crop is this many search regions wide, which leaves a margin for shifts and zooms.
CONTEXT_FACTOR = 1.5
MAX_FRAME_GAP = 20
MAX_SHIFT_FRACTION = 0.2
GREY_PROBABILITY = 0.15
BLUR_PROBABILITY = 0.25


class Crops(NamedTuple):
    """The target of one clip, at the centre of each crop."""

    frame_indices: np.ndarray
    jpegs: list[np.ndarray]


class Batch(NamedTuple):
    exemplars: np.ndarray
    """(pairs, size, size, 3) uint8 BGR, centred on the target."""
    searches: np.ndarray
    shifts: np.ndarray
    """(pairs, 2) the target's x, y from the centre of each search patch, in fractions of its size."""


def read_crops(annotated: AnnotatedClip, config: BoxTrackerConfig, patch_size: int, clip_count: int) -> Crops:
    clip, ground_truth = annotated.open()
    with clip:
        frame_indices = np.flatnonzero(np.isfinite(ground_truth).all(axis=1))
        if len(frame_indices) < 2:
            raise FormatError(
                f"{annotated.box_file} has fewer than two boxes, so it gives no pair to train on"
            )
        frame_indices = frame_indices[:: math.ceil(len(frame_indices) / max(2, MAX_CROP_COUNT // clip_count))]
        jpegs = []
        for index in frame_indices.tolist():
            box = Box(*ground_truth[index])
            region = get_search_region(box, config.get_relative_target_size(box)).scale_by(
                CONTEXT_FACTOR, CONTEXT_FACTOR
            )
            crop = resample_regions(
                clip.read(index).image, np.array([region]), round(CONTEXT_FACTOR * patch_size)
            )[0]
            jpegs.append(cv2.imencode(".jpg", crop)[1])
    return Crops(frame_indices, jpegs)


def sample_batch(
    clips: Sequence[Crops], patch_size: int, batch_size: int, random: np.random.Generator
) -> Batch:
    """Every clip is as likely as any other, regardless of its length."""
    pairs = [
        _sample_pair(clips[index], patch_size, random)
        for index in random.integers(len(clips), size=batch_size)
    ]
    return Batch(*map(np.stack, zip(*pairs, strict=True)))


def _sample_pair(crops: Crops, patch_size: int, random: np.random.Generator) -> tuple[np.ndarray, ...]:
    first = random.integers(len(crops.frame_indices))
    gaps = np.abs(crops.frame_indices - crops.frame_indices[first])
    # A subsampled clip may have no frame within MAX_FRAME_GAP.
    second = random.choice(np.flatnonzero((gaps > 0) & (gaps <= max(MAX_FRAME_GAP, gaps[gaps > 0].min()))))
    shift = random.normal(0, MAX_SHIFT_FRACTION / 2, 2).clip(-MAX_SHIFT_FRACTION, MAX_SHIFT_FRACTION)
    # Both patches get the same pose and colours, which augments the set of targets.
    pose = np.eye(2)[random.permutation(2)] * random.choice([-1, 1], 2) * math.exp(random.uniform(-0.1, 0.2))
    colour_matrix = np.eye(3)[random.permutation(3)]
    if random.random() < GREY_PROBABILITY:
        colour_matrix[:] = 1 / 3
    exemplar, search = (
        _augment_crop(crops.jpegs[index], patch_size, pose, offset, colour_matrix, random)
        for index, offset in ((first, np.zeros(2)), (second, shift))
    )
    if random.random() < BLUR_PROBABILITY:
        search = cv2.blur(search, (2 * random.integers(0, 4, 2) + 1).tolist())
    return exemplar, search, shift.astype(np.float32)


def _augment_crop(
    jpeg: np.ndarray,
    patch_size: int,
    pose: np.ndarray,
    shift: np.ndarray,
    colour_matrix: np.ndarray,
    random: np.random.Generator,
) -> np.ndarray:
    crop = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))
    jitter = cv2.getRotationMatrix2D((0, 0), random.normal(0, 3), math.exp(random.normal(0, 0.03)))
    linear = jitter[:, :2] @ pose
    offset = (patch_size - 1) / 2 + shift * patch_size - linear @ np.full(2, (len(crop) - 1) / 2)
    patch = cv2.warpAffine(
        crop, np.column_stack([linear, offset]), (patch_size, patch_size), borderMode=cv2.BORDER_REPLICATE
    )
    return cv2.transform(patch, colour_matrix * random.uniform(0.7, 1.15))
