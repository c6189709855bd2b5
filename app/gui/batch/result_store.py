"""The result of each video, which is kept up to date in the background, and the run that tracks them."""

from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from ...jobs.batch.records import BatchJob
from ...jobs.batch.run import BatchRun
from ...jobs.batch.setup import VideoSetup
from ...jobs.batch.video_results import VideoResult, VideoStatus, inspect_video
from ...jobs.errors import format_error
from ...jobs.job import JobStatus
from ...session.opening import get_modified_time_ns
from ..state import AppState
from ..tasks import Task
from .setup_store import SetupStore

PROGRESS_INTERVAL_MS = 150


class ResultStore(QObject):
    """Videos are identified by their `location`."""

    changed = Signal()
    progress_changed = Signal()

    def __init__(self, state: AppState, setup_store: SetupStore) -> None:
        super().__init__()
        self.run_task: Task | None = None
        self.fractions: dict[str, float | None] = {}
        """The progress of the videos that the run has not finished. None for a queued one."""
        self._state = state
        self._setup_store = setup_store
        self._results: dict[str, VideoResult] = {}
        self._cache_keys: dict[str, tuple] = {}
        self._run_errors: dict[str, tuple[BatchJob, str]] = {}
        self._stale_videos: deque[VideoSetup] = deque()
        self._inspection: Task | None = None
        self._callbacks: list[Callable[[], object]] = []
        self._run: BatchRun | None = None
        self._run_jobs: Mapping[str, BatchJob] = {}
        self._is_closed = False
        self._timer = QTimer(self, interval=PROGRESS_INTERVAL_MS)
        self._timer.timeout.connect(self._poll_run)
        for signal in (setup_store.changed, state.save_state_changed):
            signal.connect(self.refresh)

    def get_result(self, video: VideoSetup) -> VideoResult | None:
        """None until the video has been inspected."""
        result = self._results.get(video.location)
        job, message = self._run_errors.get(video.location, (None, ""))
        if result and job and result.pending_job == job:
            return replace(result, status=VideoStatus.FAILED, message=message)
        return result

    def get_status_text(self, video: VideoSetup) -> str:
        if video.location in self.fractions:
            fraction = self.fractions[video.location]
            return "queued" if fraction is None else f"tracking {fraction:.0%}"
        result = self.get_result(video)
        return result.status.value if result else "reading"

    def is_project_open(self, video: VideoSetup) -> bool:
        """Whether the main window has the video's project."""
        return self._state.save_state.project == self._setup_store.setup.get_project_path(video)

    def has_unsaved_changes(self, video: VideoSetup) -> bool:
        return self.is_project_open(video) and self._state.has_unsaved_changes

    def refresh(self) -> None:
        """Inspect the videos whose rows or files have changed, those with boxes first."""
        stale_videos = (
            video
            for video in self._setup_store.setup.videos
            if video.location not in self.fractions
            and self._cache_keys.get(video.location) != self._get_cache_key(video)
        )
        self._stale_videos = deque(sorted(stale_videos, key=lambda video: not video.targets))
        self._inspect_next_video()

    def call_after_refresh(self, callback: Callable[[], object]) -> None:
        """Call `callback` once the results of the videos with boxes are current."""
        self._callbacks.append(callback)
        self._setup_store.synchronise_file()

    def start_run(self, batch_jobs: Mapping[str, BatchJob]) -> None:
        self._run = BatchRun(list(batch_jobs.values()), self._setup_store.setup.output_directory)
        self._run_jobs = batch_jobs
        self._run_errors = {}
        self.fractions = dict.fromkeys(batch_jobs)
        self.run_task = task = Task("Tracking the batch", cancellable=True, fraction=0.0)
        task.on_finished = lambda _: self._finish_run()
        run_jobs = partial(self._run.run_jobs, task.cancel)
        self._state.tasks.start_task(task, run_jobs, on_failure=self._setup_store.report_error)
        # A closing window cancels only the tasks that write no files, and waits only for the others.
        self._state.tasks.start_task(Task(None, writes_files=True), self._run.finished.wait)
        self._timer.start()
        self.changed.emit()

    def cancel_run(self) -> None:
        if self.run_task:
            self.run_task.cancel.set()
            self.progress_changed.emit()

    def close(self) -> None:
        self._is_closed = True
        self.cancel_run()
        if self._inspection:
            self._inspection.cancel.set()

    def _get_cache_key(self, video: VideoSetup) -> tuple:
        setup = self._setup_store.setup
        cells = [row.cells for row in self._setup_store.job_rows.get(video.location, ())]
        paths = setup.get_video_path(video), setup.get_project_path(video)
        return cells, self.is_project_open(video), *map(get_modified_time_ns, paths)

    def _inspect_next_video(self) -> None:
        if self._inspection or self._is_closed:
            return
        if self._callbacks and not (self._stale_videos and self._stale_videos[0].targets):
            callbacks, self._callbacks = self._callbacks, []
            for callback in callbacks:
                QTimer.singleShot(0, self, callback)  # It may show a dialog.
        if not self._stale_videos:
            return
        video = self._stale_videos.popleft()
        store = self._setup_store
        self._cache_keys[video.location] = self._get_cache_key(video)
        rows = store.job_rows.get(video.location, ())
        # The main window would take a saved scene for another program's change.
        may_save = not self.is_project_open(video)
        self._inspection = task = Task(None, writes_files=bool(rows), on_finished=self._finish_inspection)
        self._state.tasks.start_task(
            task,
            partial(inspect_video, store.setup, video, rows, may_save, task.cancel),
            partial(self._store_result, video),
            lambda error: self._store_result(video, VideoResult(VideoStatus.FAILED, format_error(error))),
        )

    def _store_result(self, video: VideoSetup, result: VideoResult) -> None:
        self._results[video.location] = result
        self.changed.emit()

    def _finish_inspection(self, _: bool) -> None:
        self._inspection = None
        self._inspect_next_video()

    def _poll_run(self) -> None:
        assert self._run and self.run_task
        unfinished_count = len(self.fractions)
        states = zip(self._run_jobs.items(), self._run.fractions, self._run.results, strict=True)
        for (location, batch_job), fraction, result in states:
            if result is None:
                self.fractions[location] = fraction
            elif location in self.fractions:
                del self.fractions[location]
                self._cache_keys.pop(location, None)
                if result.status is not JobStatus.INTERRUPTED:
                    self._results.pop(location, None)
                if result.status is JobStatus.FAILED:
                    job = replace(batch_job.job, overwrite=False)
                    self._run_errors[location] = replace(batch_job, job=job), result.message
        remaining = sum(1 - (fraction or 0) for fraction in self.fractions.values())
        self.run_task.fraction = 1 - remaining / len(self._run_jobs)
        if len(self.fractions) != unfinished_count:
            self.refresh()
        self.progress_changed.emit()

    def _finish_run(self) -> None:
        self._timer.stop()
        self._poll_run()
        self._run = self.run_task = None
        self.fractions = {}
        self.refresh()
        self.changed.emit()
