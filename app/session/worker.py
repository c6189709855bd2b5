"""Background threads."""

import logging
from collections.abc import Callable
from queue import SimpleQueue
from threading import Event, Thread

logger = logging.getLogger(__name__)

CancellableJob = Callable[[Event], None]
"""Receives the event that requests its cancellation."""

THREAD_PREFIX = "dcftrack "


def start_background_thread(name: str, function: Callable[[], None]) -> Thread:
    # A daemon, since a download, a compiler or a driver that hangs cannot be interrupted.
    thread = Thread(target=function, name=THREAD_PREFIX + name, daemon=True)
    thread.start()
    return thread


class WorkerThread:
    """Runs one job at a time. Submitting a job cancels the previous one."""

    def __init__(self, name: str, on_error: Callable[[Exception], None]) -> None:
        self._name = name
        self._on_error = on_error
        self._jobs: SimpleQueue[tuple[CancellableJob, Event] | None] = SimpleQueue()
        self._cancel = Event()
        self._submitted_count = 0
        self._finished_count = 0
        self._thread = start_background_thread(name, self._run_jobs)

    @property
    def is_idle(self) -> bool:
        return self._finished_count == self._submitted_count

    def submit(self, job: CancellableJob) -> None:
        self.cancel()
        self._cancel = Event()
        self._submitted_count += 1
        self._jobs.put((job, self._cancel))

    def cancel(self) -> None:
        self._cancel.set()

    def close(self, clean_up: Callable[[], None]) -> None:
        """Cancel the current job, run `clean_up` on the thread, and end the thread. Does not wait."""
        self.submit(lambda _: clean_up())
        self._cancel = Event()  # So that `clean_up` cannot be cancelled.
        self._jobs.put(None)

    def join(self, timeout: float | None = None) -> None:
        self._thread.join(timeout)

    def _run_jobs(self) -> None:
        for job, cancel in iter(self._jobs.get, None):
            try:
                if not cancel.is_set():
                    job(cancel)
            except Exception as error:
                logger.exception("a job on the %s thread failed", self._name)
                self._on_error(error)
            self._finished_count += 1
