"""Applying a function to many items, on this machine's cores or on a Dask cluster."""

import logging
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing
from dataclasses import dataclass

from ..media import get_core_count, redact_location
from ..tracking.processes import WORKER_CRASH_MESSAGE, ProcessLauncher
from .errors import format_error

logger = logging.getLogger(__name__)

CONNECT_TIMEOUT_S = 10


@dataclass(frozen=True)
class Failure:
    message: str


def run_all[Item, Value](
    function: Callable[[Item], Value], items: Sequence[Item], worker_count: int | None, scheduler: str | None
) -> Generator[tuple[int, Value | Failure]]:
    """Yield each item's index and result in order of completion. Closing the iterator cancels the rest."""
    if scheduler:
        return _run_on_cluster(function, items, scheduler)
    return _run_on_processes(function, items, min(worker_count or get_core_count(), len(items)))


def _call_safely[Item, Value](function: Callable[[Item], Value], item: Item) -> Value | Failure:
    try:
        return function(item)
    except Exception as error:
        logger.exception("a job failed")
        return Failure(format_error(error))


def _run_on_processes[Item, Value](
    function: Callable[[Item], Value], items: Sequence[Item], worker_count: int
) -> Generator[tuple[int, Value | Failure]]:
    launcher = ProcessLauncher(max(get_core_count() // max(worker_count, 1), 1))
    pending = deque(enumerate(items))
    running: dict[Future[Value | Failure], tuple[int, ProcessPoolExecutor]] = {}

    def submit_next_item(executor: ProcessPoolExecutor | None = None) -> None:
        executor = executor or launcher.start_worker()
        index, item = pending.popleft()
        running[executor.submit(_call_safely, function, item)] = index, executor

    with closing(launcher):
        for _ in range(worker_count):
            submit_next_item()
        while running:
            # On Windows, Ctrl-C does not interrupt a wait without a timeout.
            for future in wait(running, 0.5, FIRST_COMPLETED).done:
                index, executor = running.pop(future)
                has_crashed = isinstance(future.exception(), BrokenProcessPool)
                if has_crashed or not pending:
                    executor.shutdown(wait=False)
                if pending:
                    submit_next_item(None if has_crashed else executor)
                yield index, Failure(WORKER_CRASH_MESSAGE) if has_crashed else future.result()


def _run_on_cluster[Item, Value](
    function: Callable[[Item], Value], items: Sequence[Item], url: str
) -> Generator[tuple[int, Value | Failure]]:
    try:
        from distributed import Client, KilledWorker, as_completed
    except ImportError:
        raise ValueError('a cluster needs Dask: run pip install ".[cluster]" in the checkout') from None
    try:
        client = Client(url, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
    except OSError, ValueError:
        raise ValueError(f"cannot reach a Dask scheduler at {redact_location(url)}") from None
    with client:
        indices = {
            client.submit(_call_safely, function, item, pure=False): index for index, item in enumerate(items)
        }
        for future in as_completed(indices, loop=client.loop):
            try:
                result = future.result()
            except Exception as error:
                result = Failure(
                    WORKER_CRASH_MESSAGE if isinstance(error, KilledWorker) else format_error(error)
                )
            yield indices[future], result
            future.release()  # Otherwise Dask would run it again if its worker died later.
