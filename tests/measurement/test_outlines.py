import numpy as np

from dcftrack.app.analysis.outlines import find_mask_outlines, get_corners
from dcftrack.trackers import Mask, RotatedBox


def test_outlines_follow_the_pixel_edges_of_a_mask_and_its_hole():
    pixels = np.ones((10, 12), bool)
    pixels[3:7, 4:9] = False
    outlines = find_mask_outlines(Mask(pixels, 20, 30, (100, 100)))
    bounds = sorted((*outline.min(axis=0), *outline.max(axis=0)) for outline in outlines)
    assert bounds == [(20, 30, 32, 40), (24, 33, 29, 37)]


def test_a_positive_angle_turns_the_width_clockwise_on_screen():
    corners = get_corners(RotatedBox(50, 60, 20, 0, 30))
    np.testing.assert_allclose(max(corners.tolist()), (50 + 5 * 3**0.5, 65), atol=1e-4)
