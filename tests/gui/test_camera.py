from datetime import datetime
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor

from dcftrack.app.gui import capture_files
from dcftrack.app.gui.commands.action import Action
from dcftrack.app.media import CameraMode
from support.cameras import SimulatedCamera
from support.videos import draw_squares
from support.window import drag_in_widget

WIDTH = 640
BOX = (120, 120, 80, 80)


@pytest.fixture
def camera(monkeypatch):
    """Its square is at `BOX`, and its left edge is red."""
    (image,) = draw_squares([(60, 60)])
    image[:, :10] = (0, 0, 255)
    return SimulatedCamera(monkeypatch, image)


def choose_mode(driver, text):
    previous_session = driver.session
    next(action for action in driver.window.findChildren(Action) if action.text() == text).trigger()
    driver.wait_until(
        lambda: driver.errors or (driver.session is not previous_session and driver.state.has_frame())
    )


def test_choices_are_applied_and_remembered_for_each_camera(create_window, camera):
    driver = create_window()
    driver.open("camera:0")
    choose_mode(driver, "1920 × 1080")
    assert "no 1920 × 1080 mode, and delivers 640 × 480" in driver.notifications[-1].text
    driver.press("Shift+F")
    choose_mode(driver, "320 × 240")
    choose_mode(driver, "60 fps")
    assert camera.get(cv2.CAP_PROP_FPS) == 60
    assert driver.dock_layout.transport.camera_mode.text().startswith("320 × 240, ")
    choose_mode(driver, "120 fps")
    assert "sends no frames" in driver.errors[0]
    driver.window.close()
    driver.wait_until(lambda: not driver.window.isVisible())

    driver = create_window()
    driver.open("camera:0")
    assert driver.session.source.requested_mode == CameraMode(320, 240, 60)
    assert (driver.session.document.video.width, driver.state.is_mirrored) == (320, True)
    driver.open("camera:2")
    assert (driver.session.source.requested_mode, driver.state.is_mirrored) == (CameraMode(), False)


def test_gestures_on_a_mirrored_view_give_camera_coordinates(driver, camera):
    driver.open("camera:0")
    driver.press("Space")
    driver.press("Shift+F")
    driver.wait_until_idle()
    rect = driver.canvas.viewport.image_rect

    def get_position(x, y):
        """`x` and `y` are frame pixels from the displayed top-left corner."""
        return rect.topLeft() + QPointF(x, y) * rect.width() / WIDTH

    def drag_and_get_box(start, end):
        drag_in_widget(driver.canvas, get_position(*start), get_position(*end))
        return driver.targets[0].track.get_box(driver.session.frame_index)

    assert driver.canvas.grab().toImage().pixelColor(get_position(630, 240).toPoint()) == QColor("red")
    assert drag_and_get_box((440, 120), (520, 200)) == pytest.approx(BOX)
    assert drag_and_get_box((480, 160), (490, 165)) == pytest.approx((110, 125, 80, 80))
    assert drag_and_get_box((530, 205), (550, 215)) == pytest.approx((90, 125, 100, 90))
    viewport = driver.canvas.viewport
    anchor = get_position(400, 240)
    viewport.zoom(4, anchor)
    assert viewport.to_image(anchor).toTuple() == pytest.approx((240, 240))
    assert viewport.to_widget_points(np.array([[240.0, 240.0]]))[0] == pytest.approx(anchor.toTuple())


def test_snapshots_in_one_second_overwrite_nothing(driver, camera, monkeypatch):
    monkeypatch.setattr(capture_files, "datetime", SimpleNamespace(now=lambda: datetime(2030, 1, 2, 3, 4, 5)))
    driver.open("camera:0")
    for keys in ("Space", "Shift+F", "S", "Shift+S"):
        driver.press(keys)
        driver.wait_until_idle()
    plain, with_overlays = (
        cv2.imread(str(driver.capture_directory / f"snapshot 2030-01-02 03.04.05{number}.png"))
        for number in ("", " (2)")
    )
    assert np.array_equal(plain, driver.session.displayed_frame.image)
    assert np.array_equal(with_overlays, plain[:, ::-1])


def test_full_screen_shows_only_the_canvas_and_keeps_the_keys(driver, camera):
    driver.open("camera:0")
    window = driver.window
    parent = driver.canvas.parentWidget()
    driver.press("F11")
    assert window.isFullScreen()
    assert driver.canvas.size() == window.size()
    window.activateWindow()
    driver.wait_until(window.isActiveWindow)
    driver.press("Space")
    assert driver.session.direction == 0
    driver.press("Esc")
    assert not window.isFullScreen()
    assert driver.canvas.parentWidget() is parent
    assert all(widget.isVisible() for widget in (driver.canvas, window.menuBar(), driver.dock_layout))
    window.commands.full_screen.trigger()
    window.files.close()
    assert window.welcome.isVisible() and not window.isFullScreen()


def test_trackers_are_compared_from_the_current_box(driver, camera, answers):
    driver.open("camera:0")
    driver.draw(BOX)
    first_track = driver.targets[0].track
    driver.wait_until(lambda: first_track.visible.sum() > 3)
    camera.image = np.roll(camera.image, 4, axis=1)
    driver.wait_until(lambda: first_track.boxes[driver.session.frame_index, 0] > 127)
    answers.append(["mosse"])
    driver.window.commands.compare.trigger()
    driver.wait_until(lambda: len(driver.targets) == 2 and driver.targets[1].track.visible.sum() > 6)
    for target in driver.targets:
        result = target.track.get_result(driver.session.frame_index)
        assert result.state == "tracked"
        assert result.box == pytest.approx((128, 120, 80, 80), abs=1.5)
    assert driver.targets[1].tracker.name == "mosse"
