"""Boxes in the displayed image, in pixels, with the origin at the top-left corner of the first pixel."""

import math
from collections.abc import Iterable
from typing import NamedTuple

RelativeSize = tuple[float, float]
"""The target's width and height as fractions of its search region's. They are constant along a track."""

MIN_INITIAL_BOX_SIZE = 2
"""In pixels. The smallest width and height of a box that a tracker can start from."""
MIN_BOX_SIZE = 4.0
"""In pixels. No estimate shrinks a box's width or height below this."""


class BoxDelta(NamedTuple):
    """A shift in fractions of a box's width and height, and the logarithms of their scale factors."""

    dx: float = 0.0
    dy: float = 0.0
    log_width_ratio: float = 0.0
    log_height_ratio: float = 0.0

    def multiply_by(self, factor: float) -> BoxDelta:
        return BoxDelta(
            factor * self.dx, factor * self.dy, factor * self.log_width_ratio, factor * self.log_height_ratio
        )

    def add_scaled(self, other: BoxDelta, factor: float = 1.0) -> BoxDelta:
        """Return `self + factor * other`."""
        dx, dy, log_width_ratio, log_height_ratio = other
        return BoxDelta(
            self.dx + factor * dx,
            self.dy + factor * dy,
            self.log_width_ratio + factor * log_width_ratio,
            self.log_height_ratio + factor * log_height_ratio,
        )


class Box(NamedTuple):
    x: float
    y: float
    w: float
    h: float

    @classmethod
    def from_centre(cls, cx: float, cy: float, w: float, h: float) -> Box:
        return cls(cx - w / 2, cy - h / 2, w, h)

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.w / 2, self.y + self.h / 2

    def translate_by(self, dx: float, dy: float) -> Box:
        return Box(self.x + dx, self.y + dy, self.w, self.h)

    def scale_by(self, x_factor: float, y_factor: float) -> Box:
        """Return the box with its width and height multiplied, and the same centre."""
        x, y, w, h = self
        return Box(x + w / 2 - w * x_factor / 2, y + h / 2 - h * y_factor / 2, w * x_factor, h * y_factor)

    def apply_delta(self, delta: BoxDelta) -> Box:
        dx, dy, log_width_ratio, log_height_ratio = delta
        return self.translate_by(dx * self.w, dy * self.h).scale_by(
            math.exp(log_width_ratio), math.exp(log_height_ratio)
        )

    def compute_delta(self, other: Box) -> BoxDelta:
        return BoxDelta(*self.compute_offset(other), math.log(other.w / self.w), math.log(other.h / self.h))

    def compute_offset(self, other: Box) -> tuple[float, float]:
        """Return the (x, y) of the other box's centre from this one's, in this box's widths and heights."""
        x, y, w, h = other
        return (x + w / 2 - self.x) / self.w - 0.5, (y + h / 2 - self.y) / self.h - 0.5

    def measure_distance(self, other: Box) -> float:
        """Return the distance between the centres, in sizes of this box."""
        return math.dist(self.centre, other.centre) / math.sqrt(self.w * self.h)

    def compute_intersection_area(self, other: Box) -> float:
        width = min(self.x + self.w, other.x + other.w) - max(self.x, other.x)
        height = min(self.y + self.h, other.y + other.h) - max(self.y, other.y)
        return max(width, 0.0) * max(height, 0.0)

    def compute_iou(self, other: Box) -> float:
        intersection = self.compute_intersection_area(other)
        return intersection / (self.w * self.h + other.w * other.h - intersection)


class RotatedBox(NamedTuple):
    """As OpenCV's RotatedRect: `w` lies along the x axis after a clockwise turn on screen by `angle`."""

    cx: float
    cy: float
    w: float
    h: float
    angle: float
    """In degrees."""


def get_search_region(box: Box, relative_target_size: RelativeSize) -> Box:
    return box.scale_by(1 / relative_target_size[0], 1 / relative_target_size[1])


def unite_boxes(boxes: Iterable[Box]) -> Box:
    """Return the smallest box that contains them all."""
    lefts, tops, rights, bottoms = zip(*((x, y, x + w, y + h) for x, y, w, h in boxes), strict=True)
    return Box(min(lefts), min(tops), max(rights) - min(lefts), max(bottoms) - min(tops))


def clamp_box_size(box: Box, resized: Box, bounds: Box) -> Box:
    """Return `resized`, or `box` if a length would move further below MIN_BOX_SIZE or beyond `bounds`."""
    for length, new_length, max_length in ((box.w, resized.w, bounds.w), (box.h, resized.h, bounds.h)):
        if new_length < min(length, MIN_BOX_SIZE) or new_length > max(length, max_length):
            return box
    return box if resized[2:] == box[2:] else resized


def validate_box(values: Iterable[float], width: int, height: int) -> Box:
    """Return the initial box for an image of this size, or raise a ValueError that names its fault."""
    try:
        if isinstance(values, str | bytes):
            raise TypeError
        box = Box(*map(float, values))
    except TypeError, ValueError:
        raise ValueError(f"a box is four numbers x, y, w, h, not {values!r}") from None
    box_text = ",".join(f"{value:g}" for value in box)
    if not all(map(math.isfinite, box)):
        raise ValueError(f"the box {box_text} has a value that is not a finite number")
    if box.w <= 0 or box.h <= 0:
        raise ValueError(f"the box {box_text} is empty: its width and height must be above zero")
    if box.compute_intersection_area(Box(0, 0, width, height)) <= 0:
        raise ValueError(f"the box {box_text} is outside the {width}x{height} image")
    if min(box.w, box.h) < MIN_INITIAL_BOX_SIZE:
        raise ValueError(
            f"the box {box_text} is too small: "
            f"its width and height must be at least {MIN_INITIAL_BOX_SIZE} pixels"
        )
    if box.w > 2 * width or box.h > 2 * height:
        raise ValueError(f"the box {box_text} is mostly outside the {width}x{height} image")
    return box
