"""How far a tracker has advanced through a run."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...trackers import Result, Tracker
from ...trackers.progress import ProgressCallback
from ..media import Frame
from ..model.masks import decode_mask
from ..model.target import Run
from .starting import start_tracker

ProgressReporter = Callable[[str | None, float | None], None]
"""A ProgressCallback that also receives None as the step when the work has ended."""
FrameReader = Callable[[int], Frame]

NEXT_KEYFRAME_WEIGHT = 0.3
"""Of the keyframe that a run approaches, as a fraction of the tracker's model."""
OTHER_KEYFRAME_WEIGHT = 0.15


@dataclass(frozen=True, eq=False)
class RunState:
    run: Run
    result: Result
    """Of the latest update, or of the initialisation."""
    initial_result: Result
    update_count: int = 0

    @property
    def frame_index(self) -> int:
        return self.run.get_update_frame(self.update_count)

    def advance(self, result: Result) -> RunState:
        """Return the state after the update that gave `result`."""
        return RunState(self.run, result, self.initial_result, self.update_count + 1)


class RunningTracker(NamedTuple):
    state: RunState
    tracker: Tracker


def start_run(
    run: Run, image: np.ndarray, on_progress: ProgressReporter, read_frame: FrameReader | None = None
) -> RunningTracker:
    """Like `start_run_tracker`, and report the start and its end."""
    on_progress(f"Starting {run.tracker.name}", None)
    try:
        tracker, result = start_run_tracker(run, image, read_frame, on_progress)
    finally:
        on_progress(None, None)
    return RunningTracker(RunState(run, result, result), tracker)


def start_run_tracker(
    run: Run, image: np.ndarray, read_frame: FrameReader | None, on_progress: ProgressCallback | None
) -> tuple[Tracker, Result]:
    """Initialise a tracker on `image`, the frame `run.anchor`. `read_frame` reads `run.references`."""
    mask = decode_mask(run.mask, *image.shape[1::-1]) if run.mask else None
    tracker, result = start_tracker(run.tracker, image, run.box, on_progress, mask)
    if tracker.uses_references:
        for frame, box in reversed(run.references):
            assert read_frame
            is_ahead = (frame - run.anchor) * run.step > 0
            weight = NEXT_KEYFRAME_WEIGHT if is_ahead else OTHER_KEYFRAME_WEIGHT
            tracker.add_reference(read_frame(frame).image, box, weight)
    return tracker, result
