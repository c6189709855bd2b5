"""Crops around the target of an annotated clip, some with masks that SAM 2.1 predicts from the box."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import msgspec
import numpy as np
import torch

from ....trackers.features.resample import resample_regions
from ....trackers.geometry import Box
from ...evaluation.clips import AnnotatedClip

MAX_CROP_COUNT = 400
MAX_TARGET_SIZE = 64
"""In pixels: the square root of the box's area in a crop."""
CROP_SIZE = 6
"""In target sizes."""
MASK_COUNT = 36
"""The crops of each clip for which SAM is asked."""

SAM_REPOSITORY = "facebook/sam2.1-hiera-tiny"
SAM_SIZE = 256
SAM_CONTEXT_FACTOR = 1.6
MIN_SAM_SCORE = 0.75
MIN_BOX_IOU = 0.65
"""A mask is kept if SAM predicts that IoU for it, and its bounding box has this one with the target's."""
IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)

Segmenter = Callable[[np.ndarray, Box], np.ndarray | None]
"""From a BGR image and a box to a boolean mask, or None if it is unreliable."""


class Crop(NamedTuple):
    jpeg: bytes
    box: Box
    mask_png: bytes | None


def load_crops(file: Path) -> list[Crop]:
    return msgspec.msgpack.decode(file.read_bytes(), type=list[Crop])


def extract_crops(annotated: AnnotatedClip, segment: Segmenter) -> list[Crop]:
    """Return the crops in order. They end at the image's borders, as a tracker's view does."""
    clip, ground_truth = annotated.open()
    frame_indices = np.flatnonzero((ground_truth[:, 2:] > 1).all(axis=1))
    frame_indices = frame_indices[:: max(math.ceil(len(frame_indices) / MAX_CROP_COUNT), 1)]
    mask_interval = math.ceil(len(frame_indices) / MASK_COUNT)
    crops = []
    with clip:
        for i, frame_index in enumerate(frame_indices.tolist()):
            image, box = _crop_image(clip.read(frame_index).image, Box(*ground_truth[frame_index].tolist()))
            mask = segment(image, box) if i % mask_interval == 0 else None
            mask_png = None if mask is None else cv2.imencode(".png", mask.view(np.uint8) * 255)[1].tobytes()
            crops.append(Crop(cv2.imencode(".jpg", image)[1].tobytes(), box, mask_png))
    return crops


def _crop_image(image: np.ndarray, box: Box) -> tuple[np.ndarray, Box]:
    target_size = math.sqrt(box.w * box.h)
    half_sizes = np.maximum(CROP_SIZE * target_size, np.multiply(box[2:], 4)) / 2
    left, top = (box.centre - half_sizes).clip(0).astype(int).tolist()
    right, bottom = (box.centre + half_sizes).astype(int).tolist()
    scale = min(MAX_TARGET_SIZE / target_size, 1)
    crop = cv2.resize(image[top:bottom, left:right], None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return crop, Box(*(scale * value for value in box.translate_by(-left, -top)))


def load_sam() -> Segmenter:
    from transformers import Sam2Config, Sam2Model

    config: Any = Sam2Config.from_pretrained(SAM_REPOSITORY)
    config.prompt_encoder_config.image_size = SAM_SIZE
    config.vision_config.backbone_feature_sizes = [[SAM_SIZE // stride] * 2 for stride in (4, 8, 16)]
    model = Sam2Model.from_pretrained(SAM_REPOSITORY, config=config).eval()

    @torch.inference_mode()
    def segment(image: np.ndarray, box: Box) -> np.ndarray | None:
        region = Box.from_centre(*box.centre, *[SAM_CONTEXT_FACTOR * max(box.w, box.h)] * 2)
        rgb = resample_regions(image, np.array([region]), SAM_SIZE)[..., ::-1] / 255
        half_size = np.divide(box[2:], region.w) * SAM_SIZE / 2
        output = model(
            pixel_values=torch.tensor((rgb - IMAGENET_MEAN) / IMAGENET_STD).permute(0, 3, 1, 2).float(),
            input_boxes=torch.tensor(SAM_SIZE / 2 + np.r_[-half_size, half_size]).float()[None, None],
            multimask_output=False,
        )
        logits = output.pred_masks[0, 0, 0].numpy()
        step = region.w / len(logits)
        matrix = np.array([[step, 0, region.x + (step - 1) / 2], [0, step, region.y + (step - 1) / 2]])
        mask = cv2.warpAffine(logits, matrix, image.shape[1::-1]) > 0
        iou = Box(*cv2.boundingRect(mask.view(np.uint8))).compute_iou(box)
        return mask if output.iou_scores.item() > MIN_SAM_SCORE and iou > MIN_BOX_IOU else None

    return segment
