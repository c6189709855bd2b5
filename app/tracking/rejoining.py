"""Decides where a run from a new keyframe stops replacing the existing rows, and merges it with them."""

from collections import deque

import numpy as np

from ...trackers import Box, Result, State
from ..model.track import NO_HEADING, RowState, Track, has_box
from .fusion import FORWARD, fuse_directions

MIN_REJOIN_IOU = 0.7
"""From this IoU, the run and the existing rows are on the same object."""
MIN_CONVERGED_IOU = 0.9
"""From this IoU, there is no error left to correct."""
REJOIN_ROW_COUNT = 3
"""The consecutive rows that must reach either IoU."""
MIN_SIZE_PX = 1e-3


class Correction:
    """Compares a run's results, from its anchor on, with `Span.existing_rows`."""

    def __init__(self, existing_rows: np.ndarray, *, ends_on_keyframe: bool) -> None:
        self._existing_rows = existing_rows
        self._ends_on_keyframe = ends_on_keyframe
        self._track = Track()
        self._overlaps = deque([0.0], REJOIN_ROW_COUNT)
        self._has_rejoined = self._compute_overlap(Box(*existing_rows["box"][0]), 1) >= MIN_REJOIN_IOU
        self.is_complete = False
        """Whether the run must stop before the end of `existing_rows`."""

    def add_result(self, result: Result) -> None:
        """A result that is less credible than the existing row is discarded, and ends the correction."""
        index = len(self._track)
        if index and not (self._ends_on_keyframe and index == len(self._existing_rows) - 1):
            overlap = 0.0 if result.state is State.LOST else self._compute_overlap(result.box, index)
            is_existing_tracked = self._existing_rows["status"][index] == RowState.TRACKED
            has_diverged = self._has_rejoined and overlap < MIN_REJOIN_IOU
            if has_diverged or (is_existing_tracked and result.state is not State.TRACKED):
                self.is_complete = True
                return
            self._overlaps.append(overlap)
            self._has_rejoined |= min(self._overlaps) >= MIN_REJOIN_IOU
            self.is_complete = min(self._overlaps) >= MIN_CONVERGED_IOU
        self._track.set_result(index, result, run=FORWARD)

    def merge_rows(self) -> Track:
        """Return the rows as `SpanRows.track` has them. The existing rows stand in for an opposite run."""
        track = self._track
        must_join = self._has_rejoined if self.is_complete else self._ends_on_keyframe
        if not must_join or len(track) == 1:
            return track
        existing = Track(len(track))
        rows = existing.rows[::-1]
        rows[:] = self._existing_rows[: len(track)]
        boxes = rows["box"]
        boxes[:, 2:] = boxes[:, 2:].clip(min=MIN_SIZE_PX)  # A lost row may have no box.
        # The keyframe has replaced the row on the anchor. Assume that it had the error of the next row.
        boxes[0, :2] += boxes[1, :2] - track.boxes[1, :2]
        boxes[0, 2:] *= boxes[1, 2:] / track.boxes[1, 2:]
        rows["status"][0], rows["heading_reference"][0] = rows["status"][1], NO_HEADING
        return fuse_directions(track, existing)

    def _compute_overlap(self, box: Box, index: int) -> float:
        row = self._existing_rows[index]
        return box.compute_iou(Box(*row["box"])) if has_box(row) else 0.0
