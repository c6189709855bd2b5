"""The parts of a TrackerPool. A shard holds some of the trackers, and updates them in one call per frame."""

import pickle
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor, wait
from functools import partial
from typing import Any

import numpy as np

from ...trackers import Detail, Inspection, Result, Tracker
from ...trackers.base import update_trackers
from ...trackers.guidance import Guidance
from .processes import SPAWN_CONTEXT, ProcessLauncher

Results = dict[int, Result]
"""By target id."""
GuidanceById = dict[int, Guidance]
"""For the trackers that are to be updated."""
ImageHandle = tuple[int, ...] | np.ndarray
"""The shape of the image in a SharedImage, or the image itself if it does not fit."""


class Shard(ABC):
    @abstractmethod
    def load_tracker(self, target_id: int, pickled_tracker: bytes) -> None: ...

    @abstractmethod
    def remove_tracker(self, target_id: int) -> None: ...

    @abstractmethod
    def pickle_tracker(self, target_id: int) -> bytes: ...

    @abstractmethod
    def inspect_tracker(self, target_id: int, details: Detail) -> Inspection: ...

    @abstractmethod
    def close(self) -> None: ...


class LocalShard(Shard):
    """Trackers in this process, updated on `thread_count` threads; with 1, in the calling thread."""

    def __init__(self, thread_count: int) -> None:
        self._trackers: dict[int, Tracker] = {}
        self._thread_count = thread_count
        self._executor = ThreadPoolExecutor(thread_count, thread_name_prefix="tracker")

    def add_tracker(self, target_id: int, tracker: Tracker) -> None:
        self._trackers[target_id] = tracker

    def load_tracker(self, target_id: int, pickled_tracker: bytes) -> None:
        self.add_tracker(target_id, pickle.loads(pickled_tracker))

    def remove_tracker(self, target_id: int) -> None:
        del self._trackers[target_id]

    def pickle_tracker(self, target_id: int) -> bytes:
        return pickle.dumps(self._trackers[target_id])

    def inspect_tracker(self, target_id: int, details: Detail) -> Inspection:
        return self._trackers[target_id].inspect(details)

    def update(self, image: np.ndarray, guidance: GuidanceById, *, use_threads: bool = True) -> Results:
        if not use_threads or self._thread_count < 2 or len(guidance) < 2:
            return update_trackers(self._trackers, image, guidance)
        return update_trackers(self._trackers, image, guidance, self._call_on_threads)

    def _call_on_threads(self, functions: list[Callable]) -> list:
        futures = list(map(self._executor.submit, functions))
        # If one update raises, the others must still finish before the caller continues.
        wait(futures)
        return [future.result() for future in futures]

    def remove_all_trackers(self) -> None:
        self._trackers.clear()

    def close(self) -> None:
        self._executor.shutdown()
        self.remove_all_trackers()


class SharedImage:
    """A uint8 image in memory that the worker processes inherit, so that each frame is copied only once."""

    def __init__(self, pixel_count: int) -> None:
        self._buffer = SPAWN_CONTEXT.RawArray("B", 3 * pixel_count)

    def write(self, image: np.ndarray) -> ImageHandle:
        if image.dtype != np.uint8 or image.nbytes > len(self._buffer):
            return image
        self.read(image.shape)[:] = image
        return image.shape

    def read(self, handle: ImageHandle) -> np.ndarray:
        return handle if isinstance(handle, np.ndarray) else np.ndarray(handle, np.uint8, self._buffer)


class ProcessShard(Shard):
    """A proxy for a LocalShard in a worker process. If that process dies, methods raise BrokenExecutor."""

    def __init__(
        self, launcher: ProcessLauncher, shared_image: SharedImage, pickled_tracker: bytes, image: np.ndarray
    ) -> None:
        """Start the process without waiting. It warms up by updating `pickled_tracker` with `image`."""
        self._executor = launcher.start_worker(partial(_create_worker_shard, shared_image))
        self.warm_up = self._executor.submit(_warm_up_worker, pickled_tracker, image)
        """Done once the worker has loaded its kernels and networks."""

    def load_tracker(self, target_id: int, pickled_tracker: bytes) -> None:
        self._call(LocalShard.load_tracker, target_id, pickled_tracker)

    def remove_tracker(self, target_id: int) -> None:
        self._call(LocalShard.remove_tracker, target_id)

    def pickle_tracker(self, target_id: int) -> bytes:
        return self._call(LocalShard.pickle_tracker, target_id)

    def inspect_tracker(self, target_id: int, details: Detail) -> Inspection:
        return self._call(LocalShard.inspect_tracker, target_id, details)

    def submit_update(self, image_handle: ImageHandle, guidance: GuidanceById) -> Future[Results]:
        return self._executor.submit(_update_worker_shard, image_handle, guidance)

    def remove_all_trackers(self) -> bool:
        """Wait for any pending update, and empty the shard. Return whether the process is still alive."""
        try:
            self._call(LocalShard.remove_all_trackers)
        except BrokenExecutor:
            return False
        return True

    def close(self) -> None:
        self._executor.shutdown(wait=False, cancel_futures=True)

    def _call[Value](self, method: Callable[..., Value], *arguments: Any) -> Value:
        return self._executor.submit(_call_worker_shard, method, *arguments).result()


# The state of a worker process, and the functions that run there.
_worker_shard: LocalShard
_worker_image: SharedImage


def _create_worker_shard(shared_image: SharedImage) -> None:
    global _worker_shard, _worker_image
    _worker_shard = LocalShard(thread_count=1)
    _worker_image = shared_image


def _warm_up_worker(pickled_tracker: bytes, image: np.ndarray) -> None:
    pickle.loads(pickled_tracker).update(image)


def _update_worker_shard(image_handle: ImageHandle, guidance: GuidanceById) -> Results:
    return _worker_shard.update(_worker_image.read(image_handle), guidance)


def _call_worker_shard[Value](method: Callable[..., Value], *arguments: Any) -> Value:
    return method(_worker_shard, *arguments)
