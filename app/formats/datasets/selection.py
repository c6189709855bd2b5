"""The frames of a training set. One is left out unless every object on it has a reliable annotation."""

from dataclasses import dataclass

import numpy as np

from ...model.columns import Column
from ...model.masks import MASK_COLUMN
from ...model.track import RowSource, RowState, Track
from ..measurement import Measurement


@dataclass(frozen=True, kw_only=True)
class DatasetOptions:
    frames: range | None = None
    """Consecutive frames, which are clipped to the clip's. None for the whole clip."""
    frame_interval: int = 1
    """Every Nth of the frames that have a row is a candidate."""

    def __post_init__(self) -> None:
        if self.frame_interval < 1:
            raise ValueError(f"frame_interval must be at least 1, got {self.frame_interval}")


DEFAULT_DATASET_OPTIONS = DatasetOptions()


@dataclass(frozen=True)
class FrameSelection:
    frames: np.ndarray
    """Ascending."""
    excluded_counts: dict[str, int]
    """By the state of a target that excludes the frame. A frame counts once, for the first state."""

    @property
    def description(self) -> str:
        count = len(self.frames)
        excluded_count = sum(self.excluded_counts.values())
        text = f"The training set has {count:,} frame{'s' * (count != 1)}."
        causes = ", ".join(
            f"{state} on {number:,}" for state, number in self.excluded_counts.items() if number
        )
        verb = "is" if excluded_count == 1 else "are"
        return f"{text} {excluded_count:,} {verb} left out: a target is {causes}." if causes else text


def select_frames(measurement: Measurement, options: DatasetOptions, needs_masks: bool) -> FrameSelection:
    frame_count = len(measurement.clip or measurement.times)
    bounds = range(frame_count) if options.frames is None else options.frames
    has_row = np.zeros(frame_count, bool)
    for trajectory in measurement.trajectories:
        has_row[: len(trajectory.track)] |= trajectory.track.filled[:frame_count]
    frames = (bounds.start + np.flatnonzero(has_row[bounds.start : bounds.stop]))[:: options.frame_interval]

    states = {"lost": RowState.LOST, "uncertain": RowState.UNCERTAIN, "not tracked": RowState.EMPTY}
    has_state = {name: np.zeros(len(frames), bool) for name in (*states, "without a mask")}
    for trajectory in measurement.trajectories:
        track = trajectory.track.copy()
        track.extend(frame_count)
        rows = track.rows.take(frames)
        last = frame_count if trajectory.last is None else trajectory.last
        is_present = (frames >= trajectory.first) & (frames <= last) & (rows["origin"] != RowSource.ABSENT)
        for name, state in states.items():
            has_state[name] |= is_present & (rows["status"] == state)
        if needs_masks:
            has_state["without a mask"] |= is_present & ~np.isin(frames, _get_mask_frames(track))

    is_excluded = np.zeros(len(frames), bool)
    excluded_counts = {}
    for name, is_affected in has_state.items():
        excluded_counts[name] = int(np.count_nonzero(is_affected & ~is_excluded))
        is_excluded |= is_affected
    return FrameSelection(frames[~is_excluded], excluded_counts)


def have_masks(measurement: Measurement) -> bool:
    """Return whether every target that has a box has masks."""
    tracks = (trajectory.track for trajectory in measurement.trajectories)
    return all(track.has_masks for track in tracks if track.visible.any())


def _get_mask_frames(track: Track) -> np.ndarray:
    return track.columns.get(MASK_COLUMN, Column()).to_arrays()[0]
