"""The public interface of selection by clicks. Importing it loads no network and no kernel."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .base import validate_image
from .geometry import Box, validate_box
from .mask import Mask
from .progress import ProgressCallback, ignore_progress

MAX_CLICK_COUNT = 64


class Click(NamedTuple):
    x: float
    y: float
    is_inside: bool = True
    """False removes the part at this point."""


class ObjectSelector:
    """Its constructor loads SAM 2.1, or raises WeightsUnavailable. `checkpoint` is as eco-sam's."""

    def __init__(
        self, checkpoint: str = "", device: str = "auto", on_progress: ProgressCallback = ignore_progress
    ) -> None:
        from .sam.selection import ClickSegmenter

        self._segmenter = ClickSegmenter(checkpoint, device, on_progress)

    def select_object(
        self, image: np.ndarray, clicks: Sequence[Click], box: Box | None = None, view: Box | None = None
    ) -> Mask | None:
        """Return None if no object is found. It is in `box` if that is given, and otherwise in `view`."""
        size = validate_image(image)
        bounds = Box(0, 0, *size)
        clicks = [Click(*click) for click in clicks]
        _validate_clicks(clicks, bounds, has_box=box is not None)
        box = None if box is None else validate_box(box, *size)
        return self._segmenter.segment_clicks(image, clicks, box, Box(*view or bounds))


def _validate_clicks(clicks: list[Click], bounds: Box, has_box: bool) -> None:
    if len(clicks) > MAX_CLICK_COUNT:
        raise ValueError(f"{len(clicks)} clicks are over the limit of {MAX_CLICK_COUNT}")
    if not (has_box or any(click.is_inside for click in clicks)):
        raise ValueError("a selection needs a box, or a click inside the object")
    for x, y, _ in clicks:
        if not (0 <= x <= bounds.w and 0 <= y <= bounds.h):
            raise ValueError(f"the click {x:g},{y:g} is outside the {bounds.w}x{bounds.h} image")
