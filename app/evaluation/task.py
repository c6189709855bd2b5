"""One tracker's runs over one annotated clip, one run for each start."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from ...trackers import Box, Result, warm_up
from ...trackers.geometry import MIN_INITIAL_BOX_SIZE
from ..formats import FormatError
from ..media import Clip
from ..model.target import TrackerChoice
from ..tracking.loop import track_boxes
from ..tracking.pool import TrackerPool
from .clips import AnnotatedClip
from .metrics import Score, compute_score

MAX_START_NOISE = 0.03
"""The largest shift and size change of a perturbed start, as a fraction of the box's size."""

_warm_up_once = cache(warm_up)


@dataclass(frozen=True)
class EvaluationTask:
    clip: AnnotatedClip
    tracker: TrackerChoice
    max_frame_count: int | None = None
    start_count: int = 1


@dataclass(frozen=True)
class EvaluationResult:
    boxes_by_start: list[np.ndarray]
    """(frames, 4) each, from the first frame with a visible target; also for frames reported as lost."""
    scores_by_start: list[Score]


def run_evaluation_task(task: EvaluationTask) -> EvaluationResult:
    clip, ground_truth = task.clip.open()
    with clip:
        visible_indices = np.flatnonzero(~np.isnan(ground_truth[:, 0]))
        if len(visible_indices) == 0:
            raise FormatError(f"{task.clip.box_file} has no frame with a visible target")
        frame_indices = range(visible_indices[0], len(ground_truth))[: task.max_frame_count]
        true_box = Box(*ground_truth[frame_indices[0]])
        start_boxes = [true_box, *(perturb_box(true_box, seed) for seed in range(1, task.start_count))]
        _warm_up_once(task.tracker.name)
        results_by_start, update_s = _track_starts(clip, frame_indices, task.tracker, start_boxes)
    update_count = (len(frame_indices) - 1) * task.start_count
    fps = update_count / update_s if update_s else 0.0
    boxes_by_start = []
    scores_by_start = []
    for results in results_by_start:
        boxes_by_start.append(np.array([result.box for result in results]))
        # The perturbation is an input, so the first frame is scored with the unperturbed box.
        scored_boxes = np.vstack([boxes_by_start[0][:1], boxes_by_start[-1][1:]])
        states = [result.state for result in results]
        scores_by_start.append(compute_score(scored_boxes, states, ground_truth[frame_indices], fps))
    return EvaluationResult(boxes_by_start, scores_by_start)


def perturb_box(box: Box, seed: int) -> Box:
    """Return `box` with uniform noise of up to MAX_START_NOISE of its size on its centre and its size."""
    size = np.array([box.w, box.h])
    shift, size_change = np.random.default_rng(seed).uniform(-MAX_START_NOISE, MAX_START_NOISE, (2, 2)) * size
    new_size = np.maximum(size + size_change, MIN_INITIAL_BOX_SIZE)
    return Box(*(np.array([box.x, box.y]) + shift - (new_size - size) / 2), *new_size)


def _track_starts(
    clip: Clip, frame_indices: range, tracker_choice: TrackerChoice, start_boxes: Sequence[Box]
) -> tuple[list[list[Result]], float]:
    """Return each start's results, and the total seconds in `update`. Each frame is decoded once."""
    results_by_start: list[list[Result]] = [[] for _ in start_boxes]
    update_s = 0.0
    # Sequential updates, so that their total duration gives the speed of one tracker.
    with TrackerPool(thread_count=1) as pool:
        frames = clip.frames(frame_indices)
        for tracked in track_boxes(pool, frames, tracker_choice, start_boxes, uses_scene=False):
            update_s += tracked.update_s
            for start_index, result in tracked.results.items():
                results_by_start[start_index].append(result)
    return results_by_start, update_s
