"""A network on its device, applied to regions of a frame."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..geometry import Box
from ..networks.batch import Request
from ..networks.devices import select_device
from ..networks.network import Network, load_once
from ..progress import ProgressCallback, ignore_progress
from ..runtime.executor import submit_inference
from .patch_sampler import PatchSampler, convert_colour

type Pending[Value] = Callable[[], Value]
"""Waits for an inference, and returns its result. Call it once."""


class LoadedNetwork:
    def __init__(self, network: Network, device: str, progress: ProgressCallback = ignore_progress) -> None:
        self.network = network
        self.device = select_device(device, network.gains_from_gpu())
        self._runner = load_once(
            (network.get_cache_key(), self.device), lambda: create_runner(network, self.device, progress)
        )
        self.shapes = self._runner.shapes
        self.is_batched = hasattr(self._runner, "run_requests")
        """Whether `submit_region` only queues its work, to run with that of other targets."""

    def __reduce__(self) -> tuple:
        """The trackers of a process share the runner, so a pickle holds only the network's description."""
        return LoadedNetwork, (self.network, self.device)

    def run(self, *inputs: np.ndarray) -> list[np.ndarray]:
        return self._runner.run(*inputs)

    def submit_region[Value](
        self,
        frame: PatchSampler,
        region: Box,
        convert: Callable[[list[np.ndarray]], Value],
        *inputs: np.ndarray,
    ) -> Pending[Value]:
        """Apply the network to the region's patch and `inputs`, and `convert` to its batch of one."""
        if self.is_batched:
            get_outputs = frame.batch.add_request(
                self._runner, Request(region, frame.intensity_range, inputs)
            )
            return lambda: convert(get_outputs())
        patches = frame.extract_patches([region], self.network.input_size)
        return submit_inference(
            lambda: convert(self.run(convert_colour(patches, to_grey=False), *inputs))
        ).result


def create_runner(network: Network, device: str, progress: ProgressCallback) -> Any:
    if device == "cpu":
        from ..networks.onnx_runner import OnnxRunner

        return OnnxRunner(network, progress)
    from ..networks.torch_runner import TorchRunner

    return TorchRunner(network, device, progress)
