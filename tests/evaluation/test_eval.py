import cv2
import numpy as np
import pandas as pd
import pytest

from support.commands import run_dcftrack

ONE_BASED_OFFSET = (1, 1, 0, 0)


@pytest.mark.parametrize("start_count", [1, 2])
@pytest.mark.slow
def test_eval_scores_match_got10k_toolkit_and_invalid_clip_is_reported(
    tmp_path, ground_truth, save_images, compute_got10k_curves, start_count
):
    boxes_by_clip = {
        "correct": ground_truth,
        "offset": ground_truth + np.arange(12)[:, None],
        "short": ground_truth[:5],
    }
    for name, boxes in boxes_by_clip.items():
        save_images(tmp_path / "clips" / name)
        np.savetxt(tmp_path / "clips" / f"{name}.txt", boxes + ONE_BASED_OFFSET)
    output_directory = tmp_path / "output"
    options = ["--starts", start_count] if start_count > 1 else []
    process = run_dcftrack(
        "eval", tmp_path / "clips", "--tracker", "mosse,eco-hc", "-o", output_directory, *options
    )
    assert process.status == 1
    assert "mosse failed on short" in process.stderr

    scores = pd.read_csv(output_directory / "scores.csv")
    assert list(scores.frames) == [12] * 4
    for row in scores.itertuples():
        true_boxes = boxes_by_clip[row.clip] + ONE_BASED_OFFSET
        aucs = []
        precisions = []
        for subdirectory in ("", "start-2")[:start_count]:
            boxes = np.loadtxt(
                output_directory / row.tracker / subdirectory / f"{row.clip}.txt", delimiter=","
            )
            assert np.array_equal(boxes[0], true_boxes[0]) == (subdirectory == "")
            boxes[0] = true_boxes[0]  # As in the toolkit's report.
            success, precision = compute_got10k_curves(boxes, true_boxes)
            aucs.append(100 * success.mean())
            precisions.append(100 * precision[20])
        assert (row.auc, row.auc_min, row.auc_max, row.precision_20) == pytest.approx(
            (np.mean(aucs), min(aucs), max(aucs), np.mean(precisions)), abs=0.01
        )
        assert (row.auc > 85) == (row.clip == "correct")

    summary = pd.read_csv(output_directory / "summary.csv", index_col=0)
    assert summary.auc["mosse"] == pytest.approx(scores.auc[scores.tracker == "mosse"].mean(), abs=0.011)
    assert f"{summary.auc['mosse']:.2f}" in process.stdout
    for name in ("success.png", "precision.png"):
        assert cv2.imread(str(output_directory / name)).std() > 5


def test_eval_rejects_directory_without_clips(tmp_path):
    assert "has no annotated clip" in run_dcftrack("eval", tmp_path, "--tracker", "mosse").stderr
