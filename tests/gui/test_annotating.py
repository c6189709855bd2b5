"""Importing tracks, labelling them and exporting a training set in the window."""

from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from dcftrack.app.gui.dataset_dialog import DatasetDialog
from dcftrack.app.model.labels import share_label


def test_imported_tracks_become_a_training_set(driver, answers, sample_video, tmp_path, monkeypatch):
    lines = [
        f"{frame},{number},11,21,32,48"
        for frame in range(1, 11)
        for number in (1, 2)
        if (frame, number) != (4, 2)
    ]
    (tmp_path / "tracks.txt").write_text("\n".join(lines))
    driver.open(sample_video.path)
    answers.append(tmp_path / "tracks.txt")
    driver.window.commands.import_tracks.trigger()
    driver.wait_until_idle()
    driver.dock_layout.targets.setFocus()
    driver.press("Shift+F2")
    QTest.keyClicks(QApplication.focusWidget(), "mouse\r")
    driver.wait_until_idle()
    assert [(target.name, target.label) for target in driver.targets] == [
        ("Target 1", "mouse"),
        ("Target 2", ""),
    ]
    driver.session.edit(share_label, driver.targets[0])

    def choose_options(dialog):
        dialog.format_box.setCurrentText("DAVIS masks")
        assert not dialog.export_button.isEnabled() and "needs masks" in dialog.counts.text()
        dialog.format_box.setCurrentText("YOLO boxes")
        dialog.frame_interval.setValue(3)
        assert "has 3 frames. 1 is left out" in dialog.counts.text()
        return True

    monkeypatch.setattr(DatasetDialog, "exec", choose_options)
    answers.append(tmp_path)
    driver.window.commands.export_dataset.trigger()
    driver.wait_until_idle()
    paths = sorted((tmp_path / "squares-yolo/labels/train").iterdir())
    assert [path.stem[-1] for path in paths] == ["0", "6", "9"]
    assert paths[0].read_text() == "0 0.081250 0.183333 0.100000 0.200000\n" * 2
    assert not driver.errors
