"""A spatially regularised filter learns its target, and not the background beside it."""

import numpy as np
import pytest

from dcftrack.trackers import Box
from support.scenes import IMAGE_SIZE, draw_target, generate_texture, measure_distance, start_tracker

FIRST_BOX = Box(120, 90, 20, 56)
LAST_STILL_FRAME = 3
TRANSITION_FRAME_COUNT = 4


def generate_starting_runner(seed):
    """Yield the images and boxes of a narrow target that starts to move over a static, textured background.

    As it starts, the correlation of its texture with that of the first frame falls to 0.5.
    """
    background = generate_texture(seed, IMAGE_SIZE)
    first_texture, second_texture = (generate_texture(seed + i, FIRST_BOX[2:]) - 128.0 for i in (1, 2))
    for frame_index in range(20):
        moving_frame_count = max(frame_index - LAST_STILL_FRAME, 0)
        angle = np.arccos(0.5) * min(moving_frame_count / TRANSITION_FRAME_COUNT, 1)
        texture = 128 + np.cos(angle) * first_texture + np.sin(angle) * second_texture
        box = FIRST_BOX.translate_by(2 * moving_frame_count, 0)
        yield draw_target(box, background, texture.clip(0, 255)), box


@pytest.mark.parametrize("seed", [10, 20, 30])
@pytest.mark.parametrize("name", ["eco-hc", "eco", "srdcf", "srdcf-decon"])
def test_a_narrow_target_that_deforms_as_it_starts_to_move_is_tracked(name, seed):
    frames = generate_starting_runner(seed)
    tracker = start_tracker(name, *next(frames))
    errors = [measure_distance(tracker.update(image).box, box) for image, box in frames]
    assert max(errors) < FIRST_BOX.w / 4
