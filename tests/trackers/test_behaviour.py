"""Size, precision, loss and recovery, on scenes with known truth."""

import itertools
from copy import deepcopy
from unittest.mock import create_autospec

import cv2
import numpy as np
import pytest

from dcftrack.app.media import DEMO, open_clip
from dcftrack.trackers import Box, Detail, describe
from dcftrack.trackers.features.deep import DeepFeature
from dcftrack.trackers.localization.localizer import Localizer
from dcftrack.trackers.long_term.scanner import Scanner
from dcftrack.trackers.long_term.search import Search
from support.scenes import (
    TARGET,
    add_noise,
    draw_target,
    generate_texture,
    measure_distance,
    measure_iou,
    shift_image,
    start_tracker,
)

START = Box(60, 70, 44, 44)
WIDE = generate_texture(3, (640, 360), contrast=25)


def track_frames(name, frames, box=START, **parameters):
    frames = iter(frames)
    tracker = start_tracker(name, next(frames), box, **parameters)
    return [tracker.update(frame) for frame in frames]


@pytest.mark.parametrize("name", ["dsst", "fdsst", "bacf", "eco-hc", "eco-live"])
def test_a_growing_target_is_followed_in_size(name):
    boxes = [Box.from_centre(160, 120, 44 * 1.01**i, 44 * 1.01**i) for i in range(71)]
    assert track_frames(name, map(draw_target, boxes), boxes[0])[-1].box[2:] == pytest.approx(
        boxes[-1][2:], rel=0.1
    )


@pytest.mark.parametrize("name", ["eco-hc", "eco-live"])
def test_a_locked_size_stays(name):
    boxes = [START.translate_by(i, 0).scale_by(1.01**i, 1.01**i) for i in range(15)]
    assert {result.box[2:] for result in track_frames(name, map(draw_target, boxes), lock_size=True)} == {
        (44, 44)
    }


def test_width_and_height_follow_separately():
    boxes = [Box.from_centre(160, 120, 44 * 1.007**i, 60 * 0.995**i) for i in range(71)]
    last = track_frames("eco-live", map(draw_target, boxes), boxes[0])[-1]
    assert last.box[2:] == pytest.approx(boxes[-1][2:], rel=0.1)


def test_the_shape_can_be_kept():
    boxes = [Box.from_centre(160, 120, 44 * 1.01**i, 60) for i in range(30)]
    results = track_frames("eco-live", map(draw_target, boxes), boxes[0], follow_shape=False)
    assert [result.box.w / result.box.h for result in results] == pytest.approx([44 / 60] * 29)


@pytest.mark.parametrize("degrees_per_frame", [6, 25])
@pytest.mark.slow
def test_a_turning_animal_on_a_plain_floor_is_tracked(degrees_per_frame):
    floor, random = generate_texture(5, (320, 240), contrast=6), np.random.default_rng(0)
    frames, boxes, centre = [], [], np.array([120.0, 100.0])
    for i in range(60):
        angle = degrees_per_frame * max(i - 5, 0)
        centre += 2 * np.array([np.cos(np.radians(angle)), np.sin(np.radians(angle))])
        body = cv2.ellipse2Poly(np.rint(centre).astype(int).tolist(), (28, 8), angle, 0, 360, 5)
        frames.append(add_noise(cv2.fillPoly(floor.copy(), [body], (30, 40, 50), cv2.LINE_AA), random))
        boxes.append(Box(*cv2.boundingRect(body)))
    results = track_frames("eco-live", frames, boxes[0])
    assert "lost" not in {result.state for result in results}
    assert (
        np.mean([measure_iou(result.box, box) for result, box in zip(results, boxes[1:], strict=True)]) > 0.65
    )


@pytest.mark.slow
def test_a_target_that_has_changed_for_good_is_learned_again():
    other = generate_texture(7, (96, 96), grain=4.0, contrast=80)
    appearances = [
        cv2.addWeighted(other, min(i / 150, 1), TARGET, max(1 - i / 150, 0), 0) for i in range(400)
    ]
    tracker = start_tracker("eco-live", draw_target(START), START)
    results = [
        tracker.update(draw_target(START.translate_by(i / 4, 0), target=appearance))
        for i, appearance in enumerate(appearances)
    ]
    assert measure_distance(results[-1].box, START.translate_by(399 / 4, 0)) < 4
    assert tracker.inspect().sample_frames.max() > 390


@pytest.mark.parametrize(("min_learning_iou", "is_learned"), [(0.55, True), (1.0, False)])
def test_an_uncertain_frame_is_learned_if_the_predicted_iou_is_high(min_learning_iou, is_learned):
    frame = draw_target(START)
    thresholds = {"drift.min_reliability": 2, "score.min_learning_iou": min_learning_iou}
    tracker = start_tracker("eco-live", frame, START, **thresholds)
    assert {tracker.update(frame).state for _ in range(10)} == {"uncertain"}
    assert (tracker.inspect().sample_frames.max() > 0) == is_learned


@pytest.mark.parametrize("name", ["eco-hc", "eco-live"])
@pytest.mark.slow
def test_a_still_target_does_not_jitter_and_a_slow_one_moves_without_steps(name):
    random, still = np.random.default_rng(0), draw_target(START)
    centres = np.array(
        [r.box.centre for r in track_frames(name, (add_noise(still, random) for _ in range(60)))]
    )
    assert centres.std(axis=0).max() < 0.1

    drifting = (shift_image(still, 0.1 * i, 0) for i in range(50))
    xs = np.array([result.box.centre[0] for result in track_frames(name, drifting)])
    assert np.diff(xs) == pytest.approx(0.1, abs=0.08)
    assert xs[-1] == pytest.approx(START.centre[0] + 4.9, abs=0.3)


@pytest.mark.parametrize(("name", "parameters"), [("eco-live", {}), ("eco-hc", {"redetect": True})])
@pytest.mark.slow
def test_a_hidden_target_is_lost_adds_no_sample_and_is_redetected_far_away(name, parameters):
    tracker = start_tracker(name, draw_target(START, WIDE), START, **parameters)
    for i in range(10):
        tracker.update(draw_target(START.translate_by(i, 0), WIDE))
    learned = tracker.inspect().sample_frames
    for _ in range(20):
        assert tracker.update(WIDE).state == "lost"
    assert tracker.inspect(Detail.NONE).searching
    assert np.array_equal(tracker.inspect().sample_frames, learned)

    return_box = START.translate_by(400, 200)
    results = [tracker.update(draw_target(return_box, WIDE)) for _ in range(15)]
    assert next(result.state for result in results if result.state != "lost") == "uncertain"
    assert results[-1].state == "tracked"
    assert measure_distance(results[-1].box, return_box) < 2


@pytest.mark.parametrize(("parameters", "expected_count"), [({}, 10), ({"sample_interval": 1}, 20)])
def test_the_backbone_is_skipped_in_every_second_stable_frame(monkeypatch, parameters, expected_count):
    boxes = [START.translate_by(1.5 * i, 0.5 * i) for i in range(32)]
    tracker = start_tracker("eco-live", draw_target(START), START, device="cpu", **parameters)
    for box in boxes[1:12]:
        tracker.update(draw_target(box))
    submit_region = create_autospec(DeepFeature.submit_region, side_effect=DeepFeature.submit_region)
    monkeypatch.setattr(DeepFeature, "submit_region", submit_region)
    errors = [measure_distance(tracker.update(draw_target(box)).box, box) for box in boxes[12:]]
    assert submit_region.call_count == expected_count
    assert max(errors) < 0.6


@pytest.mark.parametrize("frames", [20, 21])
def test_a_loss_or_a_jump_is_detected_at_once_in_either_type_of_frame(frames):
    tracker = start_tracker("eco-live", draw_target(START), START)
    for _ in range(frames):
        tracker.update(draw_target(START))
    assert deepcopy(tracker).update(draw_target(None)).state == "lost"
    assert (
        measure_distance(
            tracker.update(draw_target(START.translate_by(25, 0))).box, START.translate_by(25, 0)
        )
        < 2
    )


@pytest.mark.parametrize("frames", [20, 21])
def test_a_copy_can_search_at_once_in_either_type_of_frame(monkeypatch, frames):
    tracker = start_tracker("eco-live", draw_target(START), START)
    for _ in range(frames):
        tracker.update(draw_target(START))
    monkeypatch.setattr(Localizer, "get_visible_fraction", lambda *_: 0.0)
    assert deepcopy(tracker).update(draw_target(START)) == tracker.update(draw_target(START))


def test_an_inspection_during_a_search_shows_the_search_region():
    searching, local = (
        start_tracker("eco-live", draw_target(START, WIDE), START, redetect=flag) for flag in (True, False)
    )
    assert searching.update(WIDE).state == local.update(WIDE).state == "lost"
    actual, expected = searching.inspect(), local.inspect()
    assert actual.searching and not expected.searching
    assert actual.search_area == expected.search_area
    for field in ("feature_image", "response", "scale_scores"):
        assert np.array_equal(getattr(actual, field), getattr(expected, field))


def test_the_time_spent_on_tiles_is_shown_as_search(monkeypatch):
    tracker = start_tracker("eco-live", draw_target(START, WIDE), START)
    scan = create_autospec(Scanner.scan_tile, side_effect=Scanner.scan_tile)
    monkeypatch.setattr(Scanner, "scan_tile", scan)
    monkeypatch.setattr("dcftrack.trackers.timing.perf_counter", lambda: scan.call_count)
    assert tracker.update(WIDE).state == "lost"
    assert tracker.inspect(Detail.NONE).timings["search"] == scan.call_count > 0


@pytest.mark.parametrize("factor", [0.6, 1.7])
@pytest.mark.slow
def test_a_target_that_leaves_is_found_at_another_size_ten_seconds_later(factor):
    return_box = Box.from_centre(250, 150, 44 * factor, 44 * factor)
    leaving = [draw_target(START.translate_by(-5 * i, 0)) for i in range(23)]
    results = track_frames(
        "eco-live", [*leaving, *[draw_target(None)] * 300, *[draw_target(return_box)] * 45]
    )
    assert {result.state for result in results[22:322]} == {"lost"}
    assert results[-1].state == "tracked"
    assert results[-1].box == pytest.approx(return_box, abs=4)


@pytest.mark.parametrize("distractor_speed", [0, 2])
@pytest.mark.slow
def test_an_identical_distractor_is_not_accepted(distractor_speed):
    def scene(frame, target):
        return draw_target(
            target, draw_target(Box(300 + distractor_speed * frame, 100, 44, 44), WIDE, TARGET)
        )

    return_box = START.translate_by(60, 200)
    path = [START] * 20 + [None] * 30 + [return_box] * 20
    results = track_frames("eco-live", itertools.starmap(scene, enumerate(path)))
    assert {result.state for result in results[19:49]} == {"lost"}
    assert measure_distance(results[-1].box, return_box) < 2


def test_a_distractor_is_not_accepted_from_a_proposal_beside_it(monkeypatch):
    distractor = Box(300, 100, 44, 44)
    without = draw_target(distractor, WIDE)
    tracker = start_tracker("eco-live", draw_target(START, without), START)
    for _ in range(10):
        tracker.update(draw_target(START, without))
    monkeypatch.setattr(Search, "propose_box", lambda *_: distractor.translate_by(30, 0))
    assert {tracker.update(without).state for _ in range(30)} == {"lost"}


@pytest.mark.slow
def test_the_default_tracker_follows_the_demos_balloon_and_reports_its_occlusion():
    with open_clip(DEMO) as clip:
        results = track_frames("eco-live", (frame.image for frame in clip.frames()), clip.start_box)
        truth, visible = clip.ground_truth[1:], np.asarray(clip.visible[1:], bool)
    lost = np.array([result.state == "lost" for result in results])
    assert lost[~visible].mean() > 0.7
    assert lost[visible].mean() < 0.02
    assert {result.state for result in results[-130:]} == {"tracked"}
    errors = np.array([measure_distance(result.box, box) for result, box in zip(results, truth, strict=True)])
    assert errors[visible & ~lost].max() < 25


def test_an_occlusion_shows_as_a_dip_in_the_learned_weights():
    cover = generate_texture(9, (96, 96), grain=4.0, contrast=80)
    boxes = [START.translate_by(i, 0) for i in range(50)]
    frames = [draw_target(box) for box in boxes]
    for i in range(25, 31):
        frames[i] = draw_target(Box(*boxes[i][:2], 44, 20), frames[i], cover)
    tracker = start_tracker("srdcf-decon", frames[0], START)
    for frame in frames[1:]:
        tracker.update(frame)
    view = tracker.inspect(Detail.SAMPLES)
    kept, covered = view.sample_weights / view.sample_priors, np.isin(view.sample_frames, range(25, 31))
    assert covered.sum() == 6
    assert kept[covered].max() < 0.3 * np.median(kept[~covered])


@pytest.mark.parametrize("name", ["dcf", "kcf", "bacf", "srdcf", "eco-hc"])
def test_every_choice_of_a_component_tracks(name):
    boxes = [START.translate_by(2 * i, i) for i in range(4)]
    frames = list(map(draw_target, boxes))
    for parameter in describe(name):
        for choice in parameter.choices:
            last = track_frames(name, frames, **{parameter.name: choice})[-1]
            assert measure_distance(last.box, boxes[-1]) < 2, (parameter.name, choice)
