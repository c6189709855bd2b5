"""The `point` tracker compared with OpenCV's pyramidal Lucas-Kanade.

`--pairs` is a directory of .npz files, each with the images `first` and `second`, the (count, 2) `points`
in the first, with pixel centres at integers, and their true `flow`. Without it, a texture is shifted.
"""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from dcftrack.trackers import Box, Tracker, create, warm_up
from support.videos import generate_texture

from .measurements import Baseline, Measurement, format_quantity
from .sections import Options
from .timing import time_call


class Pair(NamedTuple):
    first: np.ndarray
    second: np.ndarray
    points: np.ndarray
    flow: np.ndarray


def measure_points(options: Options) -> Iterator[Measurement]:
    cv2.setNumThreads(1)
    warm_up("point")
    pairs = [_create_shifted_pair()]
    if options.pairs:
        files = map(np.load, sorted(options.pairs.glob("*.npz")))
        pairs = [Pair(*(file[name] for name in Pair._fields)) for file in files]
        if not pairs:
            raise SystemExit(f"{options.pairs} has no .npz files")
    errors, reference_errors = (
        np.hypot(*np.concatenate([method(pair) - pair.points - pair.flow for pair in pairs]).T)
        for method in (lambda pair: _update_trackers(_start_trackers(pair), pair), _run_lucas_kanade)
    )
    note = f"within 1 px: {np.mean(errors < 1):.1%} against {np.mean(reference_errors < 1):.1%}"
    yield Measurement(
        "median error", np.median(errors), Baseline("Lucas-Kanade", np.median(reference_errors)), note, "px"
    )

    pair = max(pairs, key=lambda pair: len(pair.points))
    pair = pair._replace(points=pair.points[: options.scale_count(500)])
    yield Measurement(
        f"{len(pair.points)} points on one thread, per frame",
        min(time_call(_update_trackers, _start_trackers(pair), pair) for _ in range(3)),
        Baseline("Lucas-Kanade", min(time_call(_run_lucas_kanade, pair) for _ in range(3))),
        f"init {format_quantity(time_call(_start_trackers, pair))}",
    )


def _create_shifted_pair() -> Pair:
    first = generate_texture(480, 640, seed=0)
    flow = np.array([2.25, -1.5])
    second = cv2.warpAffine(first, np.column_stack([np.eye(2), flow]), (640, 480), flags=cv2.INTER_CUBIC)
    points = np.random.default_rng(0).integers(40, (600, 440), (500, 2))
    return Pair(first, second, points.astype(np.float32), flow)


def _start_trackers(pair: Pair) -> list[Tracker]:
    trackers = [create("point") for _ in pair.points]
    for tracker, point in zip(trackers, pair.points + 0.5, strict=True):
        tracker.init(pair.first, Box.from_centre(*point, 15, 15))
    return trackers


def _update_trackers(trackers: list[Tracker], pair: Pair) -> np.ndarray:
    return np.array([tracker.update(pair.second).box.centre for tracker in trackers]) - 0.5


def _run_lucas_kanade(pair: Pair) -> np.ndarray:
    return cv2.calcOpticalFlowPyrLK(pair.first, pair.second, pair.points, None)[0]
