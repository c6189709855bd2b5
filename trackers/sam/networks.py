"""The three networks of a SAM 2.1 checkpoint. Only building one imports torch."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, NamedTuple

import numpy as np

from ..networks.download import WEIGHTS_FILE
from ..networks.map_shape import MapShape
from ..networks.network import Network, identify_file
from ..progress import ProgressCallback

if TYPE_CHECKING:
    import torch

DEFAULT_CHECKPOINT = "facebook/sam2.1-hiera-tiny"
DEFAULT_CROP_SIZE = 224
"""In pixels. The image encoder's windows tile its multiples without padding."""
PROMPT_CROP_SIZE = 448
"""A box or a click has no memory to rely on, and needs more detail."""
FEATURE_STRIDE = 16
FEATURE_CHANNELS = 256
TOKEN_CHANNELS = 64


class SamOutput(NamedTuple):
    """For one crop."""

    logits: np.ndarray
    """(candidates, size, size), at a quarter of the crop's resolution. A mask is where they are positive."""
    ious: np.ndarray
    """(candidates,) predicted IoUs with the object."""
    pointers: np.ndarray
    """(candidates, FEATURE_CHANNELS) descriptions of the object."""
    object_logit: np.ndarray
    """Positive if the object is visible."""
    features: np.ndarray
    """(FEATURE_CHANNELS, cells, cells) of the image alone."""

    @classmethod
    def from_batch(cls, outputs: list[np.ndarray]) -> SamOutput:
        return cls(*(output[0] for output in outputs))


@dataclass(frozen=True)
class _SamNetwork(Network):
    checkpoint: str
    """A repository of the Hugging Face hub, or a directory."""
    input_size: int

    module_name: ClassVar[str]

    def get_cache_key(self) -> str:
        directory = self._get_directory()
        return f"{self!r} {identify_file(directory / WEIGHTS_FILE)}" if directory else repr(self)

    def gains_from_gpu(self) -> bool:
        return True

    def build_module(self, progress: ProgressCallback) -> tuple[torch.nn.Module, tuple[MapShape, ...]]:
        from . import modules

        model = modules.load_model(self.checkpoint, self._get_directory(), self.input_size, progress)
        return getattr(modules, self.module_name)(model), ()

    def _get_directory(self) -> Path | None:
        """Return None if `checkpoint` is no directory and has the form owner/name."""
        path = Path(self.checkpoint).expanduser()
        is_repository = re.fullmatch(r"\w[\w.-]*/[\w.-]+", self.checkpoint) and not path.is_dir()
        return None if is_repository else path


class PromptNetwork(_SamNetwork):
    """Its inputs are a patch, (count, 2) points x, y in the patch's pixel indices, and their labels."""

    module_name = "PromptModule"
    variable_length_inputs = (1, 2)

    def create_examples(self) -> tuple[np.ndarray, ...]:
        return *super().create_examples(), np.zeros((1, 3, 2), np.float32), np.ones((1, 3), np.int64)


class MemoryNetwork(_SamNetwork):
    """Its inputs are a SamOutput's features, and the mask's probabilities at the crop's resolution."""

    module_name = "MemoryModule"

    def create_examples(self) -> tuple[np.ndarray, ...]:
        size, cell_count = self.input_size, self.input_size // FEATURE_STRIDE
        shapes = (1, FEATURE_CHANNELS, cell_count, cell_count), (1, size, size)
        return tuple(np.zeros(shape, np.float32) for shape in shapes)


@dataclass(frozen=True)
class TrackingNetwork(_SamNetwork):
    """Its inputs are a patch and `SamMemory.create_inputs`."""

    entry_count: int

    module_name = "TrackingModule"

    def create_examples(self) -> tuple[np.ndarray, ...]:
        token_count = (self.input_size // FEATURE_STRIDE) ** 2
        return (
            *super().create_examples(),
            np.zeros((1, self.entry_count, token_count, TOKEN_CHANNELS), np.float32),
            np.zeros((1, self.entry_count, FEATURE_CHANNELS), np.float32),
            np.zeros((1, self.entry_count), np.int64),
        )
