"""eco-live's masks, rotated boxes and heading, on scenes with known truth."""

import pickle

import cv2
import numpy as np
import pytest

from dcftrack.trackers import Box, Detail, create
from dcftrack.trackers.segmentation.shape import rasterise_mask
from support.scenes import BACKGROUND, add_noise, generate_texture, start_tracker

FUR = generate_texture(4, (320, 240), grain=3.0, contrast=35) // 2 + np.uint8([0, 30, 125])


def draw_animal(index, degrees_per_frame):
    """Return the image, the box and the mask of a textured 70x26 ellipse with a head, which turns."""
    body = cv2.ellipse(np.zeros((240, 320), np.uint8), (160, 120), (35, 13), 0, 0, 360, 255, -1)
    matrix = cv2.getRotationMatrix2D((160, 120), -degrees_per_frame * index, 1)
    matrix[0, 2] += index / 2 - 20
    mask = cv2.warpAffine(body, matrix, (320, 240)) > 127
    texture = cv2.warpAffine(cv2.circle(FUR.copy(), (183, 120), 7, (20, 20, 40), -1), matrix, (320, 240))
    image = add_noise(np.where(mask[..., None], texture, BACKGROUND), np.random.default_rng(index))
    return image, Box(*cv2.boundingRect(mask.view(np.uint8))), mask


def compute_mask_iou(actual, expected):
    return (actual & expected).sum() / (actual | expected).sum()


@pytest.mark.parametrize("masks", [False, True])
@pytest.mark.parametrize("degrees_per_frame", [6, -10])
@pytest.mark.slow
def test_a_target_that_turns_a_full_circle_is_held_with_a_continuous_heading(degrees_per_frame, masks):
    image, box, _ = draw_animal(0, 0)
    tracker = start_tracker("eco-live", image, box, masks=masks)
    mask_ious = []
    for index in range(1, 400 // abs(degrees_per_frame)):
        image, box, mask = draw_animal(index, degrees_per_frame)
        result = tracker.update(image)
        assert result.box.compute_iou(box) > 0.5
        assert result.heading == pytest.approx(index * degrees_per_frame, abs=12)
        if masks:
            mask_ious.append(compute_mask_iou(np.asarray(result.mask), mask))
            rotated = result.rotated_box
            outline = cv2.boxPoints((rotated[:2], rotated[2:4], rotated.angle)).round().astype(np.int32)
            inside = cv2.fillPoly(np.zeros(mask.shape, np.uint8), [outline], 1) > 0
            assert compute_mask_iou(inside, mask) > 0.55
        else:
            assert result.mask is result.rotated_box is None
    assert not masks or np.mean(mask_ious) > 0.85


@pytest.mark.parametrize("parameters", [{}, {"lock_size": True}, {"refine": False}, {"scale": "pyramid"}])
def test_every_frame_with_a_target_has_a_mask(parameters):
    image, box, expected = draw_animal(0, 0)
    start_tracker("eco-live", image, box)
    tracker = create("eco-live", masks=True, **parameters)
    for result in [tracker.init(image, box), *(tracker.update(image) for _ in range(8))]:
        actual = np.asarray(result.mask)
        assert actual.dtype == bool
        assert compute_mask_iou(actual, expected) > 0.85
        assert not parameters.get("lock_size") or result.box[2:] == box[2:]
    view = pickle.loads(pickle.dumps(tracker)).inspect(Detail.MASK)
    assert view.mask_patch.shape == (*view.mask_probability.shape, 3)
    assert view.mask_area.centre == pytest.approx(result.box.centre)
    lost = tracker.update(BACKGROUND)
    assert lost.state == "lost"
    assert lost.mask is lost.rotated_box is tracker.inspect().mask_probability is None


def test_logits_are_rasterised_at_pixel_centres_and_clipped_to_the_image():
    random = np.random.default_rng(0)
    y, x = np.mgrid[:60, :80] + 0.5
    positions = (np.arange(96, dtype=np.float32) + 0.5) / 96 - 0.5
    logits = 50 * (0.3 - np.hypot(positions, positions[:, None]))
    for values in random.uniform([-60, -60, 10, 10], [80, 60, 120, 120], (40, 4)):
        window = Box(*values.tolist())
        distances = np.hypot((x - window.centre[0]) / window.w, (y - window.centre[1]) / window.h)
        mask = rasterise_mask(logits, window, (80, 60))
        actual = np.zeros((60, 80), bool) if mask is None else np.asarray(mask)
        is_clear = abs(distances - 0.3) > 0.003
        assert np.array_equal(actual[is_clear], distances[is_clear] < 0.3)
