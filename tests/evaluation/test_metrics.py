from dataclasses import astuple

import numpy as np
import pytest
from got10k.utils.metrics import center_error, rect_iou

from dcftrack.app.evaluation import compute_centre_errors, compute_iou, compute_score
from dcftrack.trackers import State


def test_box_metrics_match_got10k_toolkit(compute_got10k_curves):
    rng = np.random.default_rng(0)
    ground_truth = rng.uniform(10, 90, (500, 4))
    boxes = ground_truth + rng.normal(0, 1, (500, 4)) * rng.uniform(0, 30, (500, 1))
    boxes[:, 2:] = boxes[:, 2:].clip(1)
    boxes[:20] = ground_truth[:20]
    np.testing.assert_allclose(compute_iou(boxes, ground_truth), rect_iou(boxes, ground_truth), atol=1e-12)
    np.testing.assert_allclose(
        compute_centre_errors(boxes, ground_truth), center_error(boxes, ground_truth), atol=1e-9
    )
    score = compute_score(boxes, [State.TRACKED] * 500, ground_truth, fps=1)
    expected_success, expected_precision = compute_got10k_curves(boxes, ground_truth)
    np.testing.assert_allclose(score.success, expected_success)
    np.testing.assert_allclose(score.precision, expected_precision)


def test_state_metrics_count_frames_by_iou_and_state(score_frames):
    score = score_frames(
        *[(0.9, "tracked")] * 4,
        *[(0.51, "uncertain")] * 2,
        (0.9, "lost"),
        # An IoU on either threshold is neither on target nor missed.
        (0.5, "lost"),
        (0.1, "tracked"),
        *[(0.09, "tracked")] * 3,
        (0, "uncertain"),
        (0, "lost"),
        *[(None, "lost")] * 2,
        (None, "uncertain"),
        (None, "tracked"),
    )
    assert {name: astuple(ratio) for name, ratio in score.state_metrics.items()} == {
        "missed": (5, 14),
        "undetected": (3, 5),
        "false_warning": (3, 7),
        "false_loss": (1, 7),
        "absent_recall": (2, 4),
    }
    assert score.frame_count == 14
    assert score.success_50 == pytest.approx(7 / 14)
