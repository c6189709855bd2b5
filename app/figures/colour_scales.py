"""Colour maps, and the ranges of values that they span. Colours are BGR, as OpenCV's are."""

from functools import cache
from typing import Literal, NamedTuple

import cv2
import numpy as np

ColourMapName = Literal["inferno", "viridis", "diverging"]


class ColourScale(NamedTuple):
    colour_map: ColourMapName
    low: float
    high: float
    label: str = ""
    ends_at_peak: bool = False
    gamma: float = 1.0
    """Below 1, it brightens small values."""

    @classmethod
    def up_to_peak(cls, values: np.ndarray, label: str) -> ColourScale:
        """Return the scale from 0 to the maximum of `values`, on which a weak peak is as bright as any."""
        peak = float(values.max())
        return cls("inferno", 0.0 if peak > 0 else float(values.min()), peak, label, ends_at_peak=True)

    def render(self, values: np.ndarray) -> np.ndarray:
        fractions = (values - self.low) / (self.high - self.low or 1)
        if self.gamma != 1:
            fractions = fractions.clip(0) ** self.gamma
        return get_colour_table(self.colour_map).take(quantise_fractions(fractions), axis=0)


def quantise_fractions(fractions: np.ndarray) -> np.ndarray:
    return (fractions.clip(0, 1) * 255).astype(np.uint8)


@cache
def get_colour_table(name: ColourMapName) -> np.ndarray:
    """Return (256, 3) uint8 colours. The diverging map is blue below its centre and orange above."""
    if name != "diverging":
        colour_map = cv2.COLORMAP_INFERNO if name == "inferno" else cv2.COLORMAP_VIRIDIS
        return cv2.applyColorMap(np.arange(256, dtype=np.uint8), colour_map).reshape(256, 3)
    stops = np.array([(255, 235, 190), (235, 130, 40), (22, 18, 16), (30, 110, 235), (170, 235, 255)])
    levels = (0, 80, 127, 175, 255)
    channels = [np.interp(np.arange(256), levels, channel) for channel in stops.T]
    return np.column_stack(channels).astype(np.uint8)
