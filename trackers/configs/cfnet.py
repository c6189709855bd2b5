"""CFNet: Valmadre, Bertinetto, Henriques, Vedaldi and Torr, CVPR 2017. A DCF on features learned for it."""

from dataclasses import dataclass, field
from typing import Annotated

from ..appearance.correlation_filter import CorrelationFilter
from ..context import InitContext
from ..features.deep import DeepFeature
from ..networks.learned import CfnetNetwork
from ..parameters import ParameterSpec
from ..solvers.cropped import CropConfig, CroppedSolver
from .base import BoxTrackerConfig, LabelWidth, LostBelow, Momentum, Padding, Regularisation, Steadiness
from .deep import Device

PATCH_SIZE = 128


@dataclass(frozen=True, kw_only=True)
class Cfnet(BoxTrackerConfig):
    padding: Padding = 2.5
    label_width: LabelWidth = 0.1
    lost_below: LostBelow = 0.25
    steadiness: Steadiness = 0.3
    momentum: Momentum = 0.5
    regularisation: Regularisation = 1e-4
    weights: Annotated[
        str, ParameterSpec("A file from `dcftrack train`, instead of the built-in weights.")
    ] = ""
    device: Device = "auto"

    crop: CropConfig = field(default_factory=CropConfig)

    def create_filter(self, context: InitContext) -> CorrelationFilter:
        return CorrelationFilter(
            "learned",
            context,
            [DeepFeature(CfnetNetwork(PATCH_SIZE, self.weights), self.device, context.progress)],
            lambda layout: CroppedSolver(
                layout,
                self.label_periods,
                self.learning_rate,
                self.regularisation,
                context.relative_target_size,
                self.crop,
            ),
        )
