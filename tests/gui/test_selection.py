import threading

import numpy as np
import pytest
from PySide6.QtTest import QTest

from dcftrack.app.formats.project import load_project
from dcftrack.app.gui.state import Tool
from dcftrack.app.gui.viewer.selection_overlay import SelectionOverlay
from dcftrack.app.model.target import TrackerChoice
from dcftrack.trackers import Box, WeightsUnavailable
from support.fake_sam import BLUE, RED, FakeRunner, install_fake_sam
from support.mjpeg import MjpegServer
from support.scenes import generate_texture
from support.videos import write_video
from support.window import LEFT

FRAME_COUNT = 8


def draw_frames():
    """A red square with a blue one to its right. They move 2 px to the right per frame."""
    images = np.tile(generate_texture(1, (320, 240), contrast=15)[..., :1], (FRAME_COUNT, 1, 1, 3))
    for index, image in enumerate(images):
        image[100:140, 100 + 2 * index :][:, :40] = RED
        image[100:140, 140 + 2 * index :][:, :20] = BLUE
    return images


@pytest.fixture
def video(tmp_path, monkeypatch):
    install_fake_sam(monkeypatch)
    return write_video(tmp_path / "squares.mp4", draw_frames())


def click_overlay(driver, x, y):
    overlay = driver.canvas.findChild(SelectionOverlay)
    assert overlay.isVisible()
    QTest.mouseClick(overlay, LEFT, pos=driver.canvas.viewport.to_widget(x, y).toPoint())


def test_clicks_select_parts_and_enter_tracks_them(driver, video):
    driver.open(video)
    driver.press("E")
    for x in (120, 150, 120):
        click_overlay(driver, x, 120)
        driver.wait_until_idle()
    driver.press("Backspace")
    assert not driver.targets
    driver.press("Return")
    driver.wait_until_idle()
    track = driver.targets[0].track
    assert track.get_box(0) == pytest.approx((100, 100, 60, 40), abs=2)
    assert track.filled.all()
    assert not track.has_masks  # This tracker has none, so the CSV must not gain their columns.
    assert driver.state.tool is Tool.BOX


def test_enter_waits_for_a_mask_that_is_computed_off_the_gui_thread(driver, video, monkeypatch):
    release, run = threading.Event(), FakeRunner.run
    monkeypatch.setattr(FakeRunner, "run", lambda *arguments: release.wait(10) and run(*arguments))
    driver.open(video)
    driver.press("E")
    click_overlay(driver, 120, 120)
    driver.press("Return")
    assert not driver.targets
    release.set()
    driver.wait_until(lambda: driver.targets)
    assert driver.targets[0].track.get_box(0) == pytest.approx((100, 100, 40, 40), abs=2)


@pytest.mark.slow
def test_a_corrected_mask_survives_tracking_saving_and_undo(driver, video, answers, tmp_path):
    driver.state.tracker = TrackerChoice("eco-sam")
    driver.open(video)
    driver.draw((100, 100, 40, 40))
    driver.track()
    driver.go_to(4)
    driver.press("Shift+E")
    click_overlay(driver, 155, 120)
    driver.press("Return")
    driver.wait_until_idle()
    expected_box = pytest.approx(Box(108, 100, 60, 40), abs=2)
    assert driver.targets[0].track.get_mask(4, 320, 240).box == expected_box

    answers.append(tmp_path / "squares.dcftrack")
    driver.press("Ctrl+S")
    driver.wait_until_idle()
    document = load_project(tmp_path / "squares.dcftrack").document
    track = document.targets[0].track
    assert track.get_mask(4, 320, 240).box == expected_box
    assert {run.mask for run in document.runs.values() if run.anchor == 4} == {track.get_selected_mask(4)}
    driver.press("Ctrl+Z")
    assert driver.targets[0].track.get_selected_mask(4) is None


def test_a_failed_download_ends_the_tool_with_its_error(driver, video, monkeypatch):
    def fail_download(*_):
        raise WeightsUnavailable("cannot download the network sam2.1-hiera-tiny")

    monkeypatch.setattr(FakeRunner, "__init__", fail_download)
    driver.open(video)
    driver.press("E")
    driver.wait_until_idle()
    assert "cannot download" in driver.errors[0].lower()
    assert driver.state.tool is Tool.BOX


def test_a_live_selection_starts_from_the_frame_that_was_clicked(driver, monkeypatch):
    install_fake_sam(monkeypatch)
    with MjpegServer(draw_frames()[:1], 60) as server:
        driver.open(server.url)
        driver.press("E")
        click_overlay(driver, 120, 120)
        clicked_index = driver.session.frame_index
        driver.wait_until(lambda: driver.session.frame_index > clicked_index + 5)
        driver.press("Return")
        driver.wait_until(lambda: driver.targets and driver.targets[0].track.visible.sum() > 3)
        track = driver.targets[0].track
        assert track.keyframes.tolist() == [clicked_index]
        assert track.boxes[track.visible][-1] == pytest.approx((100, 100, 40, 40), abs=2)
        assert not driver.errors


def test_the_window_keeps_its_rows_and_resumes_after_the_device_was_full(driver, video, monkeypatch):
    def run_out_of_memory(*_):
        raise MemoryError("the device cuda is out of memory")

    driver.state.tracker = TrackerChoice("eco-sam")
    driver.open(video)
    driver.draw((100, 100, 40, 40))
    driver.wait_until_idle()
    with monkeypatch.context() as patch:
        patch.setattr(FakeRunner, "run", run_out_of_memory)
        driver.track()
    assert "out of memory" in driver.errors[0]
    assert driver.targets[0].track.keyframes.tolist() == [0]
    driver.track()
    assert driver.targets[0].track.visible.all()
