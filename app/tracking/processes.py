"""Worker processes that ignore Ctrl-C, and exit with the parent process however it exits."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing.connection import Connection, wait
from threading import Thread

from ..media import limit_threads
from ..startup import optimize_startup

SPAWN_CONTEXT = multiprocessing.get_context("spawn")
WORKER_CRASH_MESSAGE = "the worker process died, perhaps for lack of memory"


class ProcessLauncher:
    """Starts worker processes that use `thread_count` threads each. `close` terminates them at once."""

    def __init__(self, thread_count: int) -> None:
        self._thread_count = thread_count
        # Nothing is ever sent: a worker exits when it reads the end of the pipe.
        self._exit_reader, self._exit_writer = SPAWN_CONTEXT.Pipe(duplex=False)

    def start_worker(self, initializer: Callable[[], None] | None = None) -> ProcessPoolExecutor:
        """Start one process without waiting for it. It has its own executor, since a crash breaks that."""
        arguments = (self._exit_reader, self._thread_count, initializer)
        executor = ProcessPoolExecutor(1, SPAWN_CONTEXT, _initialize_worker, arguments)
        # Numerical libraries read the variable on import, which in a worker precedes the initializer.
        with _set_default_variable("OMP_NUM_THREADS", str(self._thread_count)):
            executor.submit(os.getpid)  # The first task spawns the process.
        return executor

    def close(self) -> None:
        self._exit_reader.close()
        self._exit_writer.close()


@contextmanager
def _set_default_variable(name: str, value: str) -> Iterator[None]:
    """Set an environment variable for the duration of the block, unless it is already set."""
    was_set = name in os.environ
    os.environ.setdefault(name, value)
    try:
        yield
    finally:
        if not was_set:
            os.environ.pop(name, None)


def _initialize_worker(
    exit_reader: Connection, thread_count: int, initializer: Callable[[], None] | None
) -> None:
    def exit_with_parent() -> None:
        wait([exit_reader])
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=exit_with_parent, daemon=True).start()
    limit_threads(thread_count)
    optimize_startup()
    if initializer:
        initializer()
