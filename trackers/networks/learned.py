"""Features that were learned through the filter, by `dcftrack train`."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ..progress import ProgressCallback
from .map_shape import MapShape
from .network import RESOURCES, Network, hash_weights

if TYPE_CHECKING:
    import torch

BUILT_IN_WEIGHTS = RESOURCES / "cfnet.safetensors"


@dataclass(frozen=True)
class CfnetNetwork(Network):
    input_size: int
    weights: str = ""
    """A safetensors file to use instead of the built-in one."""

    @property
    def file(self) -> Path:
        return Path(self.weights).expanduser() if self.weights else BUILT_IN_WEIGHTS

    def get_cache_key(self) -> str:
        return f"cfnet {self.input_size} {hash_weights(self.file)}"

    def build_module(self, progress: ProgressCallback) -> tuple[torch.nn.Module, tuple[MapShape, ...]]:
        from .small_network import SmallNetwork

        network = SmallNetwork()
        network.load_weights(self.file)
        return network, network.get_shapes(self.input_size)
