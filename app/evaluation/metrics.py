"""Box accuracy and state metrics.

The success and precision curves are those of Wu, Lim and Yang, "Object Tracking Benchmark", 2015.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ...trackers import State
from ..analysis.kinematics import get_box_points
from ..analysis.overlap import compute_iou

IOU_THRESHOLDS = np.linspace(0, 1, 21)
CENTRE_ERROR_THRESHOLDS_PX = np.arange(51)
MISSED_BELOW_IOU = 0.1
ON_TARGET_ABOVE_IOU = 0.5


@dataclass(frozen=True)
class FrameRatio:
    """A ratio of frame counts, unreduced so that several runs can be pooled."""

    numerator: int
    denominator: int


@dataclass(frozen=True)
class Score:
    """The metrics of one run, or the aggregate of several."""

    success: np.ndarray
    """The fraction of frames whose IoU is above each of IOU_THRESHOLDS."""
    precision: np.ndarray
    """The fraction of frames whose centre error is at most each of CENTRE_ERROR_THRESHOLDS_PX."""
    frame_count: int
    """The number of frames with a visible target."""
    fps: float
    """Updates per second, or 0 if there was no update."""
    state_metrics: Mapping[str, FrameRatio]
    """By column name."""

    @property
    def auc(self) -> float:
        return float(self.success.mean())

    @property
    def success_50(self) -> float:
        return float(self.success[10])

    @property
    def precision_20(self) -> float:
        return float(self.precision[20])


def compute_centre_errors(boxes: np.ndarray, ground_truth: np.ndarray) -> np.ndarray:
    """Return the distances, in pixels, between the centres of two (..., 4) arrays of boxes."""
    return np.linalg.norm(get_box_points(boxes) - get_box_points(ground_truth), axis=-1)


def compute_score(boxes: np.ndarray, states: Sequence[State], ground_truth: np.ndarray, fps: float) -> Score:
    """Score one run. `boxes` and `ground_truth` are (frames, 4); the latter is NaN for an absent target."""
    is_visible = ~np.isnan(ground_truth).any(axis=1)
    iou = np.nan_to_num(compute_iou(boxes, ground_truth))
    centre_errors = compute_centre_errors(boxes, ground_truth)
    return Score(
        success=(iou[is_visible, None] > IOU_THRESHOLDS).mean(axis=0),
        precision=(centre_errors[is_visible, None] <= CENTRE_ERROR_THRESHOLDS_PX).mean(axis=0),
        frame_count=int(is_visible.sum()),
        fps=fps,
        state_metrics=_compute_state_metrics(iou, np.array(states), is_visible),
    )


def aggregate_scores(scores: Sequence[Score]) -> Score:
    """Average the curves with equal weights and the speeds geometrically, and sum the frame counts."""
    speeds = [score.fps for score in scores if score.fps > 0]
    return Score(
        success=np.mean([score.success for score in scores], axis=0),
        precision=np.mean([score.precision for score in scores], axis=0),
        frame_count=sum(score.frame_count for score in scores),
        fps=float(np.exp(np.log(speeds).mean())) if speeds else 0.0,
        state_metrics={
            name: _pool_ratios([score.state_metrics[name] for score in scores])
            for name in scores[0].state_metrics
        },
    )


def _compute_state_metrics(
    iou: np.ndarray, states: np.ndarray, is_visible: np.ndarray
) -> dict[str, FrameRatio]:
    is_tracked = states == State.TRACKED
    is_lost = states == State.LOST
    is_missed = is_visible & (iou < MISSED_BELOW_IOU)
    is_on_target = iou > ON_TARGET_ABOVE_IOU
    return {
        "missed": _count_frames(is_missed, among=is_visible),
        "undetected": _count_frames(is_tracked, among=is_missed),
        "false_warning": _count_frames(~is_tracked, among=is_on_target),
        "false_loss": _count_frames(is_lost, among=is_on_target),
        "absent_recall": _count_frames(is_lost, among=~is_visible),
    }


def _count_frames(condition: np.ndarray, among: np.ndarray) -> FrameRatio:
    return FrameRatio(int(condition[among].sum()), int(among.sum()))


def _pool_ratios(ratios: Sequence[FrameRatio]) -> FrameRatio:
    return FrameRatio(sum(ratio.numerator for ratio in ratios), sum(ratio.denominator for ratio in ratios))
