"""The window with a full disk, beside a second window, and on a faulty stream."""

import os

import cv2
import numpy as np
import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QDialog

from dcftrack.app.formats.project import load_project
from dcftrack.app.gui.commands.saving import REPLACE, SAVE, SAVE_AS
from dcftrack.app.gui.hints import get_instruction
from dcftrack.app.gui.preferences import Preferences
from dcftrack.app.media import MediaError, streams
from dcftrack.app.tracking import live_frames
from support.disk import DISK_FULL_MESSAGE, limit_file_size
from support.mjpeg import MjpegServer
from support.videos import draw_squares, generate_texture
from support.window import SHIFT

BOX = (60, 60, 40, 40)
STATIC_SCENE = next(draw_squares([BOX[:2]]))


def run_autosave(driver):
    driver.window.autosave.save_changes()
    driver.wait_until_idle()


def save_with_shortcut(driver):
    driver.press("Ctrl+S")
    driver.wait_until_idle()


def wait_for_rows(driver, count):
    before = driver.targets[0].track.visible.sum()
    driver.wait_until(lambda: driver.targets[0].track.visible.sum() >= before + count)


def test_autosave_on_full_disk_preserves_previous_file_and_reports_each_new_failure(tracked_driver):
    path = tracked_driver.window.autosave.path
    for failures in (1, 2):
        run_autosave(tracked_driver)
        expected_bytes = path.read_bytes()
        tracked_driver.press("Alt+Left")
        with limit_file_size(1000):
            run_autosave(tracked_driver)
            run_autosave(tracked_driver)
        assert path.read_bytes() == expected_bytes
        assert [DISK_FULL_MESSAGE in error for error in tracked_driver.errors] == [True] * failures


def test_save_on_full_disk_keeps_window_open_and_previous_files_intact(tracked_driver, answers, tmp_path):
    project = tmp_path / "work.dcftrack"
    table = tmp_path / "work.csv"
    answers.append(project)
    save_with_shortcut(tracked_driver)
    table.write_text("earlier")
    expected_bytes = project.read_bytes()
    tracked_driver.press("Alt+Left")
    with limit_file_size(1000):
        answers.extend([table, SAVE])
        tracked_driver.press("Ctrl+E")
        tracked_driver.window.close()
        tracked_driver.wait_until_idle()
    assert (
        tracked_driver.window.isVisible()
        and tracked_driver.window.isEnabled()
        and tracked_driver.state.needs_close_confirmation
    )
    assert all(
        any(path.name in e and DISK_FULL_MESSAGE in e for e in tracked_driver.errors)
        for path in (project, table)
    )
    assert (project.read_bytes(), table.read_text()) == (expected_bytes, "earlier")
    assert not list(tmp_path.glob(".*"))


@pytest.mark.slow
def test_recording_on_full_disk_preserves_frames_and_rows(driver):
    noisy = [cv2.add(STATIC_SCENE, generate_texture(240, 320, seed, grain=2, high=12)) for seed in range(5)]
    with MjpegServer(noisy, 200) as server:
        driver.open(server.url)
        driver.draw(BOX)
        wait_for_rows(driver, 3)
        with limit_file_size(1_500_000):
            driver.press("Ctrl+R")
            driver.wait_until(lambda: not driver.session.is_live)
    driver.wait_until_idle()
    assert DISK_FULL_MESSAGE in driver.window.banners.shown[-1].notification.text
    assert 30 <= len(driver.session.clip) <= driver.session.document.frame_count
    assert driver.targets[0].track.visible[-1]
    assert driver.state.needs_close_confirmation


def test_save_over_external_changes_requires_confirmation(
    tracked_driver, create_window, answers, sample_video, tmp_path
):
    project = tmp_path / "work.dcftrack"
    copy = tmp_path / "copy.dcftrack"
    answers.append(project)
    save_with_shortcut(tracked_driver)
    os.utime(project, (1e9, 1e9))  # Some file systems keep only whole seconds.
    first = create_window()
    second = create_window()
    first.open(project)
    second.open(project)
    second.draw((*sample_video.second[0], 40, 40), SHIFT)
    save_with_shortcut(second)
    for replies in ([], [SAVE_AS, copy]):
        answers.extend(replies)
        first.window.commands.save.trigger()
        first.wait_until_idle()
        assert len(load_project(project).document.targets) == 2
    assert len(load_project(copy).document.targets) == 1
    answers.append(REPLACE)
    tracked_driver.window.commands.save.trigger()
    tracked_driver.wait_until_idle()
    assert len(load_project(project).document.targets) == 1


def test_two_windows_share_the_recent_list(tmp_path):
    first = Preferences.load(tmp_path)
    second = Preferences.load(tmp_path)
    for preferences, location in ((first, "a"), (second, "b"), (first, "c")):
        preferences.add_recent(location)
        preferences.save(tmp_path)
    assert Preferences.load(tmp_path).recent == ["c", "b", "a"]
    first.recent.clear()
    first.save(tmp_path)
    assert Preferences.load(tmp_path).recent == []


def test_autosave_with_empty_lock_file_is_offered_for_recovery(tracked_driver, create_window):
    run_autosave(tracked_driver)
    driver = create_window()
    autosave_path = tracked_driver.window.autosave.path
    driver.window.autosave.offer_recovery()
    assert not driver.notifications
    autosave_path.with_stem("crashed").write_bytes(autosave_path.read_bytes())
    autosave_path.with_name("crashed.dcftrack.lock").touch()
    driver.window.autosave.offer_recovery()
    driver.click_banner_button("Recover")
    driver.wait_until_idle()
    assert driver.targets[0].track.visible.all()


def test_opened_file_is_deferred_until_modal_dialog_closes(driver, sample_video):
    driver.open(sample_video.path)
    session = driver.session
    dialog = QDialog(driver.window)
    sessions_during_dialog = []
    driver.window.files.open(str(sample_video.path))
    timer = QTimer(interval=1)
    timer.timeout.connect(
        lambda: (
            driver.state.tasks.is_idle and (sessions_during_dialog.append(driver.session), dialog.accept())
        )
    )
    timer.start()
    dialog.exec()
    timer.stop()
    assert sessions_during_dialog[0] is session
    driver.wait_until(lambda: driver.session is not session)


def test_stalled_stream_is_reported_and_tracking_resumes(driver, monkeypatch):
    monkeypatch.setattr(live_frames, "STALL_TIMEOUT_S", 0.2)
    with MjpegServer([STATIC_SCENE], 60) as server:
        driver.open(server.url)
        driver.draw(BOX)
        wait_for_rows(driver, 5)
        server.stalled.set()
        driver.wait_until(lambda: "No frames" in (get_instruction(driver.state) or ""))
        server.stalled.clear()
        wait_for_rows(driver, 5)
        driver.wait_until(lambda: get_instruction(driver.state) is None)
        assert np.diff(driver.session.document.times).max() > 0.2
        assert not driver.errors


def test_reconnected_stream_is_tracked_at_its_original_size(driver, monkeypatch):
    monkeypatch.setattr(streams, "RECONNECT_TIMEOUT_S", 60)
    with MjpegServer([STATIC_SCENE], 60, limit=20) as server:
        driver.open(server.url)
        driver.draw(BOX)
        wait_for_rows(driver, 3)
        server.jpegs = [cv2.imencode(".jpg", cv2.resize(STATIC_SCENE, (640, 480)))[1].tobytes()]
        wait_for_rows(driver, 25)
        track = driver.targets[0].track
        assert server.connections > 1
        assert np.allclose(track.boxes[track.filled], BOX, atol=1)
        assert (np.diff(driver.session.document.times) > 0).all()
        assert not driver.errors


def test_notifications_and_recent_urls_have_no_credentials(driver, tmp_path):
    url = "rtsp://ann:hunter2@cam.invalid/v?p=hunter2"
    expected = "rtsp://cam.invalid/v?p=***"
    driver.window.notifications.show_error(ValueError(f"cannot open {url}"))
    assert driver.window.banners.shown[0].notification.text == f"cannot open {expected}"
    (tmp_path / "preferences.json").write_text(f'{{"recent": ["{url}"]}}')
    assert Preferences.load(tmp_path).recent == [expected]


def test_session_thread_error_is_displayed_and_logged_once(tracked_driver, caplog):
    error = MediaError("the frame is corrupt")

    def raise_error(_):
        raise error

    tracked_driver.session._playback_thread.submit(raise_error)
    tracked_driver.wait_until(lambda: tracked_driver.errors)
    assert len([record for record in caplog.records if record.exc_info and record.exc_info[1] is error]) == 1
