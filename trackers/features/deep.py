"""The layers of a convolutional network as features."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..geometry import Box
from ..networks.network import Network
from ..progress import ProgressCallback, ignore_progress
from .feature import Feature, normalise_and_project
from .inference import LoadedNetwork, Pending
from .patch_sampler import PatchSampler, convert_colour
from .region_features import RegionFeatures


class DeepFeature(Feature):
    """A network's layers on a device. `reduced_channels` gives each layer's channels after projection."""

    def __init__(
        self,
        network: Network,
        device: str,
        progress: ProgressCallback = ignore_progress,
        reduced_channels: Sequence[int | None] = (),
    ) -> None:
        self.network = LoadedNetwork(network, device, progress)
        self.device = self.network.device
        self.patch_size = network.input_size
        counts = reduced_channels or [None] * len(self.network.shapes)
        self.shapes = tuple(
            replace(shape, reduced_channels=count and min(count, shape.channels))
            for shape, count in zip(self.network.shapes, counts, strict=True)
        )

    def compute_maps(self, patches: np.ndarray) -> list[np.ndarray]:
        return _to_maps(self.network.run(convert_colour(patches, to_grey=False)))

    def submit_maps(self, frame: PatchSampler, region: Box) -> Pending[list[np.ndarray]]:
        return self.network.submit_region(frame, region, _to_maps)

    def announce_region(self, frame: PatchSampler, region: Box) -> None:
        if self.network.is_batched:
            self.submit_maps(frame, region)

    def extract_region(self, patch: np.ndarray, region: Box) -> RegionFeatures:
        """Return the features of a `patch_size` patch of the region."""
        return self._create_region_features(region, self.compute_maps(patch[None]))

    def submit_region(self, frame: PatchSampler, region: Box) -> Pending[RegionFeatures]:
        return self.network.submit_region(
            frame, region, lambda outputs: self._create_region_features(region, _to_maps(outputs))
        )

    def _create_region_features(self, region: Box, maps: list[np.ndarray]) -> RegionFeatures:
        return RegionFeatures(region, normalise_and_project(maps, True, [None] * len(maps)), self.shapes)


class DeepestLayer(Feature):
    """The last layer of a network whose other layers serve other components."""

    def __init__(self, network: DeepFeature) -> None:
        self._network = network
        self.patch_size = network.patch_size
        self.device = network.device
        self.shapes = network.shapes[-1:]

    def compute_maps(self, patches: np.ndarray) -> list[np.ndarray]:
        return self._network.compute_maps(patches)[-1:]

    def announce_region(self, frame: PatchSampler, region: Box) -> None:
        self._network.announce_region(frame, region)


def _to_maps(outputs: list[np.ndarray]) -> list[np.ndarray]:
    return [layer.swapaxes(0, 1) for layer in outputs]
