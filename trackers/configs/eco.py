"""ECO: Danelljan, Bhat, Khan and Felsberg, CVPR 2017. Deep and hand-crafted blocks in one filter."""

from dataclasses import dataclass
from typing import ClassVar

from ..context import InitContext
from ..features.feature import Feature
from .base import LabelWidth, LearningRate, LostBelow, Momentum, Padding, Samples, Steadiness
from .deep import WithBackbone
from .eco_hc import HandCraftedEco

PATCH_SIZE = 192


@dataclass(frozen=True, kw_only=True)
class Eco(WithBackbone, HandCraftedEco):
    label_width: LabelWidth = 0.14
    padding: Padding = 4.5
    learning_rate: LearningRate = 0.018
    steadiness: Steadiness = 0.2
    momentum: Momentum = 0.5
    lost_below: LostBelow = 0.25
    samples: Samples = 50

    colour_cell_size: ClassVar[int] = 6
    hog_channels: ClassVar[int] = 16
    colour_channels: ClassVar[int] = 6

    def create_features(self, context: InitContext) -> list[Feature]:
        return [*super().create_features(context), self.create_deep_feature(context, PATCH_SIZE, 12, 48)]
