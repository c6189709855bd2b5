"""Feature-point tracking: one continuous filter on grey pixels at each level of a pyramid."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from .base import Tracker
from .features.encoder import Encoder
from .features.grey import Grey, convert_to_grey_strip
from .features.patch_sampler import PatchSampler
from .geometry import Box
from .localization.confidence import TRACKED_SCORE, ConfidenceConfig, ConfidenceEstimator, create_result
from .localization.localizer import RESPONSE_SIZE
from .localization.template_check import TemplateCheck, TemplateCheckConfig
from .numeric.fourier import build_origin_shift, render_filters, render_spectra
from .numeric.layout import SpectrumLayout
from .numeric.peak import Peak, PeakFinder
from .numeric.vectors import dot
from .parameters import ParameterSpec
from .results import Detail, FilterView, Inspection, Result
from .runtime.jit import kernel
from .solvers.base import FilterSolver

PATCH_SIZE = 32
CONTRAST_PATCH_SIZE = 6
"""In pixels. Contrast is measured at this low resolution, which averages the noise."""

Position = tuple[float, float]


@dataclass(frozen=True, kw_only=True)
class PointMatchConfig:
    """The window biases a peak towards its centre, so a region is sampled again if it is off centre."""

    max_search_offset_cells: float = 1.5
    """The offset, of a level's 32 cells, above which it is centred on the coarser level's result."""
    max_final_offset_cells: float = 0.15
    """The offset above which the finest level is centred on its own result."""
    min_accept_fraction: float = 0.75
    """Of the last match's score. Below it, the search is repeated without the coarsest level."""
    min_return_fraction: float = 0.7
    """Of the last match's score. It ends a loss."""
    lost_below: Annotated[float, ParameterSpec("", 0.0, 0.9)] = 0.3
    """Of the usual score."""
    max_outside_px: float = 0.5
    """The point is lost this much farther outside the image than it started."""
    min_contrast: float = 2.0
    """A standard deviation in grey levels. With less in the first frame, the region's size is doubled."""
    contrast_fraction: Annotated[float, ParameterSpec("", 0.1, 1.0)] = 0.75
    """Of the region's size: the central part in which contrast is measured."""
    max_doubling_count: Annotated[int, ParameterSpec("", 0, 5)] = 3


class ZeroMeanGrey(Grey):
    """Grey values minus their mean. With the encoder's normalisation, that cancels changes of lighting."""

    def compute_maps(self, patches: np.ndarray) -> list[np.ndarray]:
        count, size = patches.shape[:2]
        return [
            _subtract_means(convert_to_grey_strip(patches).reshape(count, -1)).reshape(1, count, size, size)
        ]


@kernel
def _subtract_means(patches: np.ndarray) -> np.ndarray:
    out = patches.astype(np.float32)
    for values in out:
        values -= values.sum() / np.float32(len(values))
    return out


class PyramidLevel(NamedTuple):
    region_size: float
    """The width and height of the filter's region, in pixels."""
    solver: FilterSolver

    def get_region(self, point: Position) -> Box:
        return Box.from_centre(*point, self.region_size, self.region_size)

    def measure_cell_distance(self, first: Position, second: Position) -> float:
        return math.dist(first, second) / self.region_size * PATCH_SIZE

    def train_on_sample(self, sample: np.ndarray, frame_index: int) -> None:
        self.solver.add_sample(sample, frame_index)
        self.solver.train_filter(frame_index)

    def create_filter_view(self) -> FilterView:
        channels = render_filters(self.solver.filters.reshape(1, 2, -1), self.solver.layout.grid)
        return FilterView(f"grey, {self.region_size:g} px", channels, region_size=(self.region_size,) * 2)


class PointLocalization(NamedTuple):
    """The response of one pyramid level on one region."""

    region: Box
    sample: np.ndarray
    response: np.ndarray
    peak: Peak

    @property
    def point(self) -> Position:
        x, y, w, h = self.region
        return x + (0.5 + self.peak.x) * w, y + (0.5 + self.peak.y) * h

    @property
    def score(self) -> float:
        """The peak's height relative to the response's energy. Unlike the height, it is low elsewhere."""
        energy = 2 * dot(self.response.ravel(), self.response.ravel())
        return (max(self.peak.height, 0.0) ** 2 / (energy + 1e-6)) ** 1.5


class PointTracker(Tracker):
    """Follows the centre of its box. `region_size` is the finest level's; each next level doubles it."""

    def __init__(
        self,
        region_size: float,
        level_count: int,
        create_solver: Callable[[SpectrumLayout], FilterSolver],
        config: PointMatchConfig,
        confidence: ConfidenceConfig,
        template_check: TemplateCheckConfig,
    ) -> None:
        self._config = config
        self._confidence_config = confidence
        self._template_check_config = template_check
        self._region_size = region_size
        self._level_count = level_count
        self._create_solver = create_solver
        self._encoder = Encoder([ZeroMeanGrey(PATCH_SIZE)], continuous=True)
        self._finder = PeakFinder(PATCH_SIZE)

    def _start(self, frame: PatchSampler, box: Box) -> None:
        finest_size = _select_region_size(self._config, frame, box.centre, self._region_size)
        self._levels = [
            PyramidLevel(finest_size * 2**level, self._create_solver(self._encoder.layout))
            for level in range(self._level_count)
        ]
        regions = [level.get_region(box.centre) for level in self._levels]
        samples = self._extract_samples(frame, regions)
        for level, sample in zip(self._levels, samples, strict=True):
            level.train_on_sample(sample, 0)
        self._box = box
        self._velocity = (0.0, 0.0)
        self._is_lost = False
        self._max_outside_px = _measure_distance_outside(frame, box.centre) + self._config.max_outside_px
        self._localization = self._localize_sample(self._levels[0], regions[0], samples[0])
        self._last_score = self._localization.score
        self._confidence = ConfidenceEstimator(
            self._confidence_config, self._last_score, self._config.lost_below
        )
        self._template_check = TemplateCheck(self._template_check_config, frame, box)

    def _step(self, frame: PatchSampler) -> Result:
        localizations = self._search_pyramid(frame, self._box.translate_by(*self._velocity).centre)
        self._localization = localizations[0]
        point = self._localization.point
        score = self._localization.score
        has_left_image = _measure_distance_outside(frame, point) > self._max_outside_px
        is_weak_return = self._is_lost and score < self._config.min_return_fraction * self._last_score
        normalised_score = self._confidence.normalise_score(
            0.0 if has_left_image or is_weak_return else score
        )
        self._timer.record_stage("detect")
        self._velocity = (0.0, 0.0)
        if normalised_score > 0:
            self._confidence.add_score(score)
            last_x, last_y = self._box.centre
            if not self._is_lost:
                self._velocity = (point[0] - last_x, point[1] - last_y)
            self._box = Box.from_centre(*point, self._box.w, self._box.h)
            self._last_score = score
            self._train_levels(localizations, point)
            self._timer.record_stage("learn")
        self._is_lost = normalised_score <= 0
        if not self._is_lost and not self._template_check.check_box(
            frame, self._box, normalised_score > TRACKED_SCORE
        ):
            normalised_score = min(normalised_score, TRACKED_SCORE)
        return create_result(self._box, normalised_score)

    def _search_pyramid(self, frame: PatchSampler, predicted_point: Position) -> list[PointLocalization]:
        """Return a localisation for each level, finest first."""
        regions = [level.get_region(predicted_point) for level in self._levels]
        samples = self._extract_samples(frame, regions)
        initial = list(map(self._localize_sample, self._levels, regions, samples, strict=True))
        best = self._refine_coarse_to_fine(frame, initial, len(initial) - 1)
        # Coarse levels follow the surroundings, which mislead if the point moves independently.
        for top_index in reversed(range(len(initial) - 1)):
            if best[0].score >= self._config.min_accept_fraction * self._last_score:
                break
            alternative = self._refine_coarse_to_fine(frame, initial, top_index)
            if alternative[0].score > best[0].score:
                best = alternative
        return best

    def _refine_coarse_to_fine(
        self, frame: PatchSampler, initial: list[PointLocalization], top_index: int
    ) -> list[PointLocalization]:
        """From level `top_index` down, centre each level on the point that the coarser one found."""
        localizations = initial.copy()
        for index in reversed(range(top_index)):
            localizations[index] = self._relocalize(
                frame,
                index,
                localizations[index],
                localizations[index + 1].point,
                self._config.max_search_offset_cells,
            )
        localizations[0] = self._relocalize(
            frame, 0, localizations[0], localizations[0].point, self._config.max_final_offset_cells
        )
        return localizations

    def _relocalize(
        self,
        frame: PatchSampler,
        index: int,
        previous: PointLocalization,
        point: Position,
        max_offset_cells: float,
    ) -> PointLocalization:
        """Return `previous` if its region is centred within `max_offset_cells` of `point`, else a new one."""
        level = self._levels[index]
        if level.measure_cell_distance(previous.region.centre, point) <= max_offset_cells:
            return previous
        region = level.get_region(point)
        return self._localize_sample(level, region, self._extract_samples(frame, [region])[0])

    def _extract_samples(self, frame: PatchSampler, regions: list[Box]) -> np.ndarray:
        return self._encoder.encode_maps(
            self._encoder.extract_maps(lambda size: frame.extract_patches(regions, size))
        )

    def _localize_sample(self, level: PyramidLevel, region: Box, sample: np.ndarray) -> PointLocalization:
        response = level.solver.respond(sample)
        return PointLocalization(region, sample, response, self._finder(response))

    def _train_levels(self, localizations: list[PointLocalization], point: Position) -> None:
        layout = self._encoder.layout
        for level, localization in zip(self._levels, localizations, strict=True):
            x, y = localization.region.centre
            shift = build_origin_shift(
                layout.grid, (point[0] - x) / level.region_size, (point[1] - y) / level.region_size
            )
            level.train_on_sample(layout.multiply_channels(localization.sample, shift), self._frame_index)

    def _inspect(self, details: Detail) -> Inspection:
        grid = self._finder.grid
        fields: dict = {}
        if Detail.RESPONSE in details:
            fields["response"] = render_spectra(self._localization.response[None], grid, RESPONSE_SIZE)[0]
        if Detail.FILTERS in details:
            fields["filters"] = tuple(map(PyramidLevel.create_filter_view, self._levels))
        if Detail.SAMPLES in details:
            samples = self._levels[0].solver.get_sample_view()
            fields |= {f"sample_{name}": value for name, value in samples._asdict().items()}
        return Inspection(self._localization.region, timings=dict(self._timer.seconds), **fields)


def _select_region_size(
    config: PointMatchConfig, frame: PatchSampler, point: Position, region_size: float
) -> float:
    """Return `region_size`, enlarged if the region has no contrast, as inside a plain marker."""
    for doubling_count in range(config.max_doubling_count + 1):
        size = 2**doubling_count * region_size
        inner_size = config.contrast_fraction * size
        patch = frame.extract_patch(Box.from_centre(*point, inner_size, inner_size), CONTRAST_PATCH_SIZE)
        if patch.std(axis=(0, 1)).max() >= config.min_contrast:
            return size
    return region_size


def _measure_distance_outside(frame: PatchSampler, point: Position) -> float:
    x, y = point
    return max(0.0, -x, -y, x - frame.width, y - frame.height)
