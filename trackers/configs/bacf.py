"""BACF: Kiani Galoogahi, Fagg and Lucey, ICCV 2017. A filter that is zero outside the target."""

from dataclasses import dataclass
from typing import Annotated

from ..appearance.correlation_filter import CorrelationFilter
from ..context import InitContext
from ..parameters import ParameterSpec
from ..solvers.constrained import AdmmSolver, ProximalGradientSolver
from .base import (
    BoxTrackerConfig,
    Features,
    Interval,
    Iterations,
    LearningRate,
    LostBelow,
    Padding,
    PyramidStep,
    Regularisation,
    Scale,
    create_hand_crafted_features,
)

GRID_SIZE = 48
CELL_SIZE = 4


@dataclass(frozen=True, kw_only=True)
class Bacf(BoxTrackerConfig):
    learning_rate: LearningRate = 0.013
    padding: Padding = 5.0
    scale: Scale = "pyramid"
    pyramid_step: PyramidStep = 1.01
    lost_below: LostBelow = 0.6
    features: Features = "hog"
    regularisation: Regularisation = 0.01
    solver: Annotated[str, ParameterSpec("How the constraint is met.", choices=("admm", "proximal"))] = "admm"
    iterations: Iterations = 2
    interval: Interval = 2

    def create_filter(self, context: InitContext) -> CorrelationFilter:
        solver_class = AdmmSolver if self.solver == "admm" else ProximalGradientSolver
        regularisation = self.regularisation / GRID_SIZE**4
        return CorrelationFilter(
            "hand-crafted",
            context,
            create_hand_crafted_features(self.features, context, GRID_SIZE, CELL_SIZE),
            lambda layout: solver_class(
                layout,
                self.label_periods,
                self.learning_rate,
                regularisation,
                context.relative_target_size,
                self.iterations,
                self.interval,
            ),
        )
