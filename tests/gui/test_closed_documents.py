import os
import shutil

import numpy as np
import pytest

from dcftrack.app.formats.project import load_project
from dcftrack.app.gui import closed_documents
from dcftrack.app.gui.commands.saving import DISCARD, EXPORT, SAVE
from dcftrack.app.gui.source_menus import ClosedDocumentsMenu
from dcftrack.app.model.document import Document, VideoMetadata
from support.videos import draw_squares, write_video


def calibrate(driver, answers):
    answers.append((2.0, "m"))
    driver.press("C")
    driver.drag((20, 200), (120, 200))
    driver.press("Esc")
    driver.wait_until_idle()
    assert driver.session.document.settings.calibration.units_per_pixel == pytest.approx(0.02, rel=0.01)
    return driver.session.document.settings.calibration


def close_document(driver):
    driver.press("Ctrl+W")
    driver.wait_until_idle()


def list_closed_documents(driver):
    return driver.window.save_commands.closed_documents.list_documents()


def test_exported_work_is_offered_when_its_video_is_reopened(driver, answers, sample_video, tmp_path):
    video = tmp_path / "first.mp4"
    driver.open(shutil.copy(sample_video.path, video))
    driver.draw((*sample_video.first[0], 40, 40))
    driver.track()
    driver.go_to(30)
    driver.press("Alt+Left")
    calibration = calibrate(driver, answers)
    rows = driver.targets[0].track.rows.copy()
    answers.append(tmp_path / "out.csv")
    driver.press("Ctrl+E")
    driver.wait_until_idle()
    driver.open(write_video(tmp_path / "other.mp4", draw_squares(sample_video.second[:3])))
    assert not driver.targets and not any(notification.buttons for notification in driver.notifications)

    driver.open(video.rename(tmp_path / "renamed.mp4"))
    driver.click_banner_button("Restore")
    driver.wait_until_idle()
    track = driver.targets[0].track
    assert list(np.flatnonzero(track.by_user)) == [0, 30] and np.array_equal(track.boxes, rows["box"])
    assert (
        driver.session.document.settings.calibration == calibration
        and driver.session.clip.name == "renamed.mp4"
    )
    close_document(driver)
    assert driver.session is None and len(list_closed_documents(driver)) == 1 and not driver.errors


def test_a_calibration_without_rows_is_autosaved_and_restored_from_the_menu(
    create_window, answers, sample_video
):
    driver = create_window()
    driver.open(sample_video.path)
    calibration = calibrate(driver, answers)
    driver.window.autosave.save_changes()
    driver.wait_until_idle()
    assert load_project(driver.window.autosave.path).document.settings.calibration == calibration
    driver.window.close()
    driver.wait_until(lambda: not driver.window.isVisible())

    driver = create_window()
    menu = driver.window.findChild(ClosedDocumentsMenu)
    menu.aboutToShow.emit()
    (action,) = menu.actions()
    assert action.text().startswith("squares.mp4, ")
    action.trigger()
    driver.wait_until_idle()
    assert driver.session.document.settings.calibration == calibration
    assert driver.state.save_state.project is None


@pytest.mark.parametrize(
    ("answer", "file_name", "expected_count"),
    [(EXPORT, "a.csv", 1), (SAVE, "a.dcftrack", 0), (DISCARD, "", 0)],
)
def test_only_work_that_is_neither_saved_nor_discarded_is_stored(
    driver, sample_video, answers, tmp_path, answer, file_name, expected_count
):
    driver.open(sample_video.path)
    driver.draw((*sample_video.first[0], 40, 40))
    answers.extend([answer, tmp_path / file_name])
    close_document(driver)
    assert driver.session is None and len(list_closed_documents(driver)) == expected_count


def test_work_that_cannot_be_stored_stays_open_until_it_is_saved(driver, answers, sample_video, tmp_path):
    driver.open(sample_video.path)
    (tmp_path / "state" / "closed").touch()
    calibration = calibrate(driver, answers)
    close_document(driver)
    assert driver.session and driver.window.isEnabled()
    answers.extend([SAVE, tmp_path / "work.dcftrack"])
    driver.window.files.close()
    driver.wait_until_idle()
    assert driver.session is None
    assert load_project(tmp_path / "work.dcftrack").document.settings.calibration == calibration


@pytest.mark.parametrize(
    ("limit_name", "limit", "expected"), [("MAX_COUNT", 2, ["3_", "2_"]), ("MAX_TOTAL_BYTES", 1, ["3_"])]
)
def test_the_oldest_documents_are_deleted_beyond_the_limits(
    tmp_path, monkeypatch, limit_name, limit, expected
):
    monkeypatch.setattr(closed_documents, limit_name, limit)
    store = closed_documents.ClosedDocuments(tmp_path)
    foreign_file = tmp_path / "mine.dcftrack"
    foreign_file.touch()
    for index in range(4):
        path = store.add_document(Document(VideoMetadata(f"{index}/", 8, 8), np.zeros(1)), None)
        os.utime(path, (1e9 + index, 1e9 + index))
    assert [document.source_name for document in store.list_documents()] == expected and foreign_file.exists()
