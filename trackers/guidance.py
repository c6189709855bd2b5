"""What the scene tells one tracker about the next frame."""

from typing import NamedTuple

from .geometry import Box


class Guidance(NamedTuple):
    centre: tuple[float, float] | None = None
    """Where to search, in pixels. None leaves that to the tracker."""
    is_occluded: bool = False
    """If true, the tracker reports its local peak, but keeps its size and learns nothing."""
    distractors: tuple[Box, ...] = ()
    """The boxes of other targets, which a search for this one must not accept."""


NO_GUIDANCE = Guidance()
