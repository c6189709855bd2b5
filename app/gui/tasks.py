"""Background tasks, such as opening or saving, with progress reports and cancellation."""

import logging
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from threading import Event

from PySide6.QtCore import QObject, Qt, Signal, Slot

from ..media import CancelledError
from ..session.worker import start_background_thread

logger = logging.getLogger(__name__)


@dataclass(eq=False)
class Task:
    label: str | None
    """None for a task that the status bar does not display."""
    cancellable: bool = False
    writes_files: bool = False
    """Whether the window must wait for it before it closes."""
    fraction: float | None = None
    cancel: Event = field(default_factory=Event)
    on_finished: Callable[[bool], object] | None = None
    """Called last, on the GUI thread, with whether the task succeeded."""

    def report_progress(self, fraction: float) -> None:
        self.fraction = fraction
        if self.cancel.is_set():
            raise CancelledError


class TaskRunner(QObject):
    _task_finished = Signal()
    """It has no arguments, since Qt would copy and free Python objects under its locks, on any thread."""

    def __init__(self, parent: QObject, on_error: Callable[[Exception], None]) -> None:
        super().__init__(parent)
        self.running: list[Task] = []
        self._on_error = on_error
        self._completions: deque[tuple[Task, Callable[[], object], bool]] = deque()
        self._task_finished.connect(self._complete_task, Qt.ConnectionType.QueuedConnection)

    @property
    def is_idle(self) -> bool:
        return not self.running

    def start_task[Value](
        self,
        task: Task,
        function: Callable[[], Value],
        on_success: Callable[[Value], object] = lambda _: None,
        on_failure: Callable[[Exception], object] | None = None,
    ) -> None:
        """`on_success` or `on_failure` then runs on the GUI thread, unless `function` raises Cancelled."""

        def run() -> None:
            try:
                self._completions.append((task, partial(on_success, function()), True))
            except CancelledError:
                self._completions.append((task, lambda: None, False))
            except Exception as error:
                if on_failure:  # Otherwise `_on_error` logs it.
                    logger.exception("a task failed")
                self._completions.append((task, partial(on_failure or self._on_error, error), False))
            self._task_finished.emit()

        self.running.append(task)
        start_background_thread("task", run)

    @Slot()
    def _complete_task(self) -> None:
        task, callback, succeeded = self._completions.popleft()
        self.running.remove(task)
        try:
            callback()
        finally:
            if task.on_finished:
                task.on_finished(succeeded)
