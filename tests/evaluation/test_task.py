from dataclasses import astuple
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from dcftrack.app.evaluation import EvaluationTask, find_clips, run_evaluation_task
from dcftrack.app.evaluation.task import perturb_box
from dcftrack.app.formats import FormatError
from dcftrack.app.media import Clip
from dcftrack.app.model.target import TrackerChoice
from dcftrack.trackers import Box, State, Tracker, create

ONE_BASED_OFFSET = (1, 1, 0, 0)


@pytest.fixture
def evaluate_clip(tmp_path):
    def run_task(true_boxes, tracker_name="mosse", **options):
        np.savetxt(tmp_path / "clip.txt", true_boxes + ONE_BASED_OFFSET)
        (clip,) = find_clips(tmp_path)
        return run_evaluation_task(EvaluationTask(clip, TrackerChoice(tracker_name), **options))

    return run_task


@pytest.fixture
def image_paths(tmp_path, save_images):
    return save_images(tmp_path / "clip")


def test_perturbation_is_seeded_and_uniform_within_three_percent():
    boxes = np.array([perturb_box(Box(10, 20, 200, 50), seed) for seed in range(1, 1001)])
    centres = boxes[:, :2] + boxes[:, 2:] / 2
    noise = np.hstack([centres - (110, 45), boxes[:, 2:] - (200, 50)]) / (200, 50, 200, 50)
    assert np.abs(noise).max() <= 0.03
    np.testing.assert_allclose(np.quantile(noise, [0, 0.5, 1], axis=0).T, [(-0.03, 0, 0.03)] * 4, atol=0.003)
    assert perturb_box(Box(10, 20, 200, 50), 1) == tuple(boxes[0])


def test_perturbation_keeps_minimum_box_size():
    assert min(min(perturb_box(Box(5, 5, 2, 2), seed)[2:]) for seed in range(1, 20)) == 2


def test_each_start_matches_an_independent_run(evaluate_clip, image_paths, ground_truth):
    result = evaluate_clip(ground_truth, "eco-hc", start_count=3)
    start_boxes = [tuple(boxes[0]) for boxes in result.boxes_by_start]
    assert start_boxes[0] == tuple(ground_truth[0])
    assert len(set(start_boxes)) == 3
    first_image, *later_images = map(cv2.imread, image_paths)
    for boxes, score in zip(result.boxes_by_start, result.scores_by_start, strict=True):
        tracker = create("eco-hc")
        tracker.init(first_image, boxes[0])
        expected = [tracker.update(image) for image in later_images]
        np.testing.assert_allclose(boxes[1:], [update.box for update in expected], atol=1e-3)
        # The starts overlap, which must not make them uncertain as it does for distinct targets.
        assert {update.state for update in expected} == {State.TRACKED}
        assert astuple(score.state_metrics["false_warning"]) == (0, 12)


def test_absent_frames_count_only_after_the_first_box(evaluate_clip, image_paths, ground_truth):
    ground_truth[[0, 1, 5, 10, 11]] = np.nan
    result = evaluate_clip(ground_truth)
    assert len(result.boxes_by_start[0]) == 10
    assert result.scores_by_start[0].frame_count == 7
    assert astuple(result.scores_by_start[0].state_metrics["absent_recall"]) == (0, 3)
    assert len(evaluate_clip(ground_truth, max_frame_count=4).boxes_by_start[0]) == 4


def test_clip_without_visible_target_is_rejected(evaluate_clip, image_paths):
    with pytest.raises(FormatError, match="no frame with a visible target"):
        evaluate_clip(np.full((12, 4), np.nan))


def test_fps_counts_only_the_time_in_update(evaluate_clip, image_paths, ground_truth, monkeypatch):
    clock = SimpleNamespace(time_s=0.0)

    def set_duration(owner, method_name, duration_s):
        method = getattr(owner, method_name)

        def call_and_advance_clock(*arguments):
            clock.time_s += duration_s
            return method(*arguments)

        monkeypatch.setattr(owner, method_name, call_and_advance_clock)

    monkeypatch.setattr("dcftrack.app.tracking.loop.perf_counter", lambda: clock.time_s)
    set_duration(Clip, "read", 1)
    set_duration(Tracker, "init", 1)
    set_duration(Tracker, "update", 0.01)
    result = evaluate_clip(ground_truth, start_count=3)
    assert [score.fps for score in result.scores_by_start] == pytest.approx([100] * 3)
