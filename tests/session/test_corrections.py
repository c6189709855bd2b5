"""Spans between keyframes and gaps before re-detections, in a session and in a job."""

import weakref
from functools import cache
from threading import Event

import numpy as np
import pandas as pd
import pytest

from dcftrack.app.formats.project import load_project, save_project
from dcftrack.app.jobs import tracking
from dcftrack.app.jobs.job import Job
from dcftrack.app.media import MediaError
from dcftrack.app.model import edits
from dcftrack.app.model.history import History
from dcftrack.app.model.target import Keyframe
from dcftrack.app.model.track import RowSource, RowState
from dcftrack.app.session.clip_session import ClipSession
from dcftrack.app.session.status import PlaybackControls
from support.faulty import DRIFT_PX, FAULTY, REDETECTION_DELAY, register_faulty_tracker
from support.sessions import MemoryClip, open_clip_session, poll_until, wait_until_idle
from support.turning import IMAGE_SIZE, TurningScene

FRAMES = np.arange(50)
HIDDEN = tuple(range(15, 20))


@cache
def get_scene(hidden=()):
    return TurningScene("disc", 5 * FRAMES, hidden=hidden)


def get_errors(track):
    return np.abs(track.boxes - [get_scene().get_box(frame) for frame in FRAMES]).max(axis=1)


def get_contents(track):
    """Everything but the sequence numbers, which differ when a span is tracked again."""
    masks = [track.columns["mask"].get_value(frame) for frame in FRAMES]
    return track.boxes.tolist(), track.status.tolist(), track.origin.tolist(), masks


class GatedClip(MemoryClip):
    """Reading frame 18 waits while `gate` is clear, and then raises any `error`."""

    def __init__(self, images):
        super().__init__(images)
        self.gate = Event()
        self.gate.set()
        self.error = None

    def _read_image(self, index):
        if index == 18 and self.gate.wait() and self.error:
            raise self.error
        return self.images[index]


@pytest.fixture(autouse=True)
def register_tracker(monkeypatch):
    register_faulty_tracker(monkeypatch)


@pytest.fixture
def track_scene():
    sessions = []

    def create_tracked_session(hidden=(), first=0, direction=1):
        sessions.append(session := open_clip_session(GatedClip(get_scene(hidden).images)))
        session.edit(edits.add_target, first, get_scene().get_box(first), FAULTY)
        session.seek(first)
        session.play(direction)
        return wait_until_idle(session)

    yield create_tracked_session
    for session in sessions:
        session.clip.gate.set()
        session.close()
        session.join()
        assert not session.errors


@pytest.fixture
def run_job(monkeypatch, tmp_path):
    def run_and_read(clip, boxes=(), **settings):
        monkeypatch.setattr(tracking, "open_source", lambda _: clip)
        tracking.run_job(Job("memory", boxes, tmp_path / "rows.csv", FAULTY, **settings))
        return pd.read_csv(tmp_path / "rows.csv")

    return run_and_read


def place_keyframe(session, frame):
    session.edit(edits.set_box, session.selected_target, frame, get_scene().get_box(frame))
    return session


def get_keyframes(*frames):
    return tuple(Keyframe(frame, get_scene().get_box(frame)) for frame in frames)


def test_a_keyframe_updates_both_of_its_spans_as_one_undo_step(track_scene):
    session = track_scene()
    track = session.selected_target.track
    before = get_contents(track)
    wait_until_idle(place_keyframe(session, 30))
    errors = get_errors(track)
    assert errors[:30].max() < 9, "the drift before the keyframe was up to 14.5 px"
    assert (errors[:30] <= DRIFT_PX * FRAMES[:30] + 1e-9).all() and errors[29] < 1
    np.testing.assert_allclose(errors[30:], DRIFT_PX * np.arange(20))
    for frame in FRAMES:
        assert np.array_equal(track.get_mask(frame, *IMAGE_SIZE), get_scene().masks[frame])
    after = get_contents(track)
    session.undo()
    assert get_contents(wait_until_idle(session).selected_target.track) == before
    assert session.history.undo_label == "Tracking"
    session.redo()
    assert get_contents(track) == after and not session.document.settings.pending_spans


def test_a_keyframe_changes_no_row_beyond_its_neighbours(track_scene):
    session = wait_until_idle(place_keyframe(place_keyframe(track_scene(), 12), 40))
    track = session.selected_target.track
    before = track.boxes.copy()
    wait_until_idle(place_keyframe(session, 25))
    changed_frames = np.flatnonzero((track.boxes != before).any(axis=1))
    assert {24, 25, 26} <= set(changed_frames) <= set(range(13, 40))


def test_rows_that_arrive_after_later_edits_leave_every_undo_state_complete(track_scene):
    reference = track_scene()
    states = [get_contents(reference.selected_target.track)]
    states.append(get_contents(wait_until_idle(place_keyframe(reference, 20)).selected_target.track))

    session = track_scene()
    track = session.selected_target.track
    session.clip.gate.clear()
    place_keyframe(place_keyframe(session, 20), 40)
    session.clip.gate.set()
    assert get_errors(wait_until_idle(session).selected_target.track).max() < 7
    states.append(get_contents(track))
    for move, index in zip([*[session.undo] * 2, *[session.redo] * 2], [1, 0, 1, 2], strict=True):
        move()
        wait_until_idle(session)
        assert get_contents(track) == states[index]


@pytest.mark.parametrize(
    ("edit", "arguments"),
    [(edits.clear_rows, [range(5, 8)]), (edits.mark_absent, [range(5, 8)]), (edits.remove_target, [])],
)
def test_a_pending_span_does_not_overwrite_a_later_edit(track_scene, edit, arguments):
    session = track_scene()
    target = session.selected_target
    session.clip.gate.clear()
    place_keyframe(session, 20).edit(edit, target, *arguments)
    expected = target.track.rows[:8].copy()
    session.clip.gate.set()
    wait_until_idle(session)
    assert np.array_equal(target.track.rows[:8], expected)


def test_playback_continues_a_pending_correction_and_not_the_rows_that_it_replaces(track_scene):
    session = track_scene()
    session.edit(edits.clear_rows, session.selected_target, range(30, 50))
    session.clip.gate.clear()
    place_keyframe(session, 16).seek(29)
    session.play()
    session.clip.gate.set()
    errors = get_errors(wait_until_idle(session).selected_target.track)
    np.testing.assert_allclose(errors[16:], DRIFT_PX * np.arange(34))


def test_undo_and_closing_cancel_a_pending_span(track_scene):
    session = track_scene()
    track = session.selected_target.track
    before = track.rows.copy()
    session.clip.gate.clear()
    place_keyframe(session, 30).undo()
    session.clip.gate.set()
    assert not wait_until_idle(session).document.settings.pending_spans
    assert np.array_equal(track.rows, before)

    session.clip.gate.clear()
    session.redo()
    future = session.request_final_document()
    session.close()
    session.clip.gate.set()
    session.join()
    assert len(future.result(0).settings.pending_spans) == 2
    assert np.flatnonzero(track.rows != before).tolist() == [30]


def test_playing_while_a_span_is_pending_gives_the_same_rows(track_scene):
    expected = get_contents(wait_until_idle(place_keyframe(track_scene(), 30)).selected_target.track)
    session = place_keyframe(track_scene(), 30)
    session.seek(0)
    session.play()
    assert get_contents(wait_until_idle(session).selected_target.track) == expected


def test_the_final_document_and_a_saved_project_both_complete_a_pending_span(track_scene, tmp_path):
    session = track_scene()
    session.clip.gate.clear()
    future = place_keyframe(session, 30).request_final_document()
    save_project(session.document, tmp_path / "work.dcftrack")
    assert not future.done()
    session.clip.gate.set()
    expected = get_contents(poll_until(session, future.done).selected_target.track)
    assert get_contents(future.result().targets[0].track) == expected

    history = History(load_project(tmp_path / "work.dcftrack").document)
    reopened = wait_until_idle(ClipSession(history, session.clip, PlaybackControls(), lambda: None))
    reopened.close()
    assert get_contents(reopened.selected_target.track) == expected
    save_project(reopened.document, tmp_path / "work.dcftrack")
    runs = load_project(tmp_path / "work.dcftrack").document.runs.values()
    assert {(run.anchor, run.references) for run in runs} == {(0, ()), (30, get_keyframes(0))}


def test_an_error_in_the_background_is_reported_once_and_the_rows_stay(track_scene):
    session = track_scene()
    before = session.selected_target.track.boxes[:30].copy()
    session.clip.error = MediaError("frame 18 is corrupt")
    wait_until_idle(place_keyframe(session, 30))
    assert session.errors.pop() is session.clip.error
    assert np.array_equal(session.selected_target.track.boxes[:30], before)


@pytest.mark.parametrize(("first", "direction"), [(0, 1), (49, -1)])
def test_a_redetection_fills_exactly_the_frames_that_show_the_target(track_scene, run_job, first, direction):
    session = track_scene(HIDDEN, first, direction)
    track = session.selected_target.track
    assert tuple(np.flatnonzero(track.status != RowState.TRACKED)) == HIDDEN
    filled_frames = np.flatnonzero(
        [session.document.runs[n].step != direction for n in track.rows["run"][1:-1]]
    )
    assert len(filled_frames) == REDETECTION_DELAY
    table = run_job(session.clip, (get_scene().get_box(first),), start=first, end=49 - first).sort_values(
        "frame"
    )
    assert tuple(table.frame[table.state == "lost"]) == HIDDEN == tuple(table.frame[table.mask_area.isna()])
    np.testing.assert_allclose(table.x.dropna(), track.boxes[track.visible, 0])
    headings = table.heading - table.heading[table.frame == first].item()
    np.testing.assert_allclose(headings.dropna(), 5 * (FRAMES - first)[track.visible], atol=2.5)
    session.undo()
    assert wait_until_idle(session).selected_target.track.filled.sum() == 1


def test_a_job_gives_the_rows_of_a_session_whose_spans_were_tracked_again(track_scene, run_job):
    session = track_scene(HIDDEN, first=7)
    wait_until_idle(place_keyframe(place_keyframe(session, 40), 30))
    session.seek(7)
    session.play(-1)
    for frame in (8, 31, 41):
        wait_until_idle(session).seek(frame)
        session.retrack_span(session.selected_target, 1)
    track = wait_until_idle(session).selected_target.track
    table = run_job(session.clip, names=("disc",), keyframes=(get_keyframes(7, 30, 40),))
    np.testing.assert_allclose(table[list("xywh")].dropna(), track.boxes[track.visible], atol=5.1e-5)
    assert table.state.tolist() == [RowState(state).name.lower() for state in track.status]
    assert np.array_equal(table.source == "user", track.origin == RowSource.KEYFRAME)
    assert tuple(table.frame[table.mask_area.isna()]) == HIDDEN
    np.testing.assert_allclose((table.heading - table.heading[0]).dropna(), 5 * FRAMES[track.visible], atol=3)


def test_a_long_span_retains_no_frames(run_job):
    images = weakref.WeakValueDictionary()
    counts = []

    class CountingClip(MemoryClip):
        def _read_image(self, index):
            counts.append(len(images))
            images[len(counts)] = image = self.images[index].copy()
            return image

    run_job(CountingClip(get_scene().images), names=("disc",), keyframes=(get_keyframes(0, 49),))
    assert len(counts) >= 100 and max(counts) < 6
