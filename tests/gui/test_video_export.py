import threading

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from dcftrack.app.effects.hiding import HidingEffect
from dcftrack.app.gui import dialogs
from dcftrack.app.gui.dialogs import choose_video_options
from dcftrack.app.gui.video_export_dialog import VideoExportDialog
from dcftrack.app.media import open_clip
from support.window import SHIFT


@pytest.fixture
def run_export(tracked_driver, monkeypatch):
    """Export a video. `interact(dialog, wait_for_preview)` returns whether to accept the dialog."""

    def run(interact):
        def execute_dialog(dialog):
            def wait_for_preview():
                renderer = dialog.renderer
                tracked_driver.wait_until(
                    lambda: renderer.is_idle and dialog.displayed is renderer.latest and not dialog.is_playing
                )
                return dialog.displayed

            dialog.show()
            is_accepted = interact(dialog, wait_for_preview)
            dialog.done(is_accepted)
            return is_accepted

        monkeypatch.setattr(dialogs, "choose_video_options", choose_video_options)
        monkeypatch.setattr(VideoExportDialog, "exec", execute_dialog)
        tracked_driver.window.save_commands.export("video")
        tracked_driver.wait_until_idle()

    return run


def test_the_export_matches_the_preview_and_lists_uncovered_frames(
    tracked_driver, run_export, answers, tmp_path, monkeypatch
):
    threads = set()
    apply = HidingEffect.apply
    monkeypatch.setattr(
        HidingEffect, "apply", lambda *arguments: threads.add(threading.current_thread()) or apply(*arguments)
    )
    previews = []

    def interact(dialog, wait_for_preview):
        assert (dialog.form.first_frame.value(), dialog.form.last_frame.value()) == (50, 59)
        dialog.form.first_frame.setValue(45)
        dialog.form.effect.setCurrentText("Pixelate")
        dialog.form.fields["strength"].setValue(2)
        assert not dialog.form.fields["zoom"].isVisible()
        dialog.slider.setValue(47)
        previews.append(wait_for_preview())
        assert dialog.notes.toPlainText().endswith(": 50-59.")
        QTest.mouseClick(dialog.play_button, Qt.MouseButton.LeftButton)
        assert wait_for_preview().index == dialog.slider.value() == 59
        return True

    tracked_driver.drag_on_timeline(50, 59, SHIFT)
    tracked_driver.press("Del")
    tracked_driver.session.marked_range = range(50, 60)
    answers.append(tmp_path / "out.mov")
    run_export(interact)
    with open_clip(tmp_path / "out.mov") as clip:
        assert len(clip) == 15
        exported = clip.read(2).image.astype(int)
    x, y = tracked_driver.targets[0].track.boxes[47, :2].astype(int)
    target = np.s_[y : y + 40, x : x + 40]
    assert np.abs(exported - previews[0].image)[target].mean() < 4
    assert np.abs(exported - tracked_driver.session.clip.read(47).image)[target].mean() > 20
    assert threads and threading.main_thread() not in threads
    assert "may not be hidden on 10 frames" in tracked_driver.notifications[-1].text


def test_the_trail_follows_the_view_and_an_empty_selection_cannot_be_exported(
    tracked_driver, run_export, answers, tmp_path
):
    def interact(dialog, wait_for_preview):
        assert dialog.form.get_options().trail_frames == 30
        dialog.form.effect.setCurrentText("Follow")
        assert wait_for_preview().output_size == (136, 240)
        dialog.form.targets.item(0).setCheckState(Qt.CheckState.Unchecked)
        wait_for_preview()
        assert not dialog.export_button.isEnabled() and "selected target" in dialog.notes.toPlainText()
        return False

    tracked_driver.state.preferences.trail_frames = 30
    answers.append(tmp_path / "out.mp4")
    run_export(interact)
    assert not (tmp_path / "out.mp4").exists()
