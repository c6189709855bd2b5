"""Parsing of the values that both options and a job list's cells give."""

from collections.abc import Sequence
from functools import partial

from ...trackers import Box
from ..analysis.plane import Plane
from ..analysis.zones import Zone
from .numbers import parse_integer, parse_number, parse_numbers, split_numbers

_CORNER_NAMES = "X1,Y1,X2,Y2,X3,Y3,X4,Y4"
parse_corners = partial(parse_numbers, names=_CORNER_NAMES)
parse_plane_size = partial(parse_numbers, names="W,H")
parse_origin = partial(parse_numbers, names="X,Y")
parse_count = partial(parse_integer, minimum=1)


def parse_box(text: str) -> Box:
    return Box(*parse_numbers(text, "X,Y,W,H"))


def parse_positive(text: str) -> float:
    if (number := parse_number(text)) <= 0:
        raise ValueError(f"{text} must be greater than zero")
    return number


def create_plane(coordinates: Sequence[float] | None, size: Sequence[float] | None) -> Plane | None:
    if coordinates and size:
        return Plane(tuple(zip(coordinates[::2], coordinates[1::2], strict=True)), (size[0], size[1]))
    if coordinates:
        raise ValueError("a plane needs its rectangle's real size: add --plane-size W,H")
    if size:
        raise ValueError(f"a plane size needs the rectangle's corners: add --plane {_CORNER_NAMES}")
    return None


def parse_zone(name: str, text: str) -> Zone:
    return Zone.from_numbers(name.strip(), list(map(parse_number, split_numbers(text))))
