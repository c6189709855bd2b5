import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest

from dcftrack.app.gui.viewer import point_cache
from dcftrack.app.model.points import PointLocator
from support.turning import WITHOUT_MASKS, TurningScene, register_threshold_tracker
from support.videos import write_video
from support.window import LEFT

SCENE = TurningScene("bar", 30 + 9 * np.arange(40))


@pytest.fixture
def bar_driver(monkeypatch, create_window, tmp_path):
    """A window with a box on the first frame of the bar, and the Mask panel visible."""
    register_threshold_tracker(monkeypatch)
    driver = create_window()
    driver.state.tracker = WITHOUT_MASKS
    driver.open(write_video(tmp_path / "bar.mp4", SCENE.images))
    driver.draw(SCENE.get_box(0))
    driver.dock_layout.show_dock(driver.dock_layout.mask_panel)
    driver.wait_until_idle(panels=True)
    return driver


def enable_masks(driver):
    checkbox = driver.dock_layout.tracker.editors["masks"]
    QTest.mouseClick(checkbox, LEFT, pos=QPoint(6, checkbox.height() // 2))
    driver.wait_until_idle(panels=True)


def is_tinted(driver, frame):
    """Whether the canvas is green on the bar, opposite to its marker."""
    point = driver.canvas.viewport.to_widget(*(2 * SCENE.centres[frame] - SCENE.markers[frame]))
    colour = driver.canvas.grab().toImage().pixelColor(point.toPoint())
    return colour.green() - colour.red() > 30


def test_masks_are_enabled_drawn_hidden_and_exported(bar_driver, answers, tmp_path):
    driver, panel = bar_driver, bar_driver.dock_layout.mask_panel
    assert "Tick Masks" in panel.message.text() and not is_tinted(driver, 0)
    enable_masks(driver)
    assert is_tinted(driver, 0)
    driver.track()
    driver.go_to(17)
    driver.wait_until_idle(panels=True)
    box = SCENE.get_box(17)
    rect = next(panel.gallery.iter_cells())[2].image
    assert rect.width() / rect.height() == pytest.approx(box.w / box.h, rel=0.05)
    assert panel.arrays["mask_probability"][32, 32] > 0.9
    assert is_tinted(driver, 17)
    driver.canvas.setFocus()
    driver.press("M")
    assert not is_tinted(driver, 17)
    with_rotated_box = driver.canvas.grab().toImage()
    driver.press("Shift+M")
    assert driver.canvas.grab().toImage() != with_rotated_box
    answers.append(tmp_path / "bar.csv")
    driver.press("Ctrl+E")
    driver.wait_until_idle()
    np.testing.assert_allclose(pd.read_csv(tmp_path / "bar.csv").heading, SCENE.angles, atol=2)


def test_a_clicked_point_turns_and_is_not_recomputed_on_each_frame(bar_driver, monkeypatch):
    driver = bar_driver
    locators = []
    monkeypatch.setattr(
        point_cache,
        "PointLocator",
        lambda *arguments: locators.append(PointLocator(*arguments)) or locators[-1],
    )
    driver.press("P")
    driver.click(SCENE.markers[0])
    driver.press("Space")
    driver.wait_until_idle()
    driver.canvas.grab()
    assert len(locators) <= 3
    np.testing.assert_allclose(locators[-1].locate_points(np.arange(40)), SCENE.markers, atol=1.5)
