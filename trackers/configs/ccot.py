"""C-COT: Danelljan, Robinson, Khan and Felsberg, ECCV 2016. Layers of several resolutions in one filter."""

from dataclasses import dataclass

from ..appearance.correlation_filter import CorrelationFilter
from ..context import InitContext
from ..sample_memory.decaying import DecayingSampleMemory
from .base import Interval, LabelWidth, LostBelow, Momentum, Samples, Steadiness
from .continuous import ContinuousFilterConfig
from .deep import Layers, WithBackbone

PATCH_SIZE = 192


@dataclass(frozen=True, kw_only=True)
class Ccot(WithBackbone, ContinuousFilterConfig):
    steadiness: Steadiness = 0.3
    lost_below: LostBelow = 0.25
    label_width: LabelWidth = 0.125
    momentum: Momentum = 0.5
    samples: Samples = 200
    interval: Interval = 5
    layers: Layers = "8+16"

    def create_filter(self, context: InitContext) -> CorrelationFilter:
        features = [self.create_deep_feature(context, PATCH_SIZE, 16, None)]
        create_solver = self.get_solver_factory(
            context,
            memory_class=DecayingSampleMemory,
            first_iterations=100,
            channel_energy_weight=0.5,
            regulariser_weight=0.05,
        )
        return CorrelationFilter(
            "deep", context, features, create_solver, continuous=True, sample_interval=self.sample_interval
        )
