"""Process-wide thread and allocator settings that affect decoding throughput."""

import ctypes
import platform
from functools import cache

import cv2

from ...trackers.runtime.cores import get_core_count

SMALL_FRAME_PIXEL_COUNT = 1280 * 720
# glibc's M_TRIM_THRESHOLD, M_TOP_PAD and M_MMAP_THRESHOLD.
_MALLOC_SETTINGS = {-1: 256 << 20, -2: 64 << 20, -3: 32 << 20}


def limit_threads(count: int) -> None:
    """Limit OpenCV and the decoders to `count` threads, for one of several worker processes."""
    # On macOS, OpenCV ignores any count but 0, which means one thread everywhere.
    cv2.setNumThreads(count if count > 1 else 0)


def get_codec_thread_count(pixel_count: int) -> int:
    """A small frame decodes faster than it is tracked, so one core is reserved for the tracker.

    More than eight threads would only slow seeking.
    """
    core_count = min(cv2.getNumThreads(), get_core_count())
    return min(max(core_count - (pixel_count <= SMALL_FRAME_PIXEL_COUNT), 1), 8)


@cache
def retain_frame_memory() -> None:
    """Stop glibc from returning each frame's memory to the system, only to fault it in for the next."""
    if platform.libc_ver()[0] == "glibc":
        for setting, value in _MALLOC_SETTINGS.items():
            ctypes.CDLL(None).mallopt(setting, value)
