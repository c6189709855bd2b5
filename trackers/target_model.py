"""The correlation filters and the scale estimator of one target."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .appearance.correlation_filter import CorrelationFilter
from .box_estimation.scale_filter import ScaleFilter
from .context import InitContext
from .features.encoder import SubmittedMaps
from .features.patch_sampler import PatchSampler
from .features.pca import render_principal_components
from .geometry import Box, clamp_box_size
from .localization.fusion import FusedResponse, Fusion
from .localization.localizer import Localization, Localizer
from .localization.peak_scores import PeakScore, get_peak_height
from .results import Detail, Result
from .timing import StageTimer


@dataclass(frozen=True, kw_only=True)
class TrackerComponents:
    """What a config builds from the first frame."""

    filters: Sequence[CorrelationFilter]
    """The first also searches for a lost target. One with a network comes last."""
    fusion: Fusion = field(default_factory=lambda: Fusion(1.0))
    score_peak: PeakScore = get_peak_height
    scale_factors: Sequence[float] = (1.0,)
    """The sizes at which the filters are applied, relative to the last box."""
    scale_filter: ScaleFilter | None = None
    steadiness: float
    min_visible_fraction: float


class TargetModel:
    """Localises the target, estimates its size, and learns its appearance."""

    uses_references = False
    """Whether it overrides `add_reference`."""

    def __init__(self, components: TrackerComponents, context: InitContext, min_grid_size: int = 0) -> None:
        self.filters = components.filters
        self.device = self.filters[-1].encoder.features[-1].device
        self._components = components
        grid_size = max(min_grid_size, *(correlation_filter.grid.size for correlation_filter in self.filters))
        self.localizer = Localizer(context, grid_size, components.steadiness)
        self._scale_scores = components.scale_filter.first_scores if components.scale_filter else None

    def localize_first_frame(self, context: InitContext) -> Localization:
        """Return the response to the training frame, which calibrates the confidence."""
        responses = [correlation_filter.first_response for correlation_filter in self.filters]
        fused = self._components.fusion(responses, self.localizer.peak_finder)
        localization = self._create_localization(context.frame, context.box, (), responses, fused)
        return localization._replace(deep_maps=self.filters[-1].first_deep_maps)

    def localize(self, frame: PatchSampler, box: Box, timer: StageTimer) -> Localization:
        """Search the region centred on `box`, at each of the scale factors."""
        boxes = self._scale_box(frame, box)
        regions = map(self.localizer.get_search_region, boxes)
        submitted = [self.filters[-1].submit_deep_maps(frame, region) for region in regions]
        timer.record_stage("features")
        self.update_models()
        timer.record_stage("learn")
        pairs = zip(boxes, submitted, strict=True)
        return select_best_scale([self._localize_at_scale(frame, *pair, timer) for pair in pairs])

    def announce_search(self, frame: PatchSampler, box: Box) -> None:
        """Queue the inference that `localize` will need."""
        for region in map(self.localizer.get_search_region, self._scale_box(frame, box)):
            self.filters[-1].encoder.features[-1].announce_region(frame, region)

    def estimate_box(self, frame: PatchSampler, localization: Localization, timer: StageTimer) -> Box:
        """Return the box that the filters continue from, after a localisation that was accepted."""
        box, self._scale_scores = self.estimate_size(frame, localization.box, timer)
        return box

    def estimate_size(
        self, frame: PatchSampler, box: Box, timer: StageTimer
    ) -> tuple[Box, np.ndarray | None]:
        """Return the box as the scale filter resizes it, and that filter's scores."""
        if not (scale_filter := self._components.scale_filter):
            return box, None
        factor, scores = scale_filter.estimate_scale(frame, box)
        timer.record_stage("scale")
        return clamp_box_size(box, box.scale_by(factor, factor), frame.bounds), scores

    def get_reported_box(self, box: Box) -> Box:
        """Return the target's box, given that of the filters."""
        return box

    def complete_result(self, frame: PatchSampler, localization: Localization, result: Result) -> Result:
        """Return the result with what the model knows of the target's shape."""
        return result

    def queue_samples(
        self, frame: PatchSampler, localization: Localization, box: Box, frame_index: int
    ) -> None:
        """Keep the samples of a frame whose target is in `box`. They take effect in `update_models`."""
        self._queue_filter_samples(frame, localization, box, frame_index)
        if scale_filter := self._components.scale_filter:
            scale_filter.queue_sample(frame, box, frame_index)

    def add_reference(self, frame: PatchSampler, box: Box, weight: float) -> None:
        """Learn from a trusted `box` in another frame. The published trackers do not."""

    def update_models(self) -> None:
        for correlation_filter in self.filters:
            correlation_filter.update_model()
        if scale_filter := self._components.scale_filter:
            scale_filter.update_model()

    def inspect(self, localization: Localization, details: Detail) -> dict[str, Any]:
        """Return the fields of an Inspection that describe the model and this localisation."""
        fields = self._inspect_scale(localization)
        if Detail.RESPONSE in details:
            render = self.localizer.render_response
            fields["response"] = render(localization.fused.response)
            if len(names := self._list_response_names()) > 1:
                fields["branch_responses"] = dict(
                    zip(names, map(render, localization.responses), strict=True)
                )
                fields["fusion_weights"] = dict(zip(names, localization.fused.weights, strict=True))
        if Detail.FEATURES in details and localization.deep_maps is not None:
            fields["feature_image"] = render_principal_components(localization.deep_maps)
        if details & (Detail.FILTERS | Detail.SAMPLES):
            for correlation_filter in self.filters:
                correlation_filter.update_model()  # It would precede the next response anyway.
        if Detail.FILTERS in details:
            fields["filters"] = tuple(view for each in self.filters for view in each.create_filter_views())
        if Detail.SAMPLES in details:
            samples = self.filters[0].solver.get_sample_view()
            fields |= {f"sample_{name}": value for name, value in samples._asdict().items()}
        return fields

    def _inspect_scale(self, localization: Localization) -> dict[str, Any]:
        scale_filter, factors = self._components.scale_filter, self._components.scale_factors
        if scale_filter and self._scale_scores is not None:
            return {"scale_factors": scale_filter.get_factors(), "scale_scores": self._scale_scores.copy()}
        if len(factors) > 1:
            scores = localization.pyramid_scores or [localization.fused.peak.height] * len(factors)
            return {"scale_factors": np.array(factors), "scale_scores": np.array(scores)}
        return {}

    def _list_response_names(self) -> list[str]:
        return [correlation_filter.name for correlation_filter in self.filters]

    def _scale_box(self, frame: PatchSampler, box: Box) -> list[Box]:
        scaled = (box.scale_by(factor, factor) for factor in self._components.scale_factors)
        return [clamp_box_size(box, resized, frame.bounds) for resized in scaled]

    def _localize_at_scale(
        self, frame: PatchSampler, box: Box, submitted: SubmittedMaps, timer: StageTimer
    ) -> Localization:
        region = self.localizer.get_search_region(box)
        samples, responses = [], []
        for correlation_filter in self.filters:
            maps = correlation_filter.extract_maps(frame, region, submitted)
            samples.append(correlation_filter.encode(maps))
            timer.record_stage("features")
            responses.append(correlation_filter.respond(samples[-1]))
            timer.record_stage("detect")
        fused = self._components.fusion(responses, self.localizer.peak_finder)
        localization = self._create_localization(frame, box, samples, responses, fused)
        timer.record_stage("detect")
        return localization._replace(deep_maps=maps[-1][:, 0]) if submitted else localization

    def _create_localization(
        self,
        frame: PatchSampler,
        box: Box,
        samples: Sequence[np.ndarray],
        responses: Sequence[np.ndarray],
        fused: FusedResponse,
    ) -> Localization:
        """`box` is the one that the search region was centred on."""
        localizer = self.localizer
        peak_box = localizer.move_to_peak(box, fused.peak)
        peak_score = 0.0
        if localizer.get_visible_fraction(peak_box, frame) >= self._components.min_visible_fraction:
            peak_score = self._components.score_peak(fused, responses, localizer.peak_finder)
        return Localization(peak_box, localizer.get_search_region(box), samples, responses, fused, peak_score)

    def _queue_filter_samples(
        self, frame: PatchSampler, localization: Localization, box: Box, frame_index: int
    ) -> None:
        for correlation_filter, sample in zip(self.filters, localization.samples, strict=True):
            correlation_filter.queue_sample(sample, frame, localization.search_region, box, frame_index)


def select_best_scale(localizations: Sequence[Localization]) -> Localization:
    if len(localizations) == 1:
        return localizations[0]
    heights = [localization.fused.peak.height for localization in localizations]
    return localizations[heights.index(max(heights))]._replace(pyramid_scores=heights)
