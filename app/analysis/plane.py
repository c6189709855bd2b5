"""A plane in perspective, defined by a rectangle of known size."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from .homography import apply_homography, compute_cross_product

MIN_CORNER_OFFSET_PX = 1.0
"""The minimum distance of a corner from the line through its two neighbours."""
MAX_GRID_CELLS = 10
"""Along the rectangle's longer side."""


@dataclass(frozen=True)
class Plane:
    corners: tuple[tuple[float, float], ...]
    """The image coordinates of (0, 0), (width, 0), (width, height) and (0, height)."""
    size: tuple[float, float]
    """The rectangle's physical width and height."""

    def __post_init__(self) -> None:
        if not all(0 < length < math.inf for length in self.size):
            raise ValueError(
                "the plane's width and height must be above zero, not {:g},{:g}".format(*self.size)
            )
        check_corners(self.corners)

    @cached_property
    def homography(self) -> np.ndarray:
        """(3, 3) from plane coordinates to image coordinates."""
        origin, x_corner, far_corner, y_corner = np.column_stack([self.corners, np.ones(4)])
        x_weight, y_weight, origin_weight = np.linalg.solve(
            np.column_stack([x_corner, y_corner, -origin]), far_corner
        )
        origin = origin * origin_weight
        x_axis = (x_corner * x_weight - origin) / self.size[0]
        y_axis = (y_corner * y_weight - origin) / self.size[1]
        return np.column_stack([x_axis, y_axis, origin])

    @property
    def mean_pixel_length(self) -> float:
        """The square root of the rectangle's physical area over its area in the image."""
        corners = np.array(self.corners)
        area_px = abs(compute_cross_product(corners[2] - corners[0], corners[3] - corners[1])) / 2
        return math.sqrt(math.prod(self.size) / area_px)

    def transform_points(self, pixels: ArrayLike) -> np.ndarray:
        """Return (..., 2) image coordinates as plane coordinates. NaN beyond the plane's horizon."""
        return apply_homography(np.linalg.inv(self.homography), pixels)

    def compute_grid_lines(self) -> tuple[np.ndarray, float]:
        """Return the (lines, 2, 2) end points in the image of a square grid, and its physical spacing."""
        width, height = self.size
        min_spacing = max(self.size) / MAX_GRID_CELLS
        power = 10.0 ** math.floor(math.log10(min_spacing))
        spacing = next(factor * power for factor in (1, 2, 5, 10) if factor * power > 0.999 * min_spacing)
        xs, ys = ([*np.arange(0, 0.999 * length, spacing), length] for length in self.size)
        lines = [((x, 0), (x, height)) for x in xs] + [((0, y), (width, y)) for y in ys]
        return apply_homography(self.homography, lines), spacing


def check_corners(corners: ArrayLike) -> None:
    """Raise ValueError unless `corners` are a convex quadrilateral, as the image of a rectangle is."""
    points = np.asarray(corners, float)
    if points.shape != (4, 2) or not np.isfinite(points).all():
        raise ValueError("a plane needs four corners with finite coordinates")
    previous, following = np.roll(points, 1, axis=0), np.roll(points, -1, axis=0)
    turns = compute_cross_product(points - previous, following - points)
    is_degenerate = np.abs(turns) <= MIN_CORNER_OFFSET_PX * np.hypot(*(following - previous).T)
    if is_degenerate.any():
        raise ValueError(
            f"corner {is_degenerate.argmax() + 1} of the plane coincides or is collinear with its neighbours"
        )
    positive_count = np.count_nonzero(turns > 0)
    if positive_count == 2:
        raise ValueError("the plane's sides cross: give its corners in order around the rectangle")
    if positive_count % 2:
        raise ValueError("the plane's corners are not convex, so they cannot be those of a rectangle")
