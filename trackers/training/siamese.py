"""A network, the filter layer and a loss as one model, in the forms of CFNet and CFCF."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import save

from ..configs import ccot, cfnet
from ..configs.base import BoxTrackerConfig
from ..features.feature import MEAN_SQUARE_FLOOR, MapShape
from ..networks.backbone import Backbone, parse_strides
from ..networks.small_network import SmallNetwork
from ..progress import ProgressCallback
from .filter_layer import FilterLayer
from .losses import LOSSES

# In cells. The grid of a deep layer cannot represent a narrower peak.
MIN_LABEL_WIDTH_CELLS = 0.75
# λ for series coefficients: of cells of unit length, and of maps of unit mean square.
CFNET_REGULARISATION = 1e-5
CFCF_REGULARISATION = 1e-3


def normalise_root_mean_square(maps: torch.Tensor) -> torch.Tensor:
    """The differentiable form of the encoder's normalisation, for (patches, channels, size, size) maps."""
    return maps * (maps.square().mean(dim=(1, 2, 3), keepdim=True) + MEAN_SQUARE_FLOOR).rsqrt()


class Siamese(torch.nn.Module, ABC):
    """Learns a filter on each exemplar, and computes the loss of its response on the search region.

    `config` is that of the tracker that will use the features. It defines the patches of `patch_size` pixels.
    """

    def __init__(
        self,
        config: BoxTrackerConfig,
        patch_size: int,
        shapes: Sequence[MapShape],
        regularisation: float,
        loss: str,
    ) -> None:
        super().__init__()
        self.config = config
        self.patch_size = patch_size
        self.loss = LOSSES[loss]()
        self.filters = torch.nn.ModuleList(
            FilterLayer(
                shape.size, max(config.label_periods, MIN_LABEL_WIDTH_CELLS / shape.size), regularisation
            )
            for shape in shapes
        )

    @abstractmethod
    def extract_features(self, patches: torch.Tensor) -> list[torch.Tensor]: ...

    @abstractmethod
    def serialise_weights(self) -> bytes:
        """The safetensors file that the tracker's `weights` parameter takes."""

    def forward(self, exemplars: torch.Tensor, searches: torch.Tensor, shifts: torch.Tensor) -> torch.Tensor:
        """The mean loss over pairs and layers. `shifts` are the target's offsets, in periods."""
        layers = zip(self.filters, self.extract_features(torch.cat([exemplars, searches])), strict=True)
        losses = [self.loss(layer(*maps.chunk(2)), shifts, layer.label_width) for layer, maps in layers]
        return torch.stack(losses).mean()


class Cfnet(Siamese):
    """The small network, from scratch or from a file of `weights`."""

    def __init__(self, loss: str, weights: str) -> None:
        config = cfnet.Cfnet()
        network = SmallNetwork()
        super().__init__(
            config, cfnet.PATCH_SIZE, network.get_shapes(cfnet.PATCH_SIZE), CFNET_REGULARISATION, loss
        )
        self.network = network
        if weights:
            network.load_weights(Path(weights))

    def extract_features(self, patches: torch.Tensor) -> list[torch.Tensor]:
        return self.network(patches)

    def serialise_weights(self) -> bytes:
        return self.network.serialise_weights()


class Cfcf(Siamese):
    """CFCF: Gundogdu and Alatan, TIP 2018. The layers of a backbone, normalised as in C-COT."""

    def __init__(self, loss: str, weights: str, name: str, layers: str, progress: ProgressCallback) -> None:
        config = ccot.Ccot()
        backbone = Backbone(
            name or config.backbone, parse_strides(layers or config.layers), ccot.PATCH_SIZE, weights
        )
        # It stays in evaluation mode, because batches this small would corrupt its batch statistics.
        network, shapes = backbone.build_module(progress)
        super().__init__(config, ccot.PATCH_SIZE, shapes, CFCF_REGULARISATION, loss)
        self.network = network
        self._metadata = {"backbone": backbone.name}
        if weights:
            with safe_open(weights, "pt") as stored:
                self._metadata["backbone"] = (stored.metadata() or {}).get("backbone", backbone.name)

    def extract_features(self, patches: torch.Tensor) -> list[torch.Tensor]:
        return list(map(normalise_root_mean_square, self.network(patches)))

    def serialise_weights(self) -> bytes:
        tensors = self.network.get_submodule("body").state_dict()
        return save({key: value.contiguous() for key, value in tensors.items()}, self._metadata)
