"""Checks the rows that a parser finds, in any order, and groups them into tracks."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ....trackers import Box
from ...model.document import MAX_TARGETS
from ...model.imported import ImportedTrack
from ...model.track import ROW, RowSource, RowState, has_box
from ..numbers import MAX_COORDINATE_PX

NO_BOX = Box(0, 0, 0, 0)


class ParsedRow(NamedTuple):
    """The first fields of `ROW`."""

    box: Box
    confidence: float = 1.0
    status: RowState = RowState.TRACKED
    origin: RowSource = RowSource.TRACKER


@dataclass
class ParsedTrack:
    name: str
    label: str
    rows_by_frame: dict[int, ParsedRow] = field(default_factory=dict)


class TrackCollector:
    def __init__(self, frame_count: int, size: tuple[int, int]) -> None:
        self.frame_count = frame_count
        self.size = size
        self.notes: list[str] = []
        self.are_tracks_complete = True
        self._tracks: dict[object, ParsedTrack] = {}

    def get_track(self, key: object, name: str, label: str) -> ParsedTrack:
        """Return the track that has `key` in the file. The first call creates it."""
        if key not in self._tracks:
            if len(self._tracks) == MAX_TARGETS:
                raise ValueError(f"the file has more than {MAX_TARGETS} tracks, which is a project's limit")
            self._tracks[key] = ParsedTrack(" ".join(name.split()), " ".join(label.split()))
        return self._tracks[key]

    def add_row(self, track: ParsedTrack, frame: int, row: ParsedRow) -> None:
        """`frame` counts from 0. Raises ValueError for a row that cannot be of this video."""
        if frame >= self.frame_count:
            raise ValueError(f"it is beyond the {self.frame_count:,} frames of this video")
        if row.status is not RowState.LOST and min(row.box.w, row.box.h) <= 0:
            raise ValueError(
                f"a box's width and height must be above zero, got {row.box.w:g} and {row.box.h:g}"
            )
        if max(map(abs, row.box)) > MAX_COORDINATE_PX:
            raise ValueError(f"a coordinate must be at most {MAX_COORDINATE_PX:,.0f} pixels")
        if track.rows_by_frame.setdefault(frame, row) != row:
            raise ValueError(f"{track.name!r} already has another box on that frame")

    def create_tracks(self) -> list[ImportedTrack]:
        tracks = []
        for track in self._tracks.values():
            frames = sorted(track.rows_by_frame)
            if all(row.status is RowState.LOST for row in track.rows_by_frame.values()):
                continue
            rows = np.zeros(len(frames), ROW)
            for name, values in zip(
                ParsedRow._fields, zip(*map(track.rows_by_frame.get, frames), strict=True), strict=False
            ):
                rows[name] = values
            # Tracking again starts from a keyframe.
            if RowSource.KEYFRAME not in rows["origin"]:
                rows["origin"][has_box(rows).argmax()] = RowSource.KEYFRAME
            tracks.append(
                ImportedTrack(track.name, track.label, np.array(frames), rows, self.are_tracks_complete)
            )
        return tracks
