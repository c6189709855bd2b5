"""Keeps BLAS to one thread while any tracker runs.

The matrices are small, and after each product idle BLAS threads spin on the cores that the network, the
decoder and other trackers need.
"""

import threading
from collections.abc import Callable
from typing import Any

import numpy  # noqa: F401  (loads the library that threadpoolctl looks for)
from threadpoolctl import ThreadpoolController

# Concurrent trackers do not always overlap. This many consecutive uses without overlap show that one is left.
MIN_EXCLUSIVE_USES = 8


class BlasThreadLimit:
    """A context manager for any number of threads. The last to exit restores the original thread counts."""

    def __init__(self) -> None:
        self._accessors = list(
            map(_get_accessors, ThreadpoolController().select(user_api="blas").lib_controllers)
        )
        self._lock = threading.Lock()
        self._user_count = 0
        self._exclusive_use_count = MIN_EXCLUSIVE_USES

    @property
    def is_shared(self) -> bool:
        """Whether several trackers are running, or were within the last MIN_EXCLUSIVE_USES uses."""
        return self._user_count > 1 or self._exclusive_use_count < MIN_EXCLUSIVE_USES

    def __enter__(self) -> None:
        with self._lock:
            self._user_count += 1
            self._exclusive_use_count = self._exclusive_use_count + 1 if self._user_count == 1 else 0
            if self._user_count == 1:
                self._original_counts = [
                    (set_count, count)
                    for get_count, set_count in self._accessors
                    if (count := get_count()) != 1
                ]
                for set_count, _ in self._original_counts:
                    set_count(1)

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._user_count -= 1
            if self._user_count == 0:
                for set_count, count in self._original_counts:
                    set_count(count)


def _get_accessors(library: Any) -> tuple[Callable[[], int], Callable[[int], object]]:
    """Return the functions that get and set a library's thread count."""
    if library.internal_api != "openblas" or library.threading_layer == "openmp":
        return library.get_num_threads, library.set_num_threads
    # The library's own, because threadpoolctl's take 2% of a frame and work only in the first calling thread.
    name = next(name for name in library.check_symbols if hasattr(library.dynlib, name))
    return library.dynlib[name], library.dynlib[name.replace("_get_", "_set_")]


one_blas_thread = BlasThreadLimit()
