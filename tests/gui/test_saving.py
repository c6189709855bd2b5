import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from dcftrack.app.formats import FORMATS
from dcftrack.app.gui.commands.saving import DISCARD, EXPORT, SAVE
from support.videos import draw_squares, write_video
from support.window import SHIFT


def try_closing(driver):
    driver.window.close()
    driver.wait_until_idle()
    return not driver.window.isVisible()


def test_closing_with_unexported_rows_requires_confirmation(tracked_driver, answers, tmp_path):
    assert not try_closing(tracked_driver)
    answers.extend([EXPORT, tmp_path / "missing" / "out.csv"])
    assert not try_closing(tracked_driver)
    assert "does not exist" in tracked_driver.errors[0]
    assert tracked_driver.window.isEnabled()
    assert tracked_driver.targets[0].track.visible.all()
    answers.extend([EXPORT, tmp_path / "out.csv"])
    assert try_closing(tracked_driver)
    assert len((tmp_path / "out.csv").read_text().splitlines()) == 61


def test_opening_another_source_requires_confirmation(tracked_driver, answers, sample_video):
    session = tracked_driver.session
    tracked_driver.window.files.open(str(sample_video.path))
    tracked_driver.wait_until_idle()
    assert tracked_driver.session is session
    answers.append(DISCARD)
    tracked_driver.open(sample_video.path)
    assert not tracked_driver.targets


def test_every_format_is_exported_and_the_video_is_never_overwritten(
    tracked_driver, answers, tmp_path, sample_video
):
    formats = {key: value for key, value in FORMATS.items() if value.serialize or key == "video"}
    for action, (key, export_format) in zip(
        tracked_driver.window.commands.exports, formats.items(), strict=True
    ):
        answers.append(tmp_path / f"{key}{export_format.suffix}")
        action.trigger()
        tracked_driver.wait_until_idle()
        assert (tmp_path / f"{key}{export_format.suffix}").stat().st_size > 500
    answers.append(sample_video.path)
    action.trigger()
    tracked_driver.wait_until_idle()
    assert "cannot write" in tracked_driver.errors[0]
    assert try_closing(tracked_driver)


def test_reopened_project_resumes_with_identical_boxes(tracked_driver, answers, tmp_path, create_window):
    complete = tracked_driver.targets[0].track.boxes.copy()
    tracked_driver.drag_on_timeline(30, 59, SHIFT)
    tracked_driver.press("Del")
    answers.extend([SAVE, tmp_path / "work.dcftrack"])
    assert try_closing(tracked_driver)
    driver = create_window()
    driver.open(tmp_path / "work.dcftrack")
    assert driver.targets[0].track.filled.sum() == 30
    assert not driver.state.needs_close_confirmation
    driver.track()
    assert np.array_equal(driver.targets[0].track.boxes, complete)


def test_moved_video_is_relinked_and_mismatch_is_detected(driver, answers, sample_video, tmp_path):
    video = Path(shutil.copy(sample_video.path, tmp_path))
    project = tmp_path / "work.dcftrack"
    driver.open(video)
    driver.draw((*sample_video.first[0], 40, 40))
    answers.append(project)
    driver.press("Ctrl+S")
    driver.wait_until_idle()
    driver.press("Ctrl+W")
    driver.wait_until_idle()
    moved = video.rename(tmp_path / "moved.mp4")
    driver.open(project)
    assert "does not exist" in driver.errors[0]

    answers.extend([write_video(tmp_path / "other.mp4", draw_squares(sample_video.second)), None])
    driver.click_banner_button("Locate Video…")
    driver.wait_until_idle()
    assert not answers
    assert driver.session.clip is None
    answers.append(moved)
    driver.window.commands.relink.trigger()
    driver.wait_until_idle()
    driver.track()
    assert np.abs(driver.targets[0].track.boxes[:, :2] - sample_video.first).max() < 2


@pytest.mark.slow
def test_autosave_is_recovered_after_process_is_killed(create_window, sample_video, tmp_path):
    command = [
        sys.executable,
        Path(__file__).with_name("track_until_killed.py"),
        tmp_path / "state",
        sample_video.path,
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline().strip() == b"autosaved"
            driver = create_window()
            driver.window.autosave.offer_recovery()
            assert not driver.notifications, "a window that is still open has not crashed"
        finally:
            process.kill()
    driver.window.autosave.offer_recovery()
    driver.click_banner_button("Recover")
    driver.wait_until_idle()
    assert np.abs(driver.targets[0].track.boxes[:, :2] - sample_video.first).max() < 2
    assert driver.state.needs_close_confirmation
    driver.window.autosave.save_changes()
    driver.wait_until_idle()
    assert list((tmp_path / "state" / "autosave").glob("*.dcftrack")) == [driver.window.autosave.path]


def test_normal_close_deletes_autosave(tracked_driver, answers):
    tracked_driver.window.autosave.save_changes()
    tracked_driver.wait_until_idle()
    assert tracked_driver.window.autosave.path.exists()
    answers.append(DISCARD)
    assert try_closing(tracked_driver)
    assert not list(tracked_driver.window.autosave.path.parent.iterdir())


def test_corrupt_preferences_are_ignored_and_unwritable_autosave_directory_is_reported_once(
    create_window, sample_video, tmp_path
):
    (tmp_path / "state").mkdir()
    (tmp_path / "state" / "preferences.json").write_text('{"theme": "mauve"')
    (tmp_path / "state" / "autosave").touch()
    driver = create_window()
    driver.open(sample_video.path)
    driver.draw((*sample_video.first[0], 40, 40))
    for _ in range(2):
        driver.window.autosave.save_changes()
        driver.wait_until_idle()
    assert len(driver.errors) == 1
    assert "autosave is not working" in driver.errors[0]
