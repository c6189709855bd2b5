"""Trusted samples from other frames."""

import numpy as np
import pytest

from dcftrack.trackers import Box, State
from support.scenes import draw_target, generate_texture, start_tracker

BOX = Box(100, 80, 48, 48)
OTHER_BOX = Box(200, 120, 48, 48)
OTHER_SIDE = generate_texture(7, (96, 96), grain=6.0, contrast=80)


@pytest.mark.parametrize("index", [0, 1])
def test_eco_live_follows_the_one_of_two_objects_that_its_reference_shows(index):
    textures = [OTHER_SIDE, generate_texture(8, (96, 96), grain=6.0, contrast=80)]
    boxes = [BOX.translate_by(-26, 0), BOX.translate_by(26, 0)]
    tracker = start_tracker("eco-live", draw_target(BOX), BOX)
    assert tracker.uses_references
    tracker.add_reference(draw_target(OTHER_BOX, target=textures[index]), OTHER_BOX)
    image = draw_target(boxes[1], draw_target(boxes[0], target=textures[0]), textures[1])
    results = [tracker.update(image) for _ in range(5)]
    assert results[-1].state is not State.LOST and results[-1].box.compute_iou(boxes[index]) > 0.7


def test_a_published_tracker_ignores_a_reference_but_checks_it():
    image = draw_target(BOX)
    plain, tracker = (start_tracker("dcf", image, BOX) for _ in range(2))
    tracker.add_reference(draw_target(OTHER_BOX, target=OTHER_SIDE), OTHER_BOX)
    for arguments, message in (
        ((image[1:], BOX), "the image is 320x239"),
        ((image, (999, 0, 9, 9)), "outside"),
        ((image, BOX, 1.0), "weight must be between 0 and 1"),
    ):
        with pytest.raises(ValueError, match=message):
            tracker.add_reference(*arguments)
    moved = np.roll(image, 3, axis=1)
    assert not tracker.uses_references and tracker.update(moved) == plain.update(moved)
    with pytest.raises(ValueError, match="before the first update"):
        tracker.add_reference(image, BOX)
