"""pyFFTW, imported so that torch can be imported after it."""

import ctypes
import sys
from importlib.util import find_spec
from pathlib import Path


def load_torch_openmp() -> None:
    """Load torch's OpenMP runtime on macOS, without the seconds that importing torch takes.

    pyFFTW's wheel has a runtime of its own. The loader binds the weak symbols of both to the one that is
    loaded first, and torch's parallel operations crash if that is not torch's (pytorch issue 121101).
    FFTW runs single-threaded here, so it never uses its runtime.
    """
    if sys.platform == "darwin" and (torch := find_spec("torch")) and torch.origin:
        for library in Path(torch.origin).parent.glob("lib/libomp.dylib"):
            ctypes.CDLL(str(library))


load_torch_openmp()

import pyfftw  # noqa: E402

__all__ = ["pyfftw"]
