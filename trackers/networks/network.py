"""The description of a network, which does not import torch until the network is built."""

import hashlib
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from ..errors import WeightsUnavailable
from ..progress import ProgressCallback
from .map_shape import MapShape

if TYPE_CHECKING:
    import torch

RESOURCES = Path(__file__).parents[2] / "resources"

_load_lock = threading.Lock()
_loaded: dict[Hashable, Any] = {}


class Network(ABC):
    """A hashable description of a network at one input size."""

    input_size: int
    variable_length_inputs: ClassVar[tuple[int, ...]] = ()
    """The indices of the inputs whose second axis may differ from the example's."""

    @abstractmethod
    def get_cache_key(self) -> str:
        """Return text that changes whenever the network's output would. It names the cached export."""

    @abstractmethod
    def build_module(self, progress: ProgressCallback) -> tuple[torch.nn.Module, tuple[MapShape, ...]]:
        """Return the module, from inputs like the example to a list of (patches, channels, size, size)."""

    def gains_from_gpu(self) -> bool:
        """Whether a GPU saves more time than the transfers to it and back take."""
        return False

    def create_examples(self) -> tuple[np.ndarray, ...]:
        """Return a batch of one for each of the module's inputs: by default, a BGR patch."""
        return (np.zeros((1, self.input_size, self.input_size, 3), np.uint8),)


def load_once(key: Hashable, load: Callable[[], Any]) -> Any:
    """Return the result of `load`, which is called once per `key` for all trackers of a process."""
    with _load_lock:
        if key not in _loaded:
            _loaded[key] = load()
        return _loaded[key]


def identify_file(path: str | Path) -> str:
    """Return text that changes whenever the weights file does, without reading it."""
    try:
        file = Path(path).expanduser().resolve()
        status = file.stat()
    except OSError as error:
        raise WeightsUnavailable(f"cannot read the weights {path}: {error.strerror}") from None
    return f"{file} {status.st_size} {status.st_mtime_ns}"


def hash_weights(file: Path) -> str:
    try:
        return hashlib.sha256(file.read_bytes()).hexdigest()
    except OSError as error:
        raise WeightsUnavailable(f"cannot read the weights {file}: {error.strerror}") from None
