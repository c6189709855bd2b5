"""The number of processor cores, and of threads, that this process should use."""

import os

import cv2


def get_core_count() -> int:
    """Return the number of available cores, which respects the affinity mask and a container's quota."""
    # OpenCV reads the quota, but only once, so it misses a later change of affinity.
    return min(cv2.getNumberOfCPUs(), os.process_cpu_count() or 1)


def get_thread_limit() -> int:
    """Return the core count, limited by OMP_NUM_THREADS, which is set for worker processes."""
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(get_core_count(), int(limit))) if limit.isdecimal() else get_core_count()
