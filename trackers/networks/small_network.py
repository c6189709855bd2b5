"""The network of the cfnet tracker."""

import torch

from .map_shape import MapShape
from .saved_network import SavedNetwork

CHANNELS = 32
STRIDE = 4
# In grey levels. It keeps the noise of a blank patch from being raised to full contrast.
CONTRAST_FLOOR = 8.0


class SmallNetwork(SavedNetwork):
    """Three convolutions from uint8 BGR patches to cells of about unit length, for any lighting."""

    title = "the cfnet network"

    def __init__(self) -> None:
        super().__init__()
        self.edges = torch.nn.Conv2d(3, 16, 5, stride=2, padding=2)
        self.parts = torch.nn.Conv2d(16, CHANNELS, 3, padding=1)
        self.context = torch.nn.Conv2d(CHANNELS, CHANNELS, 3, padding=2, dilation=2)

    def forward(self, patches: torch.Tensor) -> list[torch.Tensor]:
        pixels = patches.to(self.edges.weight.dtype)
        pixels = pixels - pixels.mean(dim=(1, 2, 3), keepdim=True)
        pixels = pixels / (pixels.abs().mean(dim=(1, 2, 3), keepdim=True) + CONTRAST_FLOOR)
        edges = torch.nn.functional.avg_pool2d(self.edges(pixels.permute(0, 3, 1, 2)).relu(), 2)
        parts = self.parts(edges)
        maps = parts + self.context(parts.relu())
        return [maps * (maps.square().sum(dim=1, keepdim=True) + 1).rsqrt()]

    def get_shapes(self, patch_size: int) -> tuple[MapShape, ...]:
        # A cell averages convolutions that are centred on its pixels 0 and 2.
        return (MapShape("learned", CHANNELS, patch_size // STRIDE, first_centre=1.5 / STRIDE, is_deep=True),)
