from dataclasses import replace

import cv2
import numpy as np
import pytest
from PySide6.QtCore import QPointF

from dcftrack.app.gui import theme
from dcftrack.app.media import open_clip
from dcftrack.app.model.target import TrackerChoice
from dcftrack.trackers import Detail, Tracker, create
from support.mjpeg import MjpegServer
from support.videos import draw_squares
from support.window import SHIFT, drag_in_widget


def grab_pixels(widget):
    image = widget.grab().toImage()
    return np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), -1, 4)[..., :3].astype(float)


def track_first_square(driver, sample_video, tracker):
    driver.state.tracker = TrackerChoice(tracker)
    driver.open(sample_video.path)
    driver.draw((*sample_video.first[0], 40, 40))
    driver.track()


def test_panels_on_past_frame_match_api_inspection(driver, sample_video):
    track_first_square(driver, sample_video, "eco-hc")
    driver.go_to(17)
    driver.dock_layout.show_dock(driver.dock_layout.scale)
    driver.wait_until_idle(panels=True)
    driver.dock_layout.show_dock(driver.dock_layout.timing)
    driver.wait_until_idle(panels=True)
    driver.dock_layout.show_dock(driver.dock_layout.confidence)
    driver.wait_until_idle(panels=True)
    tracker = create("eco-hc")
    dock_layout = driver.dock_layout
    with open_clip(sample_video.path) as clip:
        for frame in clip.frames(range(18)):
            tracker.update(frame.image) if frame.index else tracker.init(
                frame.image, driver.targets[0].track.boxes[0]
            )
    view = tracker.inspect()
    assert dock_layout.response.note.text == "frame 17"
    assert np.array_equal(dock_layout.response.arrays["response"], view.response)
    assert np.array_equal(
        dock_layout.filters.arrays[f"{view.filters[0].name} channels"], view.filters[0].channels
    )
    assert np.array_equal(dock_layout.samples.arrays["weights"], view.sample_weights)
    assert len(dock_layout.samples.gallery.groups[0].maps) == len(view.sample_thumbnails)
    assert np.array_equal(dock_layout.scale.arrays["scores"], view.scale_scores)
    assert dock_layout.timing.bars.values.keys() == view.timings.keys()
    assert np.array_equal(dock_layout.confidence.arrays["confidence"], driver.targets[0].track.confidence)


def test_learned_weights_are_plotted_with_their_priors_against_frame_numbers(driver, sample_video):
    driver.state.tracker = TrackerChoice("srdcf-decon")
    driver.open(sample_video.path)
    driver.go_to(45)
    driver.draw((*sample_video.first[45], 40, 40))
    driver.track()
    driver.wait_until_idle(panels=True)
    panel = driver.dock_layout.samples
    assert [name for name, _ in panel.plot.legend.entries] == ["prior", "weight"]
    assert (panel.arrays["frames"].min(), panel.arrays["frames"].max()) == (45, 59)


def test_branches_deep_features_and_the_device_are_shown(driver, sample_video, monkeypatch):
    inspect = Tracker.inspect
    image = np.full((8, 8, 3), 200, np.uint8)

    def inspect_with_deep_features(tracker, details):
        view = inspect(tracker, details)
        tracker.device = "cuda"
        branches = dict.fromkeys(("deep", "shallow"), view.response)
        return replace(
            view,
            branch_responses=branches,
            fusion_weights={"deep": 0.9, "shallow": 0.3},
            feature_image=image,
        )

    monkeypatch.setattr(Tracker, "inspect", inspect_with_deep_features)
    track_first_square(driver, sample_video, "dcf")
    driver.wait_until_idle(panels=True)
    branches = driver.dock_layout.response.gallery.groups[1].maps
    assert [branch.title for branch in branches] == ["deep 75%", "shallow 25%"]
    driver.dock_layout.show_dock(driver.dock_layout.features)
    driver.wait_until_idle(panels=True)
    assert driver.dock_layout.features.gallery.groups[0].maps[1].values is image
    driver.wait_until(lambda: "dcf on CUDA" in driver.window.status.speed.text)


def test_the_heat_map_peaks_on_the_target(tracked_driver, sample_video):
    tracked_driver.go_to(30)
    tracked_driver.state.preferences.trail_frames = 0
    with_heat = grab_pixels(tracked_driver.canvas)
    tracked_driver.press("H")
    change = np.abs(with_heat - grab_pixels(tracked_driver.canvas)).sum(axis=2)
    moments = cv2.moments((change > 60).astype(np.uint8))
    centre = tracked_driver.canvas.viewport.to_widget(*sample_video.first[30] + 20)
    actual = moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]
    assert actual == pytest.approx((centre.x(), centre.y()), abs=2 * tracked_driver.canvas.viewport.scale)


def test_only_details_of_visible_panels_are_requested(tracked_driver):
    controls = tracked_driver.state.controls
    assert controls.details == Detail.RESPONSE | Detail.FILTERS | Detail.SAMPLES
    tracked_driver.press("T")
    tracked_driver.wait_until_idle()
    assert controls.details == Detail.RESPONSE
    tracked_driver.press("H")
    tracked_driver.press("Shift+H")
    assert controls.details is None
    tracked_driver.press("T")
    tracked_driver.wait_until_idle()
    assert controls.details == Detail.RESPONSE | Detail.FILTERS | Detail.SAMPLES


def test_panel_is_saved_as_a_figure_and_as_arrays(tracked_driver, answers, tmp_path):
    tracked_driver.wait_until_idle(panels=True)
    dock_layout = tracked_driver.dock_layout
    answers.extend([tmp_path / "response.svg", tmp_path / "response.npz"])
    dock_layout.saver.save_figure(dock_layout.response, ".svg")
    dock_layout.saver.save_arrays(dock_layout.response)
    tracked_driver.wait_until_idle()
    response = tracked_driver.session.snapshot.inspection.response
    text = (tmp_path / "response.svg").read_text("utf-8")
    assert "(dcf), frame 59" in text and f"peak {response.max():.3g}" in text
    with np.load(tmp_path / "response.npz") as saved:
        assert np.array_equal(saved["response"], response)


def test_maps_keep_their_aspect_ratio_and_a_click_enlarges_one(driver, sample_video):
    driver.state.tracker = TrackerChoice("mosse")
    driver.open(sample_video.path)
    driver.draw((*sample_video.first[0], 20, 60))
    driver.wait_until_idle(panels=True)
    area = driver.session.snapshot.inspection.search_area
    for _, _, cell in driver.dock_layout.response.gallery.iter_cells():
        assert cell.image.width() / cell.image.height() == pytest.approx(area.w / area.h) != 1
    gallery = driver.dock_layout.filters.gallery
    for expected_titles in (["grey #1,"], ["grey", "grey #1,"]):
        position = list(gallery.iter_cells())[-1][2].image.center()
        drag_in_widget(gallery, position, position)
        assert [each.name for _, each, _ in gallery.iter_cells()] == expected_titles


def test_compared_trackers_are_inspected_side_by_side(driver, sample_video, answers):
    driver.open(sample_video.path)
    driver.go_to(50)
    driver.draw((*sample_video.first[50], 40, 40))
    answers.append(["mosse"])
    driver.window.commands.compare.trigger()
    driver.wait_until_idle()
    panel = driver.dock_layout.comparison
    driver.dock_layout.show_dock(panel)
    driver.go_to(54)
    driver.wait_until_idle(panels=True)
    assert [group.title for group in panel.gallery.groups] == [f"{driver.targets[0].name} (dcf)", "mosse"]
    with open_clip(sample_video.path) as clip:
        images = [frame.image for frame in clip.frames(range(50, 55))]
    for group, name in zip(panel.gallery.groups, ("dcf", "mosse"), strict=True):
        tracker = create(name)
        tracker.init(images[0], driver.targets[0].track.boxes[50])
        for image in images[1:]:
            tracker.update(image)
        assert np.array_equal(group.maps[1].values, tracker.inspect().response)


def test_motion_panels_follow_the_playhead_and_the_marked_frames(tracked_driver, sample_video):
    driver, dock_layout = tracked_driver, tracked_driver.dock_layout
    driver.press("Ctrl+2")
    driver.drag_on_timeline(10, 20, SHIFT)
    driver.wait_until_idle(panels=True)
    table = dock_layout.motion.statistics
    x = sample_video.first[:, 0] + 20
    assert table.horizontalHeaderItem(0).text() == "Frames 10–20"
    expected = x[20], x[10:21].max(), x[10:21].mean()
    assert [float(table.item(0, column).text()) for column in (1, 2, 3)] == pytest.approx(expected, abs=1.5)
    view = dock_layout.path.plot.view
    point = view.getViewBox().mapViewToScene(QPointF(*dock_layout.path.arrays["position"][33]))
    drag_in_widget(view.viewport(), *[view.mapFromScene(point).toPointF()] * 2)
    driver.wait_until_idle()
    assert sample_video.first[driver.session.frame_index] == pytest.approx(sample_video.first[33], abs=2)


def test_plot_click_seeks_to_frame(tracked_driver):
    tracked_driver.wait_until_idle(panels=True)
    view = tracked_driver.dock_layout.confidence.plot.view
    at = view.mapFromScene(view.getViewBox().mapViewToScene(view.getViewBox().viewRect().center())).toPointF()
    drag_in_widget(view.viewport(), at, at)
    tracked_driver.wait_until_idle()
    assert tracked_driver.session.frame_index in (29, 30)


def test_theme_applies_to_every_panel(tracked_driver):
    tracked_driver.dock_layout.choose_layout("Inspect")
    for mode, is_light in (("light", True), ("dark", False)):
        theme.apply_theme(mode, tracked_driver.window)
        tracked_driver.window.bridge.schedule_refresh()
        tracked_driver.wait_until_idle(panels=True)
        for widget in (
            tracked_driver.dock_layout.timeline,
            tracked_driver.dock_layout.confidence,
            tracked_driver.dock_layout.timing,
            tracked_driver.dock_layout.tracker,
        ):
            assert (np.median(grab_pixels(widget)) > 128) == is_light


def test_live_panels_state_the_delay_and_do_not_offer_to_seek(driver):
    dock_layout = driver.dock_layout
    with MjpegServer(list(draw_squares([(60, 60)])), 60) as server:
        driver.open(server.url)
        dock_layout.choose_layout("Inspect")
        driver.draw((60, 60, 40, 40))
        driver.wait_until(lambda: dock_layout.timing.figure and len(dock_layout.timing.bars.headings) == 2)
        driver.wait_until(lambda: dock_layout.confidence.figure)
        assert dock_layout.timing.bars.headings[1].endswith(" ms from capture to box")
        assert "seek" not in dock_layout.confidence.explanation_label.text()
        dock_layout.show_dock(dock_layout.motion)
        driver.wait_until(lambda: dock_layout.motion.figure)
        driver.wait_until(lambda: dock_layout.motion.statistics.item(0, 1).text() == "80")
