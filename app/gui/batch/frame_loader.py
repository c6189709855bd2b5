"""Reads the frame on which a video's boxes are drawn, in the background."""

from functools import partial
from pathlib import Path
from threading import Event

from PySide6.QtCore import QObject, Signal

from ...jobs.errors import format_error
from ...media import Clip, Frame, open_clip
from ..tasks import Task, TaskRunner


class FrameLoader(QObject):
    """It runs one task at a time, for the latest request."""

    changed = Signal()

    def __init__(self, tasks: TaskRunner) -> None:
        super().__init__()
        self.frame: Frame | None = None
        """A frame of the requested video. It is the requested one unless `is_loading`."""
        self.frame_count = 0
        self.error_message = ""
        self._tasks = tasks
        self._request: tuple[Path, int] | None = None
        self._task: Task | None = None
        self._open_clip: tuple[Path, Clip] | None = None
        """Only the task uses it."""

    @property
    def is_loading(self) -> bool:
        return self._task is not None

    def request_frame(self, request: tuple[Path, int] | None) -> None:
        """`request` is a video and a frame index. None closes the video."""
        previous, self._request = self._request, request
        if request == previous:
            return
        if not (request and previous and request[0] == previous[0]):
            self.frame = None
            self.frame_count = 0
            if self._task:
                self._task.cancel.set()
        self.error_message = ""
        if self._task is None:
            self._start_task()
        self.changed.emit()

    def _start_task(self) -> None:
        request = self._request

        def store_frame(result: tuple[Frame | None, int]) -> None:
            if not task.cancel.is_set():
                self.frame, self.frame_count = result

        def store_error(error: Exception) -> None:
            if request == self._request:
                self.frame = None
                self.error_message = format_error(error)

        def finish_task(_: bool) -> None:
            self._task = None
            if request != self._request or task.cancel.is_set():
                self._start_task()
            self.changed.emit()

        self._task = task = Task(None, on_finished=finish_task)
        self._tasks.start_task(
            task, partial(self._read_frame, request, task.cancel), store_frame, store_error
        )

    def _read_frame(self, request: tuple[Path, int] | None, cancel: Event) -> tuple[Frame | None, int]:
        """Return the frame, and the video's frame count."""
        path, index = request or (None, 0)
        if self._open_clip and self._open_clip[0] != path:
            self._open_clip[1].close()
            self._open_clip = None
        if path is None:
            return None, 0
        self._open_clip = self._open_clip or (path, open_clip(path, cancel))
        clip = self._open_clip[1]
        return clip.read(min(index, len(clip) - 1)), len(clip)
