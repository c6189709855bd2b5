"""The immutable events that a session's worker threads send to it, and the queue that carries them.

`request_id` identifies the request of the session that produced an event.
"""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ...trackers import Detail, Inspection, Result
from ..media import Frame
from ..model.corrections import SpanRows
from ..model.target import Run
from ..tracking.runs import RunState


@dataclass(frozen=True, eq=False)
class TrackerSnapshot:
    """The internals of a target's tracker after one frame."""

    target_id: int
    frame_index: int
    run: Run
    result: Result
    device: str
    details: Detail
    inspection: Inspection

    @classmethod
    def from_state(
        cls, target_id: int, state: RunState, device: str, details: Detail, inspection: Inspection
    ) -> TrackerSnapshot:
        return cls(target_id, state.frame_index, state.run, state.result, device, details, inspection)


class TrackedRow(NamedTuple):
    target_id: int
    sequence_number: int
    """The key of `run` in the document."""
    run: Run
    result: Result
    initial_result: Result
    """Of the tracker's initialisation on `run.anchor`."""


class FrameTracked(NamedTuple):
    request_id: int
    frame_index: int
    time: float
    rows: tuple[TrackedRow, ...]
    dropped_count: int = 0
    """The number of live frames that were skipped directly before this one."""


class SpanTracked(NamedTuple):
    """The progress of a span that is tracked in the background."""

    request_id: int
    fraction: float
    completed: SpanRows | None = None
    is_last: bool = False


class PlaybackStopped(NamedTuple):
    """Playback reached its last frame, or a low-confidence result."""

    request_id: int
    low_confidence_target_id: int | None = None


class TrackerStartFailed(NamedTuple):
    """One tracker could not be initialised. The others continue."""

    error: Exception


class RequestFailed(NamedTuple):
    """A worker thread's job raised an error."""

    error: Exception


SessionEvent = FrameTracked | SpanTracked | PlaybackStopped | TrackerStartFailed | RequestFailed


class FrameView(NamedTuple):
    """A frame to display. It is published after the FrameTracked event of that frame."""

    request_id: int
    frame: Frame
    snapshot: TrackerSnapshot | None = None


class EventQueue:
    """Many producer threads and one consumer. All events are queued, but only the latest view or snapshot."""

    def __init__(self, notify: Callable[[], None]) -> None:
        """`notify` is called, on the producer's thread, when the consumer should poll."""
        self._notify = notify
        self._events: deque[SessionEvent] = deque()
        self._view: deque[FrameView] = deque(maxlen=1)
        self._snapshot: deque[TrackerSnapshot] = deque(maxlen=1)

    @property
    def is_empty(self) -> bool:
        return not (self._events or self._view or self._snapshot)

    def post_event(self, event: SessionEvent) -> None:
        self._events.append(event)
        # Rows are polled with the next view, which limits the rate of polling.
        if not isinstance(event, FrameTracked):
            self._notify()

    def post_failure(self, error: Exception) -> None:
        self.post_event(RequestFailed(error))

    def publish_view(self, view: FrameView) -> None:
        self._view.append(view)
        self._notify()

    def publish_snapshot(self, snapshot: TrackerSnapshot) -> None:
        self._snapshot.append(snapshot)
        self._notify()

    def take_events(self) -> Iterator[SessionEvent]:
        """Yield only the events that are queued now, since a fast producer could keep the queue filled."""
        for _ in range(len(self._events)):
            yield self._events.popleft()

    def take_view(self) -> FrameView | None:
        return self._view.pop() if self._view else None

    def take_snapshot(self) -> TrackerSnapshot | None:
        return self._snapshot.pop() if self._snapshot else None
