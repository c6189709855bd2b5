import numpy as np
import pytest

from dcftrack.trackers import Box
from dcftrack.trackers.localization.confidence import ConfidenceConfig, ConfidenceEstimator, create_result
from dcftrack.trackers.localization.template_check import TemplateCheck, TemplateCheckConfig
from dcftrack.trackers.localization.truncation import TruncationCheck, TruncationConfig
from dcftrack.trackers.long_term.drift import DriftConfig, DriftDetector
from support.components import FIRST_BOX, WIDE_BACKGROUND, create_sampler, draw_frame
from support.scenes import draw_target


def create_estimator(**options):
    """With a baseline of 1."""
    return ConfidenceEstimator(ConfidenceConfig(first_score_factor=1), 1.0, lost_below=0.25, **options)


def test_scores_normalise_to_0_at_the_loss_threshold_and_1_at_the_baseline():
    assert list(map(create_estimator().normalise_score, (0.25, 0.625, 1))) == pytest.approx([0, 0.5, 1])


def test_the_baseline_starts_as_a_mean_and_ignores_untrusted_frames():
    estimator = create_estimator()
    for score in (0.5, 0.7, 0.6):
        estimator.add_score(score)
    estimator.add_score(5.0, update_baseline=False)
    # A first rate of 1/4 gives the first score the weight of three.
    assert estimator.get_score_ratio(np.mean([1, 1, 1, 0.5, 0.7, 0.6])) == pytest.approx(1)


def test_a_sudden_drop_is_a_loss_and_a_gradual_one_is_not():
    estimator = create_estimator(sudden_loss=0.55)
    assert estimator.normalise_score(0.5) < 0
    for score in np.linspace(1, 0.5, 15):
        estimator.add_score(score)
    assert estimator.normalise_score(0.5) > 0


@pytest.mark.parametrize(
    ("score", "state", "confidence"),
    [(-np.inf, "lost", 0), (0, "lost", 0.231), (0.2, "uncertain", 0.5), (0.21, "tracked", 0.515)],
)
def test_results_have_the_documented_confidence_ranges(score, state, confidence):
    result = create_result(FIRST_BOX, score)
    assert (result.state, result.confidence) == (state, pytest.approx(confidence, abs=1e-3))


@pytest.mark.parametrize(
    ("box", "expected"),
    [
        (Box(20, 20, 60, 60), False),
        (Box(64, 30, 40, 40), False),
        (Box(72, 30, 40, 40), True),
        (Box(68, 30, 32, 40), True),
        (Box(30, 0, 40, 30), True),
    ],
    ids=["grown", "just outside", "far outside", "shrunk at the right", "shrunk at the top"],
)
def test_truncation_check(box, expected):
    assert TruncationCheck(TruncationConfig(), Box(30, 30, 40, 40), (100, 100)).is_truncated(box) == expected


def test_template_check_accepts_a_change_of_brightness_and_rejects_the_background():
    check = TemplateCheck(TemplateCheckConfig(), draw_frame(FIRST_BOX), FIRST_BOX)
    dimmed = create_sampler((0.6 * draw_target(FIRST_BOX, WIDE_BACKGROUND) + 40).astype(np.uint8))
    assert check.check_box(dimmed, FIRST_BOX, update_template=True)
    assert not any(check.check_box(draw_frame(), FIRST_BOX, update_template=True) for _ in range(100))


@pytest.fixture
def detector(shallow_filter):
    return DriftDetector(DriftConfig(), shallow_filter)


def feed_scores(detector, score, predicted_iou, count):
    """Return the last limit of the normalised score, of which 0.2 is the highest that is uncertain."""
    return [detector.update(score, predicted_iou) for _ in range(count)][-1]


@pytest.mark.parametrize(
    ("score", "predicted_iou", "is_drifting"),
    [(0.8, 0.85, False), (0.2, 0.85, False), (0.8, 0.6, False), (0.2, 0.6, True), (0.8, 0.2, True)],
)
def test_drift_combines_the_first_frames_score_and_the_predicted_iou(
    detector, score, predicted_iou, is_drifting
):
    assert feed_scores(detector, score, predicted_iou, 1) > 0.2
    assert (0 < feed_scores(detector, score, predicted_iou, 40) < 0.2) == detector.is_drifting == is_drifting
    assert feed_scores(detector, 0.8, 0.85, 20) > 0.2


def test_a_jump_stays_uncertain_until_a_good_match_or_the_timeout(detector):
    feed_scores(detector, 0.5, 1.0, 30)
    detector.record_jump()
    assert feed_scores(detector, 0.5, 1.0, 149) <= 0.2
    assert feed_scores(detector, 0.5, 1.0, 1) > 0.2
    detector.record_jump()
    assert feed_scores(detector, 0.8, 1.0, 6) > 0.2


def test_negative_first_frame_scores_keep_verification_scores_real(detector):
    assert detector.compute_verification_score(0.9, 0.4) == pytest.approx(0.9 * 0.5**0.4)
    feed_scores(detector, -0.2, 1.0, 400)
    assert detector.compute_verification_score(0.9, 0.5) == pytest.approx(0.9)
