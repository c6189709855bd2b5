"""The feature-point tracker of C-COT: Danelljan, Robinson, Khan and Felsberg, ECCV 2016."""

from dataclasses import dataclass, field
from typing import Annotated

from ..base import Tracker
from ..localization.confidence import ConfidenceConfig
from ..localization.template_check import TemplateCheckConfig
from ..numeric.layout import SpectrumLayout
from ..parameters import ParameterSpec
from ..point_tracker import PATCH_SIZE, PointMatchConfig, PointTracker
from ..solvers.ridge import SharedDenominatorSolver
from .base import LabelWidth, LearningRate, Regularisation, TrackerConfig


@dataclass(frozen=True, kw_only=True)
class Point(TrackerConfig):
    learning_rate: LearningRate = 0.1
    window: Annotated[
        int, ParameterSpec("The size, in pixels, of the finest level's square region.", 8, 256)
    ] = PATCH_SIZE
    levels: Annotated[
        int, ParameterSpec("Pyramid levels. Each one doubles the largest displacement.", 1, 5)
    ] = 3
    label_width: LabelWidth = 0.04
    regularisation: Regularisation = 3e-5

    match: PointMatchConfig = field(default_factory=PointMatchConfig)
    confidence: ConfidenceConfig = field(default_factory=ConfidenceConfig)
    template_check: TemplateCheckConfig = field(default_factory=TemplateCheckConfig)

    def create_tracker(self) -> Tracker:
        return PointTracker(
            self.window, self.levels, self.create_solver, self.match, self.confidence, self.template_check
        )

    def create_solver(self, layout: SpectrumLayout) -> SharedDenominatorSolver:
        return SharedDenominatorSolver(layout, self.label_width, self.learning_rate, self.regularisation)
