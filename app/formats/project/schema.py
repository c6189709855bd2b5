"""The types of format 2. They are separate from the model's, so that the model is free to change.

A new field with a default needs no new version, since an older reader preserves unknown keys.
"""

from typing import Annotated, Literal

import numpy as np
from msgspec import Meta, Struct

from ...media.source import MAX_FRAMES, MAX_IMAGE_SIZE
from ...model.document import MAX_TARGETS
from ...model.track import RowSource, RowState
from ..numbers import MAX_MAGNITUDE

FORMAT_NAME = "dcftrack project"
VERSION = 2
MANIFEST = "project.json"
MAX_COUNT = 2**31 - 2**24
"""Leaves 2**24 sequence numbers before an int32 overflows."""

ROW = np.dtype(
    [
        ("frame", "<i4"),
        *((name, "<f8") for name in ("x", "y", "w", "h", "confidence")),
        ("state", "u1"),
        ("source", "u1"),
        ("stamp", "<i4"),
    ]
)
STATES = (RowState.TRACKED, RowState.UNCERTAIN, RowState.LOST)
"""By the code in a row's `state`."""
SOURCES = (RowSource.TRACKER, RowSource.KEYFRAME, RowSource.INTERPOLATED, RowSource.ABSENT)
"""By the code in a row's `source`."""
HEADING_COLUMN = "heading"
HEADING_RECORD = np.dtype([("frame", "<i4"), ("value", "<f8", 2)])
"""The value is the heading and its reference."""

Count = Annotated[int, Meta(ge=0, le=MAX_COUNT)]
Number = Annotated[float, Meta(ge=-MAX_MAGNITUDE, le=MAX_MAGNITUDE)]
Positive = Annotated[float, Meta(ge=1 / MAX_MAGNITUDE, le=MAX_MAGNITUDE)]
ImageSize = Annotated[int, Meta(ge=1, le=MAX_IMAGE_SIZE)]
Point = tuple[Number, Number]
Box = tuple[Number, Number, Number, Number]


class NewerFormatError(Exception):
    def __init__(self, version: int) -> None:
        self.version = version


class Header(Struct):
    format: str
    version: int


class Source(Struct):
    name: str
    width: ImageSize
    height: ImageSize
    path: str
    relative_path: str
    fingerprint: str


class Calibration(Struct, omit_defaults=True):
    units_per_pixel: Positive
    unit: str
    origin: Point
    ruler: tuple[Point, Point] | None
    plane_corners: tuple[Point, ...] | None = None
    plane_size: tuple[Positive, Positive] | None = None


class Measure(Struct):
    kind: Literal["angle", "distance"]
    targets: tuple[Count, ...]


class Zone(Struct, omit_defaults=True):
    name: str
    points: tuple[Point, ...]
    radius: Positive | None = None


class Settings(Struct, omit_defaults=True):
    frame_step: Annotated[int, Meta(ge=1, le=MAX_FRAMES)]
    capture_fps: Positive | None
    smoothing_s: Annotated[float, Meta(ge=0, le=MAX_MAGNITUDE)] | None
    immobility_threshold: Positive | None = None
    measures: tuple[Measure, ...] = ()
    zones: tuple[Zone, ...] = ()


class Tracker(Struct):
    name: str
    parameters: dict[str, bool | int | float | str]


class Run(Struct, omit_defaults=True):
    stamp: Count
    tracker: Tracker
    algorithm_version: Count
    anchor: Count
    box: Box
    first: Count
    step: Annotated[int, Meta(ge=-MAX_FRAMES, le=MAX_FRAMES)]
    references: tuple[tuple[Count, Box], ...] = ()
    mask: bytes | None = None


class Target(Struct, omit_defaults=True):
    id: Count
    name: Annotated[str, Meta(min_length=1)]
    label: str
    colour: Annotated[str, Meta(pattern="^#[0-9a-fA-F]{6}$")]
    tracker: Tracker
    tracker_stamp: Count
    first: Count
    last: Count | None
    point: Point
    point_frame: Count | None = None
    pending_spans: tuple[tuple[Count, Literal[-1, 0, 1]], ...] = ()


class Manifest(Header):
    last_stamp: Count
    source: Source
    settings: Settings
    calibration: Calibration | None
    targets: Annotated[list[Target], Meta(max_length=MAX_TARGETS)]
    runs: list[Run]
    truth: bool


def check_header(header: Header, expected_version: int) -> None:
    if header.format != FORMAT_NAME:
        raise ValueError(f"its format is not {FORMAT_NAME!r}")
    if header.version > VERSION:
        raise NewerFormatError(header.version)
    if header.version != expected_version:
        raise ValueError(f"expected version {expected_version}, got {header.version}")
