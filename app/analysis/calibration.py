"""Conversion of pixels to physical units, and of playback time to capture time."""

import math
from dataclasses import dataclass

import numpy as np

from .plane import Plane

Point = tuple[float, float]
PIXEL_UNIT = "px"


@dataclass(frozen=True)
class Calibration:
    """A scale and an origin. Calibrated x points right and y up, or they follow the sides of `plane`."""

    units_per_pixel: float
    """With a `plane`, the mean over its rectangle."""
    unit: str = "m"
    origin: Point = (0.0, 0.0)
    """In image coordinates."""
    plane: Plane | None = None

    def __post_init__(self) -> None:
        if not 0 < self.units_per_pixel < math.inf:
            raise ValueError(f"the length of a pixel must be above zero, not {self.units_per_pixel:g}")
        if not all(map(math.isfinite, self.origin)):
            raise ValueError(f"the origin must be two finite numbers, not {self.origin}")
        if self.plane and np.isnan(self.plane.transform_points(self.origin)).any():
            raise ValueError("the origin {:g},{:g} is beyond the plane's horizon".format(*self.origin))

    @classmethod
    def from_plane(cls, plane: Plane, unit: str, origin: Point | None = None) -> Calibration:
        """`origin` defaults to the plane's first corner."""
        return cls(plane.mean_pixel_length, unit, origin or plane.corners[0], plane)

    @classmethod
    def from_line(cls, start: Point, end: Point, length: float, unit: str, origin: Point) -> Calibration:
        """Create a calibration from a line in image coordinates whose physical `length` is known."""
        length_px = math.dist(start, end)
        if length_px < 1:
            raise ValueError(f"the calibration line must be at least one pixel long, not {length_px:g}")
        if not 0 < length < math.inf:
            raise ValueError(f"the line's length must be above zero, not {length:g}")
        return cls(length / length_px, unit, origin)

    def transform_points(self, pixels: np.ndarray) -> np.ndarray:
        """Return (..., 2) image coordinates as calibrated coordinates. NaN beyond a plane's horizon."""
        if self.plane:
            return self.plane.transform_points(pixels) - self.plane.transform_points(self.origin)
        return np.subtract(pixels, self.origin) * (self.units_per_pixel, -self.units_per_pixel)

    def get_pixel_length(self, pixel: np.ndarray) -> float:
        """Return the physical width of the pixel at image coordinates `pixel`."""
        return math.dist(self.transform_points(pixel), self.transform_points(np.add(pixel, (1, 0))))


def compute_capture_times(times: np.ndarray, capture_fps: float | None) -> np.ndarray:
    """Return the capture times of frames with playback `times`. Without `capture_fps` they are the same.

    A frame that is missing from the file still leaves its gap.
    """
    if capture_fps is None:
        return times
    if not 0 < capture_fps < math.inf:
        raise ValueError(f"the capture rate must be above zero, not {capture_fps:g}")
    if len(times) < 2:
        return times
    return count_periods(times) / capture_fps


def count_periods(times: np.ndarray) -> np.ndarray:
    """Return the number of frame periods from the first of two or more `times` to each."""
    intervals = np.diff(times)
    return np.r_[0, np.rint(intervals / np.median(intervals)).clip(min=1).cumsum()].astype(int)
