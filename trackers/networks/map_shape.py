"""The dimensions of a feature map."""

from dataclasses import dataclass


@dataclass(frozen=True)
class MapShape:
    name: str
    channels: int
    size: int
    reduced_channels: int | None = None
    """The number of channels after the projection."""
    first_centre: float = 0.5
    """The centre of the first cell, in cells from the patch's edge."""
    is_deep: bool = False
