"""How hot loops are compiled.

Kernels index with unsigned integers where they can, which avoids Numba's test for negative indices
and lets LLVM vectorise. They assume finite input. Plain loops compile several times faster than array
expressions, and assigning an array to a slice costs the first start two seconds.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba import extending, njit

from .kernel_cache import KernelCache


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use, release the GIL, and keep the machine code on disk."""
    # A caller that did not inline it would link to whichever copy was loaded first. Copies round differently,
    # so a start that compiles would give different boxes than one that reads the cache.
    dispatcher: Any = njit(function, nogil=True, fastmath=True, error_model="numpy", forceinline=True)
    with suppress(RuntimeError):  # With no writable directory, each start compiles again.
        dispatcher._cache = KernelCache(dispatcher)
    return dispatcher


intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = extending.intrinsic
