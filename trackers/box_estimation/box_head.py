"""The network that segments the target in score maps, and regresses its box."""

import torch
from torch import nn
from torch.nn import functional

from ..networks.saved_network import SavedNetwork
from .score_maps import CHANNELS, CONTEXT_FACTOR, FINE_CHANNELS, MAP_SIZE

GRID_SIZE = MAP_SIZE // 2
"""The cells that vote for the box's edges."""


def _create_layer(inputs: int, outputs: int, stride: int = 1, size: int = 3) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, size, stride, (size - 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


def _upsample(maps: torch.Tensor) -> torch.Tensor:
    return functional.interpolate(maps, scale_factor=2.0)


class BoxHead(SavedNetwork):
    """A U-Net. See `forward` for its outputs."""

    title = "the box head"
    cell_edges: torch.Tensor

    def __init__(self) -> None:
        super().__init__()
        self.stem = _create_layer(FINE_CHANNELS, 16, 2, 4)
        self.down_16 = nn.Sequential(_create_layer(16 + CHANNELS, 32, 2), _create_layer(32, 32))
        self.down_8 = nn.Sequential(_create_layer(32, 48, 2), _create_layer(48, 48))
        self.down_4 = nn.Sequential(_create_layer(48, 64, 2), _create_layer(64, 64))
        self.summarise = nn.Sequential(nn.Flatten(), nn.Linear(64 * 4 * 4, 64), nn.ReLU())
        self.broadcast = nn.Linear(64, 48 * 4 * 4)
        self.reduce_4 = nn.Conv2d(64, 48, 1)
        self.up_8 = nn.Sequential(_create_layer(48, 48), nn.Conv2d(48, 32, 1))
        self.up_16 = _create_layer(32, 32)
        self.votes = nn.Conv2d(32, 8, 1)
        self.reduce_16 = nn.Conv2d(32, 16, 1)
        self.up_32 = nn.Sequential(_create_layer(16, 8), nn.Conv2d(8, 4, 1), nn.PixelShuffle(2))
        self.scores = nn.Sequential(nn.Linear(64 + 32, 64), nn.ReLU(), nn.Linear(64, 2))
        positions = ((torch.arange(GRID_SIZE) + 0.5) / GRID_SIZE - 0.5) * CONTEXT_FACTOR
        x, y = torch.meshgrid(positions, positions, indexing="xy")
        self.register_buffer("cell_edges", torch.stack([x, y, x, y]).flatten(1), persistent=False)

    def forward(self, coarse: torch.Tensor, fine: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """Return the edges, the scores and the mask for a batch of HeadInput.

        The edges are the left, top, right and bottom, in sizes of the input's box and from its centre.
        The scores are logits of the IoU of those edges with the target's, and of its visibility.
        The mask is (FINE_SIZE, FINE_SIZE) logits.
        """
        maps_32 = self.stem(fine)
        maps_16 = self.down_16(torch.cat([maps_32, coarse], dim=1))
        maps_8 = self.down_8(maps_16)
        maps_4 = self.down_4(maps_8)
        summary = self.summarise(maps_4)
        maps_4 = self.reduce_4(maps_4) + self.broadcast(summary).view(-1, 48, 4, 4)
        maps_8 = self.up_8(maps_8 + _upsample(maps_4))
        maps_16 = self.up_16(maps_16 + _upsample(maps_8))
        mask = self.up_32(maps_32 + _upsample(self.reduce_16(maps_16)))[:, 0]

        # Each cell gives each edge a weight and an offset from itself.
        logits, offsets = self.votes(maps_16).flatten(2).chunk(2, dim=1)
        edges = ((2 * logits).softmax(dim=2) * (self.cell_edges + 0.2 * offsets)).sum(dim=2)
        scores = self.scores(torch.cat([summary, maps_16.mean(dim=(2, 3))], dim=1))
        return edges, scores, mask
