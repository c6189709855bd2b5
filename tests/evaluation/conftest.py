import cv2
import numpy as np
import pytest
from got10k.experiments import ExperimentOTB
from got10k.utils.metrics import center_error, rect_iou

from dcftrack.app.evaluation import compute_score
from dcftrack.trackers import State
from support.videos import draw_squares

TOP_LEFT_CORNERS = (30, 40) + np.arange(12)[:, None] * (3, 1)


@pytest.fixture
def ground_truth():
    return np.column_stack([TOP_LEFT_CORNERS, np.full((12, 2), 40)]).astype(float)


@pytest.fixture
def save_images():
    def save_clip_images(directory, digit_count=8):
        directory.mkdir(parents=True)
        paths = [str(directory / f"{number:0{digit_count}}.jpg") for number in range(1, 13)]
        for path, image in zip(paths, draw_squares(TOP_LEFT_CORNERS), strict=True):
            cv2.imwrite(path, image)
        return paths

    return save_clip_images


@pytest.fixture
def compute_got10k_curves():
    experiment = object.__new__(ExperimentOTB)  # Its constructor would download the data set.
    experiment.nbins_iou = 21
    experiment.nbins_ce = 51
    return lambda boxes, expected: experiment._calc_curves(
        rect_iou(boxes, expected), center_error(boxes, expected)
    )


@pytest.fixture
def score_frames():
    def score_iou_and_states(*frames):
        """Score a run of (IoU, state) pairs. An IoU of None stands for an absent target."""
        boxes = np.array([(0, 0, 100 * (iou or 0), 100) for iou, _ in frames])
        true_boxes = np.array([[np.nan] * 4 if iou is None else (0, 0, 100, 100) for iou, _ in frames])
        return compute_score(boxes, [State(state) for _, state in frames], true_boxes, fps=10)

    return score_iou_and_states
