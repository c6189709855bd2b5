"""SRDCF: Danelljan, Häger, Khan and Felsberg, ICCV 2015. A penalty that grows away from the target."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from ..appearance.correlation_filter import CorrelationFilter
from ..context import InitContext
from ..features.feature import Feature
from ..numeric.layout import SpectrumLayout
from ..sample_memory.base import SampleMemory
from ..sample_memory.covariance import CovarianceSampleMemory
from ..solvers.regularised import SolverSchedule, SrdcfSolver
from ..solvers.regulariser import Regulariser
from .base import (
    BoxTrackerConfig,
    EdgePenalty,
    Features,
    Interval,
    Iterations,
    LabelWidth,
    PyramidScales,
    PyramidStep,
    Scale,
    create_hand_crafted_features,
)

GRID_SIZE = 48
CELL_SIZE = 4
HOG_CHANNELS = 14
COLOUR_CHANNELS = 4
CENTRE_PENALTY = 0.1


@dataclass(frozen=True, kw_only=True)
class SpatiallyRegularised(BoxTrackerConfig):
    label_width: LabelWidth = 0.09
    scale: Scale = "filter"
    pyramid_scales: PyramidScales = 7
    pyramid_step: PyramidStep = 1.01
    edge_penalty: EdgePenalty = 3.0
    iterations: Iterations = 4
    interval: Interval = 2

    continuous: ClassVar[bool] = False

    @abstractmethod
    def create_features(self, context: InitContext) -> list[Feature]: ...

    def create_memory(self, layout: SpectrumLayout) -> SampleMemory:
        return CovarianceSampleMemory(layout, self.learning_rate)

    def create_filter(self, context: InitContext) -> CorrelationFilter:
        def create_solver(layout: SpectrumLayout) -> SrdcfSolver:
            # The published ω is for unnormalised transforms.
            centre, edge = (penalty / layout.grid.size**2 for penalty in (CENTRE_PENALTY, self.edge_penalty))
            regulariser = Regulariser(layout, context.relative_target_size, min(centre, edge), edge)
            schedule = SolverSchedule(iterations=self.iterations, interval=self.interval)
            return SrdcfSolver(self.create_memory(layout), self.label_periods, regulariser, schedule)

        return CorrelationFilter(
            "filter", context, self.create_features(context), create_solver, continuous=self.continuous
        )


@dataclass(frozen=True, kw_only=True)
class Srdcf(SpatiallyRegularised):
    features: Features = "hog+colour"

    def create_features(self, context: InitContext) -> list[Feature]:
        return create_hand_crafted_features(
            self.features, context, GRID_SIZE, CELL_SIZE, HOG_CHANNELS, COLOUR_CHANNELS
        )
