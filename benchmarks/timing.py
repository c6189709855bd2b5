"""Timing functions, and the baselines that several sections share."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache
from time import perf_counter, process_time
from typing import NamedTuple

import numpy as np
import psutil

from dcftrack.app.media import open_clip
from dcftrack.trackers import Box, Tracker, create, warm_up

from .inputs import SyntheticVideo
from .measurements import Baseline

CAN_SET_AFFINITY = hasattr(os, "sched_setaffinity")


class ProcessUsage(NamedTuple):
    seconds: float
    peak_mb: float


class TrackerTiming(NamedTuple):
    init_s: float
    update_durations_s: np.ndarray
    boxes: np.ndarray


def time_call(function: Callable[..., object], *arguments: object) -> float:
    start_time = perf_counter()
    function(*arguments)
    return perf_counter() - start_time


def time_mean_call(function: Callable[..., object], arguments: Iterable[object]) -> float:
    return float(np.mean([time_call(function, argument) for argument in arguments]))


def run_process(*arguments: object, **environment: str) -> ProcessUsage:
    start_time = perf_counter()
    peak = 0
    with psutil.Popen(
        list(map(str, arguments)),
        env=os.environ | environment,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    ) as process:
        while True:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, process.memory_info().rss)
            with suppress(subprocess.TimeoutExpired):
                _, stderr = process.communicate(timeout=0.05)
                break
    if process.returncode:
        raise RuntimeError(f"{arguments} failed: {stderr.decode()}")
    return ProcessUsage(perf_counter() - start_time, peak / 1e6)


def measure_import_baseline(modules: str) -> Baseline:
    return Baseline(f"importing {modules}", run_process(sys.executable, "-c", f"import {modules}").seconds)


def get_core_count() -> int:
    return len(os.sched_getaffinity(0)) if CAN_SET_AFFINITY else os.cpu_count() or 1


@contextmanager
def limit_cores(count: int) -> Iterator[None]:
    """Limit this thread, and the threads and processes that it starts, to `count` cores. Linux only."""
    if not CAN_SET_AFFINITY:
        yield
        return
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def time_tracker(tracker: Tracker, images: Iterable[np.ndarray], box: Box) -> TrackerTiming:
    times = []
    boxes = []
    for image in images:
        start_time = perf_counter()
        result = tracker.update(image) if times else tracker.init(image, box)
        times.append(perf_counter() - start_time)
        boxes.append(result.box)
    return TrackerTiming(times[0], np.array(times[1:]), np.array(boxes))


@cache
def time_tracker_on_video(name: str, video: SyntheticVideo, frame_count: int = 150) -> TrackerTiming:
    """Time the tracker `name` on the first square of `video`, through the API."""
    warm_up(name)
    return time_tracker(create(name), video.render_frames(frame_count), video.get_boxes(0)[0])


@cache
def _time_decoding(video: SyntheticVideo) -> tuple[float, float]:
    """Return the wall time and the CPU time per frame, in seconds."""
    with open_clip(video.video_path) as clip:
        start_time = process_time()
        return time_mean_call(clip.read, range(video.period)), (process_time() - start_time) / video.period


def measure_frame_baseline(name: str, video: SyntheticVideo) -> Baseline:
    """Return the lower bound for concurrent decoding and tracking, with the targets on all cores."""
    update_s = time_tracker_on_video(name, replace(video, frame_count=video.period)).update_durations_s.mean()
    decode_s, decode_cpu_s = _time_decoding(video)
    shared = Baseline(
        f"decoding and tracking on {get_core_count()} cores",
        (decode_cpu_s + update_s * video.target_count) / get_core_count(),
    )
    baselines = Baseline("tracking alone", update_s), Baseline("decoding alone", decode_s), shared
    return max(baselines, key=lambda baseline: baseline.value)
