"""A long run in the window, which must not slow down, grow beyond its rows or produce a NaN."""

import time
from collections.abc import Iterator

import numpy as np
import psutil

from support.window import Driver

from .driving import draw_boxes, open_window, run_until, serve_stream
from .inputs import TINY, SyntheticVideo
from .measurements import Baseline, Measurement
from .sections import Options

INTERVAL_COUNT = 5
STREAM_FPS = 300


def measure_long_run(options: Options) -> Iterator[Measurement]:
    video = SyntheticVideo(TINY, frame_count=options.scale_count(100_000))
    with open_window(options.tracker) as driver:
        driver.open(video.video_path)
        draw_boxes(driver, video)
        driver.dock_layout.transport.speed.setCurrentText("Fastest")
        driver.session.play()
        yield from _measure_run(driver, "file", video.frame_count)
    with serve_stream(video, STREAM_FPS) as url, open_window(options.tracker) as driver:
        driver.open(url)
        driver.session.pause()
        driver.wait_until_idle()
        draw_boxes(driver, video)
        driver.session.play()
        yield from _measure_run(driver, "stream", video.frame_count)


def _measure_run(driver: Driver, source: str, frame_count: int) -> Iterator[Measurement]:
    """Measures CPU time, which, unlike wall time, does not depend on the machine's load."""
    session = driver.session
    baselines = (None, None)
    for end in np.linspace(0, frame_count, INTERVAL_COUNT + 1, dtype=int)[1:]:
        cpu_time = time.process_time()
        first = session.position
        run_until(lambda end=end: session.position >= end - 1 or driver.errors)
        frame_cpu_s = (time.process_time() - cpu_time) / max(session.position - first, 1)
        memory = psutil.Process().memory_info().rss / 1e6
        yield Measurement(f"{source}, to frame {end:,}: CPU time per frame", frame_cpu_s, baselines[0])
        yield Measurement(f"{source}, to frame {end:,}: memory", memory, baselines[1], unit="MB")
        if baselines[0] is None:
            baselines = Baseline("the first fifth", frame_cpu_s), Baseline("after the first fifth", memory)
    track = driver.targets[0].track
    if not (np.isfinite(track.boxes).all() and np.isfinite(track.confidence).all()):
        raise RuntimeError("a row is not finite")
    yield Measurement(
        f"{source}: rows without a box", 100 - 100 * track.visible.sum() / track.filled.sum(), unit="%"
    )
