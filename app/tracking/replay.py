"""Restoring a tracker's state on a past frame, by repeating its run from the nearest checkpoint.

The recorded steps stand in for the scene. Without them, as in a project that was opened again, the target is
replayed in a scene of its own, which is exact unless another target influenced it.
"""

import pickle
from collections.abc import Callable
from functools import partial
from itertools import takewhile
from threading import Event

from ...trackers import Tracker
from ..media import Frame
from ..model.target import Run
from .checkpoints import CheckpointCache
from .pool import TargetStart, TrackerPool
from .runs import ProgressReporter, RunningTracker, RunState, start_run

CHECKPOINT_INTERVAL = 100
"""In updates."""
DENSE_CHECKPOINT_INTERVAL = 10
"""Used shortly before the requested frame, since the user is likely to step back from there."""
MAX_UNREPORTED_UPDATES = 100
"""A longer replay reports its progress."""
PROGRESS_INTERVAL = 10


class Replayer:
    """Use it from one thread."""

    def __init__(
        self, read_frame: Callable[[int], Frame], checkpoints: CheckpointCache, on_progress: ProgressReporter
    ) -> None:
        self._read_frame = read_frame
        self._checkpoints = checkpoints
        self._on_progress = on_progress
        self._pool = TrackerPool(thread_count=1)
        self._pool_tracker: Tracker | None = None
        self._pool_state: RunState | None = None
        """Those of the pool's only target, which is kept so that its scene can continue."""

    def replay_run(
        self, run: Run, frame_index: int, cancel: Event, candidate: RunningTracker | None = None
    ) -> RunningTracker:
        """Return the tracker of `run` after `frame_index` or, if cancelled, after an earlier frame.

        `candidate` is advanced in place if no checkpoint is nearer.
        """
        final_count = run.count_updates_until(frame_index)
        state, tracker = self._find_starting_point(run, final_count, candidate)
        first_count = state.update_count
        counts = takewhile(lambda _: not cancel.is_set(), range(first_count + 1, final_count + 1))
        reports_progress = final_count - first_count > MAX_UNREPORTED_UPDATES
        try:
            for step, _ in enumerate(counts):
                state = self._advance_run(state, tracker)
                if reports_progress and step % PROGRESS_INTERVAL == 0:
                    self._on_progress(f"Replaying to frame {frame_index}", state.update_count / final_count)
                is_near_end = 1 < final_count - state.update_count < CHECKPOINT_INTERVAL
                interval = DENSE_CHECKPOINT_INTERVAL if is_near_end else CHECKPOINT_INTERVAL
                if state.update_count % interval == 0:
                    self._checkpoints.add_checkpoint(state, partial(pickle.dumps, tracker))
        finally:
            if reports_progress:
                self._on_progress(None, None)
        return RunningTracker(state, tracker)

    def _advance_run(self, state: RunState, tracker: Tracker) -> RunState:
        run = state.run
        if step := self._checkpoints.get_step(run, state.update_count + 1):
            if step.guidance is None:
                assert step.result
                return state.advance(step.result)
            image = self._read_frame(run.get_update_frame(state.update_count + 1)).image
            result = tracker.update_with_guidance(image, step.guidance)
            return state.advance(step.result or result)
        if self._pool_state is not state or self._pool_tracker is not tracker:
            start = TargetStart(self._read_frame(state.frame_index), state.result, run.box)
            self._pool.add_target(0, tracker, start)
            self._pool_tracker = tracker
        self._pool_state = None
        frame = self._read_frame(run.get_update_frame(state.update_count + 1))
        self._pool_state = state = state.advance(self._pool.update(frame.image, frame.time)[0])
        self._checkpoints.record_step(state, self._pool.get_latest_step(0))
        return state

    def _find_starting_point(
        self, run: Run, update_count: int, candidate: RunningTracker | None
    ) -> RunningTracker:
        if candidate and candidate.state.run == run:
            # Restoring a checkpoint costs about as much as one update.
            min_count = (self._checkpoints.find_nearest(run, update_count) or 0) - 1
            if min_count <= candidate.state.update_count <= update_count:
                return candidate
        return self._checkpoints.restore_or_start(run, update_count, partial(self._start_run, run))

    def _start_run(self, run: Run) -> RunningTracker:
        return start_run(run, self._read_frame(run.anchor).image, self._on_progress, self._read_frame)
