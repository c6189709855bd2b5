"""A session on a video, an image sequence or the demo."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import partial
from typing import Concatenate

from ..media import Clip
from ..model import spans
from ..model.corrections import find_enclosing_keyframe
from ..model.document import Document, PendingSpan
from ..model.history import History
from ..model.plan import find_run, get_frame_grid, plan_segments
from ..model.target import Run, Target
from ..tracking.checkpoints import CheckpointCache
from .corrector import Corrector
from .events import FrameView, SessionEvent, SpanTracked
from .frame_reader import CachedFrameReader
from .inspector import PastFrameInspector
from .playback import Playback, PlaybackRequest
from .session import Session
from .status import PlaybackControls
from .worker import WorkerThread


class ClipSession(Session):
    is_live = False

    def __init__(
        self, history: History, clip: Clip | None, controls: PlaybackControls, notify: Callable[[], None]
    ) -> None:
        """Without a `clip`, the rows can still be displayed, corrected and exported."""
        super().__init__(history, controls, notify)
        self.clip = clip
        reader = CachedFrameReader(clip, self.document)
        self.checkpoints = checkpoints = CheckpointCache()
        self._playback = Playback(reader, checkpoints, self._runs, controls, self.status, self._events)
        self._inspector = PastFrameInspector(
            reader.clone(), checkpoints, self._events, self.status.report_progress
        )
        self._inspection_thread = WorkerThread("inspection", self._events.post_failure)
        self._min_view_request_id = 0
        self._is_retracking = False
        self._awaited_rows: list[tuple[int, int]] = []
        """The target ids and frames of the rows that playback must continue, but a correction may replace."""
        self._corrector = Corrector(history, clip, self._events, self.status)
        self._segment_ends: set[tuple[int, int]] = set()
        """The target id and the last frame of each segment of the latest playback."""
        self._planned_sequence_number = 0
        """The last one that existed when that playback was planned."""
        self._snapshot_requests: list[Future[Document]] = []
        self._corrector.schedule_new_spans()
        self.seek(0)

    @property
    def is_idle(self) -> bool:
        return self._inspection_thread.is_idle and self._corrector.is_idle and super().is_idle

    def edit[**Arguments, Value](
        self,
        apply_edit: Callable[Concatenate[History, Arguments], Value],
        *arguments: Arguments.args,
        **options: Arguments.kwargs,
    ) -> Value:
        """The spans on both sides of each new keyframe are then tracked in the background."""

        def apply_and_schedule(history: History) -> Value:
            with self._corrector.observe_edit():
                return apply_edit(history, *arguments, **options)

        return super().edit(apply_and_schedule)

    def request_final_document(self) -> Future[Document]:
        """The future completes once no span is pending, or when the session closes."""
        self._snapshot_requests.append(future := Future[Document]())
        self.poll()
        return future

    def seek(self, frame_index: int) -> None:
        self.pause()
        self.position = min(max(frame_index, 0), self.document.frame_count - 1)
        show_frame = partial(self._playback.show_frame, self._create_request_id(), self.position)
        self._playback_thread.submit(lambda _: show_frame())
        self._notify()

    def step(self, step_count: int) -> None:
        """Seek by `step_count` multiples of the frame step; backward if it is negative."""
        frame_step = self.document.settings.frame_step
        current_step = self.position // frame_step if step_count > 0 else -(-self.position // frame_step)
        self.seek((current_step + step_count) * frame_step)

    def play(self, direction: int = 1) -> None:
        """Play from `position` or, at the end, from the start. Missing and outdated rows are tracked."""
        self._apply_events()
        step = direction * self.document.settings.frame_step
        start, stop = (-1, self.document.frame_count)[::direction]
        frame_indices = get_frame_grid(self.position, stop, step) or get_frame_grid(start, stop, step)
        self._start_playback(frame_indices, self.document.targets, is_retracking=False)

    def retrack_span(self, target: Target, direction: int) -> None:
        """Track `target` again, at unlimited speed, from its last keyframe to its next edit."""
        self._apply_events()
        span = spans.find_keyframe_span(target.track, self.position, direction)
        if span is None:
            relation = "before" if direction > 0 else "after"
            raise ValueError(
                f"{target.name} has no keyframe on or {relation} this frame: drag its box to make one"
            )
        start, stop = span
        max_stop = self.document.frame_count if target.last is None else target.last + 1
        stop = min(max(stop, target.first - 1), max_stop)
        frame_indices = get_frame_grid(start, stop, direction * self.document.settings.frame_step)
        if not frame_indices:
            raise ValueError(f"there are no frames to track from the keyframe on frame {start}")
        self._start_playback(frame_indices, [target], is_retracking=True)

    def pause(self) -> None:
        if self.direction:
            self._playback_thread.cancel()
            self.direction = 0
            self._min_view_request_id = self._create_request_id()
            if self.displayed_frame and self.displayed_frame.index == self.position:
                self.update_snapshot()
            else:
                self.seek(self.position)
            self._notify()

    def poll(self) -> None:
        super().poll()
        if self.direction and self._awaited_rows and not any(map(self._is_awaited, self._awaited_rows)):
            self.play(self.direction)
        if not self._corrector.has_spans:
            self._complete_snapshot_requests()
        snapshot = self._events.take_snapshot()
        if (
            snapshot
            and snapshot.target_id == self.selected_target_id
            and snapshot.run == self._find_displayed_run()
        ):
            self.snapshot = snapshot

    def update_snapshot(self) -> None:
        target = self.selected_target
        details = self.controls.details
        run = self._find_displayed_run()
        if target is None or details is None or run is None:
            self._inspection_thread.cancel()
            self.snapshot = None
            return
        if self.snapshot and (self.snapshot.target_id, self.snapshot.run) != (
            target.id,
            run,
        ):
            self.snapshot = None
        snapshot = self.snapshot
        if (
            snapshot
            and snapshot.frame_index == self.frame_index
            and (self.direction or details in snapshot.details)
        ):
            self._inspection_thread.cancel()
        elif not self.direction or (self.controls.speed and not self._is_retracking):
            self._inspection_thread.submit(
                partial(self._inspector.inspect_past_frame, target.id, run, self.frame_index, details)
            )

    def close(self) -> None:
        self._corrector.close()
        self._complete_snapshot_requests()
        self._playback_thread.close(self._playback.close)
        self._inspection_thread.close(self._inspector.close)

    def join(self, timeout: float | None = None) -> None:
        super().join(timeout)
        self._inspection_thread.join(timeout)
        self._corrector.join(timeout)

    def _complete_snapshot_requests(self) -> None:
        while self._snapshot_requests:
            self._snapshot_requests.pop().set_result(self.document.create_snapshot())

    def _move_in_history(self, undo_or_redo: Callable[[], None]) -> None:
        super()._move_in_history(undo_or_redo)
        self._corrector.restart_spans()

    def _apply_events(self) -> None:
        super()._apply_events()
        self._corrector.schedule_new_spans()

    def _apply_event(self, event: SessionEvent) -> None:
        if not isinstance(event, SpanTracked):
            super()._apply_event(event)
        elif self._corrector.apply_event(event) and event.is_last:
            self.update_snapshot()

    def _can_replace_row(self, target: Target, index: int) -> bool:
        """A row that the corrector has stored since playback began is better than playback's."""
        is_newer = target.track.rows["run"][index] > self._planned_sequence_number
        return not is_newer and super()._can_replace_row(target, index)

    def _handle_new_row(self, target: Target, index: int, step: int) -> None:
        self._corrector.check_redetection(target, index, step)
        if (target.id, index) in self._segment_ends:
            keyframe = find_enclosing_keyframe(target.track, index)
            if keyframe is not None:
                self._corrector.add_spans([PendingSpan(target.id, keyframe, 0)])

    def _start_playback(
        self, frame_indices: range, targets: Sequence[Target], *, is_retracking: bool
    ) -> None:
        # After a crash, a project can have a few more rows than its recording has frames.
        clip_length = len(self.clip or ())
        trackable = range(0)
        if frame_indices.start < clip_length:
            trackable = range(frame_indices.start, min(frame_indices.stop, clip_length), frame_indices.step)
        segments = tuple(
            segment
            for target in targets
            for segment in plan_segments(self.document, target, trackable, include_current=is_retracking)
        )
        self._segment_ends = {(segment.target, segment.frames[-1]) for segment in segments}
        self._planned_sequence_number = self.document.last_sequence_number
        self.history.close()
        self._fps_samples.clear()
        self.direction = 1 if frame_indices.step > 0 else -1
        self._is_retracking = is_retracking
        previous_rows = [(segment.target, segment.frames[0] - segment.frames.step) for segment in segments]
        self._awaited_rows = [] if is_retracking else list(filter(self._is_awaited, previous_rows))
        request = PlaybackRequest(self._create_request_id(), frame_indices, segments, is_retracking)
        if self._awaited_rows:
            self._playback_thread.cancel()
        else:
            self._playback_thread.submit(partial(self._playback.play, request))
        self._notify()

    def _is_awaited(self, row: tuple[int, int]) -> bool:
        return self._corrector.can_change_row(*row)

    def _restart_targets(self, target_ids: set[int]) -> None:
        if self.direction and self._is_retracking:
            self.pause()
        if self.direction and 0 <= self.position + self.direction < self.document.frame_count:
            self.play(self.direction)
        else:
            self.pause()
            self.update_snapshot()

    def _display_view(self, view: FrameView) -> None:
        if view.request_id < self._min_view_request_id:
            return
        # While scrubbing, the frame of an earlier seek is displayed until the latest one arrives.
        self.displayed_frame = view.frame
        if view.request_id == self._request_id:
            self.position = view.frame.index
            if view.snapshot and view.snapshot.target_id == self.selected_target_id:
                self.snapshot = view.snapshot
            self.update_snapshot()

    def _handle_failure(self, error: Exception) -> None:
        # `pause` would inspect the displayed frame, which may raise the same error.
        self._playback_thread.cancel()
        self.direction = 0
        self.position = self.frame_index
        self.errors.append(error)

    def _find_displayed_run(self) -> Run | None:
        """Return the run that made the selected target's row on the displayed frame, or would start there."""
        target = self.selected_target
        index = self.frame_index
        if target is None or index >= len(self.clip or ()):
            return None
        return find_run(self.document, target, index)
