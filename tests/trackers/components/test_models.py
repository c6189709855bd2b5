"""The components that model the target's appearance, size and motion."""

import cv2
import numpy as np
import pytest

from dcftrack.trackers import Box
from dcftrack.trackers.appearance.colour_model import GRID_SIZE, ColourModel, ColourModelConfig
from dcftrack.trackers.appearance.template_memory import TemplateMemory, TemplateMemoryConfig
from dcftrack.trackers.box_estimation.box_head_runner import BoxHeadOutput
from dcftrack.trackers.box_estimation.box_regressor import BoxRegressor, BoxRegressorConfig
from dcftrack.trackers.box_estimation.scale_filter import ScaleFilter, ScaleSpace
from dcftrack.trackers.localization.localizer import Localizer
from dcftrack.trackers.numeric.peak import PeakFinder
from dcftrack.trackers.scheduling import UpdateSchedule
from support.components import (
    FIRST_BOX,
    FIRST_REGION,
    WIDE_BACKGROUND,
    create_context,
    create_sampler,
    draw_frame,
)
from support.scenes import draw_target, generate_texture, measure_distance, measure_iou


def draw_ellipses(*poses):
    """Red ellipses of 40x12 px at (x, y, degrees), on grey."""
    image = np.full((240, 320, 3), 150, np.uint8)
    for x, y, angle in poses:
        cv2.ellipse(image, (x, y), (20, 6), angle, 0, 360, (20, 20, 200), -1)
    return create_sampler(image)


def extract_features(backbone, frame):
    return backbone.submit_region(frame, FIRST_REGION)()


def test_a_missed_update_becomes_due_on_the_next_request():
    assert list(filter(UpdateSchedule(3).claim_update, [1, 2, 3, 6, 7, 8, 9])) == [1, 6, 9]


def test_localizer_converts_a_filters_peak_to_the_targets_box(shallow_filter):
    localizer, target = (
        Localizer(create_context(), shallow_filter.grid.size, 0.0),
        FIRST_BOX.translate_by(7.5, -4),
    )
    response = shallow_filter.respond(shallow_filter.extract_sample(draw_frame(target), FIRST_REGION))
    assert measure_distance(localizer.move_to_peak(FIRST_BOX, localizer.peak_finder(response)), target) < 0.5
    assert localizer.get_visible_fraction(Box(-10, 50, 40, 40), draw_frame()) == 0.75


@pytest.mark.parametrize("factor", [0.92, 1.0, 1.08])
def test_scale_filter_estimates_a_known_change_of_size(factor):
    scale_filter = ScaleFilter(ScaleSpace(), draw_frame(FIRST_BOX), FIRST_BOX)
    actual, scores = scale_filter.estimate_scale(draw_frame(FIRST_BOX.scale_by(factor, factor)), FIRST_BOX)
    assert actual == pytest.approx(factor, abs=0.025)
    assert scale_filter.get_factors()[scores.argmax()] == pytest.approx(actual, abs=0.01)


def test_colour_model_finds_a_turned_target_nearby_and_far_away():
    model = ColourModel(ColourModelConfig(), create_context(draw_ellipses((150, 120, 0))), sample_interval=1)
    peak = PeakFinder(GRID_SIZE)(model.respond(draw_ellipses((180, 100, 90)), FIRST_REGION))
    assert (peak.x * FIRST_REGION.w, peak.y * FIRST_REGION.h) == pytest.approx((30, -20), abs=6)
    assert model.propose_boxes(draw_ellipses((280, 40, 45)), FIRST_BOX)[0].centre == pytest.approx(
        (280, 40), abs=8
    )


def test_templates_match_the_target_on_any_background_and_learn_only_on_update(backbone):
    memory = TemplateMemory(
        TemplateMemoryConfig(), extract_features(backbone, draw_frame(FIRST_BOX)), FIRST_BOX
    )

    def compute_similarity(image):
        return memory.compute_similarity(extract_features(backbone, create_sampler(image)), FIRST_BOX)

    assert compute_similarity(draw_target(FIRST_BOX, WIDE_BACKGROUND)) == pytest.approx(1, abs=0.01)
    on_other_background = compute_similarity(
        draw_target(FIRST_BOX, generate_texture(11, (320, 240), contrast=25))
    )
    assert on_other_background > 0.55
    assert compute_similarity(WIDE_BACKGROUND) < 0.3
    disc = cv2.circle(WIDE_BACKGROUND.copy(), (150, 120), 20, (30, 40, 50), -1)
    memory.queue_sample(extract_features(backbone, create_sampler(disc)), FIRST_BOX, 1)
    assert compute_similarity(disc) < on_other_background - 0.2
    memory.update_model()
    assert compute_similarity(disc) == pytest.approx(1, abs=0.01)


def create_regressor(backbone, follows_shape=True):
    context = create_context()
    return BoxRegressor(
        BoxRegressorConfig(), context, backbone, extract_features(backbone, context.frame), follows_shape
    )


def test_box_regressor_predicts_a_change_of_shape_and_a_missing_target(backbone):
    regressor, target = create_regressor(backbone), FIRST_BOX.scale_by(1.3, 0.8)
    present, absent = (
        regressor.predict_box(frame, extract_features(backbone, frame), FIRST_BOX, first_frame_ratio=0.5)
        for frame in (draw_frame(target), draw_frame())
    )
    assert measure_iou(present.box, target) > measure_iou(FIRST_BOX, target) + 0.15
    assert absent.visibility < 0.5 < present.visibility


@pytest.mark.parametrize("follows_shape", [True, False])
def test_box_regressor_damps_small_corrections_and_keeps_the_filters_aspect_ratio(backbone, follows_shape):
    regressor = create_regressor(backbone, follows_shape)
    box = regressor.apply_prediction(FIRST_BOX, BoxHeadOutput(FIRST_BOX.translate_by(0.5, 0), 0.9, 1.0, None))
    assert measure_distance(regressor.correct_box(box), FIRST_BOX) < 0.02
    for _ in range(10):
        box = regressor.apply_prediction(box, BoxHeadOutput(FIRST_BOX.scale_by(1.5, 1), 0.9, 1.0, None))
    corrected = regressor.correct_box(box)
    assert box.w == pytest.approx(box.h)
    assert corrected.w / corrected.h == pytest.approx(1.5 if follows_shape else 1, abs=0.05)
