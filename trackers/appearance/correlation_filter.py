"""One translation filter: its features and its solver."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from ..context import InitContext
from ..features.augmentation import ORIGINAL, Augmentation, drop_channels
from ..features.encoder import Encoder, SubmittedMaps
from ..features.feature import Feature
from ..features.patch_sampler import PatchSampler
from ..features.pca import compute_principal_components
from ..geometry import Box, get_search_region
from ..numeric.fourier import build_origin_shift, render_filters
from ..numeric.layout import SpectrumLayout
from ..results import FilterView
from ..sample_memory.mixture import THUMBNAIL_SIZE
from ..scheduling import DeferredLearner
from ..solvers.base import FilterSolver
from ..solvers.factorised import Factorisation, project_sample
from ..solvers.regularised import LAST_WARM_UP_FRAME, SrdcfSolver


class PendingSample(NamedTuple):
    sample: np.ndarray
    target_offset: tuple[float, float] | None
    """In search regions, from the sample's origin. None if the sample is centred on the target."""
    frame_index: int
    thumbnail: np.ndarray | None


class CorrelationFilter(DeferredLearner[PendingSample]):
    """A correlation filter, trained on the first frame.

    Feature maps that ask to be reduced are projected on their principal components in that frame, and a
    `factorisation` goes on to learn the projections with the filter. See Encoder for `continuous`.
    With `resample` it learns from a new patch centred on the target, not from the searched patch, shifted.
    It takes one sample in `sample_interval` frames. A secondary filter takes its samples one frame earlier
    than the primary one, which spreads the training, and they are not inspected.
    """

    def __init__(
        self,
        name: str,
        context: InitContext,
        features: Sequence[Feature],
        create_solver: Callable[[SpectrumLayout], FilterSolver],
        *,
        continuous: bool = False,
        augmentations: Sequence[Augmentation] = (ORIGINAL,),
        factorisation: Factorisation | None = None,
        resample: bool = False,
        sample_interval: int = 1,
        is_secondary: bool = False,
    ) -> None:
        self.name = name
        self._relative_target_size = context.relative_target_size
        self._resample = resample
        self._sample_interval = sample_interval
        self._is_secondary = is_secondary

        self.encoder = full_encoder = Encoder(features, continuous)
        maps = _extract_augmented_maps(full_encoder, context, augmentations)
        self.first_deep_maps = maps[-1][:, 0].copy() if full_encoder.shapes[-1].is_deep else None
        samples = full_encoder.encode_maps(maps)
        for sample, (_, (x, y), _) in zip(samples, augmentations, strict=True):
            sample[:] = self._recentre(sample, -x, -y)
        if factorisation or any(shape.reduced_channels for shape in full_encoder.shapes):
            projections = [
                compute_principal_components(block[:, 0], shape.reduced_channels or shape.channels)
                for block, shape in zip(maps, full_encoder.shapes, strict=True)
            ]
            self.encoder = Encoder(features, continuous, projections)
        self.solver = create_solver(self.encoder.layout)
        if self.encoder is not full_encoder:
            if factorisation and isinstance(self.solver, SrdcfSolver):
                factorisation.learn_projections(self.solver, full_encoder.layout, samples, projections)
            samples = np.array(
                [project_sample(full_encoder.layout, sample, projections) for sample in samples]
            )
        for sample in samples:
            self.solver.add_sample(sample, 0, self._create_thumbnail(context.frame, context.box))
        self.solver.train_filter(0)
        self.grid = self.encoder.layout.grid
        self.first_response = self.solver.respond(samples[0])

    def submit_deep_maps(self, frame: PatchSampler, region: Box) -> SubmittedMaps:
        """Start the inference that `extract_maps` will need for this region."""
        pairs = ((feature, feature.submit_maps(frame, region)) for feature in self.encoder.features)
        return {feature: get_maps for feature, get_maps in pairs if get_maps}

    def extract_maps(
        self, frame: PatchSampler, region: Box, submitted: SubmittedMaps | None = None
    ) -> list[np.ndarray]:
        return self.encoder.extract_maps(lambda size: frame.extract_patches([region], size), submitted)

    def encode(self, maps: Sequence[np.ndarray]) -> np.ndarray:
        """Return the (layout.size,) sample of one region's maps."""
        return self.encoder.encode_maps(maps)[0]

    def extract_sample(self, frame: PatchSampler, region: Box) -> np.ndarray:
        return self.encode(self.extract_maps(frame, region))

    def respond(self, sample: np.ndarray) -> np.ndarray:
        """Return the spectrum of the scores, with the origin at the centre of the sample's region."""
        return self.solver.respond(sample)

    def needs_sample(self, frame_index: int) -> bool:
        is_due = (frame_index + self._is_secondary) % self._sample_interval == 0
        return is_due or frame_index <= LAST_WARM_UP_FRAME

    def queue_sample(
        self, sample: np.ndarray, frame: PatchSampler, region: Box, box: Box, frame_index: int
    ) -> None:
        """`sample` is of `region`, and the target is in `box`."""
        if not self.needs_sample(frame_index):
            return
        if self._resample:
            sample = self.extract_sample(frame, get_search_region(box, self._relative_target_size))
        offset = None if self._resample else region.compute_offset(box)
        self._pending_sample = PendingSample(sample, offset, frame_index, self._create_thumbnail(frame, box))

    def add_reference(self, sample: np.ndarray, frame: PatchSampler, box: Box, weight: float) -> None:
        """`sample` is centred on the trusted `box`."""
        assert isinstance(self.solver, SrdcfSolver)
        self.solver.add_reference(sample, self._create_thumbnail(frame, box), weight)

    def create_filter_views(self) -> list[FilterView]:
        layout = self.encoder.layout
        views = []
        for block, spectra in zip(
            layout.blocks, layout.split_blocks(self.solver.get_linear_filters()), strict=True
        ):
            channels = render_filters(spectra, block.grid)
            views.append(FilterView(block.name, channels, self.solver.render_penalty(block.grid.size)))
        return views

    def _learn(self, sample: PendingSample) -> None:
        values, offset, frame_index, thumbnail = sample
        self.solver.add_sample(self._recentre(values, *offset) if offset else values, frame_index, thumbnail)
        self.solver.train_filter(frame_index)

    def _recentre(self, sample: np.ndarray, x: float, y: float) -> np.ndarray:
        """Return the sample with its origin moved to (x, y), in search regions."""
        layout = self.encoder.layout
        return layout.multiply_channels(sample, build_origin_shift(layout.grid, x, y))

    def _create_thumbnail(self, frame: PatchSampler, box: Box) -> np.ndarray | None:
        if self._is_secondary or not self.solver.stores_thumbnails:
            return None
        size = 1.2 * max(box.w, box.h)
        thumbnail = frame.extract_patch(Box.from_centre(*box.centre, size, size), THUMBNAIL_SIZE)
        return cv2.cvtColor(thumbnail, cv2.COLOR_GRAY2BGR) if frame.is_grey else thumbnail


def _extract_augmented_maps(
    encoder: Encoder, context: InitContext, augmentations: Sequence[Augmentation]
) -> list[np.ndarray]:
    region = context.search_region
    regions = [region.translate_by(x * region.w, y * region.h) for _, (x, y), _ in augmentations]

    def sample_patches(size: int) -> np.ndarray:
        pairs = zip(augmentations, regions, strict=True)
        return np.stack(
            [
                augmentation.transform_patch(context.frame.extract_patch(shifted, size))
                for augmentation, shifted in pairs
            ]
        )

    maps = encoder.extract_maps(sample_patches)
    random = np.random.default_rng(0)
    for block in maps:
        for index, augmentation in enumerate(augmentations):
            drop_channels(block[:, index], augmentation.dropout, random)
    return maps
