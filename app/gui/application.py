"""Starting and ending the Qt application."""

import gc
import os
import signal
import sys
import threading
import time
from functools import partial
from pathlib import Path

from platformdirs import user_state_path
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
from threadpoolctl import threadpool_limits

from ..session.worker import THREAD_PREFIX
from . import theme
from .window import Window

GC_INTERVAL_MS = 500
SWITCH_INTERVAL_S = 0.001 if sys.platform == "win32" else 0.0005
"""Windows rounds it down to whole milliseconds, and at zero a waiting thread spins."""


def run_application(location: str | None) -> int:
    application = create_application()
    window = Window(user_state_path("dcftrack", appauthor=False))

    def show_uncaught_error(error: BaseException | None) -> None:
        if error:
            QTimer.singleShot(0, window, partial(window.notifications.show_error, error))

    command_hooks = sys.excepthook, threading.excepthook
    sys.excepthook = lambda _, error, __: show_uncaught_error(error)
    threading.excepthook = lambda failure: show_uncaught_error(failure.exc_value)
    # Ctrl-C in the terminal closes the window in the usual way. Python handles it at the next timer event.
    signal.signal(signal.SIGINT, lambda *_: QTimer.singleShot(0, window, window.close))
    try:
        window.start(location)
        status = application.exec()
    finally:
        # Without the event loop, an error would be neither displayed nor logged.
        sys.excepthook, threading.excepthook = command_hooks
    if not _join_background_threads(timeout_s=1):
        # The remaining threads write no files, and the interpreter cannot finalise while they run.
        os._exit(status)
    return status


def _join_background_threads(timeout_s: float) -> bool:
    deadline = time.monotonic() + timeout_s
    threads = [thread for thread in threading.enumerate() if thread.name.startswith(THREAD_PREFIX)]
    for thread in threads:
        thread.join(max(deadline - time.monotonic(), 0))
    return not any(thread.is_alive() for thread in threads)


def create_application() -> QApplication:
    remove_opencv_plugin_paths()
    # Every call from Qt into Python waits this long for the GIL if a worker is running Python.
    sys.setswitchinterval(SWITCH_INTERVAL_S)
    # After one matrix product, even for a plot, idle BLAS threads spin on a core that tracking needs.
    threadpool_limits(1, "blas")
    existing = QApplication.instance()
    application = existing if isinstance(existing, QApplication) else QApplication(["dcftrack"])
    application.setApplicationName("dcftrack")
    application.setWindowIcon(theme.load_logo())
    if gc.isenabled():
        _collect_garbage_on_a_timer(application)
    return application


def _collect_garbage_on_a_timer(application: QApplication) -> None:
    """Qt objects must not be destroyed by a garbage collection that a worker thread triggers."""

    def collect() -> None:
        counts = zip(gc.get_count(), gc.get_threshold(), strict=True)
        gc.collect(
            max(
                (generation for generation, (count, threshold) in enumerate(counts) if count > threshold > 0),
                default=0,
            )
        )

    gc.freeze()
    gc.disable()
    timer = QTimer(application, interval=GC_INTERVAL_MS)
    timer.timeout.connect(collect)
    timer.start()


def remove_opencv_plugin_paths() -> None:
    """OpenCV's wheels with a GUI point Qt at their own plugins on import, and Qt aborts on loading those."""
    for variable in ("QT_QPA_PLATFORM_PLUGIN_PATH", "QT_PLUGIN_PATH", "QT_QPA_FONTDIR"):
        paths = os.environ.pop(variable, "").split(os.pathsep)
        if remaining_paths := [path for path in paths if path and "cv2" not in Path(path).parts]:
            os.environ[variable] = os.pathsep.join(remaining_paths)
