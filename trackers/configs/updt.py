"""UPDT: Bhat, Johnander, Danelljan, Khan and Felsberg, ECCV 2018.

A robust deep filter and an accurate shallow one, trained separately and fused by the quality of the result.
"""

from dataclasses import dataclass, field, replace
from typing import Annotated

from ..appearance.correlation_filter import CorrelationFilter
from ..context import InitContext
from ..features.augmentation import UPDT_AUGMENTATIONS
from ..features.feature import Feature
from ..localization.fusion import AdaptiveFusion, AdaptiveFusionConfig
from ..localization.peak_scores import compute_agreement
from ..parameters import ParameterSpec
from ..target_model import TrackerComponents
from .base import LearningRate, LostBelow, Momentum, Steadiness
from .deep import WithBackbone
from .eco_hc import HandCraftedEco

PATCH_SIZE = 192

DeepLabelWidth = Annotated[float, ParameterSpec("The width σ of the deep filter's peak.", 0.02, 0.5)]


@dataclass(frozen=True, kw_only=True)
class DeepAndShallow(WithBackbone, HandCraftedEco):
    steadiness: Steadiness = 0.4
    momentum: Momentum = 0.5
    lost_below: LostBelow = 0.25
    deep_label_width: DeepLabelWidth = 0.25
    deep_learning_rate: Annotated[
        float, ParameterSpec("The weight of each new frame in the deep filter.", 0, 1)
    ] = 0.0075
    deep_edge_penalty: Annotated[
        float, ParameterSpec("ω at the target's edge, for the deep filter.", 1e-3, 100)
    ] = 0.05

    def create_deep_filter(self, context: InitContext, network: Feature) -> CorrelationFilter:
        deep_config = replace(
            self,
            label_width=self.deep_label_width,
            learning_rate=self.deep_learning_rate,
            edge_penalty=self.deep_edge_penalty,
        )
        create_solver = deep_config.get_solver_factory(
            context, first_iterations=50, channel_energy_weight=0.3, regulariser_weight=0.15
        )
        return CorrelationFilter(
            "deep",
            context,
            [network],
            create_solver,
            continuous=True,
            augmentations=UPDT_AUGMENTATIONS,
            sample_interval=self.sample_interval,
            is_secondary=True,
        )


@dataclass(frozen=True, kw_only=True)
class Updt(DeepAndShallow):
    learning_rate: LearningRate = 0.016

    fusion: AdaptiveFusionConfig = field(default_factory=AdaptiveFusionConfig)

    def create_components(self, context: InitContext) -> TrackerComponents:
        deep = self.create_deep_filter(context, self.create_deep_feature(context, PATCH_SIZE, 16, 64))
        components = super().create_components(context)
        return replace(
            components,
            filters=[*components.filters, deep],
            fusion=AdaptiveFusion(self.fusion, context.relative_target_size),
            score_peak=compute_agreement,
        )
