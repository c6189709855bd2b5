"""The default tracker: ECO-HC, a filter on a small network and a colour model, with a box head."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Annotated, ClassVar

from ..appearance.colour_model import ColourModel, ColourModelConfig
from ..appearance.template_memory import TemplateMemory, TemplateMemoryConfig
from ..base import Tracker
from ..box_estimation.box_regressor import BoxRegressor, BoxRegressorConfig
from ..box_estimation.scale_filter import ScaleSpace
from ..box_tracker import StepSettings
from ..context import InitContext
from ..features.deep import DeepestLayer
from ..localization.fusion import Fusion
from ..localization.peak_scores import compute_agreement
from ..long_term.drift import DriftConfig, DriftDetector
from ..long_term.eco_live_model import BackboneSkipConfig, EcoLiveModel, Head, ScoreConfig
from ..parameters import ParameterSpec
from ..segmentation.heading import HeadingConfig
from ..segmentation.shape import MaskConfig, ShapeEstimator
from .base import LabelWidth, Redetect, Samples
from .continuous import SampleInterval
from .deep import Layers
from .updt import PATCH_SIZE, DeepAndShallow

DeepWeight = Annotated[float, ParameterSpec("The deep filter's fraction of the response.", 0, 1)]
ColourWeight = Annotated[float, ParameterSpec("The weight of the colour model's response.", 0, 1)]
FollowShape = Annotated[bool, ParameterSpec("Let width and height change separately. It needs `refine`.")]
Refine = Annotated[bool, ParameterSpec("Correct the box by the box head. It needs the scale filter.")]
Masks = Annotated[bool, ParameterSpec("Segment the target, and fit a rotated box to it.")]
SuddenLoss = Annotated[float, ParameterSpec("The fraction of recent peaks below which it is lost.", 0, 0.7)]


@dataclass(frozen=True, kw_only=True)
class EcoLive(DeepAndShallow):
    label_width: LabelWidth = 0.105
    redetect: Redetect = True
    samples: Samples = 16
    sample_interval: SampleInterval = 2
    layers: Layers = "8+16"
    deep_weight: DeepWeight = 0.5
    colour_weight: ColourWeight = 0.6
    follow_shape: FollowShape = True
    refine: Refine = True
    sudden_loss: SuddenLoss = 0.45
    masks: Masks = False

    backbone_skip: BackboneSkipConfig = field(default_factory=BackboneSkipConfig)
    box_regressor: BoxRegressorConfig = field(default_factory=BoxRegressorConfig)
    colour_model: ColourModelConfig = field(default_factory=ColourModelConfig)
    drift: DriftConfig = field(default_factory=DriftConfig)
    heading: HeadingConfig = field(default_factory=HeadingConfig)
    mask: MaskConfig = field(default_factory=MaskConfig)
    score: ScoreConfig = field(default_factory=ScoreConfig)
    templates: TemplateMemoryConfig = field(default_factory=TemplateMemoryConfig)

    colour_cell_size: ClassVar[int] = 6
    scale_space: ClassVar[ScaleSpace] = ScaleSpace(count=13, interval=4)

    def create_tracker(self) -> Tracker:
        return self._create_long_term_tracker()

    def _get_step_settings(self) -> StepSettings:
        return replace(super()._get_step_settings(), sudden_loss=self.sudden_loss, template_check=None)

    def create_long_term_model(self, context: InitContext) -> EcoLiveModel:
        backbone = self.create_deep_feature(context, PATCH_SIZE, None, None)
        deep_filter = self.create_deep_filter(context, DeepestLayer(backbone))
        components = self.create_components(context)
        (shallow_filter,) = components.filters
        features = backbone.submit_region(context.frame, context.search_region)()

        head = segmentation = None
        corrects_box = self.refine and components.scale_filter is not None
        if corrects_box or self.masks:
            regressor = BoxRegressor(self.box_regressor, context, backbone, features, self.follow_shape)
            head = Head(regressor, TemplateMemory(self.templates, features, context.box), corrects_box)
            segmentation = regressor.first_segmentation
        components = replace(
            components,
            filters=[shallow_filter, deep_filter],
            fusion=Fusion(1 - self.deep_weight, self.deep_weight, self.colour_weight),
            score_peak=partial(compute_agreement, min_score=self.score.min_response),
        )
        return EcoLiveModel(
            components,
            context,
            backbone=backbone,
            first_features=features,
            colour_model=ColourModel(self.colour_model, context, self.sample_interval),
            drift_detector=DriftDetector(self.drift, deep_filter),
            head=head,
            shape_estimator=ShapeEstimator(self.mask, self.heading, self.masks, context, segmentation),
            backbone_skip=self.backbone_skip,
            score=self.score,
        )
