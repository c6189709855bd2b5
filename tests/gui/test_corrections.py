import numpy as np
import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit

from dcftrack.app.gui import dialogs
from dcftrack.app.gui.hints import get_hint
from dcftrack.app.gui.viewer.lanes import LaneStyle, compute_lane_styles
from dcftrack.app.gui.widgets import ComboBox
from dcftrack.app.model.target import Target, TrackerChoice
from dcftrack.app.model.track import RowSource, RowState, Track
from support.videos import draw_squares, write_video
from support.window import SHIFT

REAL_RULER_LENGTH = dialogs.ask_ruler_length


def test_low_confidence_span_is_found_then_interpolated_or_marked_absent(driver, sample_video, tmp_path):
    path = sample_video.first.copy()
    path[25:32] = -100
    driver.open(write_video(tmp_path / "hidden.mp4", draw_squares(path)))
    driver.draw((*path[0], 40, 40))
    driver.track()
    track = driver.targets[0].track
    driver.go_to(32)
    driver.window.commands.clear.trigger()
    driver.draw((*path[32], 40, 40))
    driver.track("R")
    driver.press("D")
    driver.wait_until_idle()
    assert driver.session.frame_index == 25
    driver.press("L")
    assert np.abs(track.boxes[:, :2] - sample_video.first).max() < 2.5
    driver.drag_on_timeline(25, 31, SHIFT)
    driver.press("A")
    assert np.flatnonzero(track.origin == RowSource.ABSENT).tolist() == list(range(25, 32))
    driver.press("D")
    assert driver.notifications[-1].text == "no frame is uncertain or lost"


def test_an_export_includes_the_spans_of_a_keyframe_that_was_just_drawn(
    driver, sample_video, answers, tmp_path
):
    driver.open(sample_video.path)
    driver.draw((*sample_video.first[0], 40, 40))
    driver.go_to(40)
    driver.draw((*sample_video.first[40], 40, 40))
    answers.append(tmp_path / "rows.csv")
    driver.window.save_commands.export("csv")
    driver.wait_until_idle()
    rows = np.genfromtxt(tmp_path / "rows.csv", delimiter=",", names=True, encoding="utf-8-sig")
    assert np.abs(np.column_stack([rows["x"], rows["y"]]) - sample_video.first[:41]).max() < 2.5
    assert not driver.state.needs_close_confirmation
    driver.press("Ctrl+Z")
    assert driver.targets[0].track.filled.sum() == 1


def test_undo_restores_all_rows_of_deleted_target(tracked_driver):
    rows = tracked_driver.targets[0].track.rows.copy()
    tracked_driver.press("Ctrl+Del")
    assert not tracked_driver.targets
    tracked_driver.press("Ctrl+Z")
    assert np.array_equal(tracked_driver.state.selected_target.track.rows, rows)


def test_target_name_is_edited_in_list_as_plain_text(tracked_driver):
    tracked_driver.dock_layout.targets.setFocus()
    tracked_driver.press("F2")
    QTest.keyClicks(QApplication.focusWidget(), "<b>A & B</b>\r")
    tracked_driver.wait_until_idle()
    assert (
        tracked_driver.targets[0].name
        == tracked_driver.dock_layout.targets.topLevelItem(0).text(0)
        == "<b>A & B</b>"
    )
    assert not tracked_driver.targets[0].track.by_user[1:].any(), "typing must not trigger shortcuts"


def test_frame_step_applies_to_tracking_and_stepping(driver, sample_video):
    driver.open(sample_video.path)
    driver.draw((*sample_video.first[0], 40, 40))
    driver.dock_layout.show_dock(driver.dock_layout.measure)
    driver.type(driver.dock_layout.measure.frame_step, "4")
    driver.track()
    assert np.flatnonzero(driver.targets[0].track.filled).tolist() == list(range(0, 60, 4))
    driver.press("Left")
    assert driver.session.position == 52


def test_one_lost_frame_among_100_000_shows_in_the_lane():
    track = Track(100_000)
    track.status[:] = RowState.TRACKED
    track.status[54_321] = RowState.LOST
    get_styles, _ = compute_lane_styles(Target(1, "a", "#000000", track=track), range(100_000), 1000)
    assert np.flatnonzero(get_styles == LaneStyle.LOST).tolist() == [543]


@pytest.mark.slow
def test_free_fall_acceleration_equals_gravity(driver, answers, tmp_path, monkeypatch):
    """Shot at 240 frames a second and stored at 30, at 400 pixels to the metre."""
    times = np.arange(100) / 240
    path = np.column_stack([60 + 100 * times, 20 + 400 * 9.81 / 2 * times**2])
    driver.state.tracker = TrackerChoice("eco-hc")
    driver.open(write_video(tmp_path / "fall.mp4", draw_squares(path, size=(240, 480))))
    driver.draw((*path[0], 40, 40))
    driver.track()

    def enter_length(form):
        QTest.keyClicks(form.findChild(QLineEdit), "0,75")
        form.findChild(ComboBox).setCurrentText("m")
        return True

    monkeypatch.setattr(dialogs, "ask_ruler_length", REAL_RULER_LENGTH)
    monkeypatch.setattr(dialogs._Form, "exec", enter_length)
    driver.press("C")
    driver.drag((200, 100), (200, 400))
    driver.click(path[0] + 20)
    driver.type(driver.dock_layout.measure.capture_rate, "240")
    driver.dock_layout.motion.quantity.setCurrentText("Acceleration")
    answers.append(tmp_path / "fall.csv")
    driver.press("Ctrl+E")
    driver.wait_until_idle(panels=True)

    rows = np.genfromtxt(tmp_path / "fall.csv", delimiter=",", names=True, encoding="utf-8-sig")
    assert np.median(rows["acc_y"]) == pytest.approx(-9.81, rel=0.01)
    assert (rows["pos_x"][0], rows["pos_y"][0]) == pytest.approx((0, 0), abs=1e-6)
    chart = driver.dock_layout.motion.chart
    assert chart.y_label == "Acceleration (m/s²)"
    assert chart.statistics.rows[1][2] == f"−{-np.mean(rows['acc_y']):.3g}"


def test_the_measured_point_moves_within_the_box(tracked_driver, sample_video):
    tracked_driver.go_to(0)
    tracked_driver.press("P")
    tracked_driver.click(sample_video.first[0] + (10, 40))
    tracked_driver.dock_layout.show_dock(tracked_driver.dock_layout.motion)
    tracked_driver.wait_until_idle(panels=True)
    x, y = tracked_driver.dock_layout.motion.arrays["position"].T
    pixels = np.column_stack([x, tracked_driver.session.document.video.height - y])
    assert np.abs(pixels - sample_video.first - (10, 40)).max() < 2


def test_trackers_are_compared_with_the_ground_truth(driver, sample_video, answers, tmp_path):
    truth = np.column_stack([sample_video.first + 1, np.full((sample_video.frames, 2), 40)])
    np.savetxt(tmp_path / "truth.txt", truth, "%.3f", "\t")
    driver.open(sample_video.path)
    answers.extend([tmp_path / "truth.txt", ["mosse", "kcf"]])
    driver.window.commands.load_ground_truth.trigger()
    driver.wait_until_idle()
    driver.dock_layout.transport.speed.setCurrentText("Fastest")
    driver.window.commands.compare.trigger()
    driver.wait_until_idle(panels=True)
    assert [target.tracker.name for target in driver.targets] == ["dcf", "mosse", "kcf"]
    for target, overlap in zip(driver.targets, driver.dock_layout.overlap.arrays.values(), strict=True):
        intersection = (40 - np.abs(target.track.boxes[:, :2] - sample_video.first)).prod(axis=1)
        assert overlap == pytest.approx(intersection / (3200 - intersection), abs=0.05)
        assert overlap.min() > 0.8


def test_shortcuts_apply_to_requested_frame_before_it_is_displayed(tracked_driver):
    tracked_driver.go_to(10)
    for action in (tracked_driver.window.commands.forward_ten, tracked_driver.window.commands.nudges[0]):
        action.trigger()
    assert tracked_driver.targets[0].track.keyframes.tolist() == [0, 20]


def test_rows_of_previous_tracker_are_outdated_until_retracked(tracked_driver, sample_video):
    def get_styles():
        return set(compute_lane_styles(tracked_driver.targets[0], range(1, sample_video.frames), 1000)[0])

    tracked_driver.dock_layout.tracker.choice.textActivated.emit("dsst")
    assert get_styles() == {LaneStyle.OUTDATED}
    assert "R tracks again" in get_hint(tracked_driver.state)
    tracked_driver.track("R")
    assert get_styles() == {LaneStyle.TRACKED}
