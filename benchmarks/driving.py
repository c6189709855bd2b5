"""A window, a stream for it, and an event loop that measures how long it is blocked."""

import multiprocessing
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QEventLoop, Qt, QTimer

from dcftrack.app.gui.application import create_application
from dcftrack.app.model.target import TrackerChoice
from support.mjpeg import MjpegServer
from support.window import SHIFT, Driver

from .inputs import SyntheticVideo

TICK_INTERVAL_MS = 4


class WaitResult(NamedTuple):
    seconds: float
    max_blocked_s: float
    """The longest time between two timer ticks."""


def run_until(
    is_done: Callable[[], object],
    action: Callable[[], object] = lambda: None,
    interval_ms: int = TICK_INTERVAL_MS,
) -> WaitResult:
    """Call `action` inside the event loop, and run the loop until `is_done`."""
    loop = QEventLoop()
    tick_times = [time.perf_counter()]

    def record_tick() -> None:
        tick_times.append(time.perf_counter())
        if is_done():
            loop.quit()

    timer = QTimer(interval=interval_ms, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(record_tick)
    QTimer.singleShot(0, timer, lambda: (action(), timer.start()))
    loop.exec()
    timer.stop()
    return WaitResult(tick_times[-1] - tick_times[0], float(np.diff(tick_times).max()))


def run_for(seconds: float) -> WaitResult:
    end = time.perf_counter() + seconds
    return run_until(lambda: time.perf_counter() > end)


@contextmanager
def open_window(tracker: str) -> Iterator[Driver]:
    """Yield the driver of a window that has started and has warmed up `tracker`."""
    create_application()
    driver = Driver(Path(tempfile.mkdtemp(dir=Path.cwd())), TrackerChoice(tracker), (1500, 940))
    driver.window.start(None)
    run_for(0.2)
    driver.wait_until_idle()
    yield driver
    if driver.errors:
        raise RuntimeError(f"the window reported errors: {driver.errors}")
    driver.close()


def open_every_panel(driver: Driver) -> None:
    dock_layout = driver.dock_layout
    for panel in dock_layout.panels:
        if panel.visibleRegion().isEmpty():
            dock_layout.removeDockWidget(dock_layout.docks[panel])
            dock_layout.addDockWidget(Qt.DockWidgetArea.TopDockWidgetArea, dock_layout.docks[panel])
            dock_layout.show_dock(panel)
            run_for(0.02)
    run_for(0.2)
    assert not any(panel.visibleRegion().isEmpty() for panel in dock_layout.panels)


def draw_boxes(driver: Driver, video: SyntheticVideo) -> None:
    """Draw boxes on the squares in the displayed frame, which for a stream can be any of the period."""
    thumbnails = np.array([image[::8, ::8].astype(np.int16) for image in video.render_frames(video.period)])
    for target in range(video.target_count):
        frame_index = (
            np.abs(thumbnails - driver.session.displayed_frame.image[::8, ::8]).sum(axis=(1, 2, 3)).argmin()
        )
        driver.draw(video.get_boxes(int(frame_index))[target], SHIFT)


@contextmanager
def serve_stream(video: SyntheticVideo, fps: float) -> Iterator[str]:
    """Yield the URL of `video`, served on loopback by another process, as a real camera's would be."""
    context = multiprocessing.get_context("spawn")
    url_queue = context.Queue()
    process = context.Process(target=_serve_video, args=(url_queue, video, fps), daemon=True)
    process.start()
    try:
        yield url_queue.get()
    finally:
        process.kill()


def _serve_video(url_queue: multiprocessing.Queue, video: SyntheticVideo, fps: float) -> None:
    with MjpegServer(video.render_frames(video.period), fps) as server:
        url_queue.put(server.url)
        multiprocessing.parent_process().join()
