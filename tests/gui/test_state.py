"""The signals of AppState, and the widgets that depend on them."""

from collections import Counter

from PySide6.QtCore import QEvent, QObject

from dcftrack.app.gui.closed_documents import ClosedDocuments
from dcftrack.app.gui.state import AppState


def count_signals(state):
    counts = Counter()
    for name in vars(AppState):
        if name.endswith("_changed"):
            getattr(state, name).connect(lambda name=name: counts.update([name]))
    return counts


class PaintCounter(QObject):
    count = 0

    def eventFilter(self, watched, event):
        self.count += event.type() == QEvent.Type.Paint
        return False


def test_refresh_without_change_emits_no_signal_and_paints_nothing(tracked_driver):
    driver = tracked_driver
    driver.wait_until_idle(panels=True)
    driver.window.bridge.schedule_refresh()
    driver.wait_until_idle(panels=True)
    counts = count_signals(driver.state)
    paint_counter = PaintCounter()
    driver.canvas.installEventFilter(paint_counter)
    driver.window.bridge.schedule_refresh()
    driver.wait_until_idle(panels=True)
    assert not counts
    assert paint_counter.count == 0
    driver.press("N")
    driver.wait_until_idle(panels=True)
    assert counts == {"tool_changed": 1}
    assert paint_counter.count == 1


def test_playback_emits_no_signal_for_menus_or_forms_per_frame(driver, sample_video):
    driver.open(sample_video.path)
    driver.draw((*sample_video.first[0], 40, 40))
    driver.wait_until_idle()
    counts = count_signals(driver.state)
    driver.track()
    assert counts["frame_changed"] and counts["rows_changed"]
    assert counts["playback_changed"] == 2
    assert counts["history_changed"] == 1
    assert not counts.keys() & {"settings_changed", "selection_changed", "tool_changed", "options_changed"}


def test_rejected_input_restores_displayed_value(tracked_driver):
    layout = tracked_driver.dock_layout
    layout.show_dock(layout.measure)
    tracked_driver.type(layout.measure.frame_step, "0")
    tracked_driver.go_to(1000)
    layout.targets.topLevelItem(0).setText(0, "")
    tracked_driver.wait_until_idle()
    assert layout.measure.frame_step.text() == "1"
    assert layout.transport.frame.text() == "59"
    assert layout.targets.topLevelItem(0).text(0) == "Target 1"


def test_discarded_projects_leave_no_journal(tracked_driver, tmp_path):
    autosave = tracked_driver.window.autosave
    autosave.save_changes()
    tracked_driver.wait_until_idle()
    store = ClosedDocuments(tmp_path / "closed")
    closed_path = store.add_document(tracked_driver.session.document, None)
    for path in (autosave.path, closed_path):
        path.with_name(f"{path.name}-journal").touch()
    autosave.close()
    store.delete_document(closed_path)
    assert not [*autosave.path.parent.iterdir(), *closed_path.parent.iterdir()]
