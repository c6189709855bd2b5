"""Angles, planes, zones and the summary, driven with the mouse."""

import csv
import math
from itertools import combinations

import cv2
import numpy as np
import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel, QLineEdit

from dcftrack.app.analysis.measures import MeasureKind
from dcftrack.app.gui import measure_dialogs
from dcftrack.app.gui.viewer.overlay_painter import OverlayPainter
from dcftrack.app.model import edits
from dcftrack.app.model.track import RowSource
from dcftrack.trackers import Box, Result, State
from support.mjpeg import MjpegServer
from support.videos import draw_squares
from support.window import LEFT, SHIFT

PLANE_CORNERS = [(40, 200), (280, 200), (220, 60), (100, 60)]


def get_settings(driver):
    return driver.session.document.settings


def click_points(driver, points):
    for point in points:
        driver.click(point)


def add_target(driver, centres):
    """Add a target whose rows have these `centres`, without tracking."""
    boxes = [Box.from_centre(x, y, 16, 16) for x, y in centres]

    def write_rows(history):
        target = edits.add_target(history, 0, boxes[0], driver.state.tracker)
        history.edit_rows(target.track, 0, len(boxes))
        for frame, box in enumerate(boxes):
            target.track.set_result(frame, Result(box, 1.0, State.TRACKED), RowSource.INTERPOLATED, 0)

    driver.session.edit(write_rows)
    driver.wait_until_idle()


def read_labels(driver):
    """Return the texts that the canvas draws as labels."""
    labels = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(OverlayPainter, "draw_label", lambda _, text, *__: labels.append(text))
        driver.canvas.grab()
    return labels


def read_pointer(driver, point):
    driver.click(point)
    return driver.window.status.pointer.text


@pytest.fixture
def video_driver(driver, sample_video):
    driver.open(sample_video.path)
    return driver


def test_angles_and_distances_are_added_by_clicks_and_display_their_values(video_driver):
    driver = video_driver
    angles = np.radians(10 * np.arange(60))
    add_target(driver, np.column_stack([160 - 80 * np.sin(angles), 120 - 80 * np.cos(angles)]))
    add_target(driver, [(160, 120)] * 60)
    add_target(driver, [(260, 120)] * 50)
    end, pivot, base = (160, 40), (160, 120), (260, 120)
    driver.press("G")
    click_points(driver, [end, (20, 20), end, pivot, base])
    driver.press("Shift+G")
    click_points(driver, [end, pivot])
    driver.press("Shift+L")
    click_points(driver, [pivot, base])
    assert read_labels(driver)[-3:] == ["90.0°", "0.0°", "100.0 px"]
    driver.go_to(40)
    assert read_labels(driver)[-3:] == ["130.0°", "400.0°", "100.0 px"]
    driver.go_to(55)
    assert read_labels(driver) == ["Target 1", "Target 2", "550.0°"]

    measures = driver.dock_layout.measure.measures
    measures.itemWidget(measures.topLevelItem(0), 1).click()
    driver.wait_until(lambda: measures.topLevelItemCount() == 2)
    assert [len(measure.targets) for measure in get_settings(driver).measures] == [2, 2]
    driver.press("Ctrl+Z")
    assert measures.topLevelItemCount() == 3 and not driver.errors


def test_plane_is_clicked_dragged_and_used_by_the_readout_ruler_and_origin(video_driver, answers):
    driver = video_driver
    driver.type(driver.dock_layout.measure.immobility_threshold, "10")
    driver.press("Shift+P")
    answers.append(((4, 2), "m"))
    click_points(driver, [*PLANE_CORNERS[:3], (300, 20)])
    assert "sides cross" in driver.errors[0] or "not convex" in driver.errors[0]
    driver.click((110, 70))
    # 10 px/s, at the square root of 8 m² over the quadrilateral's area.
    area_px = cv2.contourArea(np.float32([*PLANE_CORNERS[:3], (110, 70)]))
    assert get_settings(driver).immobility_threshold == pytest.approx(10 * math.sqrt(8 / area_px))
    driver.drag((110, 70), PLANE_CORNERS[3])
    assert np.allclose(get_settings(driver).calibration.plane.corners, PLANE_CORNERS)
    assert driver.session.history.undo_label == "Move Plane Corner"
    assert "4 × 2 m, grid 0.5 m" in read_labels(driver)

    to_image = cv2.getPerspectiveTransform(
        np.float32([(0, 0), (4, 0), (4, 2), (0, 2)]), np.float32(PLANE_CORNERS)
    )
    start, end = cv2.perspectiveTransform(np.array([[(1, 0.5), (2.2, 1.4)]]), to_image)[0]
    driver.press("C")
    driver.drag(start, end)
    assert driver.notifications[-1].text == "the line is 1.500 m long in the plane"
    assert read_pointer(driver, end) == "x 2.200   y 1.400 m"
    driver.press("Shift+C")
    driver.click(start)
    assert read_pointer(driver, end) == "x 1.200   y 0.900 m"

    answers.append(((400, 200), "cm"))
    driver.window.commands.resize_plane.trigger()
    assert read_pointer(driver, end) == "x 120.0   y 90.0 cm"


@pytest.mark.parametrize("is_mirrored", [False, True])
def test_each_zone_edit_is_one_undo_step(video_driver, answers, is_mirrored):
    driver, actions = video_driver, video_driver.window.commands
    add_target(driver, [(160, 120)] * 60)
    driver.canvas.viewport.set_mirrored(is_mirrored)
    versions = [get_settings(driver).zones]

    def assert_zone(index, name, points, radius=None):
        versions.append(get_settings(driver).zones)
        zone = versions[-1][index]
        assert (zone.name, zone.radius) == (name, pytest.approx(radius))
        assert np.allclose(zone.points, points)

    answers.extend(["arena", "nest", "arm", "food"])
    actions.add_rectangle.trigger()
    driver.drag((20, 20), (300, 220))
    assert_zone(0, "arena", [(20, 20), (300, 220)])
    driver.drag((300, 220), (290, 210))
    assert_zone(0, "arena", [(20, 20), (290, 210)])
    actions.add_circle.trigger()
    driver.drag((80, 80), (110, 80))
    assert_zone(1, "nest", [(80, 80)], 30)
    driver.drag((80, 110), (80, 120))
    assert_zone(1, "nest", [(80, 80)], 40)
    actions.add_polygon.trigger()
    click_points(driver, [(200, 40), (260, 40), (100, 200)])
    driver.press("Backspace")
    click_points(driver, [(260, 100), (200, 40)])
    assert_zone(2, "arm", [(200, 40), (260, 40), (260, 100)])
    driver.drag((230, 70), (200, 100))
    assert_zone(2, "arm", [(200, 40), (260, 40), (260, 100), (200, 100)])
    QTest.mouseDClick(driver.canvas, LEFT, pos=driver.canvas.viewport.to_widget(260, 40).toPoint())
    assert_zone(2, "arm", [(200, 40), (260, 100), (200, 100)])
    driver.drag((70, 70), (75, 90))
    assert_zone(1, "nest", [(85, 100)], 40)
    driver.press("Return")
    assert_zone(1, "food", [(85, 100)], 40)
    driver.press("Del")
    assert [zone.name for zone in get_settings(driver).zones] == ["arena", "arm"]
    driver.press("Del")
    assert driver.targets[0].track.filled.all()

    for zones in reversed(versions):
        driver.press("Ctrl+Z")
        assert get_settings(driver).zones == zones
    assert not driver.errors


def test_summary_and_occupancy_match_the_rows(video_driver, answers, tmp_path):
    driver, actions = video_driver, video_driver.window.commands
    add_target(driver, [(62, 122)] * 15 + [(242, 122)] * 45)
    answers.extend(["=right", tmp_path / "summary.csv"])
    actions.add_rectangle.trigger()
    driver.drag((160, 10), (310, 230))
    driver.press("Esc")
    actions.export_summary.trigger()
    driver.wait_until_idle()
    (row,) = csv.DictReader((tmp_path / "summary.csv").read_text("utf-8-sig").splitlines())
    assert list(map(float, list(row.values())[-3:])) == pytest.approx([1.5, 1, 0.5])

    before = driver.canvas.grab().toImage()
    actions.show_occupancy.trigger()
    driver.wait_until_idle()
    assert "Target 1: up to 1.5 s per cell" in read_labels(driver)
    after = driver.canvas.grab().toImage()
    visited, unvisited = (driver.canvas.viewport.to_widget(242, y).toPoint() for y in (123, 180))
    assert after.pixel(visited) != before.pixel(visited)
    assert after.pixel(unvisited) == before.pixel(unvisited)


def test_recording_keeps_the_measures_of_its_targets(driver):
    corners = [(30, 30), (130, 60), (230, 150)]
    with MjpegServer(draw_squares(*([corner] for corner in corners)), 60) as server:
        driver.open(server.url)
        for corner in corners:
            driver.draw((*corner, 40, 40), SHIFT)
        driver.wait_until(lambda: all(target.track.visible.sum() > 5 for target in driver.targets))
        for pair in combinations(corners, 2):
            driver.press("Shift+L")
            click_points(driver, np.add(pair, 20))
        driver.session.edit(edits.remove_target, driver.targets[0])
        driver.press("Ctrl+R")
        driver.wait_until(lambda: driver.session.recorder)
        (measure,) = get_settings(driver).measures
        assert measure.kind is MeasureKind.DISTANCE
        assert [driver.session.document.get_target(i).name for i in measure.targets] == [
            "Target 2",
            "Target 3",
        ]


def test_plane_size_dialog_stays_open_after_invalid_input(qapp):
    errors = []

    def fill_dialog():
        dialog = QApplication.activeModalWidget()
        width, height = dialog.findChildren(QLineEdit)
        width.setText(" 1,5 ")
        for text in ("0", "2"):
            errors.extend(label.text() for label in dialog.findChildren(QLabel) if "must" in label.text())
            height.setText(text)
            QTest.keyClick(height, Qt.Key.Key_Return)

    QTimer.singleShot(0, fill_dialog)
    assert measure_dialogs.ask_plane_size(None, None, "cm") == ((1.5, 2), "cm")
    assert errors == ["The height must be greater than 0, got 0."]
