"""An open document, with its displayed frame, its selection, and the results that arrive.

A session belongs to the GUI thread. Its workers never access the document: they post to an EventQueue, and
`poll` applies the events. Each request to a worker has an increasing `request_id`, by which the session
discards frames from before a seek and rows from before an edit.
"""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from time import perf_counter
from typing import Concatenate

from ..media import Frame
from ..model import spans
from ..model.coincidence import find_coinciding, mark_uncertain
from ..model.corrections import store_run_result
from ..model.document import Document
from ..model.history import History
from ..model.target import Target
from ..model.track import RowSource
from .events import (
    EventQueue,
    FrameTracked,
    FrameView,
    PlaybackStopped,
    RequestFailed,
    SessionEvent,
    TrackedRow,
    TrackerSnapshot,
    TrackerStartFailed,
)
from .row_output import RowOutput
from .status import PlaybackControls, PlaybackStatus, Selection
from .target_runs import TargetRuns
from .worker import WorkerThread

FPS_SAMPLE_COUNT = 30


class Session(ABC):
    is_live: bool

    def __init__(self, history: History, controls: PlaybackControls, notify: Callable[[], None]) -> None:
        """`notify` is called, on any thread, when there is something to `poll` or to display."""
        self.history = history
        self.document = history.document
        self.controls = controls
        self.status = PlaybackStatus(notify)
        self.displayed_frame: Frame | None = None
        self.position = 0
        """The index of the displayed frame or, just after a seek, of the requested one. Keys act on it."""
        self.direction = 0
        """1 or -1 while playing, and 0 while paused."""
        self.snapshot: TrackerSnapshot | None = None
        """Of the selected target's tracker."""
        self.marked_range: range | None = None
        self.dropped_count = 0
        self.errors: deque[Exception] = deque()
        """For the window to display. The threads that raised them have logged them."""
        self.messages: deque[str] = deque()
        """For the window to display."""
        self._edit_frame: Frame | None = None
        self._notify = notify
        self._events = EventQueue(notify)
        self._selection = Selection()
        self._row_output = RowOutput(controls)
        self._runs = TargetRuns(self._selection, self._row_output)
        """Only the playback thread uses it."""
        self._request_id = 0
        self._min_request_id_by_target: dict[int, int] = {}
        self._fps_samples: deque[tuple[float, int]] = deque(maxlen=FPS_SAMPLE_COUNT)
        """The time of each recent poll, and `_played_count` at that time."""
        self._played_count = 0
        self._playback_thread = WorkerThread("playback", self._events.post_failure)
        self._share_targets()

    @property
    def selected_target_id(self) -> int | None:
        return self._selection.target_id

    @property
    def selected_target(self) -> Target | None:
        return self.document.get_target(self.selected_target_id)

    @property
    def frame_index(self) -> int:
        """The index of the displayed frame, on which boxes are drawn."""
        return self.displayed_frame.index if self.displayed_frame else self.position

    @property
    def fps(self) -> float:
        """The recent playback rate."""
        if len(self._fps_samples) < 2:
            return 0.0
        first_time, first_count = self._fps_samples[0]
        last_time, last_count = self._fps_samples[-1]
        return (last_count - first_count) / (last_time - first_time)

    @property
    def is_idle(self) -> bool:
        """Whether all requests have been completed and polled."""
        return self._playback_thread.is_idle and self._events.is_empty

    def select_target(self, target: Target) -> None:
        if target.id != self.selected_target_id:
            self._selection.target_id = target.id
            self.snapshot = None
            self.update_snapshot()
            self._notify()

    def get_edit_range(self, target: Target) -> range:
        """Return the marked frames, else the low-confidence span at `position`, else that one frame."""
        return (
            self.marked_range
            or spans.find_low_confidence_span(target.track, self.position)
            or range(self.position, self.position + 1)
        )

    def edit[**Arguments, Value](
        self,
        apply_edit: Callable[Concatenate[History, Arguments], Value],
        *arguments: Arguments.args,
        **options: Arguments.kwargs,
    ) -> Value:
        """Apply a function of `model.edits`. Tracking continues, and restarts for the affected targets."""
        self._apply_events()
        inputs_before = self._get_tracking_inputs()
        value = apply_edit(self.history, *arguments, **options)
        changed_inputs = inputs_before.items() ^ self._get_tracking_inputs().items()
        affected_ids = {target_id for target_id, _ in changed_inputs}
        self._share_targets()
        if affected_ids:
            self._discard_pending_rows(affected_ids)
            self._restart_targets(affected_ids)
        self._notify()
        return value

    @contextmanager
    def use_edit_frame(self, frame: Frame) -> Iterator[None]:
        """Within the block, edits are for `frame`, which a live source may have left behind."""
        self._edit_frame = frame
        try:
            yield
        finally:
            self._edit_frame = None

    def undo(self) -> None:
        self._move_in_history(self.history.undo)

    def redo(self) -> None:
        self._move_in_history(self.history.redo)

    def poll(self) -> None:
        # A view is published after its frame's rows, so it must be taken before them.
        view = self._events.take_view()
        previous_count = self._played_count
        self._apply_events()
        if self._played_count > previous_count:
            self._fps_samples.append((perf_counter(), self._played_count))
        if view:
            self._display_view(view)

    def request_final_document(self) -> Future[Document]:
        """Return a snapshot of the document as it is once the edits so far have taken their full effect."""
        self.poll()
        future = Future[Document]()
        future.set_result(self.document.create_snapshot())
        return future

    @abstractmethod
    def play(self, direction: int = 1) -> None: ...

    @abstractmethod
    def pause(self) -> None: ...

    @abstractmethod
    def update_snapshot(self) -> None:
        """Request a new `snapshot`, after a change of the selection or of `controls.details`."""

    @abstractmethod
    def close(self) -> None:
        """Stop, and release the source and the worker processes. Does not wait; `join` does."""

    def join(self, timeout: float | None = None) -> None:
        self._playback_thread.join(timeout)

    @abstractmethod
    def _restart_targets(self, target_ids: set[int]) -> None:
        """Handle a change of the rows or the tracker of these targets."""

    @abstractmethod
    def _display_view(self, view: FrameView) -> None: ...

    @abstractmethod
    def _handle_failure(self, error: Exception) -> None:
        """Handle an error that ended a worker thread's job."""

    def _create_request_id(self) -> int:
        self._request_id += 1
        return self._request_id

    def _discard_pending_rows(self, target_ids: set[int]) -> None:
        self._min_request_id_by_target |= dict.fromkeys(target_ids, self._request_id + 1)

    def _get_tracking_inputs(self) -> dict[int, tuple]:
        """Return, by target id, every value that tracking the target depends on."""
        step = self.document.settings.frame_step
        return {t.id: (t.tracker, t.first, t.last, t.track.version, step) for t in self.document.targets}

    def _move_in_history(self, undo_or_redo: Callable[[], None]) -> None:
        self.pause()
        self._apply_events()
        previous_ids = {target.id for target in self.document.targets}
        self._discard_pending_rows(previous_ids)
        undo_or_redo()
        restored_ids = [target.id for target in self.document.targets if target.id not in previous_ids]
        if restored_ids:
            self._selection.target_id = restored_ids[0]
        self._share_targets()
        self.snapshot = None
        self._restart_targets(set())
        self._notify()

    def _share_targets(self) -> None:
        """Update the target names and the selection, which the workers read."""
        self._row_output.names_by_target_id = {target.id: target.name for target in self.document.targets}
        if self.selected_target is None:
            self._selection.target_id = self.document.targets[-1].id if self.document.targets else None
            self.snapshot = None

    def _apply_events(self) -> None:
        for event in self._events.take_events():
            self._apply_event(event)

    def _apply_event(self, event: SessionEvent) -> None:
        match event:
            case FrameTracked():
                self._store_rows(event)
            case PlaybackStopped():
                self._handle_stop(event)
            case TrackerStartFailed(error):
                self.errors.append(error)
            case RequestFailed(error):
                self._handle_failure(error)

    def _store_rows(self, event: FrameTracked) -> None:
        self._played_count += 1
        self.dropped_count += event.dropped_count
        index = event.frame_index
        targets = {target.id: target for target in self.document.targets}
        stored_rows = []
        for row in event.rows:
            target = targets.get(row.target_id)
            if target is None or event.request_id < self._min_request_id_by_target.get(row.target_id, 0):
                continue
            if self._can_replace_row(target, index):
                self._store_row(target, index, row)
                stored_rows.append((target, row))
        if stored_rows:
            for track in find_coinciding([target.track for target in targets.values()], index):
                self.history.edit_rows(track, index, index + 1)
                mark_uncertain(track, index)
        for target, row in stored_rows:
            self._handle_new_row(target, index, row.run.step)

    def _can_replace_row(self, target: Target, index: int) -> bool:
        return bool(target.track.origin[index] == RowSource.TRACKER)

    def _store_row(self, target: Target, index: int, row: TrackedRow) -> None:
        run = row.run
        self.history.begin("Tracking", merge=True)
        if index == run.first:
            self.history.edit_rows(target.track, run.anchor, run.anchor + 1)
        self.history.edit_rows(target.track, index, index + 1)
        store_run_result(target.track, index, row.result, row.initial_result, run, row.sequence_number)
        self.document.runs[row.sequence_number] = run

    def _handle_new_row(self, target: Target, index: int, step: int) -> None:  # noqa: B027
        """Called after a run with `step` has written a row. Only a clip can be tracked again."""

    def _handle_stop(self, event: PlaybackStopped) -> None:
        if event.request_id == self._request_id:
            self.direction = 0
            if target := self.document.get_target(event.low_confidence_target_id):
                self.select_target(target)
            self.update_snapshot()
