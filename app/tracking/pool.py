"""The trackers that follow their targets through the same frames, and where each of them runs."""

import logging
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from time import perf_counter
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from ...trackers import Box, Detail, Inspection, Result, Tracker
from ...trackers.guidance import NO_GUIDANCE
from ..media import Frame, get_core_count
from .processes import WORKER_CRASH_MESSAGE, ProcessLauncher
from .scaling import LoadEstimator
from .shards import GuidanceById, LocalShard, ProcessShard, Results, Shard, SharedImage
from .steps import Step

if TYPE_CHECKING:
    from ...trackers.scene.scene import Scene

logger = logging.getLogger(__name__)


class TargetStart(NamedTuple):
    """Where a target joins the scene."""

    frame: Frame
    result: Result
    """The tracker's, on `frame`."""
    first_box: Box | None = None
    """Of a tracker that was initialised on an earlier frame."""


@dataclass
class _Entry:
    shard: Shard
    device: str
    is_active: bool = True


class TrackerPool:
    """Trackers by target id. Their results do not depend on where they run. Use it from one thread.

    Targets that are added with a `start` are tracked jointly, as by a MultiTracker. Their scene stays in this
    process.

    With a `thread_count`, the trackers stay in this process; with 1, they run in the calling thread.
    Without one, they start on a thread per core. Threads contend for the GIL, so under a sustained load the
    pool starts worker processes in the background, moves trackers to each once it is ready, and keeps the
    processes until `close`.

    If a tracker raises or a worker process dies, the state of the other trackers is unknown: the pool removes
    all targets, raises the error, and can be used again.
    """

    def __init__(self, thread_count: int | None = None) -> None:
        self._entries: dict[int, _Entry] = {}
        self._scene: Scene | None = None
        self._latest_update: tuple[GuidanceById, Results, Results] = {}, {}, {}
        """The guidance, the trackers' results and the reported results."""
        self._local_shard = LocalShard(thread_count or get_core_count())
        self._starting_shards: list[ProcessShard] = []
        self._process_shards: list[ProcessShard] = []
        self._can_start_workers = thread_count is None
        self._load = LoadEstimator()
        self._launcher: ProcessLauncher | None = None
        self._shared_image: SharedImage | None = None

    def __contains__(self, target_id: int) -> bool:
        return target_id in self._entries

    def __len__(self) -> int:
        return len(self._entries)

    @property
    def active_target_ids(self) -> list[int]:
        """The targets that `update` tracks, in the order in which they were added."""
        return [target_id for target_id, entry in self._entries.items() if entry.is_active]

    @property
    def worker_count(self) -> int:
        """The number of worker processes that are ready."""
        return len(self._process_shards)

    def set_remaining_frame_count(self, frame_count: int) -> None:
        """Announce how many updates are expected, so that a long run gets its worker processes at once."""
        self._load.remaining_frame_count = frame_count

    def add_target(self, target_id: int, tracker: Tracker, start: TargetStart | None = None) -> None:
        """Take ownership of an initialised tracker. It replaces any tracker with the same id."""
        self.remove_target(target_id)
        if start and tracker.accepts_guidance:
            frame, result, first_box = start
            self._prepare_scene(frame).add_target(target_id, frame.image, frame.time, result, first_box)
        self._local_shard.add_tracker(target_id, tracker)
        self._entries[target_id] = _Entry(self._local_shard, tracker.device)

    def remove_target(self, target_id: int) -> None:
        """Discard the target's tracker, if there is one."""
        if entry := self._entries.pop(target_id, None):
            if self._scene:
                self._scene.remove_target(target_id)
            with self._clear_on_error():
                entry.shard.remove_tracker(target_id)

    def remove_all_targets(self) -> None:
        self._entries.clear()
        self._scene = None
        self._local_shard.remove_all_trackers()
        for shard in list(self._process_shards):
            if not shard.remove_all_trackers():
                self._process_shards.remove(shard)
                shard.close()

    def set_active(self, target_id: int, is_active: bool) -> None:
        """An inactive tracker keeps its state and its process, but `update` skips it."""
        self._entries[target_id].is_active = is_active

    def get_device(self, target_id: int) -> str:
        return self._entries[target_id].device

    def inspect_tracker(self, target_id: int, details: Detail) -> Inspection:
        with self._clear_on_error():
            return self._entries[target_id].shard.inspect_tracker(target_id, details)

    def pickle_tracker(self, target_id: int) -> bytes:
        with self._clear_on_error():
            return self._entries[target_id].shard.pickle_tracker(target_id)

    def get_latest_step(self, target_id: int) -> Step:
        guidance, tracker_results, results = self._latest_update
        return Step.from_update(guidance.get(target_id), tracker_results.get(target_id), results[target_id])

    def update(self, image: np.ndarray, time: float | None = None) -> Results:
        """Track the active targets in the next image, whose `time` is in seconds.

        The results are ordered as `active_target_ids`.
        """
        target_ids = self.active_target_ids
        results: Results = {}

        def run_trackers(guidance: GuidanceById) -> Results:
            tracker_results = self._update_trackers(image, guidance)
            self._latest_update = guidance, tracker_results.copy(), results
            return tracker_results

        with self._clear_on_error():
            if self._scene:
                results |= self._scene.update(image, time, target_ids, run_trackers)
            else:
                results |= run_trackers(dict.fromkeys(target_ids, NO_GUIDANCE))
        return results.copy()

    def close(self) -> None:
        """Discard the trackers and terminate the worker processes."""
        self._entries.clear()
        self._scene = None
        for shard in (*self._starting_shards, *self._process_shards, self._local_shard):
            shard.close()
        self._starting_shards.clear()
        self._process_shards.clear()
        if self._launcher:
            self._launcher.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def _clear_on_error(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.remove_all_targets()
            if isinstance(error, BrokenExecutor):
                raise BrokenExecutor(WORKER_CRASH_MESSAGE) from error
            raise

    def _prepare_scene(self, frame: Frame) -> Scene:
        """Return the scene for a new target. Without an active target, earlier frames have no influence."""
        # Imported here, so that the window opens before Numba is loaded.
        from ...trackers.scene.scene import Scene

        scene = self._scene
        if scene is None or not any(target_id in scene for target_id in self._entries):
            scene = self._scene = Scene(frame.image, frame.time)
        elif not any(target_id in scene for target_id in self.active_target_ids):
            scene.reset_view(frame.image, frame.time)
        return scene

    def _update_trackers(self, image: np.ndarray, guidance: GuidanceById) -> Results:
        if len(guidance) < 2 and not self._process_shards:
            return self._local_shard.update(image, guidance)
        self._collect_started_workers()
        ids_by_shard = self._balance_shards(list(guidance))
        start_time = perf_counter()
        results = self._update_shards(
            image, {shard: {key: guidance[key] for key in ids} for shard, ids in ids_by_shard.items()}
        )
        self._load.record_update(start_time, perf_counter() - start_time)
        if self._can_start_workers and guidance:
            self._start_workers(image, list(guidance))
        return {target_id: results[target_id] for target_id in guidance}

    def _update_shards(self, image: np.ndarray, guidance: dict[Shard, GuidanceById]) -> Results:
        futures = []
        if busy_shards := [shard for shard in self._process_shards if guidance[shard]]:
            assert self._shared_image
            image_handle = self._shared_image.write(image)
            futures = [shard.submit_update(image_handle, guidance[shard]) for shard in busy_shards]
        results = self._local_shard.update(image, guidance[self._local_shard], use_threads=not futures)
        for future in futures:
            results |= future.result()
        return results

    def _select_movable(self, target_ids: list[int]) -> list[int]:
        """Trackers on a GPU stay in this process, which holds the device's context."""
        return [target_id for target_id in target_ids if self._entries[target_id].device == "cpu"]

    def _start_workers(self, image: np.ndarray, target_ids: list[int]) -> None:
        movable_ids = self._select_movable(target_ids)
        existing_count = 1 + len(self._starting_shards) + len(self._process_shards)
        missing_count = self._load.choose_process_count(len(movable_ids)) - existing_count
        if missing_count <= 0:
            return
        pickled_tracker = self.pickle_tracker(movable_ids[0])
        try:
            self._launcher = self._launcher or ProcessLauncher(thread_count=1)
            self._shared_image = self._shared_image or SharedImage(image.shape[0] * image.shape[1])
            for _ in range(missing_count):
                shard = ProcessShard(self._launcher, self._shared_image, pickled_tracker, image)
                self._starting_shards.append(shard)
        except (OSError, BrokenExecutor) as error:
            self._disable_new_workers(error)

    def _collect_started_workers(self) -> None:
        for shard in [shard for shard in self._starting_shards if shard.warm_up.done()]:
            self._starting_shards.remove(shard)
            if error := shard.warm_up.exception():
                shard.close()
                self._disable_new_workers(error)
            else:
                self._process_shards.append(shard)

    def _disable_new_workers(self, error: BaseException) -> None:
        logger.error("a worker process failed to start; tracking continues without it", exc_info=error)
        self._can_start_workers = False

    def _balance_shards(self, target_ids: list[int]) -> dict[Shard, list[int]]:
        """Even out the number of active trackers per shard, and return the target ids of each shard.

        Moving stops after the duration of one update and continues with the next, so that frames keep coming.
        """
        ids_by_shard: dict[Shard, list[int]] = {s: [] for s in (self._local_shard, *self._process_shards)}
        for target_id in target_ids:
            ids_by_shard[self._entries[target_id].shard].append(target_id)
        deadline = perf_counter() + self._load.update_s
        while True:
            source = max(ids_by_shard, key=lambda shard: len(ids_by_shard[shard]))
            destination = min(ids_by_shard, key=lambda shard: len(ids_by_shard[shard]))
            if len(ids_by_shard[source]) - len(ids_by_shard[destination]) < 2:
                break
            movable_ids = self._select_movable(ids_by_shard[source])
            if not movable_ids:
                break
            target_id = movable_ids[-1]
            self._move_tracker(target_id, destination)
            ids_by_shard[source].remove(target_id)
            ids_by_shard[destination].append(target_id)
            if perf_counter() > deadline:
                break
        return ids_by_shard

    def _move_tracker(self, target_id: int, destination: Shard) -> None:
        entry = self._entries[target_id]
        destination.load_tracker(target_id, entry.shard.pickle_tracker(target_id))
        entry.shard.remove_tracker(target_id)
        entry.shard = destination
