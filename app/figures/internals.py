"""The maps and charts of a tracker's internals."""

from dataclasses import dataclass

import cv2
import numpy as np

from ...trackers import Box, FilterView, Inspection, Result
from ..analysis.outlines import find_mask_outlines
from .colour_scales import ColourScale
from .content import BLUE, GREY, Chart, Map, MapGroup, Outline, Series, format_number

MAX_CHANNEL_COUNT = 48
"""Of all blocks together. The strongest are drawn."""
MAX_PATCH_SIZE_PX = 256
SAMPLE_CAPACITY_STEP = 10


@dataclass(frozen=True)
class Internals:
    """A tracker after one frame. Each method needs the field of `inspection` that it draws."""

    inspection: Inspection
    result: Result
    colour: str
    """The target's."""
    image: np.ndarray | None = None
    """The frame, if it is available."""

    def create_response_maps(self) -> list[MapGroup]:
        """Return the input and the response and, for a fused tracker, a group of its branches."""
        inspection = self.inspection
        assert inspection.response is not None
        area = inspection.search_area
        response = self._create_response_map("response", inspection.response, "", "The fused response")
        groups = [MapGroup([self._create_input_map(area), response], weight=3)]
        total_weight = sum(inspection.fusion_weights.values()) or 1
        branches = []
        for name, values in inspection.branch_responses.items():
            share = f"{inspection.fusion_weights.get(name, 0) / total_weight:.0%}"
            description = f"The {name} response, with {share} of the fusion weight"
            branches.append(self._create_response_map(name, values, share, description))
        return [*groups, MapGroup(branches, weight=2)] if branches else groups

    def create_filter_maps(self) -> list[MapGroup]:
        """Return each block's magnitude with the penalty, and a mosaic of the strongest channels."""
        views = self.inspection.filters
        summaries, channels, omitted_channels = [], [], []
        for view in views:
            magnitude = np.sqrt(view.energy)
            scale = ColourScale.up_to_peak(magnitude, "magnitude")
            description = f"The {view.name} filter's magnitude over all channels"
            summaries.append(self._create_filter_map(view, view.name, magnitude, scale, description))
            order = np.argsort(-np.square(view.channels).sum(axis=(1, 2)))
            maps = self._create_channel_maps(view)
            channels += [maps[index] for index in sorted(order[: MAX_CHANNEL_COUNT // len(views)])]
            omitted_channels += [maps[index] for index in order[MAX_CHANNEL_COUNT // len(views) :]]
        # The blocks' penalties differ little, so only the first is drawn.
        for view in views:
            if (penalty := view.regulariser) is not None:
                scale = ColourScale("viridis", min(float(penalty.min()), 0), float(penalty.max()), "penalty")
                description = "The regularisation window: the filter is penalised where it is bright"
                summaries.append(self._create_filter_map(view, "penalty", penalty, scale, description))
                break
        return [MapGroup(summaries), MapGroup(channels, is_mosaic=True, omitted_maps=omitted_channels)]

    def create_feature_maps(self) -> list[MapGroup]:
        image, area = self.inspection.feature_image, self.inspection.search_area
        assert image is not None
        description = "Three principal components of the deep features, as colours"
        features = Map("features", image, area, description=description, outlines=self._create_outlines())
        return [MapGroup([self._create_input_map(area), features])]

    def create_mask_maps(self) -> list[MapGroup]:
        inspection = self.inspection
        probability, patch, area = inspection.mask_probability, inspection.mask_patch, inspection.mask_area
        assert probability is not None and patch is not None
        outlines = self._create_outlines()
        scale = ColourScale("inferno", 0, 1, "probability")
        peak = f"peak {probability.max():.2f}"
        description = "The probability that each pixel belongs to the target"
        maps = [
            Map("input", patch, area, outlines=outlines),
            Map("probability,", probability, area, scale, peak, description, outlines),
        ]
        return [MapGroup(maps)]

    def create_sample_maps(self, frames: np.ndarray) -> list[MapGroup]:
        """`frames` has the frame on which each sample last changed."""
        weights, thumbnails = self.inspection.sample_weights, self.inspection.sample_thumbnails
        assert weights is not None and thumbnails is not None
        maps = [
            Map(
                f"{number}:",
                image,
                reading=f"{weight:.1%}",
                description=f"Weight {weight:.1%}, last changed on frame {frame}",
                bar=float(weight / weights.max()),
            )
            for number, (image, weight, frame) in enumerate(zip(thumbnails, weights, frames, strict=True), 1)
        ]
        capacity = -(-len(maps) // SAMPLE_CAPACITY_STEP) * SAMPLE_CAPACITY_STEP
        return [MapGroup(maps, is_mosaic=True, capacity=capacity)]

    def create_sample_chart(self, frames: np.ndarray) -> Chart:
        weights, priors = self.inspection.sample_weights, self.inspection.sample_priors
        assert weights is not None
        order = np.argsort(frames, kind="stable")
        series = [Series(frames[order], weights[order], BLUE, "weight")]
        if priors is not None:
            series.insert(0, Series(frames[order], priors[order], GREY, "prior"))
        return Chart("Frame", "Weight", series, (float(frames.min()), float(frames.max()) + 1))

    def create_scale_chart(self) -> Chart:
        factors, scores = self.inspection.scale_factors, self.inspection.scale_scores
        assert factors is not None and scores is not None
        # The few sizes of a pyramid score almost alike.
        is_flat = np.ptp(scores) < 0.25 * np.abs(scores).max()
        y_range = None if is_flat or scores.max() > 1.04 else (-0.15, 1.0)
        series = [Series(factors, scores, BLUE, f"peak {scores.max():.2f} at {factors[scores.argmax()]:.2f}")]
        return Chart("Scale factor", "Score", series, (float(factors[0]), float(factors[-1])), y_range)

    def _create_outlines(self) -> list[Outline]:
        mask = self.result.mask
        polygons = find_mask_outlines(mask) if mask else [get_box_corners(self.result.box)]
        return [Outline(points, self.colour) for points in polygons]

    def _create_input_map(self, area: Box) -> Map:
        patch = np.zeros((1, 1, 3), np.uint8) if self.image is None else extract_patch(self.image, area)
        description = f"The search region, {area.w:.0f}×{area.h:.0f} px, with the target's outline"
        return Map("input", patch, area, description=description, outlines=self._create_outlines())

    def _create_response_map(self, name: str, values: np.ndarray, share: str, description: str) -> Map:
        scale = ColourScale.up_to_peak(values, "score")
        outlines = [Outline(get_box_corners(self.result.box), self.colour)]
        description = f"{description}: peak {scale.high:.3g}"
        return Map(name, values, self.inspection.search_area, scale, share, description, outlines)

    def _get_filter_area(self, view: FilterView) -> Box:
        """In pixels from the target's centre."""
        return Box.from_centre(0, 0, *(view.region_size or self.inspection.search_area[2:]))

    def _create_filter_map(
        self, view: FilterView, name: str, values: np.ndarray, scale: ColourScale, description: str
    ) -> Map:
        outlines = [Outline(get_box_corners(Box.from_centre(0, 0, *self.result.box[2:])), self.colour)]
        return Map(name, values, self._get_filter_area(view), scale, "", description, outlines)

    def _create_channel_maps(self, view: FilterView) -> list[Map]:
        """The channels share one scale, so that their strengths can be compared."""
        size = view.channels.shape[-1]
        margin = _find_blank_margin(view.energy)
        area = self._get_filter_area(view).scale_by(1 - 2 * margin / size, 1 - 2 * margin / size)
        channels = view.channels[:, margin : size - margin, margin : size - margin]
        peaks = np.abs(channels).max(axis=(1, 2)).tolist()
        scale = ColourScale("diverging", -max(peaks), max(peaks), view.name)
        description = f"One of the {len(channels)} {view.name} channels: orange is positive, blue negative"
        return [
            Map(f"{view.name} #{number},", values, area, scale, f"peak {format_number(peak, 2)}", description)
            for number, (values, peak) in enumerate(zip(channels, peaks, strict=True), 1)
        ]


def get_box_corners(box: Box) -> np.ndarray:
    return np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * (box.w, box.h) + (box.x, box.y)


def extract_patch(image: np.ndarray, area: Box) -> np.ndarray:
    """Return `area` of a grey or BGR `image` as BGR. The border is replicated, as it is for the tracker."""
    reduction = max(area.w / MAX_PATCH_SIZE_PX, area.h / MAX_PATCH_SIZE_PX, 1)
    width, height = (max(round(length / reduction), 1) for length in area[2:])
    step_x, step_y = area.w / width, area.h / height
    transform = np.array([(step_x, 0, area.x + step_x / 2 - 0.5), (0, step_y, area.y + step_y / 2 - 0.5)])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    patch = cv2.warpAffine(image, transform, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return cv2.cvtColor(patch, cv2.COLOR_GRAY2BGR) if patch.ndim == 2 else patch


def _find_blank_margin(energy: np.ndarray) -> int:
    """Return the width of a border that holds almost none of a filter, as with a regularised one."""
    size = len(energy)
    for margin in (size * 5 // 16, size // 4, size // 8):
        if energy[margin : size - margin, margin : size - margin].sum() >= 0.95 * energy.sum():
            return margin
    return 0
