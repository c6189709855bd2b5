"""The frame loop. A caller paces or stops it through the frames that it supplies and the results it reads.

with TrackerPool(thread_count=1) as pool:
    for tracked in track_boxes(pool, clip.frames(), TrackerChoice("eco-hc"), [box]):
        print(tracked.frame.index, tracked.results[0].box, tracked.update_s)
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from time import perf_counter
from typing import NamedTuple

from ...trackers import Result
from ...trackers.progress import ProgressCallback
from ..media import Frame
from ..model.target import TrackerChoice
from .pool import TargetStart, TrackerPool
from .starting import start_tracker


class NewTarget(NamedTuple):
    target_id: int
    tracker: TrackerChoice
    box: Iterable[float]
    """x, y, w, h in pixels."""


class TrackedFrame(NamedTuple):
    frame: Frame
    results: dict[int, Result]
    """By target id: the updated targets, then those that start on this frame."""
    update_s: float
    """The seconds spent in `TrackerPool.update`. Decoding and initialisation are excluded."""


def track_frames(
    pool: TrackerPool,
    frames: Iterable[Frame],
    get_new_targets: Callable[[Frame], Iterable[NewTarget]] = lambda _: (),
    on_progress: ProgressCallback | None = None,
    *,
    uses_scene: bool = True,
) -> Iterator[TrackedFrame]:
    """Update the pool's active trackers with each frame, then start the new targets of that frame.

    A frame is requested only after the previous one has been consumed, so both the producer and the consumer
    may add and remove targets. `on_progress` reports a slow initialisation, such as a download.
    Without `uses_scene`, each new target has its tracker alone.
    """
    for frame in frames:
        results: dict[int, Result] = {}
        update_s = 0.0
        if pool.active_target_ids:
            start_time = perf_counter()
            results = pool.update(frame.image, frame.time)
            update_s = perf_counter() - start_time
        for target_id, choice, box in get_new_targets(frame):
            tracker, results[target_id] = start_tracker(choice, frame.image, box, on_progress)
            pool.add_target(
                target_id, tracker, TargetStart(frame, results[target_id]) if uses_scene else None
            )
        yield TrackedFrame(frame, results, update_s)


def track_boxes(
    pool: TrackerPool,
    frames: Iterable[Frame],
    choice: TrackerChoice,
    boxes: Sequence[Iterable[float]],
    on_progress: ProgressCallback | None = None,
    *,
    uses_scene: bool = True,
) -> Iterator[TrackedFrame]:
    """Track `boxes` from the first frame, whose `update_s` is 0. A box's index is its target id."""
    pending_targets = (NewTarget(index, choice, box) for index, box in enumerate(boxes))
    # The first frame exhausts the generator.
    return track_frames(pool, frames, lambda _: pending_targets, on_progress, uses_scene=uses_scene)
