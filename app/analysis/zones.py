"""Named regions of the scene, and occupancy maps."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from ...trackers.runtime.jit import kernel
from .calibration import Point
from .homography import compute_cross_product

MAX_ZONES = 400
MAX_VERTICES = 1000
CIRCLE_VERTEX_COUNT = 96
NO_ZONE = -1


class ZoneShape(StrEnum):
    RECTANGLE = "rectangle"
    CIRCLE = "circle"
    POLYGON = "polygon"


@dataclass(frozen=True)
class Zone:
    name: str
    points: tuple[Point, ...]
    """In scene pixels: a circle's centre, a rectangle's opposite corners, or a polygon's vertices."""
    radius: float | None = None
    """Only a circle has one."""

    def __post_init__(self) -> None:
        if not self.name.strip():
            raise ValueError("a zone needs a name")
        if not self.points or (len(self.points) == 1) != (self.radius is not None):
            raise ValueError(f"zone {self.name!r} needs a centre and a radius, or at least two points")
        if len(self.points) > MAX_VERTICES:
            raise ValueError(f"zone {self.name!r} is over the limit of {MAX_VERTICES} vertices")
        if self.radius is not None and not self.radius > 0:
            raise ValueError(f"the radius of zone {self.name!r} must be above zero, not {self.radius:g}")
        if not np.isfinite(self.outline).all():
            raise ValueError(f"the coordinates of zone {self.name!r} must be finite")
        if self.shape is ZoneShape.POLYGON and _has_crossing_sides(self.outline):
            raise ValueError(f"the sides of zone {self.name!r} cross: give its vertices in order around it")
        if self.area == 0:
            raise ValueError(f"zone {self.name!r} has no area")

    @classmethod
    def from_numbers(cls, name: str, numbers: Sequence[float]) -> Zone:
        """`numbers` are X,Y,RADIUS, or the X,Y of two or more points."""
        if len(numbers) == 3:
            return cls(name, ((numbers[0], numbers[1]),), numbers[2])
        if len(numbers) < 4 or len(numbers) % 2:
            raise ValueError(
                f"zone {name!r} has {len(numbers)} numbers: expected X,Y,RADIUS for a circle, "
                "X1,Y1,X2,Y2 for a rectangle, or three or more points for a polygon"
            )
        return cls(name, tuple(zip(numbers[::2], numbers[1::2], strict=True)))

    @property
    def shape(self) -> ZoneShape:
        return {1: ZoneShape.CIRCLE, 2: ZoneShape.RECTANGLE}.get(len(self.points), ZoneShape.POLYGON)

    @property
    def outline(self) -> np.ndarray:
        """(vertices, 2) the border as a polygon."""
        if self.radius is not None:
            angles = np.linspace(0, math.tau, CIRCLE_VERTEX_COUNT, endpoint=False)
            return self.points[0] + self.radius * np.column_stack([np.cos(angles), np.sin(angles)])
        if self.shape is ZoneShape.RECTANGLE:
            (x1, y1), (x2, y2) = self.points
            return np.array([(x1, y1), (x2, y1), (x2, y2), (x1, y2)], float)
        return np.array(self.points, float)

    @property
    def area(self) -> float:
        outline = self.outline
        return abs(float(compute_cross_product(outline, np.roll(outline, -1, axis=0)).sum())) / 2

    def compute_distances(self, points: np.ndarray) -> np.ndarray:
        """Return the distance of (rows, 2) `points` from the zone: 0 inside or on its border. NaN stays."""
        if self.radius is not None:
            return np.maximum(np.hypot(*(points - self.points[0]).T) - self.radius, 0)
        distances = _compute_polygon_distances(np.ascontiguousarray(points, float), self.outline)
        return np.where(np.isnan(points[:, 0]), np.nan, distances)


def check_zones(zones: Sequence[Zone]) -> None:
    if len(zones) > MAX_ZONES:
        raise ValueError(f"{len(zones)} zones are over the limit of {MAX_ZONES}")
    names = [zone.name for zone in zones]
    for name in names:
        if names.count(name) > 1:
            raise ValueError(f"two zones are called {name!r}")


def find_zones(zones: Sequence[Zone], points: np.ndarray) -> np.ndarray:
    """Return the index of the smallest zone that contains each of (rows, 2) `points`, or NO_ZONE.

    Of zones with equal areas, the first is chosen.
    """
    indices = np.full(len(points), NO_ZONE, np.int16)
    for index in np.argsort([zone.area for zone in zones], stable=True)[::-1]:
        indices[zones[index].compute_distances(points) == 0] = index
    return indices


def compute_occupancy(
    points: np.ndarray, durations: np.ndarray, size: tuple[int, int], cell_size: float
) -> np.ndarray:
    """Return the (rows, columns) sums of `durations` in square cells, from the image's top-left corner.

    `points` are (rows, 2) pixels; those that are NaN or outside the cells that cover `size` are omitted.
    """
    shape = math.ceil(size[1] / cell_size), math.ceil(size[0] / cell_size)
    columns, rows = np.floor(points / cell_size).T
    is_inside = (rows >= 0) & (rows < shape[0]) & (columns >= 0) & (columns < shape[1])
    cells = (rows * shape[1] + columns)[is_inside].astype(int)
    return np.bincount(cells, durations[is_inside], math.prod(shape)).reshape(shape)


def _has_crossing_sides(vertices: np.ndarray) -> bool:
    ends = np.roll(vertices, -1, axis=0)
    for start, end in zip(vertices, ends, strict=True):
        is_straddling = (
            compute_cross_product(end - start, vertices - start)
            * compute_cross_product(end - start, ends - start)
            < 0
        )
        is_straddled = (
            compute_cross_product(ends - vertices, start - vertices)
            * compute_cross_product(ends - vertices, end - vertices)
            < 0
        )
        if (is_straddling & is_straddled).any():
            return True
    return False


@kernel
def _compute_polygon_distances(points: np.ndarray, vertices: np.ndarray) -> np.ndarray:
    distances = np.empty(len(points))
    for row in range(len(points)):
        is_inside = False
        min_square = 1e300
        for index in range(len(vertices)):
            x, y = points[row, 0] - vertices[index - 1, 0], points[row, 1] - vertices[index - 1, 1]
            side_x = vertices[index, 0] - vertices[index - 1, 0]
            side_y = vertices[index, 1] - vertices[index - 1, 1]
            cross = side_x * y - side_y * x
            if (y < 0) != (points[row, 1] < vertices[index, 1]) and cross * side_y > 0:
                is_inside = not is_inside
            projection = x * side_x + y * side_y
            side_square = side_x * side_x + side_y * side_y
            square = cross * cross / side_square if 0 < projection < side_square else x * x + y * y
            min_square = min(min_square, square)
        distances[row] = 0.0 if is_inside else np.sqrt(min_square)
    return distances
