"""The interface of a feature, and the normalisation and projection of its maps."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from ..geometry import Box
from ..networks.map_shape import MapShape
from ..numeric.vectors import dot
from ..runtime.jit import kernel
from .inference import Pending
from .patch_sampler import PatchSampler

MEAN_SQUARE_FLOOR = 1e-8
LOW_RESOLUTION_CELL_SIZE = 4
"""In pixels."""

Projections = Sequence[np.ndarray | None]
"""For each map, a (channels, fewer channels) matrix, or None to keep all."""


class Feature(ABC):
    """Turns square patches into one or more feature maps."""

    device = "cpu"
    patch_size: int
    shapes: tuple[MapShape, ...]

    def __deepcopy__(self, memo: dict) -> Feature:
        """Features do not change, so copies of a tracker share them and their tables."""
        return self

    def create_low_resolution(self) -> Feature:
        """Return a feature that gives similar maps from smaller patches, or this one if there is none."""
        return self

    def submit_maps(self, frame: PatchSampler, region: Box) -> Pending[list[np.ndarray]] | None:
        """Start `compute_maps` for the region, or return None if the feature has no background work."""
        return None

    def announce_region(self, frame: PatchSampler, region: Box) -> None:  # noqa: B027
        """Queue a region that will be submitted later, so that a GPU can batch it with other targets'."""

    @abstractmethod
    def compute_maps(self, patches: np.ndarray) -> list[np.ndarray]:
        """For each shape, new (channels, patches, size, size) float32 maps of stacked uint8 patches."""


def normalise_and_project(
    blocks: Sequence[np.ndarray], normalise: bool, projections: Projections
) -> list[np.ndarray]:
    """To normalise is to scale each map of each patch to a mean square of 1, before the projection."""
    pairs = zip(blocks, projections, strict=True)
    return [_normalise_and_project_block(maps, normalise, projection) for maps, projection in pairs]


def _normalise_and_project_block(
    maps: np.ndarray, normalise: bool, projection: np.ndarray | None
) -> np.ndarray:
    out = maps
    if projection is not None:
        out = (projection.T @ maps.reshape(len(maps), -1)).reshape(-1, *maps.shape[1:])
    if normalise:
        out = np.ascontiguousarray(out)
        divide_by_root_mean_square(np.ascontiguousarray(maps), out)
    return out


@kernel
def divide_by_root_mean_square(maps: np.ndarray, out: np.ndarray) -> None:
    """Divide each patch of `out` by the root mean square of that patch in `maps`, over all channels."""
    for patch_index in range(maps.shape[1]):
        squares = 0.0
        for channel in range(len(maps)):
            values = maps[channel, patch_index].reshape(-1)
            squares += dot(values, values)
        gain = np.float32((squares / maps[:, patch_index].size + MEAN_SQUARE_FLOOR) ** -0.5)
        for channel in range(len(out)):
            values = out[channel, patch_index].reshape(-1)
            for i in range(len(values)):
                values[i] *= gain
