"""What the configs share: common parameters, and the choice of features and of scale estimation."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import Annotated, ClassVar

from ..appearance.correlation_filter import CorrelationFilter
from ..base import Tracker
from ..box_estimation.pyramid import compute_pyramid_factors
from ..box_estimation.scale_filter import ScaleFilter, ScaleSpace
from ..box_tracker import StepSettings
from ..context import InitContext
from ..features.colour import ColourNames
from ..features.feature import Feature
from ..features.grey import Grey
from ..features.hog import Hog
from ..geometry import Box, RelativeSize
from ..localization.confidence import ConfidenceConfig
from ..localization.template_check import TemplateCheckConfig
from ..localization.truncation import TruncationConfig
from ..long_term.distractors import DistractorConfig
from ..long_term.identity import IdentityConfig
from ..long_term.model import LongTermModel
from ..long_term.phases import PhaseConfig
from ..long_term.redetector import RedetectorConfig
from ..long_term.search import SearchConfig
from ..long_term.tracker import LongTermTracker
from ..parameters import ParameterSpec
from ..short_term_tracker import ShortTermTracker
from ..target_model import TargetModel, TrackerComponents

FEATURE_SETS = ("grey", "hog", "colour", "hog+grey", "hog+colour", "hog+colour+grey")

Padding = Annotated[float, ParameterSpec("The size of the search region over that of the target.", 1.0, 8.0)]
LearningRate = Annotated[float, ParameterSpec("The weight of each new frame in the model.", 0.0, 1.0)]
LabelWidth = Annotated[
    float, ParameterSpec("The width σ of the Gaussian label, over the target's size.", 0.02, 0.5)
]
Regularisation = Annotated[float, ParameterSpec("λ, the penalty on the filter's energy.", 1e-6, 1e3)]
Features = Annotated[
    str, ParameterSpec("The filter's input: grey, fHOG, colour names.", choices=FEATURE_SETS)
]
Scale = Annotated[
    str,
    ParameterSpec(
        "How the size is estimated: by a scale filter, or by detection at several scales.",
        choices=("filter", "pyramid", "none"),
    ),
]
PyramidScales = Annotated[int, ParameterSpec("The number of scales in the pyramid.", 3, 15)]
PyramidStep = Annotated[float, ParameterSpec("The ratio between the pyramid's scales.", 1.001, 1.2)]
EdgePenalty = Annotated[float, ParameterSpec("The spatial penalty ω at the target's edge.", 1e-3, 100.0)]
Samples = Annotated[int, ParameterSpec("The number of stored samples or mixture components.", 2, 500)]
Iterations = Annotated[int, ParameterSpec("The solver's iterations in each training.", 1, 100)]
Interval = Annotated[int, ParameterSpec("The number of frames between trainings of the filter.", 1, 100)]
LostBelow = Annotated[
    float, ParameterSpec("The fraction of the usual peak below which the target is lost.", 0.0, 0.9)
]
Steadiness = Annotated[
    float, ParameterSpec("The fraction by which a peak far from the prediction is lowered.", 0.0, 0.9)
]
Momentum = Annotated[
    float, ParameterSpec("The fraction of the last displacement that is predicted again.", 0.0, 1.0)
]
Redetect = Annotated[bool, ParameterSpec("Search the whole image for a lost target.")]


@dataclass(frozen=True, kw_only=True)
class TrackerConfig(ABC):
    """A tracker's parameters, and the construction of its components."""

    @abstractmethod
    def create_tracker(self) -> Tracker: ...


@dataclass(frozen=True, kw_only=True)
class BoxTrackerConfig(TrackerConfig):
    """A tracker of a box. A subclass gives its defaults and `create_filter`."""

    learning_rate: LearningRate = 0.025
    padding: Padding = 4.0
    label_width: LabelWidth = 1 / 16
    scale: Scale = "filter"
    pyramid_scales: PyramidScales = 5
    pyramid_step: PyramidStep = 1.02
    lock_size: Annotated[bool, ParameterSpec("Keep the size of the first box, as for a marker.")] = False
    lost_below: LostBelow = 0.35
    redetect: Redetect = False
    steadiness: Steadiness = 0.0
    momentum: Momentum = 0.0

    confidence: ConfidenceConfig = field(default_factory=ConfidenceConfig)
    truncation: TruncationConfig = field(default_factory=TruncationConfig)
    template_check: TemplateCheckConfig = field(default_factory=TemplateCheckConfig)
    # These apply to the long-term tracker.
    phases: PhaseConfig = field(default_factory=PhaseConfig)
    search: SearchConfig = field(default_factory=SearchConfig)
    distractors: DistractorConfig = field(default_factory=DistractorConfig)
    identity: IdentityConfig = field(default_factory=IdentityConfig)

    max_aspect_ratio: ClassVar[float] = 4.0
    """The search region is square, but stretches with an aspect ratio above this; at 1 it always does."""
    scale_space: ClassVar[ScaleSpace] = ScaleSpace()

    def create_tracker(self) -> Tracker:
        if self.redetect:
            return self._create_long_term_tracker()
        return ShortTermTracker(self.create_model, self._get_step_settings())

    @abstractmethod
    def create_filter(self, context: InitContext) -> CorrelationFilter: ...

    @property
    def label_periods(self) -> float:
        """The label's σ as a fraction of the search region."""
        return self.label_width / self.padding

    def get_relative_target_size(self, box: Box) -> RelativeSize:
        stretch = math.sqrt(min(max(box.w / box.h, 1 / self.max_aspect_ratio), self.max_aspect_ratio))
        return stretch / self.padding, 1 / stretch / self.padding

    def create_components(self, context: InitContext) -> TrackerComponents:
        components = TrackerComponents(
            filters=[self.create_filter(context)],
            steadiness=self.steadiness,
            min_visible_fraction=self.confidence.min_visible_fraction,
        )
        if self.lock_size or self.scale == "none":
            return components
        if self.scale == "pyramid":
            return replace(
                components, scale_factors=compute_pyramid_factors(self.pyramid_scales, self.pyramid_step)
            )
        return replace(components, scale_filter=ScaleFilter(self.scale_space, context.frame, context.box))

    def create_model(self, context: InitContext) -> TargetModel:
        return TargetModel(self.create_components(context), context)

    def create_long_term_model(self, context: InitContext) -> LongTermModel:
        return LongTermModel(self.create_components(context), context)

    def _get_step_settings(self) -> StepSettings:
        return StepSettings(
            get_relative_target_size=self.get_relative_target_size,
            momentum=self.momentum,
            lost_below=self.lost_below,
            confidence=self.confidence,
            truncation=self.truncation,
            template_check=self.template_check,
        )

    def _create_long_term_tracker(self) -> LongTermTracker:
        return LongTermTracker(
            self.create_long_term_model, self._get_step_settings(), self.phases, self._get_redetection()
        )

    def _get_redetection(self) -> RedetectorConfig | None:
        return RedetectorConfig(self.search, self.distractors, self.identity) if self.redetect else None


def create_hand_crafted_features(
    choice: str,
    context: InitContext,
    grid_size: int,
    cell_size: int,
    hog_channels: int | None = None,
    colour_channels: int | None = None,
) -> list[Feature]:
    """Return the chosen features on one grid of `grid_size` cells, projected to the given channels."""
    patch_size = grid_size * cell_size
    features = {
        "hog": Hog(patch_size, cell_size, hog_channels),
        "colour": ColourNames(patch_size, cell_size, context.frame.is_grey, colour_channels),
        "grey": Grey(patch_size, cell_size),
    }
    return [features[name] for name in choice.split("+")]
