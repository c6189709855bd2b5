import cv2
import numpy as np
import pytest

from dcftrack.trackers import OpenCVTracker
from support.sessions import make_looping_path
from support.videos import draw_squares


def run_script(tracker, images):
    """The usual loop of an OpenCV script. Return the results of `init` and of each `update`."""
    results = [tracker.init(image=images[0], boundingBox=(60, 60, 40, 40))]
    for image in images[1:]:
        results.append(tracker.update(image))
        _, (x, y, w, h) = results[-1]
        cv2.rectangle(image.copy(), (x, y), (x + w, y + h), (0, 255, 0))
    return results


def test_results_have_the_types_of_opencv_and_follow_the_target():
    corners = make_looping_path(12)
    images = list(draw_squares(corners))
    expected_first, (expected_success, expected_box) = run_script(cv2.TrackerMIL_create(), images[:2])
    first, *results = run_script(OpenCVTracker("mosse"), images)
    assert first is expected_first
    for (success, box), corner in zip(results, corners[1:], strict=True):
        assert success is expected_success
        assert (type(box), *map(type, box)) == (type(expected_box), *map(type, expected_box))
        assert box == pytest.approx((*corner, 40, 40), abs=1)


def test_a_lost_target_gives_false_and_zeros():
    (image,) = draw_squares([(60, 60)])
    tracker = OpenCVTracker("mosse", learning_rate=0.1)
    results = run_script(tracker, [image] * 4 + [np.zeros_like(image)] * 3)
    assert results[-1] == (False, (0, 0, 0, 0))
    assert 0 <= tracker.getTrackingScore() < 0.23
