"""The multi-channel, multi-sample DCF of Danelljan's tutorial, exact or approximated."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

from ..appearance.correlation_filter import CorrelationFilter
from ..context import InitContext
from ..parameters import ParameterSpec
from ..solvers.ridge import SOLUTIONS
from .base import (
    BoxTrackerConfig,
    Features,
    LabelWidth,
    LostBelow,
    Padding,
    Regularisation,
    Scale,
    create_hand_crafted_features,
)

Solution = Annotated[
    str,
    ParameterSpec(
        "The exact solution, primal or dual, or one of its approximations.", choices=tuple(SOLUTIONS)
    ),
]


@dataclass(frozen=True, kw_only=True)
class Dcf(BoxTrackerConfig):
    padding: Padding = 2.5
    label_width: LabelWidth = 0.1
    scale: Scale = "none"
    lost_below: LostBelow = 0.33
    features: Features = "hog"
    solution: Solution = "combined"
    regularisation: Regularisation = 0.01

    max_aspect_ratio: ClassVar[float] = 1.0
    resample: ClassVar[bool] = True
    grid_size: ClassVar[int] = 32
    cell_size: ClassVar[int] = 4
    reduced_channels: ClassVar[int | None] = None

    def create_filter(self, context: InitContext) -> CorrelationFilter:
        return CorrelationFilter(
            "hand-crafted",
            context,
            create_hand_crafted_features(
                self.features, context, self.grid_size, self.cell_size, self.reduced_channels
            ),
            lambda layout: SOLUTIONS[self.solution](
                layout, self.label_periods, self.learning_rate, self.regularisation / self.grid_size**4
            ),
            resample=self.resample,
        )
