"""What C-COT and its descendants share: the regularised solver on stored samples."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

from ..box_estimation.scale_filter import ScaleSpace
from ..context import InitContext
from ..numeric.layout import SpectrumLayout
from ..parameters import ParameterSpec
from ..sample_memory.decaying import DecayingSampleMemory
from ..sample_memory.mixture import GmmSampleMemory
from ..solvers.regularised import SolverSchedule, SrdcfSolver
from ..solvers.regulariser import Regulariser
from .base import BoxTrackerConfig, EdgePenalty, Interval, Iterations, LabelWidth, LearningRate, Samples

CENTRE_PENALTY = 1e-4

SampleInterval = Annotated[int, ParameterSpec("The number of frames between stored samples.", 1, 10)]


@dataclass(frozen=True, kw_only=True)
class ContinuousFilterConfig(BoxTrackerConfig):
    learning_rate: LearningRate = 0.012
    label_width: LabelWidth = 0.08
    edge_penalty: EdgePenalty = 0.01
    samples: Samples = 30
    iterations: Iterations = 3
    interval: Interval = 6
    sample_interval: SampleInterval = 1

    scale_space: ClassVar[ScaleSpace] = ScaleSpace(interval=2)

    def get_solver_factory(
        self,
        context: InitContext,
        memory_class: type[DecayingSampleMemory] = GmmSampleMemory,
        **schedule: Any,
    ) -> Callable[[SpectrumLayout], SrdcfSolver]:
        """`schedule` overrides SolverSchedule's fields. By default the factorisation trains frame 0."""
        schedule = {
            "first_iterations": 0,
            "iterations": self.iterations,
            "interval": max(self.interval // self.sample_interval, 1),
        } | schedule
        rate = 1 - (1 - self.learning_rate) ** self.sample_interval
        return lambda layout: SrdcfSolver(
            memory_class(layout, rate, self.samples),
            self.label_periods,
            Regulariser(layout, context.relative_target_size, CENTRE_PENALTY, self.edge_penalty),
            SolverSchedule(**schedule),
        )
