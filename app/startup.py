"""Start-up and exit settings for the `dcftrack` process. They do not apply to programs that import it."""

import atexit
import gc
import os
import sys
from types import ModuleType


def restart_if_ascii_locale() -> None:
    """Replace the process by one in UTF-8 mode, if Python cannot encode non-ASCII file names."""
    if sys.getfilesystemencoding() == "ascii":
        # The first -X utf8 overrides later ones and PYTHONUTF8, so this restarts only once.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])


def optimize_startup() -> None:
    """Call it before the large libraries are imported."""
    # pyFFTW would import SciPy's FFT and Dask's arrays, for replacement interfaces that are never used.
    sys.modules.setdefault("pyfftw.interfaces", ModuleType("pyfftw.interfaces"))
    atexit.register(_skip_final_collection)


def _skip_final_collection() -> None:
    # Triton, a dependency of torch, prints a leak report unless its objects are collected.
    if "triton" in sys.modules:
        gc.unfreeze()
    else:
        gc.freeze()  # Collecting Numba's objects would take 0.2 s.
