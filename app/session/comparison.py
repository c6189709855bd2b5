"""Snapshots of several targets' trackers on one frame."""

from collections.abc import Sequence
from threading import Event, Lock

from ...trackers import Detail
from ..media import CancelledError
from ..model.document import Document
from ..model.target import Run, Target
from ..model.track import RowSource
from .clip_session import ClipSession
from .events import EventQueue, TrackerSnapshot
from .frame_reader import CachedFrameReader
from .inspector import PastFrameInspector
from .worker import start_background_thread


def find_compared_targets(document: Document, target: Target) -> list[Target]:
    """Return the targets that have the first keyframe of `target`, as its copies for a comparison do."""
    keyframes = target.track.keyframes
    if len(keyframes) == 0:
        return [target]
    box = target.track.boxes[keyframes[0]]
    return [
        other
        for other in document.targets
        if other.track.origin[keyframes[0]] == RowSource.KEYFRAME
        and (other.track.boxes[keyframes[0]] == box).all()
    ]


class ComparisonInspector:
    """Replays runs on its caller's thread, with its own decoder."""

    def __init__(self, session: ClipSession) -> None:
        self._frame_count = len(session.clip or ())
        self._reader = CachedFrameReader(session.clip, session.document).clone()
        self._report_progress = session.status.report_progress
        self._checkpoints = session.checkpoints
        self._events = EventQueue(lambda: None)
        self._inspectors: dict[int, PastFrameInspector] = {}
        """By index of the run. Each retains its tracker, so that a step forward costs one update."""
        self._cancel = Event()
        self._lock = Lock()

    def inspect_runs(
        self, runs: Sequence[Run | None], frame_index: int, details: Detail
    ) -> list[TrackerSnapshot | None]:
        """Return a snapshot for each run. Raises CancelledError once `close` has been called."""
        with self._lock:
            return [
                self._inspect_run(index, run, frame_index, details)
                if run and frame_index < self._frame_count
                else None
                for index, run in enumerate(runs)
            ]

    def close(self) -> None:
        """Does not wait for a replay to stop."""

        def close_reader() -> None:
            with self._lock:
                self._reader.close()

        self._cancel.set()
        start_background_thread("comparison", close_reader)

    def _inspect_run(self, index: int, run: Run, frame_index: int, details: Detail) -> TrackerSnapshot | None:
        if self._cancel.is_set():
            raise CancelledError
        if index not in self._inspectors:
            self._inspectors[index] = PastFrameInspector(
                self._reader, self._checkpoints, self._events, self._report_progress
            )
        self._inspectors[index].inspect_past_frame(index, run, frame_index, details, self._cancel)
        return self._events.take_snapshot()
