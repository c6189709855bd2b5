import numpy as np
import pytest

from support.videos import draw_squares, write_video


def test_a_reopened_project_plots_and_exports_the_times_of_the_distinct_frames(driver, answers, tmp_path):
    times = (np.arange(20) * 24 // 30) / 24
    corners = [(20, 10 + 200 * time**2 + 80 * time) for time in times]
    driver.open(write_video(tmp_path / "fall.mp4", draw_squares(corners, size=(100, 200))))
    driver.draw((*corners[0], 40, 40))
    driver.track()
    answers.extend([tmp_path / "fall.dcftrack", tmp_path / "fall.csv"])
    driver.press("Ctrl+S")
    driver.wait_until_idle()
    driver.open(tmp_path / "fall.dcftrack")
    driver.press("Ctrl+E")
    driver.wait_until_idle()
    assert "repeats 1 of every 5 frames" in driver.notifications[-1].text
    np.testing.assert_allclose(
        np.loadtxt(tmp_path / "fall.csv", delimiter=",", skiprows=1, usecols=1), times, atol=1e-6
    )
    panel = driver.dock_layout.motion
    driver.dock_layout.show_dock(panel)
    driver.wait_until_idle(panels=True)
    assert np.median(panel.arrays["acceleration"][:, 1]) == pytest.approx(-400, rel=0.01)
    np.testing.assert_allclose(panel.chart.frame_x, times)
