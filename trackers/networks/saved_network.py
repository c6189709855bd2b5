"""A network of the project's own, whose weights are one safetensors file."""

from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save

from ..errors import WeightsUnavailable


class SavedNetwork(torch.nn.Module):
    title: str

    def load_weights(self, file: Path) -> None:
        try:
            self.load_state_dict(load_file(file))
        except (OSError, SafetensorError) as error:
            raise WeightsUnavailable(f"cannot read {file} as safetensors weights: {error}") from None
        except RuntimeError:
            raise WeightsUnavailable(f"{file} does not hold the weights of {self.title}") from None

    def serialise_weights(self) -> bytes:
        return save({key: value.contiguous() for key, value in self.state_dict().items()})
