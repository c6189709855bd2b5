"""Correlation-filter trackers: `create` one, `init` it on a box, `update` it with each frame."""

from .base import Tracker
from .errors import WeightsUnavailable
from .geometry import Box, RotatedBox
from .mask import Mask
from .multi_tracker import MultiTracker
from .object_selector import Click, ObjectSelector
from .opencv_tracker import OpenCVTracker
from .parameters import Parameter
from .registry import (
    DEFAULT_TRACKER,
    create,
    describe,
    get_algorithm_version,
    is_point_tracker,
    names,
    summary,
    warm_up,
)
from .results import Detail, FilterView, Inspection, Result, State

__all__ = [
    "DEFAULT_TRACKER",
    "Box",
    "Click",
    "Detail",
    "FilterView",
    "Inspection",
    "Mask",
    "MultiTracker",
    "ObjectSelector",
    "OpenCVTracker",
    "Parameter",
    "Result",
    "RotatedBox",
    "State",
    "Tracker",
    "WeightsUnavailable",
    "create",
    "describe",
    "get_algorithm_version",
    "is_point_tracker",
    "names",
    "summary",
    "warm_up",
]
