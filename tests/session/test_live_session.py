import time
from itertools import count
from threading import Event

import numpy as np
import pytest

from dcftrack.app.media import Frame, LiveSource, MediaError, open_source
from dcftrack.app.model import edits
from dcftrack.app.model.document import Document, VideoMetadata
from dcftrack.app.model.history import History
from dcftrack.app.model.target import TrackerChoice
from dcftrack.app.session.live_session import LiveSession
from dcftrack.app.session.status import PlaybackControls
from dcftrack.trackers import Box, State, Tracker
from support.mjpeg import MjpegServer
from support.sessions import FAST_TRACKER, poll_until, wait_until_idle
from support.videos import draw_squares
from support.workers import force_worker_process

STATIC_IMAGE = next(draw_squares([(60, 60)]))
BOX = Box(60, 60, 40, 40)


class StaticCamera(LiveSource):
    name = location = "camera"
    width, height, fps, dropped = 320, 240, 200.0, 0

    def __init__(self):
        self.indices = count()
        self.is_unplugged = False
        self.image = STATIC_IMAGE

    def newest(self, timeout=0.1):
        if self.is_unplugged:
            raise MediaError("it was unplugged")
        time.sleep(0.005)
        index = next(self.indices)
        return Frame(index, 7 + index / 200, self.image)

    def close(self):
        pass


@pytest.fixture
def start_tracking():
    sessions = []

    def start_session(source):
        session = LiveSession(
            History(Document(VideoMetadata("camera", 320, 240))), source, PlaybackControls(), lambda: None
        )
        sessions.append(session)
        poll_until(session, lambda: session.displayed_frame)
        track = session.edit(edits.add_target, session.frame_index, BOX, FAST_TRACKER).track
        poll_until(session, lambda: track.filled.sum() > 8)
        return session, track

    yield start_session
    for session in sessions:
        session.close()
        session.join()


def test_a_slow_tracker_gets_the_newest_frames_and_the_drops_are_counted(start_tracking, monkeypatch):
    update = Tracker.update
    monkeypatch.setattr(Tracker, "update", lambda *arguments: time.sleep(0.1) or update(*arguments))
    with MjpegServer([STATIC_IMAGE]) as server:
        session, track = start_tracking(open_source(server.url))
    assert session.dropped_count >= 8
    assert np.median(np.diff(session.document.times[track.filled])) > 0.06
    assert session.status.latency_s > 0.1


def test_latency_includes_the_time_before_a_frame_is_read(start_tracking):
    camera = StaticCamera()
    camera.arrival_time = arrival_time = time.perf_counter() - 1000
    session, _ = start_tracking(camera)
    assert 1000 < session.status.latency_s < time.perf_counter() - arrival_time
    session.edit(edits.remove_target, session.selected_target)
    poll_until(session, lambda: session.status.latency_s is None)


def test_an_unplugged_camera_keeps_the_rows(start_tracking):
    camera = StaticCamera()
    session, track = start_tracking(camera)
    camera.is_unplugged = True
    wait_until_idle(session)
    assert [str(error) for error in session.errors] == ["it was unplugged"]
    assert session.has_ended
    assert session.document.times[0] == 0
    assert np.allclose(track.boxes[track.filled], BOX, atol=0.5)


def test_a_failing_tracker_does_not_stop_the_display(start_tracking, monkeypatch):
    session, track = start_tracking(StaticCamera())
    monkeypatch.setattr(Tracker, "update", lambda *_: 1 / 0)
    poll_until(session, lambda: session.errors)
    row_count, frames = track.filled.sum(), session.document.frame_count
    poll_until(session, lambda: session.document.frame_count > frames + 5)
    assert track.filled.sum() == row_count
    assert (np.diff(session.document.times) > 0).all()


def test_undo_pauses_so_that_redo_can_restore_the_rows(start_tracking):
    session, track = start_tracking(StaticCamera())
    session.undo()
    assert wait_until_idle(session).direction == 0
    assert track.filled.sum() == 1
    session.redo()
    row_count = track.filled.sum()
    assert row_count > 8
    session.play()
    poll_until(session, lambda: track.filled.sum() > row_count + 3)


def get_displayed_state(session, track):
    result = track.get_result(session.frame_index)
    return result and result.state


@pytest.mark.parametrize("change_count", [1, 2])
def test_a_tracker_that_is_chosen_while_the_target_is_lost_finds_it_again(start_tracking, change_count):
    camera = StaticCamera()
    session, track = start_tracking(camera)
    camera.image = np.zeros_like(STATIC_IMAGE)
    poll_until(session, lambda: get_displayed_state(session, track) is State.LOST)
    for name in ("dsst", "mosse")[-change_count:]:
        session.edit(edits.choose_tracker, session.selected_target, TrackerChoice(name))
    assert "mosse starts from frame" in session.messages[-1]
    row_count = track.filled.sum()
    poll_until(session, lambda: track.filled.sum() > row_count + 5)
    assert get_displayed_state(session, track) is State.LOST
    camera.image = STATIC_IMAGE
    poll_until(session, lambda: get_displayed_state(session, track) is State.TRACKED)
    assert track.get_box(session.frame_index) == pytest.approx(BOX, abs=1)
    assert session.document.runs[track.rows["run"][session.frame_index]].tracker.name == "mosse"


def test_tracking_resumes_after_a_change_of_tracker_is_undone(start_tracking):
    session, track = start_tracking(StaticCamera())
    session.edit(edits.choose_tracker, session.selected_target, TrackerChoice("mosse"))
    row_count = track.filled.sum()
    poll_until(session, lambda: track.filled.sum() > row_count + 3)
    while session.selected_target.tracker != FAST_TRACKER:
        session.undo()
    session.play()
    poll_until(session, lambda: track.filled.sum() > row_count + 3)
    assert not session.errors


def test_a_tracker_that_is_slow_to_start_blocks_no_other(start_tracking, monkeypatch):
    session, track = start_tracking(StaticCamera())
    init, ready = Tracker.init, Event()
    monkeypatch.setattr(Tracker, "init", lambda *arguments: ready.wait() and init(*arguments))
    late_track = session.edit(edits.add_target, session.frame_index, BOX, FAST_TRACKER).track
    row_count = track.filled.sum()
    poll_until(session, lambda: track.filled.sum() > row_count + 5)
    ready.set()
    poll_until(session, lambda: late_track.filled.sum() > 3)
    anchor, first = np.flatnonzero(late_track.filled)[:2]
    run = session.document.runs[late_track.rows["run"][first]]
    assert (run.anchor, run.first) == (anchor, first)


def test_a_dead_worker_process_does_not_stop_the_display(start_tracking, monkeypatch):
    processes = force_worker_process(monkeypatch)
    session, _ = start_tracking(StaticCamera())
    track = session.edit(edits.add_target, session.frame_index, BOX, FAST_TRACKER).track
    poll_until(session, lambda: track.filled.sum() > 12)
    assert np.allclose(track.boxes[track.filled], BOX, atol=0.5)
    processes[0].kill()
    poll_until(session, lambda: session.errors)
    frame_count = session.document.frame_count
    poll_until(session, lambda: session.document.frame_count > frame_count + 5)
    assert [str(error) for error in session.errors] == ["the worker process died, perhaps for lack of memory"]
