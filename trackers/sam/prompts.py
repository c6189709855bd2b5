"""Asks SAM for the object that a box or clicks indicate."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ..features.inference import LoadedNetwork
from ..features.patch_sampler import PatchSampler
from ..geometry import Box
from .networks import SamOutput


class PromptLabel(IntEnum):
    BACKGROUND = 0
    OBJECT = 1
    TOP_LEFT = 2
    BOTTOM_RIGHT = 3


class Prompt(NamedTuple):
    x: float
    y: float
    label: PromptLabel


def list_corner_prompts(box: Box) -> list[Prompt]:
    return [
        Prompt(box.x, box.y, PromptLabel.TOP_LEFT),
        Prompt(box.x + box.w, box.y + box.h, PromptLabel.BOTTOM_RIGHT),
    ]


def run_prompts(
    network: LoadedNetwork, frame: PatchSampler, crop: Box, prompts: Sequence[Prompt]
) -> SamOutput:
    values = np.array(prompts)
    points = ((values[:, :2] - crop[:2]) / crop[2:]).clip(0, 1) * network.network.input_size - 0.5
    inputs = points.astype(np.float32)[None], values[:, 2].astype(np.int64)[None]
    return network.submit_region(frame, crop, SamOutput.from_batch, *inputs)()


def fit_crop(centre: tuple[float, float], size: float, bounds: Box) -> Box:
    """Return a square of `size` pixels near `centre`, moved and cut so that it lies within `bounds`."""
    width, height = min(size, bounds.w), min(size, bounds.h)
    x = min(max(centre[0] - width / 2, 0.0), bounds.w - width)
    y = min(max(centre[1] - height / 2, 0.0), bounds.h - height)
    return Box(x, y, width, height)
