"""The batch window, driven with mouse and key events."""

import shutil
from unittest.mock import DEFAULT, Mock

import pandas as pd
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from dcftrack.app.gui import measure_dialogs
from dcftrack.app.gui.batch.setup_view import SetupTool
from dcftrack.app.gui.batch.window import KEEP, REPLACE
from dcftrack.app.jobs.batch import records, run
from dcftrack.app.jobs.batch.setup_file import LIST_NAME
from dcftrack.app.model import edits
from support.arenas import FPS, STATIC_BOX, get_start_box, get_time_beyond, run_in_process, write_arena_videos
from support.commands import run_dcftrack
from support.window import LEFT, drag_in_widget

HALF_FRAME_S = 0.5 / FPS


class BatchDriver:
    def __init__(self, driver, answers, directory):
        self.driver = driver
        self.answers = answers
        self.directory = directory
        window = driver.window
        self.commands = window.batch
        self.open_directory()

    def open_directory(self):
        self.answers.append(self.directory)
        QTest.mouseClick(self.commands.card, LEFT)
        self.driver.wait_until_idle()
        self.window = self.commands.window
        self.page = self.window.setup_page
        self.summary = self.window.summary_page

    def click(self, button):
        QTest.mouseClick(button, LEFT)
        self.driver.wait_until_idle()

    def press(self, keys):
        QTest.keySequence(self.window.focusWidget(), QKeySequence(keys))
        self.driver.wait_until_idle()

    def show_page(self, index):
        self.window.activateWindow()
        self.window.tabs.setCurrentIndex(index)
        self.driver.wait_until_idle()

    def drag(self, start, end, tool=SetupTool.BOXES):
        self.show_page(0)
        self.click(self.page.form.tool_buttons[tool])
        view = self.page.view
        drag_in_widget(view, view.viewport.to_widget(*start), view.viewport.to_widget(*end))
        self.driver.wait_until_idle()

    def draw_box(self, box):
        x, y, w, h = box
        self.drag((x, y), (x + w, y + h))

    def get_table(self):
        self.show_page(1)
        return pd.DataFrame(self.summary.model.rows, columns=self.summary.model.headings)


@pytest.fixture(scope="module")
def arena_videos(tmp_path_factory):
    return write_arena_videos(tmp_path_factory.mktemp("arenas"), 2)


@pytest.fixture
def run_job(monkeypatch):
    """A spy on tracking, which then runs in this process."""
    monkeypatch.setattr(run, "run_all", run_in_process)
    monkeypatch.setattr(records, "run_job", spy := Mock(wraps=records.run_job))
    return spy


@pytest.fixture
def batch(driver, answers, arena_videos, tmp_path, monkeypatch):
    """Two videos with two targets each and a shared zone, and an unreadable third."""
    directory = shutil.copytree(arena_videos, tmp_path / "videos")
    (directory / "mouse10.mp4").write_bytes(b"not a video")
    monkeypatch.setattr(measure_dialogs, "ask_zone_name", lambda *_: "right")
    batch = BatchDriver(driver, answers, directory)
    batch.drag((102, 0), (320, 240), SetupTool.RECTANGLE)
    batch.draw_box(get_start_box(0))
    driver.type(batch.page.form.name, "runner")
    batch.draw_box(STATIC_BOX)
    batch.press("Return")
    batch.press("C")
    batch.drag((40, 60), (44, 60))
    return batch


@pytest.mark.slow
def test_the_table_has_the_true_times_and_the_command_agrees(batch, answers):
    batch.click(batch.window.run_button)
    table = batch.get_table()
    assert list(table.target) == ["runner", "Target 2", "runner", "Target 2", ""]
    assert list(table.status) == ["done"] * 4 + ["failed"]
    assert "mouse10.mp4" in table.message[4]
    expected_times = [get_time_beyond(0, 102), 30 / FPS, get_time_beyond(1, 102), 30 / FPS]
    assert list(table.right_time_s[:4]) == pytest.approx(expected_times, abs=HALF_FRAME_S)

    result = run_dcftrack("batch", batch.directory / LIST_NAME, "--summary", batch.directory / "command.csv")
    assert "2 of 2 jobs were finished by an earlier run" in result.stderr
    answers.append(batch.directory / "window.csv")
    batch.click(batch.summary.save_button)
    expected, saved = (pd.read_csv(batch.directory / name) for name in ("command.csv", "window.csv"))
    pd.testing.assert_frame_equal(saved[expected.columns][:4], expected, check_dtype=False)

    batch.summary.table.sortByColumn(list(table).index("right_time_s"), Qt.SortOrder.AscendingOrder)
    batch.click(batch.summary.copy_button)
    copied_videos = [line.split("\t")[0] for line in QApplication.clipboard().text().splitlines()]
    assert copied_videos == ["video", *(f"mouse{number}.mp4" for number in (1, 2, 1, 2, 10))]


def test_scene_edits_update_the_table_without_tracking_and_are_restored(batch, answers, run_job):
    batch.click(batch.window.run_button)
    answers.append((50.0, "cm"))
    batch.drag((100, 120), (200, 120), SetupTool.RULER)
    batch.click(batch.page.form.adjusted)
    batch.drag((200, 120), (220, 120), SetupTool.EDIT_ZONES)
    batch.drag((200, 120), (100, 120), SetupTool.EDIT_ZONES)
    batch.press("Ctrl+Z")
    batch.driver.type(batch.page.form.threshold, "60,5")
    batch.open_directory()
    table = batch.get_table()
    expected_times = [get_time_beyond(0, 102), get_time_beyond(1, 122)]
    assert list(table.right_time_s[[0, 2]]) == pytest.approx(expected_times, abs=HALF_FRAME_S)
    assert list(table.distance[[0, 2]]) == pytest.approx([29 * 4 * 0.5] * 2, rel=0.02)
    assert list(table.immobility_threshold[:4]) == [60.5] * 4
    assert list(table.status[:4]) == ["done"] * 4
    assert run_job.call_count == 2
    assert not batch.window.run_button.isEnabled()


def test_a_correction_reaches_the_table_and_is_replaced_only_on_request(batch, driver, answers, run_job):
    batch.click(batch.window.run_button)
    batch.summary.table.selectRow(2)
    batch.click(batch.summary.open_button)
    project = driver.state.save_state.project
    assert project.name == "mouse2.dcftrack"
    driver.session.edit(edits.remove_target, driver.targets[1])
    driver.wait_until_idle()
    assert "until they are saved" in batch.get_table().message[2]
    driver.window.save_commands.save()
    driver.wait_until_idle()
    assert list(batch.get_table().status) == ["done", "done", "corrected", "failed"]

    content = project.read_bytes()
    batch.drag((44, 60), (46, 60))
    assert batch.get_table().status[2] == "outdated"
    for answer in (None, KEEP):
        answers.append(answer)
        batch.click(batch.window.run_button)
        assert project.read_bytes() == content
    answers.append(REPLACE)
    batch.click(batch.window.run_button)
    assert list(batch.get_table().status) == ["done"] * 4 + ["failed"]
    assert run_job.call_count == 3


def test_cancelling_keeps_the_finished_videos(batch, run_job):
    def cancel_second_job(job, listener, **_):
        if run_job.call_count == 2:
            batch.window.results.run_task.cancel.set()
            while True:  # Until the cancellation reaches the listener, which then raises.
                listener.report_progress("Tracking", 1, 2)
        return DEFAULT

    run_job.side_effect = cancel_second_job
    batch.click(batch.window.run_button)
    assert list(batch.get_table().status[[0, 2]]) == ["done", "not tracked"]
    batch.click(batch.window.run_button)
    assert list(batch.get_table().status[[0, 2]]) == ["done", "done"]
    assert run_job.call_count == 3


def test_enter_passes_an_unreadable_video(driver, answers, tmp_path):
    for name in ("mouse1.mp4", "mouse1b.mp4", "mouse2.mp4"):
        (tmp_path / name).touch()
    batch = BatchDriver(driver, answers, tmp_path)
    batch.press("Return")
    assert "mouse1b.mp4 is empty" in batch.page.loader.error_message
    batch.press("Return")
    assert batch.window.store.video.name == "mouse2.mp4"


def test_an_edit_does_not_replace_another_programs_changes(batch):
    list_path = batch.directory / LIST_NAME
    batch.click(batch.page.form.tool_buttons[SetupTool.BOXES])
    list_path.write_text(list_path.read_text("utf-8").replace("runner", "walker"), "utf-8")
    batch.press("Delete")
    assert "repeat the edit" in batch.window.error.text()
    assert batch.window.store.video.targets[0].name == "walker"
    list_path.write_text("video,box\nmouse1.mp4,1 2 3\n")
    batch.press("Delete")
    assert "row 2" in batch.window.error.text()
    assert list_path.read_text() == "video,box\nmouse1.mp4,1 2 3\n"
