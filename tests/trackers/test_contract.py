"""What every registered tracker must do."""

import copy
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import pytest

from dcftrack.trackers import Box, Detail, create, describe, is_point_tracker, names, summary
from support.scenes import (
    BACKGROUND,
    FILTER_TRACKERS,
    IMAGE_SIZE,
    draw_target,
    measure_distance,
    shift_image,
    start_tracker,
)

START = Box(130, 95, 48, 44)
PATH = [START.translate_by(2.3 * i, -1.4 * i) for i in range(8)]
FRAMES = [draw_target(box) for box in PATH]
every_tracker = pytest.mark.parametrize("name", FILTER_TRACKERS)


def track_frames(name, frames=FRAMES, box=START, **parameters):
    tracker = start_tracker(name, frames[0], box, **parameters)
    return [tracker.update(frame) for frame in frames[1:]]


@every_tracker
def test_known_sub_pixel_shifts(name):
    shifts = [(0.3, -0.6), (1.75, 0.4), (-1.2, 2.5), (-2.6, -0.25)]
    tracker = start_tracker(name, FRAMES[0], START)
    # The finest layer of ccot has cells of 8 pixels here.
    tolerance_px = 1.0 if name == "ccot" else 0.5
    for shift in shifts:
        result = tracker.update(shift_image(FRAMES[0], *shift))
        assert measure_distance(result.box, START.translate_by(*shift)) < tolerance_px
        assert result.state == "tracked"
        assert 0.5 < result.confidence <= 1
        assert all(type(value) is float for value in (*result.box, result.confidence))


@every_tracker
def test_results_survive_inspecting_copying_restarting_and_threads(name):
    expected = track_frames(name)
    assert measure_distance(expected[-1].box, PATH[-1]) < 1.5

    tracker = start_tracker(name, FRAMES[3], (10, 20, 30, 50))
    tracker.init(FRAMES[0], START)
    for frame, result in zip(FRAMES[1:3], expected, strict=False):
        view = tracker.inspect()
        for array in (view.response, view.sample_weights, view.scale_scores, view.filters[0].channels):
            if array is not None:
                array[:] = 0
        buffer = frame.copy()
        assert tracker.update(buffer) == result
        buffer[:] = 0
    with ThreadPoolExecutor(2) as pool:
        copies = (tracker, copy.deepcopy(tracker), pickle.loads(pickle.dumps(tracker)))
        runs = list(pool.map(lambda each: [each.update(frame) for frame in FRAMES[3:]], copies))
    assert runs == [expected[2:]] * 3


@every_tracker
def test_the_inspection_is_registered_to_the_image(name):
    tracker = start_tracker(name, FRAMES[0], START)
    result, view = tracker.update(FRAMES[1]), tracker.inspect()
    area, side = view.search_area, len(view.response)
    row, column = np.unravel_index(view.response.argmax(), view.response.shape)
    peak = (area.x + (column + 0.5) / side * area.w, area.y + (row + 0.5) / side * area.h)
    assert peak == pytest.approx(result.box.centre, abs=0.6 * area.w / side + 0.3)
    assert view.sample_weights.sum() == pytest.approx(1)
    assert view.filters
    assert all(
        np.isfinite(filter_view.channels).all() and filter_view.energy.any() for filter_view in view.filters
    )
    assert view.timings
    assert tracker.inspect(Detail.NONE).response is None


@every_tracker
def test_odd_boxes(name):
    frame = cv2.resize(BACKGROUND, (640, 360))
    for box in [(5, 5, 500, 10), (100.5, 80.2, 2, 2), (-20, -15, 40.1, 40.7), (0, 0, 640, 360)]:
        for result in track_frames(name, [frame] * 3, box):
            assert measure_distance(result.box, box) < 0.02 * max(box[2:]) + 0.5
            assert result.box[2:] == pytest.approx(box[2:], rel=0.06)


IMAGE_CONVERSIONS = {
    "bgra": lambda image: cv2.cvtColor(image, cv2.COLOR_BGR2BGRA),
    "12-bit": lambda image: image.astype(np.uint16) * 16,
    "16-bit": lambda image: image.astype(np.uint16) * 257,
    "unit float": lambda image: image.astype(np.float32) / 255,
    "float": lambda image: image.astype(np.float64),
    "strided": lambda image: image[::-1, :, ::-1].copy()[::-1, :, ::-1],
    "grey": lambda image: cv2.cvtColor(image, cv2.COLOR_BGR2GRAY),
    "one channel": lambda image: image[..., 1:2],
}


@every_tracker
@pytest.mark.slow
def test_every_type_of_image(name):
    for form, convert in IMAGE_CONVERSIONS.items():
        assert measure_distance(track_frames(name, list(map(convert, FRAMES[:2])))[-1].box, PATH[1]) < 1.5, (
            form
        )


@every_tracker
def test_blank_frames_are_lost_and_add_no_sample(name):
    tracker = start_tracker(name, FRAMES[0], START)
    before, weights = tracker.update(FRAMES[1]), tracker.inspect(Detail.SAMPLES).sample_weights
    for level in (0, 0, 128, 255, 0):
        result = tracker.update(np.full_like(FRAMES[0], level))
        assert (result.state, result.box) == ("lost", before.box)
        assert result.confidence < 0.3
    assert tracker.inspect(Detail.SAMPLES).sample_weights == pytest.approx(weights)
    assert measure_distance(tracker.update(FRAMES[2]).box, PATH[2]) < 2


@every_tracker
def test_a_start_on_nothing_stays_finite(name):
    holes = FRAMES[0].astype(np.float32)
    holes[100:110, 140:150] = np.nan, np.inf, -np.inf
    for frames in ([np.zeros_like(FRAMES[0])] * 2 + FRAMES[:1], [holes] * 3):
        assert all(
            np.isfinite([*result.box, result.confidence]).all() for result in track_frames(name, frames)
        )


@every_tracker
@pytest.mark.parametrize(("dx", "dy"), [(1, 0), (-1, 0), (0, 1), (0, -1)])
@pytest.mark.slow
def test_a_target_that_leaves_is_lost(name, dx, dy):
    first = Box.from_centre(
        IMAGE_SIZE[0] / 2 + dx * (IMAGE_SIZE[0] / 2 - 22),
        IMAGE_SIZE[1] / 2 + dy * (IMAGE_SIZE[1] / 2 - 22),
        40,
        40,
    )
    results = track_frames(
        name, [draw_target(first.translate_by(4 * dx * i, 4 * dy * i)) for i in range(16)], first
    )
    assert (results[0].state, results[-1].state) == ("tracked", "lost")


@pytest.mark.parametrize("name", names())
def test_parameters_are_described_and_checked(name):
    assert summary(name)
    assert is_point_tracker(name) == (name == "point")
    create(name, **{parameter.name: parameter.default for parameter in describe(name)})
    for parameter in describe(name):
        assert parameter.help.endswith(".")
        assert parameter.parse_value(str(parameter.default)) == parameter.default
        for value in (None, float("nan")):
            with pytest.raises(ValueError, match=parameter.name):
                create(name, **{parameter.name: value})


def test_thresholds_are_set_by_dotted_names():
    thresholds = {p.name: p.default for p in describe("eco-live", thresholds=True) if "." in p.name}
    assert thresholds["search.min_score_near"] == 0.64
    assert not any("." in parameter.name for parameter in describe("eco-live"))
    assert track_frames("eco-live", **thresholds) == track_frames("eco-live")
    assert {r.state for r in track_frames("eco-hc", **{"template_check.min_similarity": 1})} == {"uncertain"}
    with pytest.raises(ValueError, match=r"Did you mean 'search\.tile_count'"):
        create(**{"search.tilecount": 4})
    with pytest.raises(ValueError, match=r"templates\.interval must be an integer from 1"):
        create(**{"templates.interval": 0})


UNPICKLE_AND_TRACK = """
import pickle, sys, main
trackers, frames = pickle.load(sys.stdin.buffer)
pickle.dump([list(map(tracker.update, frames)) for tracker in trackers], sys.stdout.buffer)
"""


@pytest.mark.slow
def test_pickled_trackers_continue_identically_in_another_process():
    trackers = [start_tracker(name, FRAMES[0], START) for name in FILTER_TRACKERS]
    for tracker in trackers:
        tracker.on_progress = lambda *_: None
        for frame in (*FRAMES[1:4], BACKGROUND):  # The last one starts a search.
            tracker.update(frame)
    frames = [BACKGROUND, *FRAMES[4:]]
    command, checkout = [sys.executable, "-c", UNPICKLE_AND_TRACK], Path(__file__).parents[2]
    output = subprocess.check_output(command, input=pickle.dumps((trackers, frames)), cwd=checkout)
    assert pickle.loads(output) == [list(map(tracker.update, frames)) for tracker in trackers]


@pytest.mark.parametrize(
    ("image", "box", "cause"),
    [
        (FRAMES[0], (10, 10, 0, 0), "empty"),
        (FRAMES[0], (10, 10, -5, 20), "empty"),
        (FRAMES[0], (10, 10, 1, 1), "too small"),
        (FRAMES[0], (400, 10, 20, 20), "outside the 320x240"),
        (FRAMES[0], (0, 0, 1e9, 20), "mostly outside"),
        (FRAMES[0], (10, 10, np.nan, 20), "finite"),
        (FRAMES[0], (10, 10, 20), "four numbers"),
        (FRAMES[0], "1234", "four numbers"),
        (None, START, "NumPy array"),
        (np.zeros((240, 320, 2), np.uint8), START, "channels"),
        (np.zeros((0, 0), np.uint8), START, "pixels a side"),
        (np.zeros((240, 320), complex), START, "integers or floats"),
    ],
)
def test_bad_arguments_name_their_cause(image, box, cause):
    with pytest.raises(ValueError, match=cause):
        create("mosse").init(image, box)


def test_mistakes_in_use_name_their_cause():
    with pytest.raises(ValueError, match="call init"):
        create().update(FRAMES[0])
    with pytest.raises(ValueError, match="the image is 160x240, but init was given 320x240"):
        start_tracker("mosse", FRAMES[0], START).update(FRAMES[1][:, :160])
    with pytest.raises(ValueError, match="Did you mean 'eco-hc'"):
        create("eco_hc")
    with pytest.raises(ValueError, match="Did you mean 'learning_rate'"):
        create("kcf", learningrate=0.1)


@pytest.mark.slow
def test_tracking_imports_neither_qt_nor_torch():
    script = (
        "import sys, main, dcftrack.trackers as t; t.warm_up('eco-hc'); [t.create(n) for n in t.names()];"
        "print([m for m in ('PySide6', 'torch', 'av') if m in sys.modules])"
    )
    checkout = Path(__file__).parents[2]
    assert subprocess.check_output([sys.executable, "-c", script], cwd=checkout, text=True).strip() == "[]"
