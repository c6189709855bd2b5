"""What a panel or a figure shows, independent of the library that draws it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from ...trackers import Box
from .colour_scales import ColourScale

LineStyle = Literal["solid", "dashed", "dotted"]
"""Fits are dashed."""

MAX_NAMED_TARGETS = 4
MAX_DECIMAL_COUNT = 9
BLUE, ORANGE, GREY = "#2f7df6", "#e08e00", "#8a929d"
"""For lines that no target's colour identifies. They are legible on light and dark backgrounds."""


@dataclass(frozen=True, eq=False)
class Series:
    """NaN in `y` breaks the line. Only a series with a name is in the legend."""

    x: np.ndarray
    y: np.ndarray
    colour: str
    """Empty for the text's colour."""
    name: str = ""
    style: LineStyle = "solid"
    frames: np.ndarray | None = None
    """The ascending frame index of each point, if the points are measurements on frames."""

    @classmethod
    def from_spans(
        cls,
        frames: np.ndarray,
        x: np.ndarray,
        y: np.ndarray,
        span: np.ndarray,
        colour: str,
        name: str,
        style: LineStyle = "solid",
    ) -> Series:
        """Return a line with a break wherever the index `span` changes."""
        breaks = np.flatnonzero(np.diff(span)) + 1
        x, frames = (np.insert(values, breaks, values[breaks]) for values in (x.astype(float), frames))
        return cls(x, np.insert(y.astype(float), breaks, np.nan), colour, name, style, frames)

    def get_point(self, frame_index: int) -> tuple[float, float] | None:
        """Return the (x, y) on a frame, or None if it has no value."""
        if self.frames is None:
            return None
        index = int(self.frames.searchsorted(frame_index, "right")) - 1
        if index < 0 or self.frames[index] != frame_index or not np.isfinite(self.y[index]):
            return None
        return float(self.x[index]), float(self.y[index])


class Outline(NamedTuple):
    points: np.ndarray
    """(points, 2) a closed polygon, in the coordinates of its chart or map."""
    colour: str
    name: str = ""


@dataclass(frozen=True)
class Table:
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    """The first cell names the row."""


@dataclass(frozen=True, eq=False)
class Chart:
    x_label: str
    y_label: str
    series: Sequence[Series]
    x_range: tuple[float, float] | None = None
    y_range: tuple[float, float] | None = None
    """A range that is None fits the data."""
    frame_x: np.ndarray | None = None
    """(frames,) the x coordinate of each frame, if x is a time or a frame index."""
    marked_x_range: tuple[float, float] | None = None
    is_spatial: bool = False
    """Whether x and y are positions, which are drawn at one scale."""
    outlines: Sequence[Outline] = ()
    statistics: Table | None = None
    """One row for each series that has `frames`."""
    notes: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Map:
    name: str
    """Constant between frames."""
    values: np.ndarray
    """(height, width) values if there is a `scale`, else a BGR image."""
    area: Box | None = None
    """The region that `values` tile, in pixels. None draws a square without axes."""
    scale: ColourScale | None = None
    reading: str = ""
    """A number that follows the name."""
    description: str = ""
    outlines: Sequence[Outline] = ()
    bar: float | None = None
    """From 0 to 1: the length of a bar under the image."""

    @property
    def title(self) -> str:
        return f"{self.name} {self.reading}".strip()

    @property
    def aspect_ratio(self) -> float:
        return self.area.w / self.area.h if self.area else 1.0


@dataclass(frozen=True, eq=False)
class MapGroup:
    maps: Sequence[Map]
    title: str = ""
    weight: float = 1.0
    """Its share of the space, relative to the other groups."""
    is_mosaic: bool = False
    """Whether the maps are many and small, and are labelled only if there is space."""
    capacity: int = 0
    """Reserves cells for later maps, so that the layout is stable."""
    omitted_maps: Sequence[Map] = ()
    """Not drawn, unless one was enlarged while it was among `maps`."""


@dataclass(frozen=True)
class Bars:
    label: str
    values: dict[str, float]


Content = Chart | Sequence[MapGroup] | Table | Bars


@dataclass(frozen=True, eq=False)
class FigureData:
    content: Content
    subject: str
    """The targets and their trackers, and the frame if it is of one frame."""


def format_number(value: float, digit_count: int = 3) -> str:
    """Round `value` to `digit_count` significant digits, but keep every digit of an integer part."""
    if not np.isfinite(value):
        return "–"
    text = f"{value:.0f}" if abs(value) >= 10**digit_count - 0.5 else f"{value:z.{digit_count}g}"
    return text.replace("e-0", "e-").replace("-", "−")


def format_estimate(value: float, standard_error: float) -> str:
    """Return "value ± error", both rounded at the second significant digit of `standard_error`."""
    decimal_count = int(np.clip(1 - np.floor(np.log10(standard_error or 1e-9)), 0, MAX_DECIMAL_COUNT))
    text = f"{value:z.{decimal_count}f} ± {standard_error:.{decimal_count}f}"
    return text.replace("-", "−").replace(" ", "\N{NO-BREAK SPACE}")


def format_subject(target_names: Sequence[str], tracker_names: Sequence[str]) -> str:
    """Name the targets, each with its tracker. Many targets are only counted."""
    if len(target_names) > MAX_NAMED_TARGETS:
        return f"{len(target_names)} targets ({', '.join(dict.fromkeys(tracker_names))})"
    pairs = zip(target_names, tracker_names, strict=True)
    return ", ".join(name if name == tracker else f"{name} ({tracker})" for name, tracker in pairs)
