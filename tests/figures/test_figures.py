import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from scipy.optimize import curve_fit

from dcftrack.app.analysis.calibration import Calibration
from dcftrack.app.analysis.measures import Measure, MeasureKind
from dcftrack.app.analysis.plane import Plane
from dcftrack.app.analysis.zones import Zone
from dcftrack.app.figures.content import Bars, FigureData, format_number
from dcftrack.app.figures.internals import Internals, extract_patch
from dcftrack.app.figures.motion import MotionCharts, PlotOptions, Quantity
from dcftrack.app.figures.report import write_report
from dcftrack.app.figures.single import write_figure
from dcftrack.app.figures.totals import create_occupancy_map, create_summary_table
from dcftrack.app.formats import FormatError, Measurement, Trajectory
from dcftrack.app.media import Frame
from dcftrack.app.model.camera import CameraMotion
from dcftrack.trackers import Box, Inspection, Result, State
from support.tracks import make_track_from_centres

TIMES = np.arange(90) / 60
THROW = np.column_stack([1 + 2 * TIMES, 1 + 7 * TIMES - 9.81 / 2 * TIMES**2])
"""In metres."""
NAMES = ("$x^$ & <b>", "_knee", "c")


def make_measurement(*paths, lost=(), **fields):
    """The paths are in metres, at 100 pixels each."""
    trajectories = [
        Trajectory(name, make_track_from_centres(path * (100, -100) + (0, 480), lost), "#22c573")
        for name, path in zip(NAMES, paths, strict=False)
    ]
    return Measurement(
        trajectories, TIMES, (640, 480), "$1 or $2.mp4", Calibration(0.01, "m", (0, 480)), **fields
    )


def parse_estimates(note):
    pairs = re.findall(r"(-?[\d.]+)\s±\s([\d.]+)", note.replace("−", "-"))
    return np.array(pairs, float)


def read_svg_texts(path):
    return [
        element.text.strip() for element in ElementTree.parse(path).iterfind(".//{*}text") if element.text
    ]


def test_a_squat_gives_its_peak_mean_and_range_over_the_marked_frames():
    height = 1 + 0.95 / np.pi * np.cos(np.pi * TIMES)
    charts = MotionCharts(
        make_measurement(np.column_stack([np.ones(90), height]), smoothing=0, lost=[70]), [0]
    )
    chart = charts.create_time_chart(Quantity.VELOCITY, PlotOptions("y", marked=range(15, 46)))
    mean = np.mean(-0.95 * np.sin(np.pi * TIMES[15:46]))
    assert chart.statistics.rows == [["y", "−0.95", f"−{-mean:.3f}", "−0.95 to −0.671"]]
    assert chart.series[0].get_point(80) == pytest.approx(
        (80 / 60, -0.95 * np.sin(np.pi * 80 / 60)), rel=1e-3
    )
    assert chart.series[0].get_point(70) is None


@pytest.mark.parametrize(
    ("quantity", "degree"), [(Quantity.POSITION, 2), (Quantity.VELOCITY, 1)], ids=["position", "velocity"]
)
def test_a_fit_gives_the_acceleration_and_standard_error_of_scipy(quantity, degree):
    path = THROW + np.random.default_rng(1).normal(0, 0.01, THROW.shape)
    chart = MotionCharts(make_measurement(path), [0]).create_time_chart(
        quantity, PlotOptions("y", degree, range(10, 70))
    )
    values, covariance = curve_fit(lambda t, a, v, y: a * t**2 / 2 + v * t + y, TIMES[10:70], path[10:70, 1])
    assert "acceleration" in chart.notes[0].partition("±")[0]
    assert parse_estimates(chart.notes[0])[0] == pytest.approx((values[0], covariance[0, 0] ** 0.5), abs=6e-4)


def test_the_path_is_fitted_in_a_plane_and_without_the_cameras_motion():
    shifts = np.column_stack([3 * np.arange(90), 5 * np.sin(np.arange(90))])
    transforms = {frame: np.array([(1, 0, x), (0, 1, y), (0, 0, 1)]) for frame, (x, y) in enumerate(shifts)}
    plane = Plane(((50, 450), (600, 420), (520, 60), (120, 40)), (5, 4))
    homogeneous = np.column_stack([THROW, np.ones(90)]) @ plane.homography.T
    track = make_track_from_centres(homogeneous[:, :2] / homogeneous[:, 2:] - shifts)
    measurement = Measurement(
        [Trajectory("ball", track, "#22c573")],
        TIMES,
        (640, 480),
        calibration=Calibration.from_plane(plane, "m"),
        camera_motion=CameraMotion.from_transforms(transforms),
    )
    chart = MotionCharts(measurement, [0]).create_path_chart(PlotOptions(fit_degree=2))
    np.testing.assert_allclose(np.column_stack([chart.series[0].x, chart.series[0].y]), THROW, atol=1e-4)
    assert parse_estimates(chart.notes[0])[:, 0] == pytest.approx((1, 3.5, -9.81 / 8), abs=1e-4)


def test_a_vertical_path_and_a_lost_target_have_no_fit():
    for lost in ((), range(90)):
        charts = MotionCharts(make_measurement(THROW * (0, 1), lost=lost), [0])
        assert "too few" in charts.create_path_chart(PlotOptions(fit_degree=2)).notes[0]
    assert "too few" in charts.create_time_chart(Quantity.POSITION, PlotOptions(fit_degree=1)).notes[0]


def test_angles_and_distances_are_plotted_with_their_rates():
    vertex = np.full((90, 2), 2.0)
    angles = np.radians(20 + 60 * TIMES)
    arm = vertex + (1 + 0.5 * TIMES)[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    measures = Measure(MeasureKind.ANGLE, (0, 1, 2)), Measure(MeasureKind.DISTANCE, (0, 1))
    charts = MotionCharts(make_measurement(arm, vertex, vertex + np.array([1, 0]), measures=measures), [])
    for quantity, label, expected in (
        (Quantity.ANGLE, "Angle (°)", 80),
        (Quantity.ANGULAR_VELOCITY, "Angular velocity (°/s)", 60),
        (Quantity.DISTANCE, "Distance (m)", 1.5),
        (Quantity.DISTANCE_RATE, "Distance rate (m/s)", 0.5),
    ):
        chart = charts.create_time_chart(quantity, PlotOptions())
        assert (chart.y_label, chart.series[0].get_point(60)) == (
            label,
            pytest.approx((1, expected), rel=1e-3),
        )


def test_the_summary_and_the_occupancy_agree_on_the_time_in_a_zone():
    measurement = make_measurement(THROW + 0.001, zones=[Zone("left", ((0, 0), (200, 480)))])
    rows = dict(
        create_summary_table(measurement, [measurement.compute_summary(measurement.trajectories[0])]).rows
    )
    assert (rows["left: time (s)"], rows["left: entries"], rows["Lost (s)"]) == ("0.5", "1", "0")
    occupancy = create_occupancy_map(measurement, [0])
    assert occupancy.area == (0, 0, 640, 480) and occupancy.values[:, :20].sum() == pytest.approx(0.5)


def test_a_weak_response_is_as_bright_as_a_strong_one():
    response = np.zeros((8, 8))
    response[3, 4] = 0.04
    inspection = Inspection(Box(0, 0, 70, 262), response=response)
    (group,) = Internals(inspection, Result(Box(9, 9, 5, 5), 0.1, State.LOST), "red").create_response_maps()
    scale = group.maps[1].scale
    assert scale.high == 0.04 and scale.render(response)[3, 4].mean() > 200


def test_the_input_patch_is_the_search_region():
    image = np.random.default_rng(0).integers(0, 255, (60, 80, 3), np.uint8)
    patch = extract_patch(image, Box(-2, 10, 30, 20))
    assert np.array_equal(patch, np.pad(image[10:30, :28], ((0, 0), (2, 0), (0, 0)), "edge"))


def test_numbers_keep_their_integer_digits():
    numbers = -0.0, 0.95, -0.000031, 999.7, 123456.7, np.nan
    assert list(map(format_number, numbers)) == ["0", "0.95", "−3.1e−5", "1000", "123457", "–"]


def test_a_figure_has_units_a_legend_and_names_as_typed(tmp_path):
    chart = MotionCharts(make_measurement(THROW, THROW + 1), [0, 1]).create_time_chart(
        Quantity.SPEED, PlotOptions()
    )
    write_figure(
        FigureData(replace(chart, statistics=None), "a (kcf)"), "Motion", "$1 or $2", tmp_path / "a.svg"
    )
    expected = {"Motion: a (kcf)", "$1 or $2", "Time (s)", "Speed (m/s)", *NAMES[:2]}
    assert expected <= set(read_svg_texts(tmp_path / "a.svg"))


def test_the_suffix_chooses_the_format(tmp_path):
    data = FigureData(Bars("Time (ms)", {"detect": 1.0}), "kcf")
    for name in ("a.PNG", "a.pdf"):
        write_figure(data, "Timing", "", tmp_path / name)
    with Image.open(tmp_path / "a.PNG") as image:
        assert (image.format, image.width) == ("PNG", 1400)
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")
    with pytest.raises(FormatError, match=r"one of \.png, \.svg, \.pdf"):
        write_figure(data, "Timing", "", tmp_path / "a.jpg")


def test_the_report_has_a_frame_the_plots_and_the_numbers(tmp_path):
    measurement = make_measurement(THROW, zones=[Zone("$left$", ((0, 0), (199, 480)))])
    write_report(measurement, tmp_path / "a.svg", ["kcf"], Frame(30, 0.5, np.zeros((480, 640), np.uint8)))
    expected = {
        "$1 or $2.mp4",
        f"{NAMES[0]} (kcf)",
        "Frame 30, at 0.500 s",
        "x (m)",
        "Speed (m/s)",
        "Occupancy",
    }
    assert expected | {"$left$: time (s)", "0.5"} <= set(read_svg_texts(tmp_path / "a.svg"))
