"""The state and the steps that the short-term and the long-term tracker share."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from .base import Tracker
from .context import InitContext
from .features.patch_sampler import PatchSampler
from .geometry import Box, RelativeSize
from .guidance import Guidance
from .localization.confidence import TRACKED_SCORE, ConfidenceConfig, ConfidenceEstimator, create_result
from .localization.localizer import Localization
from .localization.template_check import TemplateCheck, TemplateCheckConfig
from .localization.truncation import TruncationCheck, TruncationConfig
from .mask import Mask
from .progress import ignore_progress
from .results import Detail, Inspection, Result
from .target_model import TargetModel


@dataclass(frozen=True, kw_only=True)
class StepSettings:
    """The part of a tracker's config that its step uses."""

    get_relative_target_size: Callable[[Box], RelativeSize]
    momentum: float
    lost_below: float
    sudden_loss: float = 0.0
    confidence: ConfidenceConfig = field(default_factory=ConfidenceConfig)
    truncation: TruncationConfig = field(default_factory=TruncationConfig)
    template_check: TemplateCheckConfig | None = None
    """None for a model that verifies the box's content itself."""


class BoxTracker[Model: TargetModel](Tracker):
    accepts_guidance = True

    def __init__(self, create_model: Callable[[InitContext], Model], settings: StepSettings) -> None:
        self._create_model = create_model
        self._settings = settings

    def _start(self, frame: PatchSampler, box: Box) -> None:
        settings = self._settings
        relative_target_size = settings.get_relative_target_size(box)
        context = InitContext(frame, box, relative_target_size, self.on_progress or ignore_progress)
        self._model = self._create_model(context)
        self.device = self._model.device
        self.uses_references = self._model.uses_references
        self._box = box
        """The filters' box. The model may report a corrected one."""
        self._predicted_shift = (0.0, 0.0)
        self._localization = self._model.localize_first_frame(context)
        self._confidence = ConfidenceEstimator(
            settings.confidence, self._localization.peak_score, settings.lost_below, settings.sudden_loss
        )
        self._truncation = TruncationCheck(settings.truncation, box, (frame.width, frame.height))
        self._template_check = settings.template_check and TemplateCheck(settings.template_check, frame, box)
        self._initialise_state(context)

    def _create_first_result(self, frame: PatchSampler, box: Box, mask: Mask | None) -> Result:
        return self._model.complete_result(
            frame, self._localization, super()._create_first_result(frame, box, mask)
        )

    @abstractmethod
    def _initialise_state(self, context: InitContext) -> None: ...

    def _learn_reference(self, frame: PatchSampler, box: Box, weight: float) -> None:
        self._model.add_reference(frame, box, weight)

    def _begin_step(self, frame: PatchSampler, guidance: Guidance) -> Callable[[], Result]:
        if guidance.centre:
            self._move_to(guidance.centre)
        self._set_distractors(guidance.distractors)
        if self._model.device != "cpu":
            self._model.announce_search(frame, self._box.translate_by(*self._predicted_shift))
        return partial(self._step_occluded if guidance.is_occluded else self._step, frame)

    def _move_to(self, centre: tuple[float, float]) -> None:
        """Make the next search centre the reported box on `centre`."""
        (x, y), (last_x, last_y) = centre, self._model.get_reported_box(self._box).centre
        self._box = self._box.translate_by(x - last_x, y - last_y)
        self._predicted_shift = (0.0, 0.0)

    def _step_occluded(self, frame: PatchSampler) -> Result:
        self._localization = self._model.localize(frame, self._predict_box(), self._timer)
        self._box = self._localization.box
        return self._report(frame, self._confidence.normalise_score(self._localization.peak_score))

    def _set_distractors(self, boxes: tuple[Box, ...]) -> None:
        """Only a tracker that searches for a lost target needs them."""

    def _inspect(self, details: Detail) -> Inspection:
        fields = self._model.inspect(self._localization, details)
        return Inspection(self._localization.search_region, timings=dict(self._timer.seconds), **fields)

    def _predict_box(self) -> Box:
        """Return the box to search around. A predicted shift applies to one frame."""
        box = self._box.translate_by(*self._predicted_shift)
        self._predicted_shift = (0.0, 0.0)
        return box

    def _update_motion(self, new_box: Box) -> None:
        (x, y), (last_x, last_y) = new_box.centre, self._box.centre
        momentum = self._settings.momentum
        self._predicted_shift = (momentum * (x - last_x), momentum * (y - last_y))

    def _is_leaving_image(self, frame: PatchSampler) -> bool:
        box = self._model.get_reported_box(self._box)
        visible_fraction = self._model.localizer.get_visible_fraction(box, frame)
        return visible_fraction < self._settings.confidence.leaving_visible_fraction

    def _reject_weak_return(self, localization: Localization) -> Localization:
        """After the target has left the image, only a good peak shows that it is back."""
        score = self._confidence.normalise_score(localization.peak_score)
        is_weak = score < self._settings.confidence.min_return_score
        return localization._replace(peak_score=0.0) if is_weak else localization

    def _report(self, frame: PatchSampler, normalised_score: float, is_reliable: bool = True) -> Result:
        """Return the frame's result. These checks lower the state, but change no box and no model."""
        box = self._model.get_reported_box(self._box)
        if normalised_score > 0:
            is_reliable &= not self._truncation.is_truncated(box)
            if self._template_check:
                is_reliable &= self._template_check.check_box(frame, box, normalised_score > TRACKED_SCORE)
        result = create_result(box, normalised_score if is_reliable else min(normalised_score, TRACKED_SCORE))
        result = self._model.complete_result(frame, self._localization, result)
        self._timer.record_stage("scale")
        return result
