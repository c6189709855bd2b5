import importlib
import os
import subprocess
import sys
from pathlib import Path

import numba
import pytest

from support.disk import limit_file_size

IMPORT_LINE = "from dcftrack.trackers.runtime.jit import kernel\n"
INNER_SOURCE = IMPORT_LINE + "GAIN = 2\n@kernel\ndef scale_value(x):\n    return GAIN * x\n"
OUTER_SOURCE = (
    IMPORT_LINE
    + "from inner import scale_value\n@kernel\ndef scale_and_shift(x):\n    return scale_value(x) + 1\n"
)


@pytest.fixture
def import_kernel(tmp_path, monkeypatch):
    """Re-imports a kernel that calls another, as a new process would."""
    (tmp_path / "inner.py").write_text(INNER_SOURCE)
    (tmp_path / "outer.py").write_text(OUTER_SOURCE)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")

    def unload_modules():
        for name in ("outer", "inner"):
            sys.modules.pop(name, None)

    def reimport_kernel():
        unload_modules()
        return importlib.import_module("outer").scale_and_shift

    yield reimport_kernel
    unload_modules()


def call_and_check_cache_miss(kernel, argument, expected):
    assert kernel(argument) == expected
    return bool(kernel.stats.cache_misses)


@pytest.mark.parametrize(
    "corrupt_bytes", [lambda _: b"", lambda b: b[: len(b) // 2], lambda b: b[:-99] + bytes(99)]
)
def test_corrupt_cache_file_is_recompiled_once(import_kernel, tmp_path, corrupt_bytes):
    assert call_and_check_cache_miss(import_kernel(), 3, 7)
    for file in (tmp_path / "__pycache__").iterdir():
        file.write_bytes(corrupt_bytes(file.read_bytes()))
    assert call_and_check_cache_miss(import_kernel(), 3, 7)
    assert not call_and_check_cache_miss(import_kernel(), 3, 7)


def test_change_in_called_module_invalidates_cache(import_kernel, tmp_path):
    assert call_and_check_cache_miss(import_kernel(), 3, 7)
    (tmp_path / "inner.py").write_text(INNER_SOURCE.replace("GAIN = 2", "GAIN = 10"))
    assert call_and_check_cache_miss(import_kernel(), 3, 31)


def test_full_disk_leaves_no_cache_file(import_kernel, tmp_path):
    with limit_file_size(1000):
        assert call_and_check_cache_miss(import_kernel(), 3, 7)
    assert list((tmp_path / "__pycache__").iterdir()) == []


@pytest.mark.skipif(sys.platform != "linux", reason="moves the user's cache directory")
@pytest.mark.parametrize("has_home", [True, False])
def test_read_only_installation_uses_user_cache_or_none(import_kernel, tmp_path, monkeypatch, has_home):
    # A file at the directory's path makes it unwritable even for root.
    for name in ("__pycache__", "" if has_home else "cache"):
        (tmp_path / name).touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    assert call_and_check_cache_miss(import_kernel(), 3, 7)
    assert call_and_check_cache_miss(import_kernel(), 3, 7) != has_home


@pytest.mark.slow
def test_concurrent_processes_each_cache_their_signature(import_kernel, tmp_path):
    paths = os.pathsep.join([str(tmp_path), str(Path(__file__).parents[2])])
    processes = [
        subprocess.Popen(
            [sys.executable, "-c", f"import main, outer; outer.scale_and_shift({argument})"],
            env=os.environ | {"PYTHONPATH": paths, "NUMBA_CACHE_DIR": ""},
        )
        for argument in (3, 0.25)
    ]
    assert [process.wait() for process in processes] == [0, 0]
    assert not call_and_check_cache_miss(import_kernel(), 3, 7) and not call_and_check_cache_miss(
        import_kernel(), 0.25, 1.5
    )


ROUNDING_SCRIPT = """
import sys, main, numpy as np
from dcftrack.trackers.numeric.fourier import FourierTransform, multiply_in_place
random, transform = np.random.default_rng(0), FourierTransform(3, 32)
transform.maps[:] = random.normal(size=transform.maps.shape)
factor = random.normal(size=(2, transform.grid.count)).astype(np.float32)
steps = {"caller": lambda: transform.forward(factor), "callee": lambda: multiply_in_place(factor * 3, factor)}
print(sorted((name, steps[name]().tolist()) for name in sys.argv[1:]))
"""


@pytest.mark.slow
def test_kernel_results_do_not_depend_on_cache_or_load_order(tmp_path):
    def hash_results(*order):
        command = [sys.executable, "-c", ROUNDING_SCRIPT, *order]
        settings = {"NUMBA_CACHE_DIR": str(tmp_path)}
        return hash(
            subprocess.check_output(command, cwd=Path(__file__).parents[2], env=os.environ | settings)
        )

    assert (
        hash_results("caller", "callee")
        == hash_results("caller", "callee")
        == hash_results("callee", "caller")
    )
