"""Worker processes in tests, independent of the machine's speed and core count."""

import multiprocessing
from multiprocessing.connection import wait

from dcftrack.app.tracking import scaling
from dcftrack.app.tracking.shards import ProcessShard


def force_worker_process(monkeypatch):
    """Make a pool with several targets use one worker from its fourth update.

    Return a list that collects the worker processes as they start.
    """
    monkeypatch.setattr(scaling, "get_core_count", lambda: 2)
    monkeypatch.setattr(scaling, "MIN_TOTAL_UPDATE_S", 0)
    monkeypatch.setattr(scaling, "MIN_BUSY_FRACTION", 0)
    monkeypatch.setattr(scaling, "MIN_UPDATE_S_PER_PROCESS", 1e-9)
    initialize = ProcessShard.__init__
    processes = []

    def initialize_and_wait(shard, *arguments):
        existing = set(multiprocessing.active_children())
        initialize(shard, *arguments)
        processes.extend(set(multiprocessing.active_children()) - existing)
        shard.warm_up.exception()

    monkeypatch.setattr(ProcessShard, "__init__", initialize_and_wait)
    return processes


def wait_for_exit(process):
    """Return whether the process exits within 10 seconds."""
    return bool(wait([process.sentinel], 10))
