"""What a tracker reports: a result for each frame and, on request, a copy of its internals."""

from dataclasses import dataclass, field
from enum import Flag, StrEnum, auto

import numpy as np

from .geometry import Box, RotatedBox
from .mask import Mask


class State(StrEnum):
    TRACKED = "tracked"
    UNCERTAIN = "uncertain"
    LOST = "lost"


@dataclass(frozen=True, slots=True)
class Result:
    box: Box
    """The best estimate, also while the target is lost."""
    confidence: float
    """From 0 to 1."""
    state: State
    mask: Mask | None = None
    rotated_box: RotatedBox | None = None
    """Both are None without the parameter `masks`, and while the target is lost."""
    heading: float | None = None
    """The target's orientation in degrees, clockwise on screen. It is continuous, so it passes 360.

    It starts along the first mask's long axis, or at 0 without masks. None if the tracker has no estimate.
    """


class Detail(Flag):
    """The fields of an Inspection that take time to compute."""

    NONE = 0
    RESPONSE = auto()
    FILTERS = auto()
    SAMPLES = auto()
    FEATURES = auto()
    MASK = auto()
    ALL = RESPONSE | FILTERS | SAMPLES | FEATURES | MASK


@dataclass(frozen=True, slots=True)
class FilterView:
    """The filter of one feature block in the spatial domain, not mirrored, centred on the target."""

    name: str
    channels: np.ndarray
    """(channels, size, size)."""
    regulariser: np.ndarray | None = None
    """(size, size) penalty over the same region; for a constrained filter, 1 where it must be zero."""
    region_size: tuple[float, float] | None = None
    """The width and height in pixels that the filter covers. None if they are those of the search region."""

    @property
    def energy(self) -> np.ndarray:
        return np.square(self.channels).sum(axis=0)


@dataclass(frozen=True, slots=True)
class Inspection:
    """A copy of a tracker's internals. A field that it lacks, or that was not requested, is None or empty."""

    search_area: Box
    """The last search region, in pixels. It may extend beyond the image."""
    searching: bool = False
    """Whether the target is lost and the tracker is searching for it elsewhere."""
    timings: dict[str, float] = field(default_factory=dict)
    """Seconds spent in each stage of the last update."""
    scale_factors: np.ndarray | None = None
    """(scales,) ascending scale factors that were evaluated, centred on 1."""
    scale_scores: np.ndarray | None = None

    response: np.ndarray | None = None
    """(size, size) scores, near 1 on a perfect match, whose pixels tile `search_area` exactly."""
    branch_responses: dict[str, np.ndarray] = field(default_factory=dict)
    """Where several filters are fused into `response`, the response of each, by name."""
    fusion_weights: dict[str, float] = field(default_factory=dict)

    filters: tuple[FilterView, ...] = ()

    sample_weights: np.ndarray | None = None
    """(samples,) weights that sum to 1."""
    sample_frames: np.ndarray | None = None
    """(samples,) the update, counted from 0 at `init`, in which each sample last changed."""
    sample_priors: np.ndarray | None = None
    """(samples,) where weights are learned, what they would be from age alone."""
    sample_thumbnails: np.ndarray | None = None
    """(samples, size, size, 3) uint8 BGR: the mean image of each mixture component."""

    feature_image: np.ndarray | None = None
    """(size, size, 3) uint8: three principal components of the deep features over `search_area`."""

    mask_probability: np.ndarray | None = None
    """(size, size) from 0 to 1: that a pixel of `mask_area` belongs to the target."""
    mask_area: Box | None = None
    mask_patch: np.ndarray | None = None
    """(size, size, 3) uint8 BGR: the image over `mask_area`."""
