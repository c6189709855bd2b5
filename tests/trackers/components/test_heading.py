"""The heading against known motion, with noise in the image, the box and the mask."""

import pickle

import cv2
import numpy as np
import pytest

from dcftrack.trackers.box_estimation.score_maps import FINE_SIZE, Segmentation
from dcftrack.trackers.features.patch_sampler import PatchSampler
from dcftrack.trackers.geometry import Box
from dcftrack.trackers.mask import Mask
from dcftrack.trackers.segmentation.heading import HeadingEstimator
from support.components import create_sampler
from support.masks import create_mask
from support.scenes import add_noise, generate_texture

SIZE = 128
CENTRE = (SIZE - 1) / 2
Y, X = np.mgrid[:SIZE, :SIZE].astype(np.float32) - CENTRE
RADIUS = np.hypot(X, Y)
DISC = RADIUS < 32
BAR = (abs(X) < 40) & (abs(Y) < 8)
FISH = np.hypot(X / 40, Y / 8) < 1
TEXTURE, CLUTTER, OCCLUDER = (generate_texture(seed, (SIZE, SIZE)).mean(axis=2) for seed in (11, 12, 13))
WHITE, GREY = np.full((SIZE, SIZE), 215.0), np.full((SIZE, SIZE), 70.0)
STILL = np.zeros(100)

with_and_without_masks = pytest.mark.parametrize("has_masks", [False, True])


def rotate_image(image, angle, offset=(0, 0), border=cv2.BORDER_CONSTANT):
    transform = cv2.getRotationMatrix2D((CENTRE, CENTRE), -angle, 1)
    transform[:, 2] += offset
    return cv2.warpAffine(np.float32(image), transform, (SIZE, SIZE), borderMode=border)


def generate_frames(
    shape, texture, angles, background=CLUTTER, background_speed=0, bend=0, is_occluded=False, seed=0
):
    """Yield (frame, box, mask) of a moving target, which is rotated clockwise by each of `angles`."""
    random = np.random.default_rng(seed)
    for index, angle in enumerate(angles):
        rows = Y + CENTRE + bend * np.sin(X / 18 + 0.9 * index) * (40 - X) / 80
        offset = 10 * np.sin(index / 17), 8 * np.sin(index / 11)
        alpha, target = (
            rotate_image(cv2.remap(np.float32(layer), X + CENTRE, rows, cv2.INTER_LINEAR), angle, offset)
            for layer in (shape, texture)
        )
        image = alpha * target + (1 - alpha) * rotate_image(
            background, background_speed * index, border=cv2.BORDER_REFLECT
        )
        box = Box(*cv2.boundingRect(np.uint8(alpha > 0.5)))
        dx, dy, dw, dh = random.normal(0, 0.025, 4)
        box = box.translate_by(dx * box.w, dy * box.h).scale_by(1 + dw, 1 + dh)
        if is_occluded:
            is_hidden = abs(X + 0.4 * Y - 2 * index + 100) < 18
            image, alpha = np.where(is_hidden, np.roll(OCCLUDER, 2 * index, 1), image), alpha * ~is_hidden
        mask = create_mask(alpha > random.uniform(0.05, 0.95, alpha.shape))
        yield create_sampler(add_noise(image, random)), box, mask


def create_arguments(frame, box, mask):
    if mask is None:
        return frame, box, None, None
    probability = cv2.resize(np.float32(mask.pixels), (FINE_SIZE, FINE_SIZE))
    return frame, box, mask, Segmentation(Box(mask.x, mask.y, *mask.pixels.shape[::-1]), probability)


def estimate_headings(frames, has_masks):
    first, *others = (
        create_arguments(frame, box, mask if has_masks else None) for frame, box, mask in frames
    )
    estimator = HeadingEstimator(*first)
    return np.array([estimator.heading] + [estimator.update(*arguments) for arguments in others])


def measure_errors(shape, texture, angles, has_masks, **scene):
    headings = estimate_headings(generate_frames(shape, texture, angles, **scene), has_masks)
    return abs(headings - headings[0] - (angles - angles[0]))


@with_and_without_masks
@pytest.mark.parametrize(
    ("texture", "angles", "tolerance"),
    [
        (TEXTURE, np.arange(0, 781, 20), 1),
        (TEXTURE, np.arange(0, -781, -7), 1),
        (TEXTURE, np.arange(0, 10, 0.1), 2),
        (128 + 80 * np.cos(8 * np.arctan2(Y, X)), np.arange(0, 781, 12), 1),
    ],
    ids=["fast", "anticlockwise", "slow", "spokes"],
)
def test_follows_a_disc(texture, angles, tolerance, has_masks):
    assert measure_errors(DISC, texture, angles, has_masks).max() < tolerance


@with_and_without_masks
@pytest.mark.parametrize("first_angle", [0, 12, 45])
def test_follows_a_bar_through_two_turns(first_angle, has_masks):
    errors = measure_errors(BAR, WHITE, first_angle + np.arange(0, 781, 15), has_masks, background=GREY)
    assert errors.max() < 2


@with_and_without_masks
def test_follows_a_bending_fish_without_a_half_turn_error(has_masks):
    angles = 30 + np.cumsum(8 * np.sin(np.arange(120) / 20) + 3)
    errors = measure_errors(FISH, 0.4 * TEXTURE, angles, has_masks, background=WHITE, bend=5)
    assert errors.max() < 25
    assert errors.mean() < 10


@pytest.mark.parametrize("rest_frame_count", [30, 31, 32, 33])
def test_follows_a_sudden_rotation_after_a_rest(rest_frame_count):
    angles = np.r_[np.zeros(rest_frame_count), np.arange(20, 200, 20)]
    errors = measure_errors(DISC, TEXTURE, angles, has_masks=False)
    assert errors[rest_frame_count + 3 :].max() < 1


def test_the_mask_prevents_drift_when_the_appearance_changes_on_each_frame():
    angles = np.arange(0, 721, 10)
    random = np.random.default_rng(0)
    frames = [
        (create_sampler(add_noise(GREY, random, 20)), box, mask)
        for _, box, mask in generate_frames(BAR, WHITE, angles)
    ]
    assert abs(estimate_headings(frames, has_masks=True) - angles).max() < 5


@with_and_without_masks
@pytest.mark.parametrize(
    ("shape", "texture", "scene"),
    [
        (DISC, TEXTURE, {}),
        (DISC, TEXTURE, {"background_speed": 3}),
        (DISC, TEXTURE, {"is_occluded": True}),
        (BAR, TEXTURE, {"background_speed": 3}),
        (BAR, TEXTURE, {"is_occluded": True}),
        (DISC, WHITE, {}),
        (DISC, WHITE, {"background_speed": 3}),
        (DISC, 128 + 80 * np.cos(RADIUS / 2), {}),
        (RADIUS < 4, WHITE, {"background": GREY}),
        (DISC, GREY, {"background": GREY}),
    ],
)
def test_is_constant_without_rotation(shape, texture, scene, has_masks):
    assert measure_errors(shape, texture, STILL, has_masks, **scene).max() < 0.3


@pytest.mark.parametrize("angle", [-60, 0, 35])
def test_starts_along_the_long_axis_of_the_mask(angle):
    frame, box, mask = next(generate_frames(BAR, TEXTURE, [angle]))
    assert HeadingEstimator(frame, box, mask, None).heading == pytest.approx(angle, abs=1)
    assert HeadingEstimator(frame, box, None, None).heading == 0


@pytest.mark.parametrize("first_mask_index", [0, 2])
def test_accepts_intermittent_masks(first_mask_index):
    angles = np.arange(40, 400, 10)
    frames = [
        (frame, box, mask if index % 3 == first_mask_index else None)
        for index, (frame, box, mask) in enumerate(generate_frames(BAR, TEXTURE, angles, background=WHITE))
    ]
    headings = estimate_headings(frames, has_masks=True)
    assert headings == pytest.approx(angles - (40 if first_mask_index else 0), abs=3)


def test_a_pickled_copy_continues_identically():
    frames = [create_arguments(*f) for f in generate_frames(FISH, TEXTURE, np.arange(0, 200, 10), bend=5)]
    estimator = HeadingEstimator(*frames[0])
    for arguments in frames[1:10]:
        estimator.update(*arguments)
    copy = pickle.loads(pickle.dumps(estimator))
    assert [copy.update(*f) for f in frames[10:]] == [estimator.update(*f) for f in frames[10:]]


@pytest.mark.parametrize("box", [Box(10, 10, 2, 2), Box(-30, -30, 31, 31), Box(0, 60, 250, 2)])
@pytest.mark.parametrize("is_grey", [False, True])
def test_a_black_image_keeps_the_heading(box, is_grey):
    frame = PatchSampler(np.zeros((SIZE, SIZE, 3), np.uint8), (0.0, 255.0), is_grey)
    mask = Mask(np.ones((1, 1), bool), 100, 100, (SIZE, SIZE))
    assert not estimate_headings([(frame, box, mask)] * 5, has_masks=True).any()
