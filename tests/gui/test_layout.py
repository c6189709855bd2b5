import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QPlainTextEdit

from dcftrack.app.gui import banner
from dcftrack.app.gui.layouts import LAYOUTS
from dcftrack.app.gui.notifications import Notification
from dcftrack.app.model.target import TrackerChoice
from support.window import LEFT, SHIFT


@pytest.fixture
def laptop_driver(driver, sample_video):
    driver.state.tracker = TrackerChoice("mosse")
    driver.window.resize(1366, 768)
    driver.open(sample_video.path)
    driver.draw((*sample_video.first[0], 40, 40))
    driver.wait_until_idle(panels=True)
    return driver


def get_window_rect(widget):
    return widget.rect().translated(widget.mapTo(widget.window(), widget.rect().topLeft()))


def get_visible_titles(driver):
    return {panel.title for panel in driver.dock_layout.panels if not panel.visibleRegion().isEmpty()}


def test_the_image_is_large_and_stays_still_and_layouts_are_remembered(
    laptop_driver, create_window, sample_video
):
    driver, dock_layout = laptop_driver, laptop_driver.dock_layout
    for areas in LAYOUTS.values():
        titles = [title for area in areas for group in area.groups for title in group.visible + group.hidden]
        assert sorted(titles) == sorted(dock.objectName() for dock in dock_layout.docks.values())
    assert get_visible_titles(driver) == {"Response", "Filters", "Samples", "Confidence"}
    rect = get_window_rect(driver.canvas)
    assert rect.width() > 750 and rect.height() > 500
    for index in range(5):
        driver.draw((10 + 45 * index, 190, 30, 30), SHIFT)
    driver.wait_until_idle(panels=True)
    assert len(driver.targets) == 6 and get_window_rect(driver.canvas) == rect

    QTest.mouseClick(dock_layout.maximise_buttons[dock_layout.filters], LEFT)
    driver.wait_until_idle(panels=True)
    assert get_visible_titles(driver) == {"Filters"} and dock_layout.filters.width() == 1366
    driver.press("Right")
    assert driver.session.position == 1
    dock_layout.docks[dock_layout.filters].close()
    driver.wait_until(driver.canvas.isVisible)
    driver.wait_until_idle(panels=True)
    assert get_window_rect(driver.canvas) == rect

    dock_layout.docks[dock_layout.samples].close()
    driver.press("Ctrl+2")
    driver.wait_until_idle(panels=True)
    assert get_visible_titles(driver) == {"Motion", "Path"}
    assert dock_layout.motion.plot.view.height() > 200 and driver.canvas.width() > 650
    driver.state.preferences.layout = dock_layout.persistent_layout
    driver.state.preferences.save(driver.window._directory)

    reopened = create_window()
    reopened.open(sample_video.path)
    assert get_visible_titles(reopened) == {"Motion", "Path"}
    reopened.dock_layout.choose_layout("Track")
    reopened.wait_until_idle()
    assert get_visible_titles(reopened) == {"Response", "Filters", "Confidence"}


def test_messages_expire_one_at_a_time_beside_the_image_and_errors_are_kept(laptop_driver, monkeypatch):
    driver, window = laptop_driver, laptop_driver.window
    for name in ("MESSAGE_TIMEOUT_MS", "LONG_TIMEOUT_MS", "TIMEOUT_MS_PER_CHARACTER"):
        monkeypatch.setattr(banner, name, 1)
    question = Notification("no weights", True, (("Use eco-hc", lambda: None),))
    window.notifications.show_notification(question)
    window.notifications.show_error(ValueError("the disk is full"))
    window.notifications.show_message("saved")
    (visible,) = [each for each in window.banners.shown if each.isVisible()]
    assert visible.notification.text == "saved"
    assert not get_window_rect(visible).intersects(get_window_rect(driver.canvas))
    driver.wait_until(lambda: len(window.banners.shown) == 1)
    assert window.banners.shown[0].notification == question and window.banners.shown[0].isVisible()
    button = driver.dock_layout.unread_errors
    assert button.isVisible() and button.text() == "1 error"
    QTest.mouseClick(button, LEFT)
    assert "Error: The disk is full." in window.findChild(QPlainTextEdit).toPlainText()
    assert not button.isVisible()
