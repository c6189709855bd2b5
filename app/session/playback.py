"""Playing a clip and tracking through it, on the playback thread. No frame is skipped."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from threading import Event
from time import perf_counter

from ..media import Frame, read_ahead
from ..model.plan import Resumption, TrackingSegment
from ..tracking.checkpoints import CheckpointCache
from ..tracking.loop import track_frames
from ..tracking.replay import CHECKPOINT_INTERVAL, Replayer
from ..tracking.runs import RunningTracker
from .events import EventQueue, FrameTracked, FrameView, PlaybackStopped
from .frame_reader import CachedFrameReader
from .pacing import FramePacer
from .status import MIN_VIEW_INTERVAL_S, PlaybackControls, PlaybackStatus
from .target_runs import TargetRuns

MAX_REPLAYED_UPDATES = 1000
"""The limit for resuming a run. Beyond it, a new tracker starts from the last box."""
MIN_UNTHROTTLED_VIEW_INTERVAL_S = 1 / 20
MAX_UNTHROTTLED_VIEW_INTERVAL_S = 1 / 5
VIEW_INTERVAL_S_PER_TARGET = 0.01
"""Painting takes longer with each target, and every worker process waits while it delays this one."""
MIN_FRAMES_PER_CHECKPOINT = 25
"""The mean spacing of all unselected targets' checkpoints, which bounds their cost with many targets."""


@dataclass(frozen=True)
class PlaybackRequest:
    request_id: int
    frame_indices: range
    segments: tuple[TrackingSegment, ...]
    is_unthrottled: bool
    """Whether to ignore the chosen speed."""


class Playback:
    """Between requests, the trackers stay in the pool, inactive, so that resuming moves no state."""

    def __init__(
        self,
        reader: CachedFrameReader,
        checkpoints: CheckpointCache,
        runs: TargetRuns,
        controls: PlaybackControls,
        status: PlaybackStatus,
        events: EventQueue,
    ) -> None:
        self._reader = reader
        self._checkpoints = checkpoints
        self._runs = runs
        self._pool = runs.pool
        self._controls = controls
        self._status = status
        self._events = events
        self._replay_reader = reader.clone()
        self._replayer = Replayer(self._replay_reader.read_frame, checkpoints, status.report_progress)

    def show_frame(self, request_id: int, frame_index: int) -> None:
        self._events.publish_view(FrameView(request_id, self._reader.read_frame(frame_index)))

    def play(self, request: PlaybackRequest, cancel: Event) -> None:
        pacer = FramePacer()
        self._pool.set_remaining_frame_count(max((len(s.frames) for s in request.segments), default=0))
        try:
            with read_ahead(map(self._reader.read_frame, request.frame_indices)) as frames:
                self._track_frames(request, self._schedule_frames(request, frames, pacer, cancel), pacer)
        finally:
            self._suspend_targets(self._pool.active_target_ids)

    def close(self) -> None:
        self._pool.close()
        self._replay_reader.close()
        self._reader.close()

    def _get_speed(self, request: PlaybackRequest) -> float | None:
        return None if request.is_unthrottled else self._controls.speed

    def _get_view_interval_s(self, request: PlaybackRequest) -> float:
        if self._get_speed(request):
            return MIN_VIEW_INTERVAL_S
        interval_s = VIEW_INTERVAL_S_PER_TARGET * len(self._pool.active_target_ids)
        return min(max(interval_s, MIN_UNTHROTTLED_VIEW_INTERVAL_S), MAX_UNTHROTTLED_VIEW_INTERVAL_S)

    def _schedule_frames(
        self, request: PlaybackRequest, frames: Iterator[Frame], pacer: FramePacer, cancel: Event
    ) -> Iterator[Frame]:
        """Yield each frame when it is due, with exactly the trackers active whose segments contain it."""
        segments_by_first_frame = defaultdict(list)
        target_ids_by_last_frame = defaultdict(list)
        for segment in request.segments:
            segments_by_first_frame[segment.frames[0]].append(segment)
            target_ids_by_last_frame[segment.frames[-1]].append(segment.target)
        for frame in frames:
            for segment in segments_by_first_frame.pop(frame.index, ()):
                if not cancel.is_set():
                    self._begin_segment(segment, cancel)
            pacer.wait_until_due(frame.time, self._get_speed(request), cancel)
            if cancel.is_set():
                return
            yield frame
            self._suspend_targets(target_ids_by_last_frame.pop(frame.index, []))

    def _track_frames(self, request: PlaybackRequest, frames: Iterable[Frame], pacer: FramePacer) -> None:
        request_id = request.request_id
        last_view_time = 0.0
        for frame, results, update_s in track_frames(self._pool, frames):
            stop_target_id = None
            if self._controls.stop_on_low_confidence:
                stop_target_id = self._runs.find_confidence_drop(results)
            rows = self._runs.record_results(frame, results)
            self._record_steps(results)
            self._events.post_event(FrameTracked(request_id, frame.index, frame.time, rows))
            self._status.record_frame_duration(update_s, pacer.frame_period_s)
            if self._controls.details is not None:
                self._add_periodic_checkpoints()
            if stop_target_id is not None or frame.index == request.frame_indices[-1]:
                self._publish_view(request_id, frame, min_detail_interval_s=0.0)
                self._events.post_event(PlaybackStopped(request_id, stop_target_id))
                return
            if perf_counter() - last_view_time > self._get_view_interval_s(request):
                last_view_time = perf_counter()
                self._publish_view(request_id, frame, self._status.panel_interval_s)

    def _record_steps(self, target_ids: Iterable[int]) -> None:
        for target_id in target_ids:
            if state := self._runs.get_state(target_id):
                self._checkpoints.record_step(state, self._pool.get_latest_step(target_id))

    def _publish_view(self, request_id: int, frame: Frame, min_detail_interval_s: float) -> None:
        snapshot = self._runs.inspect_selected(self._controls.details, min_detail_interval_s)
        self._events.publish_view(FrameView(request_id, frame, snapshot))

    def _begin_segment(self, segment: TrackingSegment, cancel: Event) -> None:
        if not (segment.resumption and self._resume_run(segment.target, segment.resumption, cancel)):
            running = self._replayer.replay_run(segment.run, segment.run.anchor, cancel)
            self._add_run(segment.target, segment.number, running)

    def _add_run(self, target_id: int, sequence_number: int, running: RunningTracker) -> None:
        frame = self._replay_reader.read_frame(running.state.frame_index)
        self._runs.add_run(target_id, sequence_number, running, frame)

    def _resume_run(self, target_id: int, resumption: Resumption, cancel: Event) -> bool:
        """Activate the tracker of an earlier run at the frame where it ended. Return whether that worked."""
        run = resumption.run
        update_count = run.count_updates_until(resumption.frame)
        state = self._runs.get_state(target_id)
        if state and state.run == run and state.update_count <= update_count:
            if state.update_count == update_count and state.result.box == resumption.box:
                self._runs.resume_run(target_id, resumption.number)
                return True
            self._add_checkpoint(target_id)  # The one from its suspension may have been evicted.
        if update_count - (self._checkpoints.find_nearest(run, update_count) or 0) > MAX_REPLAYED_UPDATES:
            return False
        running = self._replayer.replay_run(run, resumption.frame, cancel)
        # Rows from another release, or from before the video was compressed, may not be reproducible.
        if not cancel.is_set() and running.state.result.box != resumption.box:
            return False
        # A tracker that the scene has overruled may be far from its target.
        if (step := self._checkpoints.get_step(run, update_count)) and step.result:
            return False
        self._add_run(target_id, resumption.number, running)
        return True

    def _suspend_targets(self, target_ids: list[int]) -> None:
        for target_id in target_ids:
            self._pool.set_active(target_id, False)
            self._add_checkpoint(target_id)

    def _add_periodic_checkpoints(self) -> None:
        target_ids = self._pool.active_target_ids
        unselected_interval = max(CHECKPOINT_INTERVAL, MIN_FRAMES_PER_CHECKPOINT * len(target_ids))
        for position, target_id in enumerate(target_ids):
            is_selected = target_id == self._runs.selected_target_id
            interval = CHECKPOINT_INTERVAL if is_selected else unselected_interval
            state = self._runs.get_state(target_id)
            # The offset spreads the targets' checkpoints over different frames.
            if state and (state.update_count + MIN_FRAMES_PER_CHECKPOINT * position) % interval == 0:
                self._add_checkpoint(target_id)

    def _add_checkpoint(self, target_id: int) -> None:
        if state := self._runs.get_state(target_id):
            self._checkpoints.add_checkpoint(state, partial(self._pool.pickle_tracker, target_id))
