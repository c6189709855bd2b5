"""Snapshots of trackers on past frames, computed on the inspection thread."""

from threading import Event

from ...trackers import Detail
from ..model.target import Run
from ..tracking.checkpoints import CheckpointCache
from ..tracking.replay import Replayer
from ..tracking.runs import ProgressReporter, RunningTracker
from .events import EventQueue, TrackerSnapshot
from .frame_reader import CachedFrameReader


class PastFrameInspector:
    def __init__(
        self,
        reader: CachedFrameReader,
        checkpoints: CheckpointCache,
        events: EventQueue,
        on_progress: ProgressReporter,
    ) -> None:
        self._reader = reader
        self._events = events
        self._replayer = Replayer(reader.read_frame, checkpoints, on_progress)
        self._latest: RunningTracker | None = None
        """Retained so that a step forward costs one update."""

    def inspect_past_frame(
        self, target_id: int, run: Run, frame_index: int, details: Detail, cancel: Event
    ) -> None:
        """Publish a snapshot of the tracker of `run` after `frame_index`, unless cancelled first."""
        candidate = self._latest
        self._latest = None  # If the replay raises, the candidate's state is unknown.
        self._latest = self._replayer.replay_run(run, frame_index, cancel, candidate)
        state, tracker = self._latest
        if state.frame_index == frame_index:
            inspection = tracker.inspect(details)
            snapshot = TrackerSnapshot.from_state(target_id, state, tracker.device, details, inspection)
            self._events.publish_snapshot(snapshot)

    def close(self) -> None:
        self._reader.close()
