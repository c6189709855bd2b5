"""The window with the default tracker, and with targets in a worker process."""

import sys
from itertools import count
from pathlib import Path

import numpy as np
import pytest

from dcftrack.app.media import open_clip
from dcftrack.app.model.target import TrackerChoice
from dcftrack.app.tracking.pool import TrackerPool
from dcftrack.trackers import DEFAULT_TRACKER
from support.scenes import start_tracker
from support.window import SHIFT
from support.workers import force_worker_process, wait_for_exit


@pytest.mark.slow
def test_tracking_resumes_with_the_boxes_of_the_api_after_a_worker_dies(driver, sample_video, monkeypatch):
    with open_clip(sample_video.path) as clip:
        images = [frame.image for frame in clip.frames()]
    start_tracker(
        DEFAULT_TRACKER, images[0], (*sample_video.first[0], 40, 40)
    )  # Skips the test if the weights are unavailable.
    processes = force_worker_process(monkeypatch)
    update = TrackerPool.update
    update_counter = count(1)

    def kill_and_update(pool, image, time):
        if pool.worker_count and next(update_counter) == 10:
            processes[0].kill()
            assert wait_for_exit(processes[0])
        return update(pool, image, time)

    monkeypatch.setattr(TrackerPool, "update", kill_and_update)
    driver.state.tracker = TrackerChoice(DEFAULT_TRACKER)
    driver.open(sample_video.path)
    for path in (sample_video.first, sample_video.second):
        driver.draw((*path[0], 40, 40), SHIFT)
    driver.track()
    assert driver.errors == ["the worker process died, perhaps for lack of memory"]
    assert [target.track.filled.sum() for target in driver.targets] == [14, 14]
    driver.track()
    assert len(driver.errors) == 1
    for target in driver.targets:
        tracker = start_tracker(DEFAULT_TRACKER, images[0], target.track.boxes[0])
        expected = [tracker.update(image).box for image in images[1:]]
        np.testing.assert_array_equal(target.track.boxes[1:], expected)
    _, replacement = processes
    if sys.platform == "linux":
        assert "PySide6" not in Path(f"/proc/{replacement.pid}/maps").read_text()
    driver.window.files.replace_session(None)
    assert wait_for_exit(replacement)
