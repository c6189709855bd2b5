"""ECO with hand-crafted features: Danelljan, Bhat, Khan and Felsberg, CVPR 2017."""

from dataclasses import dataclass
from typing import ClassVar

from ..appearance.correlation_filter import CorrelationFilter
from ..box_estimation.scale_filter import ScaleSpace
from ..context import InitContext
from ..features.colour import ColourNames
from ..features.feature import Feature
from ..features.grey import Grey
from ..features.hog import Hog
from ..solvers.factorised import Factorisation
from .base import EdgePenalty, Features, Interval, LabelWidth
from .continuous import ContinuousFilterConfig, SampleInterval

PATCH_SIZE = 192


@dataclass(frozen=True, kw_only=True)
class HandCraftedEco(ContinuousFilterConfig):
    """The filter that ECO, UPDT and eco-live build on."""

    features: Features = "hog+colour"

    colour_cell_size: ClassVar[int] = 4
    hog_channels: ClassVar[int] = 10
    colour_channels: ClassVar[int] = 3
    """The numbers of channels after projection."""

    def create_features(self, context: InitContext) -> list[Feature]:
        features = {
            "hog": Hog(PATCH_SIZE, 6, self.hog_channels),
            "colour": ColourNames(
                PATCH_SIZE, self.colour_cell_size, context.frame.is_grey, self.colour_channels
            ),
            "grey": Grey(PATCH_SIZE, 4),
        }
        return [features[name] for name in self.features.split("+")]

    def create_filter(self, context: InitContext) -> CorrelationFilter:
        features = self.create_features(context)
        create_solver = self.get_solver_factory(context)
        return CorrelationFilter(
            "shallow",
            context,
            features,
            create_solver,
            continuous=True,
            factorisation=Factorisation(),
            sample_interval=self.sample_interval,
        )


@dataclass(frozen=True, kw_only=True)
class EcoHc(HandCraftedEco):
    label_width: LabelWidth = 0.105
    edge_penalty: EdgePenalty = 0.012
    interval: Interval = 8
    sample_interval: SampleInterval = 2

    colour_cell_size: ClassVar[int] = 6
    hog_channels: ClassVar[int] = 12
    colour_channels: ClassVar[int] = 5
    scale_space: ClassVar[ScaleSpace] = ScaleSpace(count=13, interval=2)
