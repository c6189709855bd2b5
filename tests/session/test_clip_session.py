import time
from threading import Event

import numpy as np
import pytest

from dcftrack.app.media import MediaError
from dcftrack.app.model import edits
from dcftrack.app.model.target import TrackerChoice
from dcftrack.app.model.track import RowSource, RowState
from dcftrack.trackers import Box, Detail, Tracker
from support.sessions import (
    FAST_TRACKER,
    MemoryClip,
    get_box_at,
    make_clip,
    make_looping_path,
    open_clip_session,
    poll_until,
    wait_until_idle,
)
from support.videos import draw_merging_squares

FRAMES = 90
PATH = make_looping_path(FRAMES)
OTHER_PATH = make_looping_path(FRAMES, (210, 130))
CLIP = make_clip(PATH, OTHER_PATH)


@pytest.fixture
def open_session():
    sessions = []

    def open_and_register(clip=CLIP, **controls):
        sessions.append(open_clip_session(clip, **controls))
        return sessions[-1]

    yield open_and_register
    for session in sessions:
        session.close()
        session.join()


def track_with_api(frames, choice=FAST_TRACKER, path=PATH):
    tracker = choice.create()
    first = tracker.init(CLIP.images[frames[0]], get_box_at(path, frames[0]))
    return np.array([first.box, *(tracker.update(CLIP.images[frame]).box for frame in frames[1:])])


def add_target(session, frame=0, choice=FAST_TRACKER, path=PATH):
    session.seek(frame)
    return wait_until_idle(session).edit(edits.add_target, frame, get_box_at(path, frame), choice)


def play_to_end(session, direction=1):
    session.play(direction)
    assert not wait_until_idle(session).errors


@pytest.mark.slow
def test_one_box_is_tracked_to_the_end_of_700_frames(open_session):
    path = make_looping_path(700)
    session = open_session(make_clip(path))
    track = add_target(session, path=path).track
    play_to_end(session)
    assert session.position == 699
    assert track.visible.all()
    assert np.abs(track.boxes[:, :2] - path).max() < 2


def test_targets_with_their_own_trackers_and_starts_give_the_boxes_of_the_api(open_session):
    session, other = open_session(), TrackerChoice("dsst")
    second, first = add_target(session, 20, other, OTHER_PATH), add_target(session)
    play_to_end(session)
    assert np.array_equal(first.track.boxes, track_with_api(range(FRAMES)))
    assert np.array_equal(second.track.boxes[20:], track_with_api(range(20, FRAMES), other, OTHER_PATH))
    assert not second.track.filled[:20].any()


def test_pausing_seeking_undoing_and_inspecting_change_no_box(open_session):
    session = open_session(speed=8.0, details=Detail.ALL)
    track = add_target(session).track
    for pause_index, seek_index in ((15, 3), (40, 30), (60, 20)):
        session.play()
        poll_until(session, lambda pause_index=pause_index: session.position >= pause_index)
        session.seek(seek_index)
        wait_until_idle(session)
    session.undo()
    session.seek(0)
    play_to_end(session)
    assert np.array_equal(track.boxes, track_with_api(range(FRAMES)))


def test_a_box_on_a_later_frame_is_tracked_in_both_directions(open_session):
    session = open_session()
    track = add_target(session, 30).track
    play_to_end(session, -1)
    play_to_end(session)
    assert np.array_equal(track.boxes[30::-1], track_with_api(range(30, -1, -1)))
    assert np.array_equal(track.boxes[30:], track_with_api(range(30, FRAMES)))


@pytest.mark.parametrize(("direction", "span"), [(1, range(30, 60)), (-1, range(30, 0, -1))])
@pytest.mark.slow
def test_tracking_a_span_again_changes_no_other_row(open_session, direction, span):
    session = open_session()
    target = add_target(session)
    play_to_end(session)
    for frame in (60, 30):
        session.edit(edits.set_box, target, frame, get_box_at(PATH, frame))
    wait_until_idle(session).seek(30 + 5 * direction)
    session.retrack_span(target, direction)
    fitted_boxes = wait_until_idle(session).selected_target.track.boxes.copy()
    session.edit(edits.clear_rows, target, range(min(span) + 5, min(span) + 10))
    before = target.track.rows.copy()
    session.seek(30 + 5 * direction)
    session.retrack_span(target, direction)
    wait_until_idle(session)
    outside = np.setdiff1d(np.arange(FRAMES), span[1:])
    assert np.array_equal(target.track.boxes, fitted_boxes)
    assert np.array_equal(target.track.rows[outside], before[outside])
    session.undo()
    assert np.array_equal(target.track.rows, before)


def test_no_edit_is_overwritten_when_another_tracker_runs(open_session):
    session = open_session()
    target = add_target(session)
    play_to_end(session)
    session.edit(edits.interpolate, target, range(10, 15))
    session.edit(edits.mark_absent, target, range(40, 45))
    session.edit(edits.set_box, target, 45, get_box_at(PATH, 45))
    session.edit(edits.choose_tracker, target, TrackerChoice("dsst"))
    before, by_user = target.track.rows.copy(), target.track.by_user
    session.seek(0)
    play_to_end(session)
    assert np.array_equal(target.track.rows[by_user], before[by_user])
    runs = {session.document.runs[number] for number in target.track.rows["run"][~by_user]}
    assert {(run.tracker.name, run.anchor) for run in runs} == {("dsst", 0), ("dsst", 14), ("dsst", 45)}


def test_a_frame_step_tracks_every_nth_frame(open_session):
    session = open_session()
    track = add_target(session).track
    session.edit(edits.change_settings, "Step", frame_step=3)
    play_to_end(session)
    assert np.flatnonzero(track.filled).tolist() == list(range(0, FRAMES, 3))
    assert np.array_equal(track.boxes[::3], track_with_api(range(0, FRAMES, 3)))


def test_playback_can_stop_on_low_confidence(open_session):
    blank = np.full_like(CLIP.images[0], 110)
    session = open_session(MemoryClip([*CLIP.images[:30], *[blank] * 20]), stop_on_low_confidence=True)
    track = add_target(session).track
    play_to_end(session)
    assert track.status[session.position] in (RowState.UNCERTAIN, RowState.LOST)
    assert (track.status[: session.position] == RowState.TRACKED).all()
    assert not track.filled[session.position + 1 :].any()


def test_a_past_frame_shows_the_internals_of_that_frame(open_session):
    session = open_session(details=Detail.ALL)
    add_target(session)
    play_to_end(session)
    tracker, expected = FAST_TRACKER.create(), {}
    for frame, image in enumerate(CLIP.images):
        tracker.update(image) if frame else tracker.init(image, get_box_at(PATH, 0))
        expected[frame] = tracker.inspect()
    for frame in (57, 56, 3, 89, 0, 58):
        session.seek(frame)
        snapshot = wait_until_idle(session).snapshot
        assert snapshot.frame_index == frame
        assert np.array_equal(snapshot.inspection.response, expected[frame].response)
        assert np.array_equal(snapshot.inspection.filters[0].channels, expected[frame].filters[0].channels)


def test_without_displayed_details_nothing_is_inspected(open_session, monkeypatch):
    monkeypatch.setattr(Tracker, "inspect", lambda *_: pytest.fail("inspected"))
    session = open_session()
    track = add_target(session).track
    play_to_end(session)
    assert track.filled.all()


def test_a_new_box_that_is_inspected_and_played_at_once_starts_one_tracker(monkeypatch):
    init, starts = Tracker.init, []
    monkeypatch.setattr(Tracker, "init", lambda *a: starts.append(time.sleep(0.1)) or init(*a))
    path = make_looping_path(5)
    session = open_clip_session(make_clip(path), details=Detail.RESPONSE)
    session.edit(edits.add_target, 0, get_box_at(path, 0), FAST_TRACKER)
    poll_until(session, lambda: session.status.progress or session.snapshot)
    session.play()
    wait_until_idle(session).close()
    assert session.document.targets[0].track.visible.all()
    assert len(starts) == 1


def test_rows_from_before_an_undo_are_dropped(open_session):
    reached, resume = Event(), Event()

    class BlockingClip(MemoryClip):
        def _read_image(self, index):
            if index == 20:
                reached.set()
                resume.wait()
            return self.images[index]

    session = open_session(BlockingClip(CLIP.images))
    track = add_target(session).track
    session.play()
    poll_until(session, lambda: track.filled[5] and reached.is_set())
    session.undo()
    resume.set()
    wait_until_idle(session)
    assert np.flatnonzero(track.filled).tolist() == [0]
    assert track.origin[0] == RowSource.KEYFRAME


def test_an_error_becomes_a_message_and_the_rows_stay(open_session):
    class CorruptClip(MemoryClip):
        def _read_image(self, index):
            if index == 25:
                raise MediaError("frame 25 is corrupt")
            return self.images[index]

    session = open_session(CorruptClip(CLIP.images))
    track = add_target(session).track
    session.play()
    assert [str(error) for error in wait_until_idle(session).errors] == ["frame 25 is corrupt"]
    assert np.array_equal(track.boxes[track.filled], track_with_api(range(25)))


def test_coinciding_targets_are_uncertain_but_compared_copies_are_not(open_session):
    session = open_session(MemoryClip(draw_merging_squares()))
    first = session.edit(edits.add_target, 0, Box(100, 100, 40, 40), TrackerChoice("eco-hc"))
    session.edit(edits.compare_trackers, first, ["dsst"])
    play_to_end(session)
    assert all((target.track.status == RowState.TRACKED).all() for target in session.document.targets)
    session.seek(0)
    second = wait_until_idle(session).edit(
        edits.add_target, 0, Box(175, 100, 40, 40), TrackerChoice("eco-hc")
    )
    play_to_end(session)
    for target in (first, second):
        assert (target.track.status[:10] == RowState.TRACKED).all()
        assert (target.track.status[26:] == RowState.UNCERTAIN).all()
    session.undo()
    assert (first.track.status == RowState.TRACKED).all()
