"""A session on a camera or stream."""

from collections.abc import Callable
from functools import partial

from ...trackers import Box
from ..media import Frame, LiveSource, MediaError, Recorder
from ..model import edits
from ..model.history import History
from ..model.target import Run, Target
from ..model.track import RowState, has_box
from .events import FrameTracked, FrameView
from .live_tracking import LiveTracking, RunRequest
from .session import Session
from .status import PlaybackControls


class LiveSession(Session):
    is_live = True

    def __init__(
        self,
        history: History,
        source: LiveSource,
        controls: PlaybackControls,
        notify: Callable[[], None],
        recorder: Recorder | None = None,
        first_frame: Frame | None = None,
    ) -> None:
        """`first_frame` was already taken from `source`, and becomes frame 0."""
        super().__init__(history, controls, notify)
        self.source = source
        self.recorder = recorder
        self.has_ended = False
        self.failure: MediaError | None = None
        """The error that ended the source or its recording, if one did."""
        self._tracking = LiveTracking(source, recorder, self._runs, controls, self.status, self._events)
        self._run_requests: dict[int, RunRequest] = {}
        self._start_frames: dict[int, Frame] = {}
        self._last_tracked_frames: dict[int, Frame] = {}
        """By target id, the frames from which a target can restart if the displayed one has no box for it."""
        if first_frame:
            self._tracking.add_first_frame(self._request_id, first_frame)
            self.poll()
        self.play()

    def play(self, direction: int = 1) -> None:
        if not self.has_ended:
            self.direction = 1
            self.history.close()
            self._fps_samples.clear()
            # An undo may have removed the box or the tracker that a run started with.
            for target in self.document.targets:
                request = self._run_requests.get(target.id)
                if not (request and _matches_target(request.run, target)):
                    self._request_run(target)
            self._submit_request()

    def pause(self) -> None:
        if self.direction:
            self.direction = 0
            self._submit_request()

    def update_snapshot(self) -> None:
        if not self.direction:
            self._submit_request()

    def compare_trackers(self, target: Target, tracker_names: list[str]) -> None:
        """Restart `target` from its displayed box, together with a copy for each tracker."""
        index = self.frame_index
        if self.has_ended or not has_box(target.track.rows[index]):
            raise ValueError(
                f"{target.name} is not being tracked: draw its box, from which all trackers start"
            )

        def add_copies(history: History, box: Box) -> None:
            edits.check_target_count(history, len(tracker_names))
            edits.set_box(history, target, index, box)
            edits.compare_trackers(history, target, tracker_names)

        self.edit(add_copies, target.track.get_box(index))
        self.play()

    def release_source(self) -> None:
        """Stop, but leave the source open for another session."""
        self._mark_ended()
        self._playback_thread.close(self._tracking.close)

    def close(self) -> None:
        def clean_up() -> None:
            self._tracking.close()
            self.source.close()
            if self.recorder:
                self.recorder.close()

        self._mark_ended()
        self._playback_thread.close(clean_up)

    def _mark_ended(self) -> None:
        self.has_ended = True
        self.direction = 0

    def _submit_request(self) -> None:
        self._run_requests = {
            target_id: request
            for target_id, request in self._run_requests.items()
            if _matches_target(request.run, self.document.get_target(target_id))
        }
        request_id = self._create_request_id()
        self._playback_thread.submit(
            partial(self._tracking.track_targets, request_id, dict(self._run_requests), bool(self.direction))
        )
        self._notify()

    def _restart_targets(self, target_ids: set[int]) -> None:
        for target_id in target_ids:
            if target := self.document.get_target(target_id):
                self._request_run(target)
            else:
                self._start_frames.pop(target_id, None)
                self._last_tracked_frames.pop(target_id, None)
        # An undo passes no ids: the trackers are retained, in case of a redo.
        if target_ids:
            self._submit_request()

    def _request_run(self, target: Target) -> None:
        """Start a tracker from the displayed frame or, if it has no box, from the last one that has."""
        self._run_requests.pop(target.id, None)
        candidates = (
            self.displayed_frame,
            self._last_tracked_frames.get(target.id),
            self._start_frames.get(target.id),
        )
        frames = [frame for frame in candidates if frame and has_box(target.track.rows[frame.index])]
        if self._edit_frame:
            frames = [self._edit_frame]
        elif not frames:
            self.errors.append(ValueError(f"{target.name} has no box to start from: draw one to track it"))
            return
        self._start_frames[target.id] = frame = max(frames, key=lambda frame: frame.index)
        box, mask = target.track.get_box(frame.index), target.track.get_selected_mask(frame.index)
        run = Run(target.tracker, frame.index, box, frame.index + 1, 1, mask=mask)
        self._run_requests[target.id] = RunRequest(self.document.next_sequence_number(), run, frame)
        if frame is not (self._edit_frame or self.displayed_frame):
            self.messages.append(
                f"{target.tracker.name} starts from frame {frame.index}, where {target.name} was last seen. "
                "Draw a new box if it stays lost"
            )

    def _store_rows(self, event: FrameTracked) -> None:
        self.document.add_frame(event.time)
        super()._store_rows(event)

    def _display_view(self, view: FrameView) -> None:
        self.displayed_frame = view.frame
        self.position = view.frame.index
        for target in self.document.targets:
            if target.track.status[self.position] == RowState.TRACKED:
                self._last_tracked_frames[target.id] = view.frame
        snapshot = view.snapshot
        self.snapshot = snapshot if snapshot and snapshot.target_id == self.selected_target_id else None

    def _handle_failure(self, error: Exception) -> None:
        self.errors.append(error)
        if isinstance(error, MediaError):
            self._mark_ended()
            self.failure = error
        elif self._run_requests:
            # The display and the recording continue without the trackers.
            self._run_requests.clear()
            self._submit_request()
        else:
            self.direction = 0


def _matches_target(run: Run, target: Target | None) -> bool:
    """Return whether `target` still has the box and the tracker of `run`, which an undo may change."""
    return (
        target is not None
        and run.tracker == target.tracker
        and tuple(target.track.boxes[run.anchor]) == run.box
    )
