"""Compiled kernels on disk, in the directory that Numba chooses.

Numba's own cache raises on a corrupt file or a full disk, and misses a change to a kernel in another file.
It also numbers a kernel's signatures through an index, so two processes can swap their machine code.
"""

import hashlib
import inspect
import pickle
import sys
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core.caching import CompileResultCacheImpl, NullCache
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from .cache_files import read_cache_file, write_cache_file


class KernelCache(NullCache):
    """One file for each signature and processor. Raises RuntimeError if no directory is writable."""

    def __init__(self, dispatcher: Any) -> None:
        self._dispatcher = dispatcher
        self._codec = CompileResultCacheImpl(dispatcher.py_func)
        self._source_stamp = self._codec.locator.get_source_stamp()

    def load_overload(self, signature: Any, context: Any) -> Any:
        if (
            content := read_cache_file(
                self._get_path(signature, context.codegen()), self._compute_source_key()
            )
        ) is None:
            return None
        # Machine code needs only the runtime. Numba would load its whole compiler here, at every start.
        rtsys.initialize(context)
        return self._codec.rebuild(context, pickle.loads(content))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if self._codec.check_cachable(compiled):
            content = dumps(self._codec.reduce(compiled))
            write_cache_file(self._get_path(signature, compiled.codegen), content, self._compute_source_key())

    def _get_path(self, signature: Any, codegen: Any) -> Path:
        variant = repr((signature, codegen.magic_tuple(), sys.implementation.cache_tag))
        digest = hashlib.sha256(variant.encode()).hexdigest()[:12]
        function = self._dispatcher.py_func
        name = f"{function.__module__.rpartition('.')[2]}.{function.__name__}.{digest}.kernel"
        return Path(self._codec.locator.get_cache_path(), name)

    def _compute_source_key(self) -> str:
        versions = numba.__version__, llvmlite.__version__, np.__version__
        options = sorted(self._dispatcher.targetoptions.items())
        module = self._dispatcher.py_func.__module__
        return repr((versions, options, module, self._source_stamp, _collect_dependencies(self._dispatcher)))


def _collect_dependencies(value: Any, callers: tuple[FunctionType, ...] = ()) -> object:
    """Return a stable form of the code and constants, from any module, that a value adds to a kernel."""
    value = getattr(value, "__wrapped__", value)
    if isinstance(value, FunctionType) and value not in callers:
        closure = inspect.getclosurevars(value)
        variables = (variable for _, variable in sorted({**closure.globals, **closure.nonlocals}.items()))
        return [
            _collect_dependencies(part, (*callers, value))
            for part in (value.__code__, value.__defaults__, *variables)
        ]
    if isinstance(value, CodeType):
        return value.co_code, value.co_names, _collect_dependencies(value.co_consts)
    if isinstance(value, tuple):
        return [_collect_dependencies(part, callers) for part in value]
    if isinstance(value, np.ndarray | np.generic):
        return value.tobytes()
    return value if isinstance(value, int | float | complex | str) else None
