"""Pickled trackers, from which any later frame of their runs can be replayed."""

import pickle
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from threading import Lock

from ..model.target import Run
from .runs import RunningTracker, RunState
from .steps import Step, StepLog

CAPACITY_BYTES = 192 << 20
MAX_CHECKPOINT_COUNT = 256
STEP_CAPACITY_BYTES = 32 << 20


@dataclass(eq=False)
class _Checkpoint:
    state: RunState
    pickled_tracker: bytes
    size_bytes: int
    last_use: int
    """The cache's insertion count when this checkpoint was last added or restored."""


class CheckpointCache:
    """Checkpoints and steps by run and update count, in bounded memory. It is thread-safe."""

    def __init__(self, capacity_bytes: int = CAPACITY_BYTES) -> None:
        self._capacity_bytes = capacity_bytes
        self._checkpoints: dict[Run, dict[int, _Checkpoint]] = {}
        self._step_logs: dict[Run, StepLog] = {}
        self._step_size_bytes = 0
        self._insertion_count = 0
        self._lock = Lock()
        self._start_lock = Lock()

    @property
    def size_bytes(self) -> int:
        return sum(checkpoint.size_bytes for run in self._checkpoints.values() for checkpoint in run.values())

    def add_checkpoint(self, state: RunState, pickle_tracker: Callable[[], bytes]) -> None:
        """`pickle_tracker` is called only if the cache has no checkpoint of `state`."""
        if self.find_nearest(state.run, state.update_count) == state.update_count:
            return
        pickled_tracker = pickle_tracker()
        # The minimum size bounds the number of checkpoints, and so the cost of an eviction.
        size_bytes = max(len(pickled_tracker), self._capacity_bytes // MAX_CHECKPOINT_COUNT)
        with self._lock:
            self._insertion_count += 1
            checkpoint = _Checkpoint(state, pickled_tracker, size_bytes, self._insertion_count)
            self._checkpoints.setdefault(state.run, {})[state.update_count] = checkpoint
            while self.size_bytes > max(self._capacity_bytes, size_bytes):
                self._evict_checkpoint(protected=checkpoint)

    def record_step(self, state: RunState, step: Step) -> None:
        """`step` led to `state`. If it was another before, as among other targets, later checkpoints go."""
        with self._lock:
            log = self._step_logs.setdefault(state.run, StepLog())
            self._step_size_bytes -= log.size_bytes
            if log.set_step(state.update_count, step):
                self._discard_checkpoints(state.run, state.update_count)
            self._step_size_bytes += log.size_bytes
            while self._step_size_bytes > STEP_CAPACITY_BYTES:
                self._step_size_bytes -= self._step_logs.pop(next(iter(self._step_logs))).size_bytes

    def get_step(self, run: Run, update_count: int) -> Step | None:
        with self._lock:
            log = self._step_logs.get(run)
            return log.get_step(update_count) if log else None

    def find_nearest(self, run: Run, update_count: int) -> int | None:
        """Return the highest update count, up to `update_count`, at which `run` has a checkpoint."""
        with self._lock:
            return self._find_nearest(run, update_count)

    def restore_or_start(
        self, run: Run, update_count: int, start: Callable[[], RunningTracker]
    ) -> RunningTracker:
        """Restore the nearest checkpoint or, if there is none, call `start`.

        Starts are serialised, so that playing and inspecting a new box initialise one tracker, not two.
        """
        if running := self._restore_nearest(run, update_count):
            return running
        with self._start_lock:
            running = self._restore_nearest(run, update_count) or start()
            self.add_checkpoint(running.state, partial(pickle.dumps, running.tracker))
        return running

    def _restore_nearest(self, run: Run, update_count: int) -> RunningTracker | None:
        with self._lock:
            nearest_count = self._find_nearest(run, update_count)
            if nearest_count is None:
                return None
            checkpoint = self._checkpoints[run][nearest_count]
            checkpoint.last_use = self._insertion_count
        return RunningTracker(checkpoint.state, pickle.loads(checkpoint.pickled_tracker))

    def _find_nearest(self, run: Run, update_count: int) -> int | None:
        return max((count for count in self._checkpoints.get(run, ()) if count <= update_count), default=None)

    def _discard_checkpoints(self, run: Run, min_update_count: int) -> None:
        checkpoints = self._checkpoints.pop(run, {})
        if kept := {count: each for count, each in checkpoints.items() if count < min_update_count}:
            self._checkpoints[run] = kept

    def _evict_checkpoint(self, protected: _Checkpoint) -> None:
        """Evict the one that saves the fewest updates, discounted by age so that recent ones stay dense."""
        scores = {
            run[count]: (count - previous_count) / (1 + self._insertion_count - run[count].last_use) ** 0.5
            for run in self._checkpoints.values()
            for previous_count, count in pairwise([-1, *sorted(run)])
        }
        del scores[protected]
        evicted = min(scores, key=scores.__getitem__).state
        del self._checkpoints[evicted.run][evicted.update_count]
        if not self._checkpoints[evicted.run]:
            del self._checkpoints[evicted.run]
