"""Rows with the columns of the CSV, and the interface of their destinations."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np

from ...trackers import Result, State
from ..formats.cells import PIXEL_DECIMALS, replace_surrogates
from ..formats.csv_columns import MASK_COLUMNS
from ..media import Frame

BOX_COLUMNS = ("x", "y", "w", "h", "cx", "cy")
TIME_DECIMALS = 9

Row = dict[str, int | float | str | None]
"""Values by column name. None is an empty cell. Only a result with a mask has the mask columns."""


class RowSink(ABC):
    """One thread sends to it at a time."""

    dropped_count = 0
    """The number of rows that were discarded, because sending them would have blocked or failed."""

    @abstractmethod
    def send_rows(self, rows: Sequence[Row]) -> None:
        """Send the rows of one frame, without waiting for the reader."""

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def create_rows(
    frame: Frame, results: Iterable[tuple[str, Result]], *, is_keyframe: bool = False
) -> list[Row]:
    """`results` has each target's name and result. `is_keyframe` is true if the user gave their boxes."""
    return [_create_row(frame, name, result, is_keyframe) for name, result in results]


def _create_row(frame: Frame, name: str, result: Result, is_keyframe: bool) -> Row:
    row: Row = {
        "frame": frame.index,
        "time_s": _round_value(frame.time, TIME_DECIMALS),
        "target": replace_surrogates(name),
        **dict.fromkeys(BOX_COLUMNS),
        "confidence": _round_value(result.confidence),
        "state": result.state.value,
        "source": "user" if is_keyframe else "tracker",
    }
    if result.state is not State.LOST:
        row.update(zip(BOX_COLUMNS, map(_round_value, (*result.box, *result.box.centre)), strict=True))
        if (mask := result.mask) and result.rotated_box:
            values = (*result.rotated_box, *mask.centroid, mask.area, result.heading)
            row.update(zip(MASK_COLUMNS, map(_round_value, values), strict=True))
    return row


def _round_value(value: float | None, decimals: int = PIXEL_DECIMALS) -> float | None:
    # NumPy rounds some ties differently from Python, and the exports use it. Adding zero turns -0.0 into 0.0.
    return None if value is None else float(np.float64(value).round(decimals)) + 0.0
