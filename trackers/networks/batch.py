"""Collects the network calls of all targets and scales on one image, so that a GPU runs them together."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from threading import Lock
from typing import Protocol

import numpy as np

from ..geometry import Box

ALIASING_STEP = 1.5
"""Above this many source pixels per patch pixel, one sample would skip pixels, so two are averaged."""


@dataclass(eq=False)
class Request:
    region: Box
    intensity_range: tuple[float, float]
    """The image's values that become 0 and 255."""
    inputs: tuple[np.ndarray, ...] = ()
    """The network's inputs after the patch, each as a batch of one."""
    outputs: list[np.ndarray] | None = None


class BatchRunner(Protocol):
    def run_requests(self, image: np.ndarray, requests: Sequence[Request]) -> list[np.ndarray]:
        """Return the network's outputs, with the requests as their first axis."""


class InferenceBatch:
    """Requests wait until the first of their outputs is needed. It is thread-safe."""

    def __init__(self, image: np.ndarray) -> None:
        self._image = image
        self._requests: defaultdict[BatchRunner, list[Request]] = defaultdict(list)
        self._lock = Lock()

    def add_request(self, runner: BatchRunner, request: Request) -> Callable[[], list[np.ndarray]]:
        """Return a function that gives the outputs. A region that was announced earlier runs only once."""
        with self._lock:
            requests = self._requests[runner]
            key = request.region, request.intensity_range
            equal = (each for each in requests if (each.region, each.intensity_range) == key)
            if request.inputs or not (announced := next(equal, None)):
                requests.append(request)
            else:
                request = announced
        return lambda: self._get_outputs(runner, request)

    def _get_outputs(self, runner: BatchRunner, request: Request) -> list[np.ndarray]:
        with self._lock:
            if request.outputs is None:
                shapes = _list_shapes(request)
                pending = [
                    r for r in self._requests[runner] if r.outputs is None and _list_shapes(r) == shapes
                ]
                outputs = runner.run_requests(self._image, pending)
                for index, each in enumerate(pending):
                    each.outputs = [output[index : index + 1] for output in outputs]
        assert request.outputs is not None
        # Callers normalise in place, and two targets may share a request.
        return [output.astype(np.float32) for output in request.outputs]


def _list_shapes(request: Request) -> list[tuple[int, ...]]:
    return [each.shape for each in request.inputs]
