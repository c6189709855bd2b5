"""Tracking the newest frames of a camera or stream, on the playback thread."""

import logging
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from threading import Event
from time import perf_counter

from ..media import Frame, LiveSource, Recorder
from ..model.target import Run
from ..tracking.live_frames import LiveFrameReader
from ..tracking.loop import track_frames
from ..tracking.runs import RunningTracker, start_run
from .events import EventQueue, FrameTracked, FrameView, TrackedRow, TrackerStartFailed
from .status import MIN_VIEW_INTERVAL_S, PlaybackControls, PlaybackStatus
from .target_runs import TargetRuns
from .worker import start_background_thread

logger = logging.getLogger(__name__)

START_POLL_INTERVAL_S = 0.01


@dataclass(frozen=True, eq=False)
class RunRequest:
    """A run to start on the `frame` that was displayed when the user placed its box."""

    sequence_number: int
    run: Run
    frame: Frame


class LiveTracking:
    def __init__(
        self,
        source: LiveSource,
        recorder: Recorder | None,
        runs: TargetRuns,
        controls: PlaybackControls,
        status: PlaybackStatus,
        events: EventQueue,
    ) -> None:
        self._source = source
        self._reader = LiveFrameReader(source, recorder)
        self._runs = runs
        self._controls = controls
        self._status = status
        self._events = events
        self._run_requests: dict[int, RunRequest] = {}
        self._pending_starts: dict[int, Future[RunningTracker]] = {}
        self._latest_frame: Frame | None = None
        self._is_latest_frame_posted = True
        self._arrival_time = 0.0

    def track_targets(
        self, request_id: int, run_requests: dict[int, RunRequest], is_playing: bool, cancel: Event
    ) -> None:
        """Keep a tracker for exactly these targets and, if `is_playing`, track frames until cancelled."""
        self._apply_run_requests(run_requests)
        if is_playing:
            self._track_frames(request_id, self._reader.read_frames(self._status.report_stall, cancel))
            return
        self._reader.ignore_next_gap()
        while self._pending_starts and not cancel.wait(START_POLL_INTERVAL_S):
            self._add_started_trackers()
        self._publish_view(request_id, min_detail_interval_s=0.0)

    def add_first_frame(self, request_id: int, frame: Frame) -> None:
        """Use a frame that another session took from the source as frame 0."""
        self._track_frames(request_id, [self._reader.add_frame(frame)])
        self._reader.ignore_next_gap()

    def close(self) -> None:
        self._runs.pool.close()

    def _track_frames(self, request_id: int, frames: Iterable[Frame]) -> None:
        last_view_time = 0.0
        try:
            for tracked in track_frames(self._runs.pool, self._prepare_frames(frames)):
                if tracked.results and (arrival_time := self._source.arrival_time) is not None:
                    self._status.record_latency(perf_counter() - arrival_time)
                else:
                    self._status.reset_latency()
                self._post_frame(request_id, self._runs.record_results(tracked.frame, tracked.results))
                frame_period_s = self._reader.frame_period_s
                if max(frame_period_s, self._arrival_time - last_view_time) > MIN_VIEW_INTERVAL_S:
                    last_view_time = self._arrival_time
                    self._publish_view(request_id, self._status.panel_interval_s)
                self._status.record_frame_duration(perf_counter() - self._arrival_time, frame_period_s)
        finally:
            self._status.is_stalled = False
            # If a tracker raised, the document still needs the frame, to match the recording.
            self._post_frame(request_id, rows=())

    def _prepare_frames(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        for frame in frames:
            self._arrival_time = perf_counter()
            self._status.is_stalled = False
            self._latest_frame = frame
            self._is_latest_frame_posted = False
            self._add_started_trackers()
            self._runs.set_first_frame(frame.index)
            yield frame

    def _post_frame(self, request_id: int, rows: tuple[TrackedRow, ...]) -> None:
        if (frame := self._latest_frame) and not self._is_latest_frame_posted:
            self._is_latest_frame_posted = True
            event = FrameTracked(request_id, frame.index, frame.time, rows, self._reader.dropped_count)
            self._events.post_event(event)

    def _publish_view(self, request_id: int, min_detail_interval_s: float) -> None:
        if self._latest_frame:
            snapshot = self._runs.inspect_selected(self._controls.details, min_detail_interval_s)
            self._events.publish_view(FrameView(request_id, self._latest_frame, snapshot))

    def _apply_run_requests(self, run_requests: dict[int, RunRequest]) -> None:
        for target_id, request in list(self._run_requests.items()):
            if run_requests.get(target_id) is not request:
                del self._run_requests[target_id]
                self._pending_starts.pop(target_id, None)
                self._runs.pool.remove_target(target_id)
        for target_id in run_requests.keys() - self._run_requests.keys():
            request = self._run_requests[target_id] = run_requests[target_id]
            future = self._pending_starts[target_id] = Future()
            # On another thread, so that the display, the recording and the other targets drop no frame.
            start_background_thread("tracker start", partial(self._start_tracker, request, future))

    def _start_tracker(self, request: RunRequest, future: Future[RunningTracker]) -> None:
        try:
            future.set_result(start_run(request.run, request.frame.image, self._status.report_progress))
        except Exception as error:
            logger.exception("%s failed to start on frame %d", request.run.tracker.name, request.run.anchor)
            future.set_exception(error)

    def _add_started_trackers(self) -> None:
        for target_id in [target_id for target_id, future in self._pending_starts.items() if future.done()]:
            try:
                running = self._pending_starts.pop(target_id).result()
            except Exception as error:
                self._events.post_event(TrackerStartFailed(error))
            else:
                request = self._run_requests[target_id]
                self._runs.add_run(target_id, request.sequence_number, running, request.frame)
