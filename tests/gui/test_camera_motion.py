"""Camera-motion compensation in the window, on a rendered pan with known transforms."""

from threading import Event
from types import SimpleNamespace

import numpy as np
import pytest

from dcftrack.app.formats import Measurement
from dcftrack.app.gui import theme
from dcftrack.app.gui.commands import camera_motion
from dcftrack.app.gui.viewer.timeline import RULER_HEIGHT_PX
from support.camera_scenes import Wall, create_shaky_pan, project_points
from support.videos import generate_texture, write_video

SIZE = 400, 240
FRAME_COUNT = 24
BLANK_FRAME = 21
MARKER_CENTRE = 220, 120


@pytest.fixture(scope="module")
def pan(tmp_path_factory):
    """A static marker on a wall, with one blank frame."""
    transforms = create_shaky_pan(SIZE, np.linspace(0, 10, FRAME_COUNT), shake=0.2)
    wall = Wall(SIZE)
    images = [wall.render_view(transform, [MARKER_CENTRE]) for transform in transforms]
    images[BLANK_FRAME][:] = 128
    return SimpleNamespace(
        path=write_video(tmp_path_factory.mktemp("video") / "pan.mp4", images),
        map_to_frame=lambda frame, points: project_points(np.linalg.inv(transforms[frame]), points),
    )


def test_shapes_from_any_frame_and_later_rows_are_in_scene_coordinates(driver, answers, pan):
    actions = driver.window.commands
    driver.open(pan.path)
    driver.go_to(15)
    answers.extend([(2.0, "m"), "before", "after"])
    driver.press("C")
    driver.drag(*pan.map_to_frame(15, [(120, 200), (320, 200)]))
    driver.click(*pan.map_to_frame(15, [(120, 200)]))
    actions.add_circle.trigger()
    driver.drag(*pan.map_to_frame(15, [(200, 100), (200, 130)]))
    driver.go_to(5)
    uncompensated = driver.session.document.settings
    actions.compensate_camera.trigger()
    driver.wait_until_idle()
    driver.press("Ctrl+Z")
    assert driver.session.document.settings == uncompensated
    assert not actions.compensate_camera.isChecked()
    driver.press("Ctrl+Shift+Z")
    driver.go_to(18)
    actions.add_circle.trigger()
    driver.drag(*pan.map_to_frame(18, [(200, 100), (200, 130)]))
    for zone in driver.session.document.settings.zones:
        assert (*zone.points[0], zone.radius) == pytest.approx((200, 100, 30), abs=0.7)

    driver.press("Esc")
    driver.go_to(0)
    driver.draw((MARKER_CENTRE[0] - 14, MARKER_CENTRE[1] - 14, 28, 28))
    driver.track()
    measurement = Measurement.from_document(driver.session.document)
    _, points = measurement.locate_scene_points(measurement.trajectories[0], np.arange(BLANK_FRAME))
    assert np.abs(measurement.calibration.transform_points(points) - (1.0, 0.8)).max() < 0.02

    lost_colour = theme.get_colours().lost
    timeline = driver.dock_layout.timeline
    image = timeline.grab().toImage()
    colours = [
        image.pixelColor(round(timeline.get_frame_x(frame + 0.3)), RULER_HEIGHT_PX - 4).name()
        for frame in range(FRAME_COUNT)
    ]
    assert [frame for frame, colour in enumerate(colours) if colour == lost_colour] == [BLANK_FRAME]
    driver.go_to(BLANK_FRAME)
    rect = driver.canvas.viewport.image_rect
    border = driver.canvas.grab().toImage().pixelColor(round(rect.left() + 2), round(rect.center().y()))
    assert border.name() == lost_colour
    driver.press("Shift+C")
    driver.click((100, 100))
    assert driver.errors == [f"the camera motion is unknown at this position of frame {BLANK_FRAME}"]


def test_estimate_is_repeated_after_a_large_target_is_tracked(driver, tmp_path):
    transforms = create_shaky_pan(SIZE, np.linspace(0, 4, 10), shake=0)
    images = list(map(Wall(SIZE).render_view, transforms))
    for image in images:  # The camera follows this target.
        image[30:210, 110:290] = generate_texture(180, 180, 5)
    driver.open(write_video(tmp_path / "follow.mp4", images))

    def measure_error():
        transform = driver.session.document.settings.camera_motion.get_transform(9)
        return np.abs(
            project_points(transform, [(200, 120)]) - project_points(transforms[9], [(200, 120)])
        ).max()

    driver.window.commands.compensate_camera.trigger()
    driver.wait_until_idle()
    assert measure_error() > 20
    driver.draw((110, 30, 180, 180))
    driver.track()
    driver.wait_until(lambda: measure_error() < 1)
    assert driver.session.history.undo_label == "Tracking"


@pytest.mark.parametrize("method", ["button", "switch", "open"])
def test_cancelled_estimate_changes_nothing(driver, pan, sample_video, monkeypatch, method):
    may_start = Event()
    estimate = camera_motion.estimate_camera_motion
    monkeypatch.setattr(
        camera_motion, "estimate_camera_motion", lambda *arguments: may_start.wait() and estimate(*arguments)
    )
    driver.open(pan.path)
    switch = driver.dock_layout.measure.camera_motion
    switch.click()
    assert switch.isChecked()
    if method == "open":
        driver.open(sample_video.path)
    else:
        (switch if method == "switch" else driver.window.status.cancel).click()
    may_start.set()
    driver.wait_until_idle()
    assert not switch.isChecked() and driver.session.history.undo_label is None and not driver.errors
