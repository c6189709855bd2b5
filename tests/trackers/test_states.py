"""A box that is off its target is not reported as tracked, and no sequence makes a tracker fail."""

import math

import cv2
import numpy as np
import pytest

from dcftrack.trackers import Box, describe
from support.scenes import (
    FILTER_TRACKERS,
    TARGET,
    draw_target,
    generate_texture,
    measure_distance,
    start_tracker,
)

every_tracker = pytest.mark.parametrize("name", FILTER_TRACKERS)


def draw_ball(background, centres, radius):
    """Several centres give motion blur."""
    y, x = np.indices(background.shape[:2], np.float32) + 0.5
    alpha = np.mean([(radius + 0.5 - np.hypot(x - cx, y - cy)).clip(0, 1) for cx, cy in centres], axis=0)
    return np.rint(background + alpha[..., None] * (np.float32((30, 40, 230)) - background)).astype(np.uint8)


def measure_tracked_errors(name, frames, boxes):
    tracker = start_tracker(name, frames[0], boxes[0])
    results = map(tracker.update, frames[1:])
    return [
        measure_distance(r.box, box)
        for r, box in zip(results, boxes[1:], strict=True)
        if r.state == "tracked"
    ]


@pytest.mark.parametrize("name", ["eco-live", "eco-hc", "eco", "bacf", "mosse"])
@pytest.mark.parametrize(("dx", "dy", "radius"), [(3, 0, 20), (0, -3, 32), (-3, 0, 10)])
@pytest.mark.slow
def test_a_ball_that_leaves_the_image_is_within_three_pixels_while_tracked(name, dx, dy, radius):
    background = generate_texture(4, (200, 200), grain=3.0, contrast=8)
    start = 100 + np.sign((dx, dy)) * (70 - radius)
    centres = [start + np.multiply((dx, dy), index) for index in range(12 + radius)]
    frames = [draw_ball(background, [centre], radius) for centre in centres]
    errors = measure_tracked_errors(
        name, frames, [Box.from_centre(*c, 2.3 * radius, 2.3 * radius) for c in centres]
    )
    assert len(errors) >= 8
    assert max(errors) < 3


def test_a_first_box_at_the_border_is_tracked_while_it_stays_there():
    boxes = [Box(100 + index, 200, 60, 60).scale_by(1.005**index, 1.005**index) for index in range(25)]
    assert len(measure_tracked_errors("eco-hc", list(map(draw_target, boxes)), boxes)) == 24


@pytest.fixture(scope="module", params=["blurred ball", "pendulum marker"])
def fast_target(request):
    """Frames and boxes of a small target that outruns every search region."""
    background = generate_texture(6, (480, 200), grain=2.0, contrast=18)
    radius = 8 if request.param == "blurred ball" else 4

    def get_centre(time):
        if request.param == "blurred ball":
            return 30 + 28 * time, 170 - 22 * time + 1.2 * time**2
        angle = 0.7 * math.cos(time / 4)
        return 240 + 300 * math.sin(angle), 300 * math.cos(angle) - 130

    shutter = np.linspace(-0.3, 0.3, 7)
    frames = [draw_ball(background, map(get_centre, time + shutter), radius) for time in range(15)]
    return frames, [Box.from_centre(*get_centre(time), 2 * radius, 2 * radius) for time in range(15)]


@every_tracker
def test_a_box_that_stays_on_the_background_is_not_tracked(name, fast_target):
    assert max(measure_tracked_errors(name, *fast_target), default=0) < 12


def draw_animals(poses):
    image = generate_texture(5, (480, 300), contrast=6)
    for x, y, angle in poses:
        cv2.ellipse(image, (x, y), (16, 5), angle, 0, 360, (30, 40, 50), -1, cv2.LINE_AA)
    return image


@pytest.mark.parametrize("angle", [50, 90])
def test_the_box_does_not_cross_to_a_look_alike_when_its_target_turns(angle):
    # The first look-alike turns into the target's old pose, so it was never seen to match before.
    before = draw_animals([(80, 80, 0), (380, 220, 90), (250, 60, 20), (200, 240, 160)])
    after = draw_animals([(90, 86, angle), (380, 220, 0), (250, 60, 20), (200, 240, 160)])
    box = Box.from_centre(80, 80, 34, 14)
    tracker = start_tracker("eco-live", before, box)
    assert (
        max(measure_distance(tracker.update(frame).box, box) for frame in [before] * 10 + [after] * 20) < 40
    )


def test_a_jump_to_one_of_two_look_alikes_is_never_tracked():
    background, box = generate_texture(3, (480, 300), contrast=25), Box(60, 70, 44, 44)
    tracker = start_tracker("eco-live", draw_target(box, background), box)
    for frame in [draw_target(box, background)] * 10 + [background] * 30:
        tracker.update(frame)
    both = draw_target(box.translate_by(150, 0), draw_target(box.translate_by(30, 150), background))
    assert {tracker.update(both).state for _ in range(60)} - {"lost"} == {"uncertain"}


def generate_hostile_frames(seed, frame_count):
    """Stretches of occlusion, inversion, noise, look-alikes, blank frames and slow changes of appearance."""
    random, background = np.random.default_rng(seed), generate_texture(seed, (160, 120), contrast=25)
    box, target = Box(60, 40, 30, 30), TARGET
    events = random.permutation(
        ["occlusion", "inversion", "noise", "look-alike", "blank", "change", "jump"] * 2
    )
    yield draw_target(box, background)
    for event, frames in zip(events, np.array_split(range(frame_count), len(events)), strict=True):
        if event == "jump":
            box = Box(*random.uniform(-10, 110, 2), *random.uniform(15, 50, 2))
        for _ in frames:
            box = box.translate_by(*random.normal(0, 1.5, 2))
            if event == "change":
                target = cv2.addWeighted(target, 0.9, 255 - TARGET, 0.1, 0)
            image = draw_target(None if event == "occlusion" else box, background, target)
            if event == "look-alike":
                image = draw_target(box.translate_by(35, 10), image)
            elif event == "noise":
                image = (image + random.normal(0, 60, image.shape)).clip(0, 255).astype(np.uint8)
            yield {"inversion": 255 - image, "blank": 0 * image}.get(str(event), image)


@every_tracker
@pytest.mark.slow
def test_long_hostile_sequences_give_valid_results(name):
    is_default = name == "eco-live"
    can_redetect = any(parameter.name == "redetect" for parameter in describe(name))
    for seed in range(3 if is_default else 1):
        frames = generate_hostile_frames(seed + len(name), 700 if is_default else 280)
        tracker = start_tracker(
            name, next(frames), (60, 40, 30, 30), **({"redetect": True} if can_redetect else {})
        )
        for result in map(tracker.update, frames):
            assert all(
                type(value) is float and math.isfinite(value) for value in (*result.box, result.confidence)
            )
            assert min(result.box.w, result.box.h) > 0
            assert 0 <= result.confidence <= 1
            assert (result.state == "tracked") == (result.confidence > 0.5)
        assert np.isfinite(tracker.inspect().response).all()
