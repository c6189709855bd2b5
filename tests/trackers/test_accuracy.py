"""Floors for each tracker's mean AUC on real clips. Run them with `pytest -m accuracy`.

A floor is about two points below the measured value, since rounding on another processor can lose a clip.
"""

import cv2
import numpy as np
import pytest

from dcftrack.trackers import Box
from support.scenes import FILTER_TRACKERS, measure_iou, start_tracker

pytestmark = pytest.mark.accuracy

FRAME_COUNT = 100
MIN_AUC = {
    "eco-live": 73.5,
    "eco-hc": 66.5,
    "mosse": 53.0,
    "dcf": 55.0,
    "kcf": 55.5,
    "dsst": 57.5,
    "fdsst": 64.0,
    "bacf": 63.0,
    "srdcf": 63.0,
    "srdcf-decon": 65.5,
    "cfnet": 65.0,
    "point": 49.5,
    "deep-srdcf": 67.5,
    "ccot": 67.0,
    "eco": 65.5,
    "updt": 69.0,
}
"""On the first FRAME_COUNT frames of each clip."""
MIN_DEFAULT_TRACKER_AUC = {"clips": 68.5, "varied": 57.5}
"""On whole clips."""


def load_clip(box_file, frame_count):
    boxes = np.loadtxt(box_file, delimiter=",")[:frame_count] - (1, 1, 0, 0)
    video = cv2.VideoCapture(str(box_file.with_suffix(".mp4")))
    return [video.read()[1] for _ in boxes], [Box(*row) for row in boxes]


def measure_auc(name, frames, boxes):
    tracker = start_tracker(name, frames[0], boxes[0])
    overlaps = [1.0]
    for frame, box in zip(frames[1:], boxes[1:], strict=True):
        actual = tracker.update(frame).box
        if np.isfinite(box).all():
            overlaps.append(measure_iou(box, actual))
    return 100 * np.mean(np.array(overlaps)[:, None] > np.linspace(0, 1, 21))


def measure_mean_auc(name, box_files, frame_count):
    return np.mean([measure_auc(name, *load_clip(box_file, frame_count)) for box_file in sorted(box_files)])


@pytest.mark.parametrize("name", FILTER_TRACKERS)
def test_mean_auc_is_above_its_floor(name, shared_clips):
    assert measure_mean_auc(name, shared_clips.glob("*.txt"), FRAME_COUNT) > MIN_AUC[name]


@pytest.mark.parametrize(("set_name", "floor"), MIN_DEFAULT_TRACKER_AUC.items())
def test_default_trackers_mean_auc_on_whole_clips_is_above_its_floor(set_name, floor, shared_clips):
    assert measure_mean_auc("eco-live", shared_clips.with_name(set_name).glob("*.txt"), None) > floor


def test_eco_sam_leads_the_default_tracker_on_deforming_targets(shared_clips):
    """Few clips, as it is slow on a CPU."""
    box_files = sorted(shared_clips.with_name("varied").glob("davis_*.txt"))[::5]
    assert measure_mean_auc("eco-sam", box_files, 25) > measure_mean_auc("eco-live", box_files, 25) + 3
