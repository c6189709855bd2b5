"""From patches to samples: features, normalisation, projection, window and transform."""

from collections.abc import Callable, Sequence

import numpy as np

from ..networks.map_shape import MapShape
from ..numeric.fourier import FourierTransform, build_cubic_interpolation, build_origin_shift, to_spectrum
from ..numeric.layout import FeatureBlock, SpectrumLayout
from ..numeric.windows import apply_window, get_square_hann_window
from .feature import Feature, normalise_and_project
from .inference import Pending

PatchSource = Callable[[int], np.ndarray]
"""Returns the stacked patches at the size, in pixels, that a feature requests."""
SubmittedMaps = dict[Feature, Pending[list[np.ndarray]]]


class Encoder:
    """Computes samples whose origin is the centre of the patch, whatever each block's resolution.

    `continuous` selects the convention of C-COT: each block is normalised, and interpolated by a cubic
    spline into a function of continuous position. `projections` has a matrix, or None, for each block.
    """

    def __init__(
        self,
        features: Sequence[Feature],
        continuous: bool,
        projections: Sequence[np.ndarray | None] | None = None,
    ) -> None:
        self.features = features
        self._continuous = continuous
        self.shapes = [shape for feature in features for shape in feature.shapes]
        self.projections = list(projections or [None] * len(self.shapes))
        self._transforms = [
            FourierTransform(shape.channels if projection is None else projection.shape[1], shape.size)
            for shape, projection in zip(self.shapes, self.projections, strict=True)
        ]
        self.layout = SpectrumLayout(
            [
                FeatureBlock(shape.name, len(transform.maps), transform.grid)
                for shape, transform in zip(self.shapes, self._transforms, strict=True)
            ]
        )
        self._factors = list(map(self._build_factor, self.shapes, self.layout.blocks, strict=True))

    def _build_factor(self, shape: MapShape, block: FeatureBlock) -> np.ndarray:
        """Return the spectrum that normalises a block's DFT, interpolates it and centres its origin."""
        centre_offset = 0.5 - shape.first_centre / shape.size
        gain = build_cubic_interpolation(block.grid) if self._continuous else np.ones(block.grid.count)
        return (
            build_origin_shift(block.grid, centre_offset, centre_offset)
            * to_spectrum(gain / shape.size**2)[0]
        )

    def create_low_resolution(self) -> Encoder:
        return Encoder(
            [feature.create_low_resolution() for feature in self.features], self._continuous, self.projections
        )

    def extract_maps(
        self, sample_patches: PatchSource, submitted: SubmittedMaps | None = None
    ) -> list[np.ndarray]:
        """Return (channels, patches, size, size) for each block. Networks come last, so they overlap."""
        blocks = []
        for feature in self.features:
            get_maps = submitted.get(feature) if submitted else None
            blocks += get_maps() if get_maps else feature.compute_maps(sample_patches(feature.patch_size))
        return normalise_and_project(blocks, self._continuous, self.projections)

    def encode_maps(self, maps: Sequence[np.ndarray], windowed: bool = True) -> np.ndarray:
        """Return (patches, layout.size) samples: the Fourier coefficients of the windowed maps."""
        maps = list(map(np.ascontiguousarray, maps))
        samples = np.empty((maps[0].shape[1], self.layout.size), np.float32)
        for patch_index, sample in enumerate(samples):
            parts = zip(maps, self._transforms, self._factors, self.layout.split_blocks(sample), strict=True)
            for block, transform, factor, spectra in parts:
                if windowed:
                    apply_window(
                        block, patch_index, get_square_hann_window(transform.grid.size), transform.maps
                    )
                else:
                    transform.maps[:] = block[:, patch_index]
                transform.forward(factor, spectra)
        return samples
