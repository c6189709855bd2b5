"""Charts of the tracking's quality over a whole run."""

from collections.abc import Sequence

import numpy as np

from ..analysis.kinematics import label_spans
from ..analysis.overlap import compute_iou
from ..model.target import Target
from ..model.track import Track
from .content import Chart, Series


def create_confidence_chart(target: Target) -> Chart:
    track = target.track
    series = _create_series(np.where(track.filled, track.confidence, np.nan), target.colour, "")
    return _create_chart("Confidence", [series], len(track))


def create_overlap_chart(targets: Sequence[Target], overlaps: Sequence[np.ndarray]) -> Chart:
    """`overlaps` are those of `compute_overlaps`, for each target."""
    series = []
    for target, values in zip(targets, overlaps, strict=True):
        name = f"{target.name} {np.nanmean(values):.2f}" if np.isfinite(values).any() else target.name
        series.append(_create_series(values, target.colour, name))
    return _create_chart("Overlap (IoU)", series, len(overlaps[0]))


def compute_overlaps(track: Track, ground_truth: Track) -> np.ndarray:
    """(frames,) intersection over union: 0 where the target is lost, NaN where either has no box."""
    result = np.full(len(track), np.nan)
    common_length = min(len(track), len(ground_truth))
    frames = np.flatnonzero(track.filled[:common_length] & ground_truth.visible[:common_length])
    result[frames] = compute_iou(track.boxes[frames], ground_truth.boxes[frames]) * track.visible[frames]
    return result


def _create_series(values: np.ndarray, colour: str, name: str) -> Series:
    """`values` is (frames,), and NaN on frames without one."""
    frames = np.flatnonzero(np.isfinite(values))
    span = label_spans(frames, np.ones(len(frames), bool))
    return Series.from_spans(frames, frames, values[frames], span, colour, name)


def _create_chart(y_label: str, series: list[Series], frame_count: int) -> Chart:
    return Chart("Frame", y_label, series, (0, max(frame_count - 1, 1)), (0, 1), np.arange(frame_count))
