"""The inference executor, the BLAS thread limit and the core count."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from dcftrack.trackers.runtime import cores, executor
from dcftrack.trackers.runtime.blas import MIN_EXCLUSIVE_USES, BlasThreadLimit
from dcftrack.trackers.runtime.executor import submit_inference

TIMEOUT_S = 30


@pytest.fixture
def blas_limit(monkeypatch):
    """A limit that no other test has used, for an executor that has a spare core."""
    limit = BlasThreadLimit()
    monkeypatch.setattr(executor, "one_blas_thread", limit)
    monkeypatch.setattr(executor, "get_thread_limit", lambda: 2)
    executor._get_executor.cache_clear()
    yield limit
    executor._get_executor.cache_clear()


def is_inference_inline():
    return submit_inference(threading.get_ident).result(TIMEOUT_S) == threading.get_ident()


def test_inference_runs_concurrently_with_a_spare_core(blas_limit):
    event = threading.Event()
    with blas_limit:
        future = submit_inference(event.wait, timeout=TIMEOUT_S)
        assert not future.done()
        event.set()
        assert future.result(TIMEOUT_S)


def test_inference_runs_inline_without_a_spare_core(blas_limit, monkeypatch):
    monkeypatch.setattr(executor, "get_thread_limit", lambda: 1)
    assert is_inference_inline()


def test_inference_runs_inline_while_trackers_share_the_process(blas_limit):
    def run_second_tracker():
        with blas_limit:
            return is_inference_inline()

    with blas_limit, ThreadPoolExecutor(1) as pool:
        assert not is_inference_inline()
        assert pool.submit(run_second_tracker).result(TIMEOUT_S)
        assert is_inference_inline()


@pytest.mark.parametrize("thread_limit", [1, 2])
def test_inference_exception_propagates_after_one_call(blas_limit, monkeypatch, thread_limit):
    monkeypatch.setattr(executor, "get_thread_limit", lambda: thread_limit)
    calls = []

    def raise_error():
        calls.append(None)
        raise RuntimeError("inference failed")

    with pytest.raises(RuntimeError, match="inference failed"):
        submit_inference(raise_error).result(TIMEOUT_S)
    assert len(calls) == 1
    assert submit_inference(abs, -3).result(TIMEOUT_S) == 3


SCRIPT_PREFIX = """
import os, threading, main
from dcftrack.trackers.runtime import executor
executor.get_thread_limit = lambda: 2

def print_thread_name():
    print(executor.submit_inference(threading.current_thread).result(10).name, flush=True)

print_thread_name()
"""
FORK_SCRIPT = """
if os.fork() == 0:
    print_thread_name()
    os._exit(0)
os.wait()
"""
LATE_THREAD_SCRIPT = """
def run_after_main_thread():
    threading.main_thread().join()
    print_thread_name()

threading.Thread(target=run_after_main_thread, name="caller").start()
"""


def list_inference_threads(script):
    command = [sys.executable, "-c", SCRIPT_PREFIX + script]
    return subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True, timeout=60).split()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_forked_process_gets_its_own_inference_thread():
    assert list_inference_threads(FORK_SCRIPT) == ["inference_0", "inference_0"]


def test_inference_runs_inline_after_the_main_thread_has_ended():
    assert list_inference_threads(LATE_THREAD_SCRIPT) == ["inference_0", "caller"]


def test_blas_limit_is_shared_from_an_overlap_until_enough_exclusive_uses():
    limit = BlasThreadLimit()
    with limit:
        assert not limit.is_shared
        with limit:
            assert limit.is_shared
    states = []
    for _ in range(MIN_EXCLUSIVE_USES):
        with limit:
            states.append(limit.is_shared)
    assert states == [True] * (MIN_EXCLUSIVE_USES - 1) + [False]


@pytest.mark.parametrize(("value", "expected"), [("", 4), ("1", 1), ("0", 1), ("3", 3), ("99", 4), ("x", 4)])
def test_omp_num_threads_limits_threads_but_not_the_core_count(monkeypatch, value, expected):
    monkeypatch.setattr(cores.cv2, "getNumberOfCPUs", lambda: 6)
    monkeypatch.setattr(os, "process_cpu_count", lambda: 4)
    monkeypatch.setenv("OMP_NUM_THREADS", value)
    assert (cores.get_core_count(), cores.get_thread_limit()) == (4, expected)
