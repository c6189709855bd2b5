"""The parameters that trackers with a network share."""

from dataclasses import dataclass
from typing import Annotated

from ..context import InitContext
from ..features.deep import DeepFeature
from ..networks.backbone import Backbone, parse_strides
from ..networks.devices import DEVICES
from ..parameters import ParameterSpec

BackboneName = Annotated[str, ParameterSpec("The network's name in timm, such as resnet50.tv_in1k.")]
Layers = Annotated[str, ParameterSpec("The network's layers, by their strides, such as 4+16.")]
Device = Annotated[str, ParameterSpec("Where the network runs.", choices=DEVICES)]


@dataclass(frozen=True, kw_only=True)
class WithBackbone:
    backbone: BackboneName = "mobilenetv3_small_100.lamb_in1k"
    layers: Layers = "16"
    weights: Annotated[
        str, ParameterSpec("A safetensors file with the network, instead of the download.")
    ] = ""
    device: Device = "auto"

    def __post_init__(self) -> None:
        parse_strides(self.layers)

    def create_deep_feature(
        self, context: InitContext, patch_size: int, shallow_channels: int | None, deep_channels: int | None
    ) -> DeepFeature:
        """Return the layers, projected to `shallow_channels` up to stride 4 and to `deep_channels` beyond."""
        strides = parse_strides(self.layers)
        # The deepest layer needs an integer number of cells.
        patch_size = round(patch_size / strides[-1]) * strides[-1]
        network = Backbone(self.backbone, strides, patch_size, self.weights)
        reduced_channels = [shallow_channels if stride <= 4 else deep_channels for stride in strides]
        return DeepFeature(network, self.device, context.progress, reduced_channels)
