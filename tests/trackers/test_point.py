import copy
import math
from pathlib import Path

import cv2
import numpy as np
import pytest

from dcftrack.trackers import Box, create
from support.videos import generate_texture

FLOW_DIRECTORY = Path(__file__).parents[3] / "shared" / "flow"
BACKGROUND = generate_texture(480, 640, seed=3, grain=5)


def render_shifted(dx, dy, interpolation=cv2.INTER_CUBIC):
    """Return a 320x240 image whose content has moved by (dx, dy)."""
    shift = np.array([[1.0, 0, dx - 160], [0, 1, dy - 120]])
    return cv2.warpAffine(BACKGROUND, shift, (320, 240), flags=interpolation)


def start_tracker(image, x=160.0, y=120.0, **parameters):
    tracker = create("point", **parameters)
    tracker.init(image, Box.from_centre(x, y, 15, 15))
    return tracker


def measure_error(result, x, y):
    return math.dist(result.box.centre, (x, y))


@pytest.mark.parametrize("step", [(0.25, -0.5), (3.3, 1.7), (-11.5, 8.25), (22, -14.5)])
def test_point_error_is_below_a_twentieth_of_a_pixel(step):
    result = start_tracker(render_shifted(0, 0)).update(render_shifted(*step, cv2.INTER_LANCZOS4))
    assert measure_error(result, 160 + step[0], 120 + step[1]) < 0.05
    assert (result.box.w, result.box.h, result.state) == (15, 15, "tracked")


def test_point_does_not_drift_under_noise_and_lighting_changes():
    random = np.random.default_rng(0)
    tracker = start_tracker(render_shifted(0, 0))
    noise = random.normal(0, 4, (8, 240, 320, 3)).astype(np.float32)
    for frame_index in range(1, 400):
        dx, dy = 60 * math.sin(frame_index / 11), 40 * math.sin(frame_index / 17)
        lit = (
            render_shifted(dx, dy) * np.float32(0.7 + 0.3 * math.cos(frame_index / 30))
            + noise[random.integers(8)]
        )
        result = tracker.update(lit.clip(0, 255).astype(np.uint8))
        assert result.state == "tracked"
        assert measure_error(result, 160 + dx, 120 + dy) < 0.25


def test_point_follows_marker_against_background_motion():
    def render_frame(frame_index):
        image = render_shifted(-12 * frame_index, 0)
        image[108:132, 148 + 2 * frame_index : 172 + 2 * frame_index] = generate_texture(
            24, 24, seed=9, grain=4
        )
        return image

    tracker = start_tracker(render_frame(0))
    for frame_index in range(1, 12):
        assert measure_error(tracker.update(render_frame(frame_index)), 160 + 2 * frame_index, 120) < 0.3


def test_point_follows_centre_of_plain_disc():
    def render_frame(frame_index):
        image = cv2.circle(np.full((240, 320), 60.0), (160 + 3 * frame_index, 120), 24, 200, -1)
        return (image + np.random.default_rng(frame_index).normal(0, 3, image.shape)).astype(np.uint8)

    tracker = start_tracker(render_frame(0), 160.5, 120.5)
    for frame_index in range(1, 12):
        assert measure_error(tracker.update(render_frame(frame_index)), 160.5 + 3 * frame_index, 120.5) < 0.3


@pytest.mark.parametrize("occluder", ["black", "grey", "texture"])
def test_occluded_point_is_lost_without_training_and_is_found_again(occluder):
    tracker = start_tracker(render_shifted(0, 0))
    box = [tracker.update(render_shifted(0, 0)) for _ in range(20)][-1].box
    filters = tracker.inspect().filters
    for frame_index in range(30):
        blank = np.full((240, 320, 3), 128 * (occluder == "grey"), np.uint8)
        result = tracker.update(
            generate_texture(240, 320, 100 + frame_index, grain=5) if occluder == "texture" else blank
        )
        assert (result.state, result.box) == ("lost", box)
    for before, after in zip(filters, tracker.inspect().filters, strict=True):
        np.testing.assert_array_equal(before.channels, after.channels)
    result = tracker.update(render_shifted(6, -4))
    assert result.state == "tracked"
    assert measure_error(result, 166, 116) < 0.05


@pytest.mark.parametrize("speed", [0.7, 4])
@pytest.mark.parametrize(
    ("x", "y", "dx", "dy"), [(20, 90, -1, 0), (300, 90, 1, 0), (90, 20, 0, -1), (90, 220, 0, 1)]
)
def test_point_that_leaves_image_is_lost(x, y, dx, dy, speed):
    tracker = start_tracker(render_shifted(0, 0), x, y)
    for distance in np.arange(speed, 50, speed):
        result = tracker.update(render_shifted(dx * distance, dy * distance))
        if distance < 16:
            assert measure_error(result, x + dx * distance, y + dy * distance) < 0.5
        elif distance > 22:
            assert result.state == "lost"


def test_inspected_response_peaks_at_point():
    tracker = start_tracker(render_shifted(0, 0), levels=2)
    result = tracker.update(render_shifted(2.5, 1))
    inspection = tracker.inspect()
    row, column = np.unravel_index(inspection.response.argmax(), inspection.response.shape)
    region = inspection.search_area
    size = len(inspection.response)
    assert (
        measure_error(
            result, region.x + (column + 0.5) * region.w / size, region.y + (row + 0.5) * region.h / size
        )
        < 0.3
    )
    assert [view.name for view in inspection.filters] == ["grey, 32 px", "grey, 64 px"]
    np.testing.assert_allclose(inspection.sample_weights, [0.9, 0.1])


def test_copy_continues_identically():
    tracker = start_tracker(render_shifted(0, 0))
    tracker.update(render_shifted(1.5, 0))
    duplicate = copy.deepcopy(tracker)
    images = [render_shifted(3 + step, step / 3) for step in range(5)]
    assert list(map(duplicate.update, images)) == list(map(tracker.update, images))


@pytest.mark.skipif(not FLOW_DIRECTORY.is_dir(), reason="needs the Middlebury pairs")
@pytest.mark.slow
def test_point_tracker_beats_pyramidal_lucas_kanade_on_real_pairs():
    tracker = create("point")
    errors = []
    baseline_errors = []
    for pair in map(dict, map(np.load, FLOW_DIRECTORY.glob("*.npz"))):
        first = pair["first"]
        second = pair["second"]
        points = pair["points"]
        ground_truth = points + pair["flow"]
        baseline_errors += map(
            math.dist, cv2.calcOpticalFlowPyrLK(first, second, points, None)[0], ground_truth, strict=True
        )
        for start, end in zip(points + 0.5, ground_truth + 0.5, strict=True):
            tracker.init(first, Box.from_centre(*start, 15, 15))
            errors.append(measure_error(tracker.update(second), *end))
    assert np.median(errors) < np.median(baseline_errors)
    assert np.mean(np.less(errors, 1)) > np.mean(np.less(baseline_errors, 1))


@pytest.mark.parametrize(
    ("threshold", "value", "expected_state"),
    [
        ("match.lost_below", 0.3, "tracked"),
        ("confidence.first_score_factor", 10.0, "lost"),
        ("template_check.min_similarity", 1.0, "uncertain"),
    ],
)
def test_point_thresholds_are_set_by_dotted_names(threshold, value, expected_state):
    tracker = start_tracker(render_shifted(0, 0), **{threshold: value})
    assert tracker.update(render_shifted(2.5, 1)).state == expected_state
