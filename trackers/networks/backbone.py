"""Image classifiers from timm, truncated after the layers that a tracker uses."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from safetensors import SafetensorError, safe_open

from ..progress import ProgressCallback
from .map_shape import MapShape
from .network import Network, identify_file

if TYPE_CHECKING:
    import torch

STRIDES = (2, 4, 8, 16, 32)
MOBILE_FAMILIES = ("mobilenet", "tf_mobilenet", "lcnet", "mnasnet", "tinynet")
"""Prefixes of the timm networks that take about a millisecond on a CPU."""


@dataclass(frozen=True)
class Backbone(Network):
    name: str
    """timm's name, such as resnet18.tv_in1k."""
    strides: tuple[int, ...]
    """The layers: for each stride, the last one that has it."""
    input_size: int
    weights: str = ""
    """A safetensors file to use instead of the download. Its `backbone` metadata overrides `name`."""

    def get_cache_key(self) -> str:
        return f"{self!r} {identify_file(self.weights)}" if self.weights else repr(self)

    def gains_from_gpu(self) -> bool:
        name = self.name
        if self.weights:
            with (
                suppress(OSError, SafetensorError),
                safe_open(Path(self.weights).expanduser(), "numpy") as file,
            ):
                name = (file.metadata() or {}).get("backbone", name)
        return not name.startswith(MOBILE_FAMILIES)

    def build_module(self, progress: ProgressCallback) -> tuple[torch.nn.Module, tuple[MapShape, ...]]:
        from .backbone_modules import build_backbone

        return build_backbone(self.name, self.strides, self.input_size, self.weights, progress)


def parse_strides(layers: str) -> tuple[int, ...]:
    """The strides in text such as "4+16"."""
    tokens = layers.replace(",", " ").replace("+", " ").split()
    if not tokens or not set(tokens) <= set(map(str, STRIDES)):
        raise ValueError(f"layers must be strides out of 2, 4, 8, 16 and 32, such as 4+16, not {layers!r}")
    return tuple(sorted(set(map(int, tokens))))
