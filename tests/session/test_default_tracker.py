"""The default tracker gives the API's boxes in a session, on threads and in worker processes."""

from functools import cache

import numpy as np
import pytest

from dcftrack.app.model import edits
from dcftrack.app.model.target import TrackerChoice
from dcftrack.app.session import playback
from dcftrack.app.session.pacing import FramePacer
from dcftrack.app.tracking import scaling
from dcftrack.app.tracking.runs import OTHER_KEYFRAME_WEIGHT
from dcftrack.trackers import DEFAULT_TRACKER, Detail
from support.scenes import start_tracker
from support.sessions import (
    TIMEOUT_S,
    get_box_at,
    make_clip,
    make_looping_path,
    open_clip_session,
    poll_until,
    wait_until_idle,
)
from support.workers import force_worker_process, wait_for_exit

FRAME_COUNT = 40
PATHS = [make_looping_path(FRAME_COUNT), make_looping_path(FRAME_COUNT, (210, 130))]
CLIP = make_clip(*PATHS)


@cache
def track_with_api(path_index, first_index=0):
    """Return the (frames, 4) boxes from `first_index` on, and the response map of each later frame."""
    box = get_box_at(PATHS[path_index], first_index)
    tracker = start_tracker(DEFAULT_TRACKER, CLIP.images[first_index], box)
    if first_index:
        tracker.add_reference(CLIP.images[0], get_box_at(PATHS[path_index], 0), OTHER_KEYFRAME_WEIGHT)
    boxes = [box]
    responses = {}
    for index in range(first_index + 1, FRAME_COUNT):
        boxes.append(tracker.update(CLIP.images[index]).box)
        responses[index] = tracker.inspect(Detail.RESPONSE).response
    return np.array(boxes), responses


@pytest.fixture
def session(monkeypatch):
    track_with_api(0)  # Skips the test if the weights are unavailable.
    monkeypatch.setattr(scaling, "get_core_count", lambda: 1)
    session = open_clip_session(CLIP, details=Detail.RESPONSE)
    for path in PATHS:
        session.edit(edits.add_target, 0, get_box_at(path, 0), TrackerChoice(DEFAULT_TRACKER))
    yield session
    session.close()
    session.join()


@pytest.fixture
def play_until(session, monkeypatch):
    """Play, and hold the playback thread after a frame until the session cancels the request."""
    monkeypatch.setattr(playback, "MAX_UNTHROTTLED_VIEW_INTERVAL_S", 0)

    def play(frame_index):
        def wait_for_cancel(pacer, timestamp, speed, cancel):
            if timestamp > CLIP.times[frame_index]:
                cancel.wait(TIMEOUT_S)

        monkeypatch.setattr(FramePacer, "wait_until_due", wait_for_cancel)
        session.play()
        poll_until(session, lambda: session.position == frame_index or session.errors)
        assert not session.errors

    return play


def assert_snapshot_matches_api(session, path_index):
    snapshot = session.snapshot
    assert (snapshot.target_id, snapshot.frame_index) == (session.selected_target_id, session.position)
    expected = track_with_api(path_index)[1][session.position]
    np.testing.assert_array_equal(snapshot.inspection.response, expected)


@pytest.mark.parametrize("worker_count", [0, 1])
@pytest.mark.slow
def test_pausing_replaying_and_editing_give_the_boxes_of_the_api(
    session, play_until, monkeypatch, worker_count
):
    processes = force_worker_process(monkeypatch) if worker_count else []
    first, second = session.document.targets
    session.select_target(second)  # The one that moves to the worker.
    play_until(10)
    assert_snapshot_matches_api(session, 1)
    for path_index, frame_index in ((1, 7), (0, 10)):
        session.select_target(session.document.targets[path_index])
        session.seek(frame_index)
        assert_snapshot_matches_api(wait_until_idle(session), path_index)
    play_until(16)
    session.undo()
    session.seek(10)
    play_until(25)
    monkeypatch.setattr(FramePacer, "wait_until_due", lambda *_: None)
    session.edit(edits.set_box, first, 25, get_box_at(PATHS[0], 25))
    assert not wait_until_idle(session).errors
    # The keyframe corrects the two rows before it.
    np.testing.assert_array_equal(first.track.boxes[:23], track_with_api(0)[0][:23])
    np.testing.assert_array_equal(first.track.boxes[25:], track_with_api(0, 25)[0])
    np.testing.assert_array_equal(second.track.boxes, track_with_api(1)[0])
    session.close()
    assert [wait_for_exit(process) for process in processes] == [True] * worker_count
