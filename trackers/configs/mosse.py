"""MOSSE: Bolme, Beveridge, Draper and Lui, CVPR 2010."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from ..appearance.correlation_filter import CorrelationFilter
from ..context import InitContext
from ..features.augmentation import ORIGINAL, create_warp
from ..features.grey import StandardGrey
from ..localization.peak_scores import compute_peak_to_sidelobe
from ..solvers.ridge import SharedDenominatorSolver
from ..target_model import TrackerComponents
from .base import BoxTrackerConfig, LabelWidth, LearningRate, LostBelow, Padding, Regularisation, Scale

PATCH_SIZE = 48


@dataclass(frozen=True, kw_only=True)
class Mosse(BoxTrackerConfig):
    learning_rate: LearningRate = 0.075
    padding: Padding = 2.0
    label_width: LabelWidth = 1 / 16
    scale: Scale = "none"
    lost_below: LostBelow = 0.27
    regularisation: Regularisation = 300.0

    max_aspect_ratio: ClassVar[float] = 1.0

    def create_filter(self, context: InitContext) -> CorrelationFilter:
        warps = np.eye(2) + np.random.default_rng(0).uniform(-0.1, 0.1, (8, 2, 2))
        return CorrelationFilter(
            "grey",
            context,
            [StandardGrey(PATCH_SIZE)],
            lambda layout: SharedDenominatorSolver(
                layout, self.label_periods, self.learning_rate, self.regularisation / PATCH_SIZE**4
            ),
            augmentations=[ORIGINAL, *map(create_warp, warps)],
        )

    def create_components(self, context: InitContext) -> TrackerComponents:
        return replace(super().create_components(context), score_peak=compute_peak_to_sidelobe)
