import io
from functools import cache

import numpy as np
import pandas as pd
import pytest

from dcftrack.app.analysis.calibration import Calibration
from dcftrack.app.formats import Measurement, Trajectory
from dcftrack.app.formats.project import load_project, save_project
from dcftrack.app.formats.tables import COLUMNS, generate_csv, generate_deeplabcut
from dcftrack.app.media import Frame, LiveSource, MediaError
from dcftrack.app.model import edits
from dcftrack.app.model.document import Document, VideoMetadata
from dcftrack.app.model.headings import HeadingStitcher
from dcftrack.app.model.history import History
from dcftrack.app.model.points import PointLocator
from dcftrack.app.session.live_session import LiveSession
from dcftrack.app.session.status import PlaybackControls
from dcftrack.app.tracking.loop import track_boxes
from dcftrack.app.tracking.pool import TrackerPool
from dcftrack.trackers.progress import ignore_progress
from support.sessions import FAST_TRACKER, MemoryClip, open_clip_session, poll_until, wait_until_idle
from support.turning import IMAGE_SIZE, WITH_MASKS, WITHOUT_MASKS, TurningScene, register_threshold_tracker
from support.workers import force_worker_process

FRAMES = np.arange(73)
ANGLES = 20 + 10 * FRAMES
"""Two full turns."""
each_shape = pytest.mark.parametrize("shape", ["bar", "disc"])
each_tracker = pytest.mark.parametrize("tracker", [WITH_MASKS, WITHOUT_MASKS], ids=["masks", "no masks"])


@cache
def get_scene(shape="bar", hidden=(), final_scale=1.0):
    return TurningScene(shape, ANGLES, np.linspace(1, final_scale, len(FRAMES)), hidden)


@pytest.fixture
def track_scene(monkeypatch):
    register_threshold_tracker(monkeypatch)
    sessions = []

    def create_tracked_session(scene, tracker=WITH_MASKS, keyframes=(0,)):
        sessions.append(session := open_clip_session(MemoryClip(scene.images)))
        target = session.edit(edits.add_target, keyframes[0], scene.get_box(keyframes[0]), tracker)
        for frame in keyframes[1:]:
            session.edit(edits.set_box, target, frame, scene.get_box(frame))
        play_from(session, min(keyframes))
        if min(keyframes):
            play_from(session, min(keyframes), -1)
        return session

    yield create_tracked_session
    for session in sessions:
        session.close()
        session.join()
        assert not session.errors


def play_from(session, frame, direction=1):
    session.seek(frame)
    session.play(direction)
    wait_until_idle(session)


def get_mask_frames(track):
    return [frame for frame in range(len(track)) if track.get_mask(frame, *IMAGE_SIZE)]


def get_headings(session):
    track = session.selected_target.track
    return HeadingStitcher.from_track(track).get_headings(track, FRAMES)


def get_points(target):
    return PointLocator(target.track, target.point, target.point_frame).locate_points(FRAMES)


def read_export(document, generate=generate_csv, calibration=None, **options):
    trajectories = list(map(Trajectory.from_target, document.targets))
    measurement = Measurement(trajectories, document.times, IMAGE_SIZE, calibration=calibration)
    return pd.read_csv(io.BytesIO(b"".join(generate(measurement, ignore_progress))), **options)


def test_every_frame_gets_its_mask_in_both_directions(track_scene):
    scene = get_scene()
    track = track_scene(scene, keyframes=(30,)).selected_target.track
    for frame in FRAMES:
        assert np.array_equal(track.get_mask(frame, *IMAGE_SIZE), scene.masks[frame])
        assert track.get_rotated_box(frame)[:2] == pytest.approx(scene.centres[frame], abs=0.6)


def test_masks_pass_through_a_worker_process(monkeypatch):
    register_threshold_tracker(monkeypatch)
    processes = force_worker_process(monkeypatch)
    scene = get_scene()
    with TrackerPool() as pool:
        frames = MemoryClip(scene.images[:8]).frames()
        *_, tracked = track_boxes(pool, frames, WITH_MASKS, [scene.get_box(0)] * 2)
        assert pool.worker_count == len(processes) == 1
    for result in tracked.results.values():
        assert np.array_equal(result.mask, scene.masks[7])
        assert result.heading == pytest.approx(ANGLES[7], abs=2)


def test_a_live_session_stores_masks_from_the_keyframe_on(monkeypatch):
    register_threshold_tracker(monkeypatch)
    scene = get_scene()

    class TurningCamera(LiveSource):
        name = location = "camera"
        width, height, fps, dropped = *IMAGE_SIZE, 30.0, 0
        index = 0

        def newest(self, timeout=0.1):
            if self.index == 30:
                raise MediaError("the stream ended")
            if not is_started:
                return None
            self.index += 1
            return Frame(self.index, self.index / 30, scene.images[self.index])

        def close(self):
            pass

    is_started = False
    history = History(Document(VideoMetadata("camera", *IMAGE_SIZE)))
    first_frame = Frame(0, 0.0, scene.images[0])
    session = LiveSession(history, TurningCamera(), PlaybackControls(), lambda: None, None, first_frame)
    session.pause()
    track = session.edit(edits.add_target, 0, scene.get_box(0), WITH_MASKS).track
    wait_until_idle(session)
    is_started = True
    session.play()
    poll_until(session, lambda: session.has_ended)
    session.close()
    assert get_mask_frames(track) == list(range(31))
    np.testing.assert_allclose(track.rows["heading"], ANGLES[:31], atol=2)


def test_edits_leave_no_stale_mask_and_undo_restores_it(track_scene):
    scene = get_scene()
    session = track_scene(scene)
    target = session.selected_target
    session.edit(edits.set_box, target, 5, scene.get_box(5))
    session.edit(edits.interpolate, target, range(10, 13))
    session.edit(edits.mark_absent, target, range(70, 73))
    expected = sorted(set(range(70)) - {5, 10, 11, 12})
    assert get_mask_frames(target.track) == expected
    (copy,) = session.edit(edits.compare_trackers, target, ["dcf"])
    assert not copy.track.has_masks and not copy.track.rows["heading_reference"].any()
    session.undo()
    session.edit(edits.choose_tracker, target, WITHOUT_MASKS)
    play_from(session, 0)
    assert not target.track.has_masks
    assert tuple(read_export(session.document).columns) == COLUMNS
    session.undo()
    session.undo()
    assert get_mask_frames(target.track) == expected


@each_shape
@each_tracker
@pytest.mark.parametrize("keyframes", [(0,), (0, 13, 14, 15, 40, 72), (31, 58)], ids=str)
def test_the_heading_is_continuous_across_keyframes(track_scene, shape, tracker, keyframes):
    headings = get_headings(track_scene(get_scene(shape), tracker, keyframes))
    # No run starts from a keyframe on the last frame, so it has the heading of the frame before.
    last = -1 if 72 in keyframes else None
    np.testing.assert_allclose((headings - headings[0])[:last], (ANGLES - ANGLES[0])[:last], atol=2.5)
    if shape == "bar" and tracker.has_masks:
        assert (headings[0] - ANGLES[0] + 90) % 180 == pytest.approx(90, abs=2)


@each_shape
@each_tracker
@pytest.mark.slow
def test_the_heading_is_continuous_across_a_restart_a_loss_and_a_backward_span(track_scene, shape, tracker):
    scene = get_scene(shape, hidden=tuple(range(20, 32)))
    session = track_scene(scene, WITHOUT_MASKS, keyframes=(0, 32, 60))
    session.edit(edits.choose_tracker, session.selected_target, tracker)
    session.edit(edits.clear_rows, session.selected_target, range(12, 17))
    play_from(session, 11)
    session.seek(60)
    session.retrack_span(session.selected_target, -1)
    headings = get_headings(wait_until_idle(session))
    expected = np.where((FRAMES >= 20) & (FRAMES < 32), np.nan, ANGLES - ANGLES[0])
    np.testing.assert_allclose(headings - headings[0], expected, atol=4)


def test_a_keyframe_with_an_elongated_mask_removes_the_drift_before_it(track_scene):
    session = track_scene(get_scene(), keyframes=(0, 40))
    session.selected_target.track.rows["heading"][30:40] += 50
    np.testing.assert_allclose(get_headings(session)[40:], ANGLES[40:], atol=2)


@each_shape
@each_tracker
@pytest.mark.parametrize(("final_scale", "max_error"), [(1.0, 1.5), (1.5, 2.0)])
def test_the_measured_point_turns_with_the_target(track_scene, shape, tracker, final_scale, max_error):
    scene = get_scene(shape, final_scale=final_scale)
    session = track_scene(scene, tracker, keyframes=(10, 45))
    session.edit(edits.set_measured_point, session.selected_target, 25, tuple(scene.markers[25]))
    calibrated = read_export(session.document, calibration=Calibration(1.0, "px"))
    body_parts = read_export(session.document, generate_deeplabcut, header=[0, 1, 2], index_col=0)
    for points in (calibrated[["pos_x", "pos_y"]].to_numpy() * (1, -1), body_parts.to_numpy()[:, :2]):
        assert np.hypot(*(points - scene.markers).T).max() < max_error


@each_tracker
def test_the_measured_point_survives_the_loss_of_its_frame(track_scene, tracker):
    scene = get_scene()
    session = track_scene(scene, tracker)
    session.edit(edits.set_measured_point, session.selected_target, 0, tuple(scene.markers[0]))
    session.edit(edits.set_range, session.selected_target, 25, None)
    session.edit(edits.interpolate, session.selected_target, range(40, 43))
    np.testing.assert_allclose(get_points(session.selected_target)[25:], scene.markers[25:], atol=1.5)


@pytest.mark.parametrize(("tracker", "point_frame"), [(FAST_TRACKER, 0), (WITH_MASKS, None)])
def test_without_a_heading_or_its_frame_a_point_keeps_its_fractions(track_scene, tracker, point_frame):
    session = track_scene(get_scene("disc"), tracker)
    session.edit(edits.change_target, session.selected_target, "", point=(0.25, 1), point_frame=point_frame)
    track = session.selected_target.track
    expected = track.boxes[:, :2] + track.boxes[:, 2:] * (0.25, 1)
    assert np.array_equal(get_points(session.selected_target)[track.visible], expected[track.visible])


def test_a_project_keeps_masks_headings_and_the_point(track_scene, tmp_path):
    scene = get_scene()
    session = track_scene(scene, keyframes=(10, 45))
    session.edit(edits.set_measured_point, session.selected_target, 25, tuple(scene.markers[25]))
    save_project(session.document.create_snapshot(), tmp_path / "bar.dcftrack")
    document = load_project(tmp_path / "bar.dcftrack").document
    calibration = Calibration(0.01)
    pd.testing.assert_frame_equal(
        read_export(document, calibration=calibration), read_export(session.document, calibration=calibration)
    )
    assert np.array_equal(document.targets[0].track.get_mask(50, *IMAGE_SIZE), scene.masks[50])
