"""Runs the box head, which is too small to gain from a GPU."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..features.feature import MapShape
from ..geometry import Box
from ..networks.network import RESOURCES, Network, hash_weights, load_once
from ..networks.onnx_runner import OnnxRunner
from ..progress import ProgressCallback, ignore_progress
from .score_maps import CHANNELS, FINE_CHANNELS, FINE_SIZE, MAP_SIZE, HeadInput, Segmentation, get_window

if TYPE_CHECKING:
    import torch

BUILT_IN_WEIGHTS = RESOURCES / "box_head.safetensors"
MIN_SIZE_RATIO = 0.3
"""Of the input's box. Where there is no target, the predicted edges may cross."""


class BoxHeadOutput(NamedTuple):
    box: Box
    iou: float
    """The predicted IoU of that box with the target's."""
    visibility: float
    """The probability that the target is visible near the input's box."""
    segmentation: Segmentation


class BoxHeadRunner:
    """`weights` replaces the built-in ones during training."""

    def __init__(self, progress: ProgressCallback = ignore_progress, weights: Path | None = None) -> None:
        network = _BoxHeadNetwork(weights or BUILT_IN_WEIGHTS)
        if weights:
            self._runner = OnnxRunner(network, progress, use_cache=False)
        else:
            self._runner = load_once((BUILT_IN_WEIGHTS,), lambda: OnnxRunner(network, progress))

    def __reduce__(self) -> tuple:
        return BoxHeadRunner, ()

    def run(self, maps: HeadInput, box: Box) -> BoxHeadOutput:
        """Return the outputs for the maps of `box`, in the image's coordinates."""
        edges, scores, mask_logits = self._runner.run(maps.coarse[None], maps.fine[None])
        left, top, right, bottom = edges[0].tolist()
        moved_box = box.translate_by((left + right) / 2 * box.w, (top + bottom) / 2 * box.h)
        iou, visibility = _compute_sigmoid(scores[0]).tolist()
        return BoxHeadOutput(
            moved_box.scale_by(max(right - left, MIN_SIZE_RATIO), max(bottom - top, MIN_SIZE_RATIO)),
            iou,
            visibility,
            Segmentation(get_window(box), _compute_sigmoid(mask_logits[0])),
        )


def _compute_sigmoid(logits: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(np.minimum(-logits, 30)))


class _BoxHeadNetwork(Network):
    input_size = MAP_SIZE

    def __init__(self, weights: Path) -> None:
        self._weights = weights

    def get_cache_key(self) -> str:
        return f"box head {hash_weights(self._weights)}"

    def build_module(self, progress: ProgressCallback) -> tuple[torch.nn.Module, tuple[MapShape, ...]]:
        from .box_head import BoxHead

        head = BoxHead()
        head.load_weights(self._weights)
        return head, ()

    def create_examples(self) -> tuple[np.ndarray, ...]:
        shapes = (1, CHANNELS, MAP_SIZE, MAP_SIZE), (1, FINE_CHANNELS, FINE_SIZE, FINE_SIZE)
        return tuple(np.zeros(shape, np.float32) for shape in shapes)
