"""DeepSRDCF: Danelljan, Häger, Khan and Felsberg, ICCV workshops 2015. SRDCF on a shallow layer."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

from ..context import InitContext
from ..features.feature import Feature
from ..networks.backbone import parse_strides
from ..parameters import ParameterSpec
from .base import EdgePenalty, Interval, LabelWidth, LearningRate, LostBelow, Momentum, Steadiness
from .deep import BackboneName, Layers, WithBackbone
from .srdcf import SpatiallyRegularised


@dataclass(frozen=True, kw_only=True)
class DeepSrdcf(WithBackbone, SpatiallyRegularised):
    learning_rate: LearningRate = 0.014
    label_width: LabelWidth = 0.1
    interval: Interval = 4
    momentum: Momentum = 0.5
    steadiness: Steadiness = 0.3
    lost_below: LostBelow = 0.25
    edge_penalty: EdgePenalty = 10.0
    backbone: BackboneName = "mobilenetv3_large_100.ra_in1k"
    layers: Layers = "4"
    components: Annotated[int, ParameterSpec("The number of principal components of the layer.", 1, 128)] = 24

    continuous: ClassVar[bool] = True

    def __post_init__(self) -> None:
        if len(parse_strides(self.layers)) > 1:
            raise ValueError(f"deep-srdcf uses one layer, not {self.layers}; ccot and eco combine several")

    def create_features(self, context: InitContext) -> list[Feature]:
        return [self.create_deep_feature(context, 192, self.components, self.components)]
