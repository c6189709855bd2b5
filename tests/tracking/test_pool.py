import os

import numpy as np
import pytest

from dcftrack.app.tracking import scaling
from dcftrack.app.tracking.loop import NewTarget, track_boxes, track_frames
from dcftrack.app.tracking.pool import TrackerPool
from dcftrack.app.tracking.processes import ProcessLauncher
from dcftrack.app.tracking.scaling import LoadEstimator
from dcftrack.app.tracking.shards import SharedImage
from support.sessions import FAST_TRACKER, get_box_at, make_clip, make_looping_path
from support.workers import force_worker_process

PATHS = [make_looping_path(12), make_looping_path(12, (210, 130))]
CLIP = make_clip(*PATHS)
BOXES = [get_box_at(path, 0) for path in PATHS]


def track_with_api(box, first_index=0):
    tracker = FAST_TRACKER.create()
    return [tracker.init(CLIP.images[first_index], box), *map(tracker.update, CLIP.images[first_index + 1 :])]


def assert_pool_matches_api(pool):
    tracked_frames = list(track_boxes(pool, CLIP.frames(), FAST_TRACKER, BOXES))
    for target_id, box in enumerate(BOXES):
        assert [tracked.results[target_id] for tracked in tracked_frames] == track_with_api(box)
    assert [tracked.update_s > 0 for tracked in tracked_frames] == [False] + [True] * 11


@pytest.mark.parametrize("thread_count", [1, 2])
def test_threads_give_the_results_of_the_api(thread_count):
    with TrackerPool(thread_count) as pool:
        assert_pool_matches_api(pool)


@pytest.mark.slow
def test_a_worker_is_reused_after_a_tracker_error(monkeypatch):
    processes = force_worker_process(monkeypatch)
    environment = dict(os.environ)
    with TrackerPool() as pool:
        assert_pool_matches_api(pool)
        with pytest.raises(ValueError, match="320x240"):
            pool.update(CLIP.images[0][:100])
        assert len(pool) == 0
        assert_pool_matches_api(pool)
        assert pool.worker_count == len(processes) == 1
    assert dict(os.environ) == environment


def test_tracking_continues_if_no_worker_can_start(monkeypatch, caplog):
    def fail_to_start(*_):
        raise OSError("too many processes")

    force_worker_process(monkeypatch)
    monkeypatch.setattr(ProcessLauncher, "start_worker", fail_to_start)
    with TrackerPool() as pool:
        assert_pool_matches_api(pool)
    assert [str(record.exc_info[1]) for record in caplog.records] == ["too many processes"]


def test_a_target_can_start_on_any_frame():
    box = get_box_at(PATHS[1], 5)
    new_targets = {0: [NewTarget(7, FAST_TRACKER, BOXES[0])], 5: [NewTarget(3, FAST_TRACKER, box)]}
    with TrackerPool(1) as pool:
        tracked_frames = list(track_frames(pool, CLIP.frames(), lambda f: new_targets.get(f.index, ())))
    assert [list(tracked.results) for tracked in tracked_frames] == [[7]] * 5 + [[7, 3]] * 7
    assert [tracked.results[3] for tracked in tracked_frames[5:]] == track_with_api(box, 5)


@pytest.mark.parametrize(
    ("shape", "dtype"), [((4, 5, 3), "u1"), ((4, 5), "u1"), ((9, 9, 3), "u1"), ((4, 5), "f4")]
)
def test_a_shared_image_transfers_any_image(shape, dtype):
    image = np.random.default_rng(0).uniform(0, 255, shape).astype(dtype)
    shared_image = SharedImage(pixel_count=20)
    np.testing.assert_array_equal(shared_image.read(shared_image.write(image)), image, strict=True)


@pytest.mark.parametrize(
    ("durations_s", "period_s", "remaining_count", "tracker_count", "expected"),
    [
        pytest.param([0.03] * 3, 0.03, 1000, 20, 8, id="long run"),
        pytest.param([0.03] * 3, 0.03, 1000, 3, 3, id="few trackers"),
        pytest.param([0.0015] * 3, 0.0015, 100_000, 20, 2, id="fast trackers"),
        pytest.param([0.03] * 3, 0.03, 50, 20, 1, id="short run"),
        pytest.param([9, 0.001, 0.001], 0.001, 1000, 20, 1, id="compilation in the first update"),
        pytest.param([0.005] * 3, 0.033, 10_000, 4, 1, id="limited by the frame rate"),
        pytest.param([0.05] * 100, 0.05, 0, 20, 8, id="overloaded live source"),
    ],
)
def test_the_process_count_follows_the_load(
    monkeypatch, durations_s, period_s, remaining_count, tracker_count, expected
):
    monkeypatch.setattr(scaling, "get_core_count", lambda: 8)
    load = LoadEstimator()
    load.remaining_frame_count = remaining_count
    start_time = 0.0
    for duration_s in durations_s:
        load.record_update(start_time, duration_s)
        start_time += max(duration_s, period_s)
    assert load.choose_process_count(tracker_count) == expected
