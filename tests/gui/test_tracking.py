import csv
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtTest import QTest

from dcftrack.app.gui.application import remove_opencv_plugin_paths
from dcftrack.app.media import DemoClip, open_clip
from dcftrack.app.model.target import TrackerChoice
from dcftrack.trackers import Tracker, WeightsUnavailable, create
from support.commands import run_dcftrack
from support.videos import draw_squares, write_video
from support.window import LEFT, PLAIN, SHIFT


def read_table(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_exported_rows_match_ground_truth_command_line_and_api(driver, sample_video, answers, tmp_path):
    driver.state.tracker = TrackerChoice("eco-hc")
    driver.open(sample_video.path)
    driver.draw((*sample_video.first[0], 40, 40))
    driver.track()
    answers.append(tmp_path / "window.csv")
    driver.press("Ctrl+E")
    driver.wait_until_idle()
    rows = read_table(tmp_path / "window.csv")
    assert [int(row["frame"]) for row in rows] == list(range(sample_video.frames))
    assert [row["source"] for row in rows[:2]] == ["user", "tracker"]
    assert np.allclose([float(row["time_s"]) for row in rows], np.arange(sample_video.frames) / 30, atol=1e-5)
    assert (
        np.abs(np.array([(row["cx"], row["cy"]) for row in rows], float) - (sample_video.first + 20)).max()
        < 1
    )

    boxes = driver.targets[0].track.boxes
    box = ",".join(map(repr, boxes[0].tolist()))
    run_dcftrack(
        "track",
        sample_video.path,
        "--box",
        box,
        "--tracker",
        "eco-hc",
        "--name",
        "Target 1",
        "-o",
        tmp_path / "cli.csv",
    )
    assert read_table(tmp_path / "cli.csv") == rows
    tracker = create("eco-hc")
    with open_clip(sample_video.path) as clip:
        results = [
            tracker.update(f.image) if f.index else tracker.init(f.image, boxes[0]) for f in clip.frames()
        ]
    assert np.array_equal([result.box for result in results], boxes)


def test_demo_plays_on_click_and_closes_without_confirmation(driver):
    QTest.mouseClick(driver.window.welcome.demo, LEFT)
    driver.wait_until(lambda: driver.session and driver.session.position > 5)
    assert np.allclose(driver.targets[0].track.boxes[5], DemoClip().ground_truth[5], atol=3)
    assert not driver.state.needs_close_confirmation


def test_click_or_box_outside_frame_is_ignored(driver, sample_video):
    driver.open(sample_video.path)
    driver.click((100, 100))
    driver.drag((100, 100), (150, 100))
    driver.drag((-30, -30), (-5, -5))
    assert not driver.targets
    assert not driver.notifications
    driver.drag((300, 220), (400, 300))
    assert driver.targets[0].track.boxes[0] == pytest.approx([300, 220, 20, 20])


def test_a_click_starts_a_point_tracker(driver, sample_video):
    driver.open(sample_video.path)
    driver.dock_layout.tracker.choice.textActivated.emit("point")
    driver.click(sample_video.first[0] + 20)
    driver.track()
    boxes = driver.targets[0].track.boxes
    assert np.abs(boxes[:, :2] + boxes[:, 2:] / 2 - (sample_video.first + 20)).max() < 0.5


def test_box_is_moved_by_its_interior_and_resized_by_its_handles(driver, sample_video):
    driver.open(sample_video.path)
    driver.draw((60, 60, 40, 40))
    boxes = driver.targets[0].track.boxes
    driver.drag((80, 80), (90, 75))
    assert boxes[0] == pytest.approx([70, 55, 40, 40])
    driver.drag((70, 55), (50, 45))
    assert boxes[0] == pytest.approx([50, 45, 60, 50])
    driver.drag((110, 70), (120, 99))
    assert boxes[0] == pytest.approx([50, 45, 70, 50])
    driver.press("Alt+Right")
    assert boxes[0] == pytest.approx([50.5, 45, 70, 50])
    driver.press("Ctrl+Z")
    driver.press("Ctrl+Z")
    assert boxes[0] == pytest.approx([50, 45, 60, 50])


def test_shift_drag_adds_a_target_while_playing(driver, sample_video):
    driver.open(sample_video.path)
    driver.draw((*sample_video.first[0], 40, 40))
    driver.dock_layout.transport.speed.setCurrentText("0.25×")
    driver.press("Space")
    driver.wait_until(lambda: driver.session.frame_index >= 2)
    frame = driver.session.frame_index
    driver.draw((*sample_video.second[frame], 40, 40), SHIFT)
    driver.dock_layout.transport.speed.setCurrentText("Fastest")
    driver.wait_until_idle()
    first, second = (target.track for target in driver.targets)
    assert np.abs(first.boxes[:, :2] - sample_video.first).max() < 2
    assert np.abs(second.boxes[frame:, :2] - sample_video.second[frame:]).max() < 2


def test_keys_and_the_timeline_move_through_the_clip(driver, sample_video):
    driver.open(sample_video.path)
    for keys, frame in (
        ("Right", 1),
        ("Shift+Right", 11),
        ("Left", 10),
        ("End", 59),
        ("Right", 59),
        ("Home", 0),
    ):
        driver.press(keys)
        driver.wait_until_idle()
        assert driver.session.displayed_frame.index == frame
    driver.drag_on_timeline(5, 42)
    driver.wait_until_idle()
    assert driver.session.displayed_frame.index == 42


@pytest.mark.parametrize("density", ["1", "1.5", "2"])
@pytest.mark.slow
def test_a_click_on_a_pixel_gives_its_coordinates_at_any_zoom_and_density(density, tmp_path):
    script = Path(__file__).with_name("click_pixel.py")
    environment = {**os.environ, "QT_SCALE_FACTOR": density}
    stdout = subprocess.run(
        [sys.executable, script, tmp_path], env=environment, capture_output=True, check=True
    ).stdout
    ratio, *clicks = map(float, stdout.split())
    assert ratio == float(density)
    assert clicks == pytest.approx([203.5, 77.5] * 3, abs=0.2)


def test_opencv_plugin_paths_are_removed(monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM_PLUGIN_PATH", str(Path("site-packages/cv2/qt/plugins")))
    monkeypatch.setenv("QT_PLUGIN_PATH", os.pathsep.join(["mine", str(Path("lib/cv2/qt"))]))
    remove_opencv_plugin_paths()
    assert "QT_QPA_PLATFORM_PLUGIN_PATH" not in os.environ
    assert os.environ["QT_PLUGIN_PATH"] == "mine"


def test_dropped_file_opens_and_is_added_to_recent_list(create_window, sample_video):
    driver = create_window()
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(sample_video.path)])
    driver.window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, LEFT, PLAIN))
    driver.wait_until_idle()
    assert driver.window.windowTitle() == "squares.mp4 – dcftrack"
    assert create_window().state.preferences.recent == [str(sample_video.path)]


def test_open_error_names_cause_and_preserves_session(tracked_driver, tmp_path):
    session = tracked_driver.session
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "notes.mp4").write_text("not a video")
    (tmp_path / "broken.dcftrack").write_text("{")
    causes = {
        "gone.mp4": "does not exist",
        "empty.mp4": "is empty",
        "notes.mp4": "not a video",
        "broken.dcftrack": "corrupt",
    }
    for name, cause in causes.items():
        tracked_driver.window.files.open(str(tmp_path / name))
        tracked_driver.wait_until_idle()
        assert name in tracked_driver.errors[-1]
        assert cause in tracked_driver.errors[-1]
    assert len(tracked_driver.errors) == len(causes)
    assert tracked_driver.session is session


def test_truncated_video_is_reported_and_its_frames_are_tracked(driver, sample_video, tmp_path):
    complete = write_video(
        tmp_path / "whole.mp4", draw_squares(sample_video.first), container_options={"movflags": "faststart"}
    )
    truncated = tmp_path / "cut.mp4"
    truncated.write_bytes(complete.read_bytes()[: complete.stat().st_size * 3 // 4])
    driver.open(truncated)
    driver.wait_until_idle()
    driver.draw((*sample_video.first[0], 40, 40))
    driver.track()
    assert "is truncated" in driver.errors[0]
    assert 5 < driver.targets[0].track.visible.sum() < sample_video.frames


def test_tracker_exception_is_displayed_and_rows_are_preserved(driver, sample_video, monkeypatch):
    update = Tracker.update
    calls = iter(range(20))
    monkeypatch.setattr(
        Tracker, "update", lambda *arguments: (1 / (19 - next(calls, 19)), update(*arguments))[1]
    )
    driver.open(sample_video.path)
    driver.draw((*sample_video.first[0], 40, 40))
    driver.track()
    assert "ZeroDivisionError" in driver.errors[0]
    assert driver.targets[0].track.visible.sum() == 20
    driver.notifications.clear()


def test_fallback_tracker_is_offered_when_weights_are_unavailable(driver, sample_video, answers, monkeypatch):
    create_tracker = TrackerChoice.create

    def create_without_weights(choice):
        if choice.name == "kcf":
            raise WeightsUnavailable("cannot download the network")
        return create_tracker(choice)

    monkeypatch.setattr(TrackerChoice, "create", create_without_weights)
    driver.open(sample_video.path)
    driver.draw((*sample_video.first[0], 40, 40))
    answers.append(["kcf"])
    driver.window.commands.compare.trigger()
    driver.wait_until_idle()
    driver.click_banner_button("Use eco-hc")
    driver.track()
    assert driver.errors == ["cannot download the network"]
    assert [target.tracker.name for target in driver.targets] == ["dcf", "eco-hc"]
    assert all(target.track.visible.all() for target in driver.targets)


def test_tracker_form_sets_parameters_and_rejects_invalid_values(driver, sample_video):
    driver.open(sample_video.path)
    driver.draw((*sample_video.first[0], 40, 40))
    driver.wait_until_idle()
    field = driver.dock_layout.tracker.editors["learning_rate"]
    assert not field.isVisible()
    driver.dock_layout.tracker.advanced.toggle.click()
    driver.type(field, "0,05")
    driver.type(field, "7")
    assert driver.targets[0].tracker.parameters == (("learning_rate", 0.05),)
    assert "learning_rate must be a number from" in driver.errors[0]
    assert field.text() == "0.05"
    driver.type(field, "")
    assert driver.targets[0].tracker.parameters == ()
