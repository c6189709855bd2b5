"""Runs network inference on a second core, concurrently with the filters."""

import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache

from .blas import one_blas_thread
from .cores import get_thread_limit


def submit_inference[**Arguments, Value](
    function: Callable[Arguments, Value], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Future[Value]:
    """Call the function on the inference thread or, if no core is spare, at once on this one."""
    # Several trackers that run on threads fill the cores already.
    if not one_blas_thread.is_shared and (executor := _get_executor(os.getpid())):
        with suppress(RuntimeError):  # Executors refuse work once the main thread has ended.
            return executor.submit(function, *args, **kwargs)
    return wrap_in_future(function(*args, **kwargs))


def wrap_in_future[Value](value: Value) -> Future[Value]:
    future: Future[Value] = Future()
    future.set_result(value)
    return future


@cache
def _get_executor(process_id: int) -> ThreadPoolExecutor | None:
    """One for each process, since a forked process has none of its parent's threads."""
    return ThreadPoolExecutor(1, "inference") if get_thread_limit() > 1 else None
