"""Running jobs in worker processes, with each job's progress and with cancellation."""

from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from functools import partial
from multiprocessing.shared_memory import SharedMemory
from pathlib import Path
from threading import Event

from ...formats import make_directory
from ...formats.measurement import PROGRESS_DESCRIPTION as WRITING_STAGE
from ...media import get_core_count
from ...session.worker import start_background_thread
from ..job import JobListener, JobResult, JobStatus
from ..partial_file import find_partial_files
from ..workers import Failure, run_all
from .directory import lock_directory
from .records import BatchJob, run_and_record

POLL_INTERVAL_S = 0.1
_CANCEL_INDEX = 0
"""The shared memory has the cancellation flag, and then a byte for each job."""
_QUEUED = 0
"""A started job's byte is 1 plus its percentage."""


class BatchRun:
    """Other threads may read `fractions` and `results` during `run_jobs`."""

    def __init__(self, batch_jobs: Sequence[BatchJob], output_directory: Path) -> None:
        self.fractions: list[float | None] = [None] * len(batch_jobs)
        """None for a job that has not started."""
        self.results: list[JobResult | None] = [None] * len(batch_jobs)
        """None for a job that has not ended."""
        self.finished = Event()
        self._batch_jobs = batch_jobs
        self._output_directory = output_directory

    def run_jobs(self, cancel: Event) -> None:
        """Block until every job has ended. After `cancel`, the unfinished ones end without an output."""
        with ExitStack() as stack:
            stack.callback(self.finished.set)
            make_directory(self._output_directory)
            stack.enter_context(lock_directory(self._output_directory, "wait for it to finish"))
            memory = stack.enter_context(closing(SharedMemory(create=True, size=len(self._batch_jobs) + 1)))
            stack.callback(memory.unlink)
            stopped = Event()
            monitor = start_background_thread("batch", partial(self._poll_memory, memory, cancel, stopped))
            stack.callback(monitor.join)
            stack.callback(stopped.set)
            self._collect_results(memory.name)

    def _collect_results(self, memory_name: str) -> None:
        worker_count = max(get_core_count() - 1, 1)  # One core is left to the window.
        items = list(enumerate(self._batch_jobs))
        with closing(run_all(partial(_run_job, memory_name), items, worker_count, None)) as completions:
            for index, result in completions:
                self.results[index] = (
                    JobResult(JobStatus.FAILED, result.message) if isinstance(result, Failure) else result
                )

    def _poll_memory(self, memory: SharedMemory, cancel: Event, stopped: Event) -> None:
        assert memory.buf
        while not stopped.wait(POLL_INTERVAL_S):
            memory.buf[_CANCEL_INDEX] = cancel.is_set()
            values = bytes(memory.buf[1 : 1 + len(self._batch_jobs)])
            self.fractions = [None if value == _QUEUED else (value - 1) / 100 for value in values]


class _Cancellation(BaseException):
    """After an Exception or a KeyboardInterrupt, `run_job` would write the rows so far as the output."""


class _SharedMemoryListener(JobListener):
    def __init__(self, buffer: memoryview, index: int) -> None:
        self._buffer = buffer
        self._index = index

    def report_preparation(self, stage: str, fraction: float | None) -> None:
        self.report_progress(stage, 0, None)

    def report_progress(self, stage: str, done: int, total: int | None) -> None:
        # Writing begins by invalidating the record of the earlier output, so it must finish.
        if self._buffer[_CANCEL_INDEX] and stage != WRITING_STAGE:
            raise _Cancellation
        # The stages after tracking count from 0 again.
        percentage = min(100 * done // total, 100) if total else 0
        self._buffer[self._index] = max(self._buffer[self._index], 1 + percentage)


def _run_job(memory_name: str, item: tuple[int, BatchJob]) -> JobResult:
    index, batch_job = item
    output = batch_job.job.output
    earlier_partial_files = set(find_partial_files(output))
    with closing(SharedMemory(memory_name, track=False)) as memory:
        assert memory.buf
        listener = _SharedMemoryListener(memory.buf, 1 + index)
        with suppress(_Cancellation):
            listener.report_preparation("Starting", None)
            return run_and_record(batch_job, listener)
    for path in set(find_partial_files(output)) - earlier_partial_files:
        path.unlink(missing_ok=True)
    return JobResult(JobStatus.INTERRUPTED)
