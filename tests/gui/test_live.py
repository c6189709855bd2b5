import socket
import threading

import numpy as np
import pytest
from PySide6.QtTest import QTest

from dcftrack.app.formats.project import load_project
from dcftrack.app.gui import source_menus
from dcftrack.app.gui.commands import files
from dcftrack.app.media import Camera, cameras, open_clip
from support.mjpeg import MjpegServer
from support.videos import draw_squares
from support.window import LEFT

BOX = (60, 60, 40, 40)
STATIC_SCENE = list(draw_squares([BOX[:2]]))


def track_stream(driver, server, url=None):
    driver.open(url or server.url)
    driver.draw(BOX)
    driver.wait_until(lambda: driver.targets[0].track.visible.sum() > 10)


def test_end_of_stream_is_reported_and_rows_are_exported(driver, answers, tmp_path):
    with MjpegServer(STATIC_SCENE, 60) as server:
        track_stream(driver, server)
    driver.wait_until_idle()
    answers.append(tmp_path / "run.csv")
    driver.press("Ctrl+E")
    driver.wait_until_idle()
    rows = np.genfromtxt(tmp_path / "run.csv", delimiter=",", names=True, encoding="utf-8-sig")
    assert len(driver.errors) == 1
    assert "ended" in driver.errors[0]
    assert len(rows) == driver.targets[0].track.visible.sum()
    assert np.allclose(rows["cx"], 80, atol=0.5)
    assert (np.diff(rows["time_s"]) > 0).all()


def test_a_password_is_never_shown_or_stored(driver, answers, tmp_path):
    with MjpegServer(STATIC_SCENE, 60, credentials="ada:hunter2") as server:
        track_stream(driver, server, server.url.replace("//", "//ada:hunter2@"))
        driver.window.autosave.save_changes()
        answers.append(tmp_path / "run.dcftrack")
        driver.press("Ctrl+S")
    driver.wait_until_idle()
    stored = "".join(path.read_text("latin-1") for path in tmp_path.rglob("*") if path.is_file())
    assert server.url in stored
    assert "hunter2" not in stored + driver.window.windowTitle() + str(driver.notifications)


def test_a_source_that_is_slow_to_open_can_be_cancelled(driver):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        driver.window.files.open(f"http://127.0.0.1:{silent.getsockname()[1]}/video")
        driver.wait_until(driver.window.status.cancel.isVisible)
        QTest.mouseClick(driver.window.status.cancel, LEFT)
        driver.wait_until_idle()
    assert driver.session is None
    assert not driver.notifications


def test_camera_is_listed_by_name_requested_on_main_thread_and_reported_if_disconnected(driver, monkeypatch):
    calling_threads = []
    monkeypatch.setattr(source_menus, "list_cameras", lambda: [Camera("R&D cam", "camera:/dev/video7", 7)])
    monkeypatch.setattr(cameras, "list_cameras", list)
    monkeypatch.setattr(
        files, "request_camera_access", lambda: calling_threads.append(threading.current_thread())
    )
    driver.window.cameras.aboutToShow.emit()
    driver.wait_until_idle()
    item = driver.window.cameras.actions()[0]
    assert item.iconText() == "R&D cam"
    item.trigger()
    driver.wait_until_idle()
    assert calling_threads == [threading.main_thread()]
    assert "not connected" in driver.errors[0]


def test_a_recorded_run_is_corrected_like_a_video(driver):
    with MjpegServer(STATIC_SCENE, 60) as server:
        track_stream(driver, server)
        earlier_row_count = driver.targets[0].track.filled.sum()
        driver.press("Ctrl+R")
        driver.wait_until(lambda: driver.session.recorder and driver.targets[0].track.visible.sum() > 15)
        driver.press("Ctrl+R")
        times = driver.session.document.times
        driver.wait_until(lambda: not driver.session.is_live)
    driver.wait_until_idle()
    (closed,) = driver.window.save_commands.closed_documents.list_documents()
    assert load_project(closed.path).document.targets[0].track.filled.sum() >= earlier_row_count
    (path,) = driver.capture_directory.iterdir()
    with open_clip(path) as clip:
        assert len(clip) == driver.session.document.frame_count
        assert clip.times[: len(times)] == pytest.approx(times, abs=1e-4)
    driver.go_to(5)
    driver.drag((80, 80), (83, 80))
    driver.track("R")
    assert np.allclose(driver.targets[0].track.boxes[5:, 0], 63, atol=0.7)
    assert not driver.errors


def test_recording_is_opened_after_stream_ends(driver):
    with MjpegServer(STATIC_SCENE, 60) as server:
        driver.open(server.url)
        driver.press("Ctrl+R")
        driver.wait_until(lambda: driver.session.recorder and driver.session.frame_index > 10)
    driver.wait_until(lambda: not driver.session.is_live)
    driver.wait_until_idle()
    assert len(driver.session.clip) > 10
    assert "ended" in driver.window.banners.shown[-1].notification.text


def test_a_recording_that_cannot_be_written_leaves_the_camera_running(driver, answers, tmp_path):
    with MjpegServer(STATIC_SCENE, 60) as server:
        driver.open(server.url)
        (tmp_path / "file").touch()
        driver.state.preferences.capture_directory = str(tmp_path / "file" / "captures")
        driver.press("Ctrl+R")
        driver.wait_until(lambda: driver.errors)
        frame = driver.session.frame_index
        driver.wait_until(lambda: driver.session.frame_index > frame + 3)
        assert "cannot create the directory" in driver.errors[0]
        answers.append(tmp_path / "other")
        driver.click_banner_button("Choose Directory…")
        driver.press("Ctrl+R")
        driver.wait_until(lambda: driver.session.recorder)
        assert driver.session.recorder.path.parent == tmp_path / "other"
