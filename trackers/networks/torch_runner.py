"""Networks on a GPU, run by torch."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import torch

from ..progress import ProgressCallback
from .batch import Request
from .device_crops import crop_on_device
from .network import Network

WARM_UP_RUN_COUNT = 3
MAX_BATCH_SIZE = 16
# CUDA allows one capture at a time in a process, and MPS is not thread-safe.
_device_lock = threading.Lock()


class TorchRunner:
    """A network on a device, in half precision unless that is the CPU. Safe to use from several threads.

    It raises MemoryError if the device's memory is full, and can be used again.
    """

    def __init__(self, network: Network, device: str, progress: ProgressCallback) -> None:
        module, self.shapes = network.build_module(progress)
        self._input_size = network.input_size
        self._device = torch.device(device)
        self._dtype = torch.float32 if device == "cpu" else torch.float16
        self._graphs: dict[tuple[torch.Size, ...], _CapturedModule] = {}
        with self._use_device():
            self._module = module.eval().requires_grad_(False).to(self._device, self._dtype)

    def run(self, *inputs: np.ndarray) -> list[np.ndarray]:
        """Return the network's float32 outputs for stacked inputs, with the batch as their first axis."""
        with self._use_device():
            outputs = self._run_batches(list(map(self._upload, inputs)))
        return [output.astype(np.float32) for output in outputs]

    def run_requests(self, image: np.ndarray, requests: Sequence[Request]) -> list[np.ndarray]:
        inputs = map(np.concatenate, zip(*(request.inputs for request in requests), strict=True))
        with self._use_device():
            patches = crop_on_device(image, requests, self._input_size, self._device)
            return self._run_batches([patches, *map(self._upload, inputs)])

    @contextmanager
    def _use_device(self) -> Iterator[None]:
        with _device_lock, torch.no_grad():
            try:
                yield
            except torch.OutOfMemoryError as error:
                self._graphs.clear()
                torch.cuda.empty_cache()
                raise MemoryError(
                    f"the device {self._device} is out of memory: close other programs that use it, "
                    "or set the tracker's device to cpu"
                ) from error

    def _upload(self, values: np.ndarray) -> torch.Tensor:
        tensor = torch.from_numpy(values)
        return tensor.to(self._device, self._dtype if tensor.is_floating_point() else None)

    def _run_batches(self, inputs: list[torch.Tensor]) -> list[np.ndarray]:
        batches = zip(*(each.split(MAX_BATCH_SIZE) for each in inputs), strict=True)
        outputs = [[output.cpu().numpy() for output in self._run_batch(batch)] for batch in batches]
        return list(map(np.concatenate, zip(*outputs, strict=True)))

    def _run_batch(self, inputs: Sequence[torch.Tensor]) -> list[torch.Tensor]:
        if self._device.type != "cuda":
            return self._module(*inputs)
        # A graph has one batch size. Powers of two keep the graphs few.
        count = len(inputs[0])
        capacity = 1 << (count - 1).bit_length()
        shapes = tuple(torch.Size((capacity, *each.shape[1:])) for each in inputs)
        if shapes not in self._graphs:
            examples = [each[:1].expand(shape).clone() for each, shape in zip(inputs, shapes, strict=True)]
            self._graphs[shapes] = _CapturedModule(self._module, examples)
        return self._graphs[shapes].replay(inputs)


class _CapturedModule:
    """A CUDA graph. Launching each kernel from Python would take longer than running it."""

    def __init__(self, module: torch.nn.Module, examples: list[torch.Tensor]) -> None:
        self._inputs = examples
        stream = torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            for _ in range(WARM_UP_RUN_COUNT):  # cuDNN must have run before a capture.
                module(*examples)
        self._graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(self._graph, stream=stream, capture_error_mode="thread_local"):
            self._outputs = [output.contiguous() for output in module(*examples)]

    def replay(self, inputs: Sequence[torch.Tensor]) -> list[torch.Tensor]:
        """The outputs are valid until the next call."""
        count = len(inputs[0])
        for buffer, values in zip(self._inputs, inputs, strict=True):
            buffer[:count] = values
        self._graph.replay()
        return [output[:count] for output in self._outputs]
