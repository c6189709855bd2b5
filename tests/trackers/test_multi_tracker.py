"""MultiTracker against generated footage with known motion."""

import cmath
import math
import pickle

import cv2
import numpy as np
import pytest

from dcftrack.trackers import Box, MultiTracker, State, create
from dcftrack.trackers.scene.similar import find_similar_boxes
from support.animals import draw_animals, draw_ellipse, generate_crossing, get_animal_box, measure_error
from support.scenes import add_noise, draw_target, generate_texture, start_tracker

TRACKER = "dcf"
BALL_RADIUS = 5


def start_group(image, boxes, name=TRACKER, **parameters):
    group = MultiTracker(name, **parameters)
    assert [group.add(image, box) for box in boxes] == list(range(len(boxes)))
    return group


def track_animals(images, poses, name=TRACKER, **parameters):
    """Return the results and the errors in pixels, by frame from the second, and by target."""
    group = start_group(images[0], [get_animal_box(*pose) for pose in poses[0]], name, **parameters)
    results = [list(group.update(image).values()) for image in images[1:]]
    errors = [
        [measure_error(result.box, pose[0]) for result, pose in zip(*pair, strict=True)]
        for pair in zip(results, poses[1:], strict=True)
    ]
    return results, np.array(errors)


def draw_ball(get_position, frame_index, exposure):
    """The shutter is open for `exposure` frames."""
    image = np.zeros((300, 1000), np.float32)
    for offset in np.linspace(-exposure / 2, exposure / 2, 15):
        layer = np.zeros(image.shape, np.uint8)
        draw_ellipse(layer, get_position(frame_index + offset), (BALL_RADIUS,) * 2, 0, 200)
        image += layer / np.float32(15)
    return (image + 30).round().astype(np.uint8)


def track_ball(get_position, frame_count, exposure):
    start = get_position(0)
    box = Box.from_centre(start.real, start.imag, 2 * BALL_RADIUS + 2, 2 * BALL_RADIUS + 2)
    group = start_group(draw_ball(get_position, 0, 0), [box])
    results = [group.update(draw_ball(get_position, index, exposure))[0] for index in range(1, frame_count)]
    assert all(result.state is not State.LOST for result in results)
    return np.array([complex(*result.box.centre) for result in results])


@pytest.mark.parametrize("angles", [(0, 1.6), (0.2, 3.0), (0.3, 2.2, 4.4)])
def test_identical_animals_keep_their_identities_through_a_crossing(angles):
    results, errors = track_animals(*generate_crossing(angles))
    assert errors.max() < 8 and errors[-1].max() < 2
    assert all(result.state is State.TRACKED for result in results[-1])


def test_rows_are_uncertain_after_two_animals_have_moved_as_one():
    offsets = [max(abs(index - 22) - 5, 0) * 1.6j for index in range(44)]
    poses = [[(40 + 80j + 2.5 * i + sign * each, 0) for sign in (1, -1)] for i, each in enumerate(offsets)]
    results, _ = track_animals([draw_animals(each) for each in poses], poses)
    assert all(result.state is State.TRACKED for result in results[3])
    assert all(result.state is State.UNCERTAIN for result in results[-1])
    assert abs(results[-1][0].box.y - results[-1][1].box.y) > 40


def test_an_animal_that_darts_is_followed_after_a_long_rest():
    poses = [[(40 + 40j, 0.0)]] * 6 + [[(70 + 60j, 1.0)]] * 90 + [[(110 + 90j, 2.0)]] * 3
    results, errors = track_animals([draw_animals(each, seed) for seed, each in enumerate(poses)], poses)
    assert errors.max() < 1 and results[-1][0].state is State.TRACKED
    resting_centres = [result.box.centre for (result,) in results[10:90]]
    assert np.std(resting_centres, axis=0).max() < 0.1


@pytest.mark.parametrize("exposure", [0, 0.1, 0.3])
def test_a_ball_at_ten_times_its_size_per_frame_is_followed_through_a_bounce(exposure):
    def get_position(time):
        return complex(30 + 100 * time, 280 - 55 * abs(time - 4.5))

    errors = np.abs(track_ball(get_position, 9, exposure) - [get_position(index) for index in range(1, 9)])
    assert errors.max() < 1.5


def test_a_thrown_ball_gives_its_acceleration():
    centres = track_ball(lambda time: complex(30 + 60 * time, 270 - 70 * time + 5 * time**2), 14, 0.1)
    assert 2 * np.polyfit(np.arange(len(centres)), centres.imag, 2)[0] == pytest.approx(10, rel=0.01)


def test_a_target_that_its_tracker_follows_keeps_that_trackers_results():
    random = np.random.default_rng(0)
    boxes = [Box(60 + 2.3 * index, 80 + 1.1 * index, 40, 40) for index in range(20)]
    images = [add_noise(draw_target(box), random) for box in boxes]
    group, tracker = start_group(images[0], boxes[:1]), start_tracker(TRACKER, images[0], boxes[0])
    assert [group.update(image)[0] for image in images[1:]] == list(map(tracker.update, images[1:]))


def test_a_part_of_an_object_does_not_take_the_objects_box():
    body = generate_texture(3, (40, 90)) // 3
    boxes = [Box(40 + 3 * index, 50, 40, 90) for index in range(25)]
    images = [draw_target(box, np.full((240, 320, 3), 220, np.uint8), body) for box in boxes]
    group = start_group(images[0], [Box(48, 52, 24, 24), boxes[0]])
    for image, box in zip(images[1:], boxes[1:], strict=True):
        part, whole = group.update(image).values()
        assert part.box.compute_iou(Box(box.x + 8, 52, 24, 24)) > 0.7 and whole.box.compute_iou(box) > 0.7


def test_a_target_is_predicted_while_a_larger_one_hides_it():
    small, large = generate_texture(4, (30, 50)), generate_texture(5, (50, 70))
    boxes = [(Box(60 + 2 * index, 90, 30, 50), Box(200 - 4 * index, 80, 50, 70)) for index in range(38)]
    images = [draw_target(front, draw_target(back, target=small), large) for back, front in boxes]
    group = start_group(images[0], boxes[0])
    results = [group.update(image)[0] for image in images[1:]]
    assert min(result.box.compute_iou(box) for result, (box, _) in zip(results, boxes[1:], strict=True)) > 0.6
    assert (results[21].state, results[-1].state) == (State.UNCERTAIN, State.TRACKED)


def test_a_large_part_stays_on_its_object():
    boxes = [Box(40 + 5 * index, 80, 50, 70) for index in range(24)]
    images = [draw_target(box, target=generate_texture(5, (50, 70))) for box in boxes]
    group = start_group(images[0], [Box(45, 85, 40, 40), boxes[0]])
    results = [group.update(image)[0] for image in images[1:]]
    for result, box in zip(results, boxes[1:], strict=True):
        assert result.box.compute_iou(Box(box.x + 5, 85, 40, 40)) > 0.8


def test_copies_of_one_target_are_independent():
    images, poses = generate_crossing((0, 1.6), frame_count=24, speed=5)
    box = get_animal_box(*poses[0][0])
    group, tracker = start_group(images[0], [box, box]), start_tracker(TRACKER, images[0], box)
    for image in images[1:]:
        assert list(group.update(image).values()) == [tracker.update(image)] * 2


def test_an_animal_that_darts_and_turns_keeps_its_mask_and_heading():
    poses = [[(100 + 80j + cmath.rect(50, index // 2), index // 2 * 1.0)] for index in range(16)]
    images = [draw_animals(each, seed) for seed, each in enumerate(poses)]
    start_tracker("eco-live", images[0], get_animal_box(*poses[0][0]))  # Skips without the weights.
    results, _ = track_animals(images, poses, "eco-live", masks=True)
    (result,) = results[-1]
    expected, actual = images[-1][..., 0] < 115, np.asarray(result.mask)
    assert (expected & actual).sum() / (expected | actual).sum() > 0.85 and result.rotated_box
    assert result.heading == pytest.approx(math.degrees(7), abs=5)


def test_a_pickled_group_continues_exactly():
    images, poses = generate_crossing((0, 1.6), frame_count=24, speed=5)
    group = start_group(images[0], [get_animal_box(*pose) for pose in poses[0]])
    for image in images[1:12]:
        group.update(image)
    copy = pickle.loads(pickle.dumps(group))
    assert list(map(copy.update, images[12:])) == list(map(group.update, images[12:]))


@pytest.mark.parametrize(
    "convert",
    [
        lambda image: image[..., 0],
        lambda image: image[..., :1].astype(np.uint16) * 16,
        lambda image: cv2.cvtColor(image, cv2.COLOR_BGR2BGRA) / 255,
    ],
    ids=["grey view", "12 bits", "float with alpha"],
)
def test_any_image_type_is_tracked_and_left_unchanged(convert):
    images, poses = generate_crossing((0, 1.6), frame_count=26, speed=5)
    images = list(map(convert, images))
    for image in images:
        image.flags.writeable = False
    assert track_animals(images, poses)[1][-1].max() < 2


def test_targets_can_be_added_and_removed_and_bad_arguments_change_nothing():
    images, poses = generate_crossing((0, 1.6))
    with pytest.raises(ValueError, match="no parameter 'speed'"):
        MultiTracker(TRACKER, speed=1)
    group = MultiTracker(TRACKER)
    assert group.update(images[0]) == {}
    first_id = group.add(images[0], get_animal_box(*poses[0][0]))
    for call, message in (
        (lambda: group.add(images[0], (0, 0, 0, 0)), "empty"),
        (lambda: group.update(images[1][:50]), "200x50"),
        (lambda: group.update(images[1], math.nan), "time must be a finite number"),
        (lambda: group.remove(7), "no target 7"),
    ):
        with pytest.raises(ValueError, match=message):
            call()
    group.update(images[1])
    second_id = group.add(images[1], get_animal_box(*poses[1][1]))
    assert list(group.update(images[2])) == [first_id, second_id]
    group.remove(first_id)
    assert measure_error(group.update(images[3])[second_id].box, poses[3][1][0]) < 2


@pytest.mark.parametrize("box", [(0, 0, 2, 2), (-20, -20, 22, 22), (-50, -40, 300, 240), (0, 79, 200, 2)])
def test_a_box_of_any_size_and_position_is_accepted(box):
    images, _ = generate_crossing((0, 1.6), frame_count=4)
    group = start_group(images[0], [box, get_animal_box(100 + 80j, 0)], "mosse")
    for image in (*images[1:], np.zeros_like(images[0]), images[0]):
        assert np.isfinite([result.box for result in group.update(image).values()]).all()


def test_points_are_left_to_their_trackers():
    images = [draw_target(Box(60 + 2 * index, 80, 40, 40)) for index in range(4)]
    group, tracker = start_group(images[0], [(75, 95, 9, 9)], "point"), create("point")
    tracker.init(images[0], (75, 95, 9, 9))
    assert [group.update(image)[0] for image in images[1:]] == list(map(tracker.update, images[1:]))


def test_similar_objects_are_found_at_any_angle_and_others_are_not():
    poses = [(40 + 30j, 0.0), (150 + 40j, 0.9), (50 + 110j, 1.6), (110 + 80j, 2.5)]
    image = draw_animals(poses)
    cv2.rectangle(image, (140, 105), (175, 140), (40, 40, 40), -1)
    model, existing, *expected = (get_animal_box(*pose) for pose in poses)
    boxes = sorted(find_similar_boxes(image, model, [existing]))
    assert min(box.compute_iou(other) for box, other in zip(boxes, expected, strict=True)) > 0.7
    assert find_similar_boxes(image, Box(80, 130, 20, 20)) == []
