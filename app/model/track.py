"""One target's box and state in each frame, as NumPy columns indexed by frame."""

from collections.abc import Container, Iterable
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...trackers import Box, Mask, Result, RotatedBox, State
from .columns import Column, Columns
from .masks import (
    MASK_COLUMN,
    MASK_COLUMNS,
    ROTATED_BOX_COLUMN,
    SELECTED_MASK_COLUMN,
    VALUE_LENGTHS,
    decode_mask,
    get_mask_values,
)


class RowState(IntEnum):
    """A row's state. EMPTY means that the frame has no row."""

    EMPTY = 0
    TRACKED = 1
    UNCERTAIN = 2
    LOST = 3

    @classmethod
    def from_state(cls, state: State) -> RowState:
        return cls[state.name]


class RowSource(IntEnum):
    """The source of a row. A tracker overwrites only rows whose source is TRACKER."""

    TRACKER = 0
    KEYFRAME = 1
    INTERPOLATED = 2
    ABSENT = 3


_HAS_BOX = np.array([status in (RowState.TRACKED, RowState.UNCERTAIN) for status in RowState])
_STATES = (None, State.TRACKED, State.UNCERTAIN, State.LOST)

ROW = np.dtype(
    [
        ("box", "f8", 4),
        ("confidence", "f8"),
        ("status", "u1"),
        ("origin", "u1"),
        ("run", "i4"),
        ("heading", "f8"),
        ("heading_reference", "i4"),
    ]
)
"""All zeros is the empty row. `run` is the sequence number of the tracker run or keyframe, or 0.

`heading` is in degrees, clockwise. It is comparable between rows with the same `heading_reference`.
"""
NO_HEADING = 0
"""The `heading_reference` of a row without a heading."""
_ROW_BYTES = np.dtype((np.void, ROW.itemsize))


class Track:
    """Rows for frames 0 to len - 1. It grows when a later frame is written. The properties are views."""

    def __init__(self, frame_count: int = 0) -> None:
        self._buffer = np.zeros(frame_count, ROW)
        self._frame_count = frame_count
        self.columns: Columns = {}
        """Optional values of rows, by name. Replacing a row removes its values."""
        self.version = 0
        """Incremented by the history at each change, so that views can invalidate their caches."""

    def __len__(self) -> int:
        return self._frame_count

    @property
    def rows(self) -> np.ndarray:
        return self._buffer[: self._frame_count]

    @property
    def boxes(self) -> np.ndarray:
        """(frames, 4) x, y, w, h. Meaningful only where `visible`."""
        return self.rows["box"]

    @property
    def confidence(self) -> np.ndarray:
        return self.rows["confidence"]

    @property
    def status(self) -> np.ndarray:
        return self.rows["status"]

    @property
    def origin(self) -> np.ndarray:
        return self.rows["origin"]

    @property
    def filled(self) -> np.ndarray:
        """Mask of the frames that have a row."""
        return self.status != RowState.EMPTY

    @property
    def visible(self) -> np.ndarray:
        """Mask of the frames that have coordinates: tracked or uncertain."""
        return has_box(self.rows)

    @property
    def by_user(self) -> np.ndarray:
        return self.origin != RowSource.TRACKER

    @property
    def keyframes(self) -> np.ndarray:
        """The indices of the frames on which the user placed the box."""
        return np.flatnonzero(self.origin == RowSource.KEYFRAME)

    @property
    def has_masks(self) -> bool:
        return any(self.columns[name].blocks for name in MASK_COLUMNS if name in self.columns)

    def extend(self, frame_count: int) -> None:
        """Grow to at least `frame_count` rows. The capacity doubles, so appending takes constant time."""
        if frame_count > len(self._buffer):
            buffer = np.zeros(max(frame_count, 2 * len(self._buffer)), _ROW_BYTES)
            buffer[: self._frame_count] = self.rows.view(_ROW_BYTES)
            self._buffer = buffer.view(ROW)
        self._frame_count = max(self._frame_count, frame_count)

    def set_result(
        self, frame: int, result: Result, origin: RowSource = RowSource.TRACKER, run: int = 0
    ) -> None:
        self.extend(frame + 1)
        state = RowState.from_state(result.state)
        heading = (0.0, NO_HEADING) if result.heading is None else (result.heading, max(run, 1))
        self._buffer[frame] = (result.box, result.confidence, state, origin, run, *heading)
        if self.columns or result.mask or result.rotated_box:
            self._replace_values(frame, get_mask_values(result), self.columns)

    def set_initial_result(self, frame: int, result: Result, run: int) -> None:
        """Give a keyframe the mask and heading of the tracker `run` that was initialised on it."""
        row = self._buffer[frame]
        if result.heading is None:
            row["heading"], row["heading_reference"] = 0.0, NO_HEADING
        # Runs in both directions start with the same heading, and so share a reference.
        elif row["heading_reference"] == NO_HEADING or row["heading"] != result.heading:
            row["heading"], row["heading_reference"] = result.heading, run
        if (selected_mask := self.get_selected_mask(frame)) is None:
            self._replace_values(frame, get_mask_values(result), MASK_COLUMNS)
        elif result.mask:
            self.set_mask(frame, decode_mask(selected_mask, *result.mask.image_size))

    def set_mask(self, frame: int, mask: Mask | None) -> None:
        """Give an existing row `mask`, and the rotated box that fits it."""
        # Imported here, so that the window opens before Numba is loaded.
        from ...trackers.segmentation.rotated_box import fit_rotated_box

        box = self.get_box(frame)
        result = Result(box, 1.0, State.TRACKED, mask, fit_rotated_box(mask, box) if mask else None)
        self._replace_values(frame, get_mask_values(result), MASK_COLUMNS)

    def align_headings(self, frames: np.ndarray, anchor: int, initial_heading: float | None) -> None:
        """Continue the heading on `anchor`, where the tracker of `frames` started with `initial_heading`."""
        rows, anchor_row = self._buffer, self._buffer[anchor]
        if initial_heading is not None and anchor_row["heading_reference"]:
            frames = frames[rows["heading_reference"][frames] != NO_HEADING]
            rows["heading"][frames] += anchor_row["heading"] - initial_heading
            rows["heading_reference"][frames] = anchor_row["heading_reference"]

    def set_rows(self, frames: np.ndarray, rows: np.ndarray) -> None:
        """Replace the rows of the ascending `frames`. `rows` has one for each, or one for all."""
        self.rows[frames] = rows
        self.remove_values(frames, self.columns)

    def set_values(self, name: str, frames: ArrayLike, values: np.ndarray | list[bytes]) -> None:
        """Write `values` to the optional column `name`, on ascending `frames` that have a row."""
        frames = np.asarray(frames, int)
        if (frames >= len(self)).any() or (self.status[frames] == RowState.EMPTY).any():
            raise ValueError(f"column {name!r} can have values only on frames that have a row")
        self.columns = {**self.columns, name: self.columns.get(name, Column()).set_values(frames, values)}

    def remove_values(self, frames: np.ndarray, names: Container[str]) -> None:
        """Remove the values on the ascending `frames` from the optional columns with these `names`."""
        self.columns = {
            name: column.remove_values(frames) if name in names else column
            for name, column in self.columns.items()
        }

    def get_values(self, name: str, frames: np.ndarray) -> np.ndarray:
        """Return a numeric column of `model.masks` on the ascending `frames`. NaN where it has no value."""
        values = np.full((len(frames), VALUE_LENGTHS[name]), np.nan)
        self.columns.get(name, Column()).copy_values(frames, values)
        return values

    def get_mask(self, frame: int, image_width: int, image_height: int) -> Mask | None:
        """Raise ValueError if the stored mask is corrupt."""
        data = self._get_value(MASK_COLUMN, frame)
        return None if data is None else decode_mask(data, image_width, image_height)

    def get_selected_mask(self, frame: int) -> bytes | None:
        """Return it in the form of `encode_mask`."""
        return self._get_value(SELECTED_MASK_COLUMN, frame)

    def get_box(self, frame: int) -> Box:
        return Box(*self.boxes[frame].tolist())

    def get_rotated_box(self, frame: int) -> RotatedBox | None:
        values = self._get_value(ROTATED_BOX_COLUMN, frame)
        return None if values is None else RotatedBox(*values.tolist())

    def get_result(self, frame: int) -> Result | None:
        """Return the row, with its stored heading, but without the values of the optional columns."""
        if not 0 <= frame < self._frame_count:
            return None
        box, confidence, status, *_, heading, heading_reference = self._buffer[frame].item()
        state = _STATES[status]
        heading = None if heading_reference == NO_HEADING else heading
        return Result(Box(*box.tolist()), confidence, state, heading=heading) if state else None

    def copy(self) -> Track:
        track = Track()
        track._buffer = copy_rows(self.rows)
        track._frame_count = self._frame_count
        track.columns = self.columns
        return track

    def _get_value(self, name: str, frame: int) -> Any:
        return self.columns[name].get_value(frame) if name in self.columns else None

    def _replace_values(
        self, frame: int, values: dict[str, bytes | np.ndarray], names: Iterable[str]
    ) -> None:
        """Write `values` on `frame`, and remove its values in the other columns among `names`."""
        stale_names = [
            name for name in names if name not in values and self._get_value(name, frame) is not None
        ]
        self.remove_values(np.array([frame]), stale_names)
        for name, value in values.items():
            self.set_values(name, [frame], [value] if isinstance(value, bytes) else value[None])


def copy_rows(rows: np.ndarray) -> np.ndarray:
    """Copy the bytes of `rows`. NumPy would copy field by field, which takes ten times as long."""
    return rows.view(_ROW_BYTES).copy().view(ROW)


def has_box(rows: np.ndarray) -> np.ndarray:
    return _HAS_BOX.take(rows["status"])


def has_heading(rows: np.ndarray) -> np.ndarray:
    return has_box(rows) & (rows["heading_reference"] != NO_HEADING)


def is_outdated(rows: np.ndarray, sequence_number: int | np.ndarray) -> np.ndarray:
    """Return the mask of the `rows` whose tracker run is older than the edit with `sequence_number`.

    The edit is a change of tracker (`Target.tracker_sequence_number`), or a keyframe for each row.
    """
    # Plain values, since NumPy would widen a whole column to compare it with an enum.
    is_tracker_row = (rows["origin"] == RowSource.TRACKER.value) & (rows["status"] != RowState.EMPTY.value)
    return is_tracker_row & (rows["run"] < sequence_number)
