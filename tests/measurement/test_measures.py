import io

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import curve_fit

from dcftrack.app.analysis.calibration import Calibration
from dcftrack.app.analysis.measures import Measure, MeasureKind
from dcftrack.app.analysis.plane import Plane
from dcftrack.app.analysis.statistics import compute_statistics, fit_polynomial
from dcftrack.app.formats import FORMATS, Measurement, Trajectory
from dcftrack.app.model.camera import CameraMotion
from dcftrack.app.model.masks import MOMENTS_COLUMN, ROTATED_BOX_COLUMN
from dcftrack.trackers.progress import ignore_progress
from support.camera_scenes import create_camera_transform, project_points
from support.tracks import make_track_from_centres

TIMES = np.arange(60) / 30
SIZE = 640, 480


def project_tilted_plane(points):
    """A pinhole camera's image of (..., 2) metres on a plane that is 3 m away and tilted by 45 degrees."""
    x, y = np.moveaxis(np.array(points, float), -1, 0)
    depth = 3 + y * np.sin(np.pi / 4)
    return np.stack([320 + 600 * (x - 1) / depth, 380 - 600 * y * np.cos(np.pi / 4) / depth], axis=-1)


PLANE = Plane(tuple(map(tuple, project_tilted_plane([(0, 0), (2, 0), (2, 1.5), (0, 1.5)]))), (2, 1.5))


def create_measurement(paths, lost=(), **fields):
    trajectories = [
        Trajectory(name, make_track_from_centres(np.broadcast_to(path, (60, 2)), lost), "#000000")
        for name, path in paths.items()
    ]
    return Measurement(trajectories, TIMES, SIZE, **fields)


def export_table(measurement):
    return pd.read_csv(io.BytesIO(b"".join(FORMATS["csv"].serialize(measurement, ignore_progress))))


def create_arm(degrees):
    return np.column_stack([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])


def test_angles_and_distances_are_in_the_plane_and_on_the_documented_rows():
    degrees = 40 + 50 * TIMES
    knee = np.array([1, 0.5])
    paths = {"left hip": knee + 0.5 * create_arm(degrees), "knee_1": knee, "ankle": (1.6, 0.5)}
    measurement = create_measurement(
        {name: project_tilted_plane(path) for name, path in paths.items()},
        lost=[20],
        calibration=Calibration.from_plane(PLANE, "m"),
        measures=[
            Measure(MeasureKind.ANGLE, (0, 1, 2)),
            Measure(MeasureKind.ANGLE, (0, 1)),
            Measure(MeasureKind.DISTANCE, (0, 2)),
        ],
    )
    table = export_table(measurement)
    hip_rows, knee_rows = (table[table.target == name] for name in ("left hip", "knee_1"))
    degrees[20] = np.nan
    distances = np.sqrt(0.61 - 0.6 * np.cos(np.radians(degrees)))
    np.testing.assert_allclose(knee_rows["angle_left hip_knee_1_ankle"], degrees, atol=1e-4)
    np.testing.assert_allclose(knee_rows["angle_left hip_knee_1_ankle_rate"], 50 + 0 * degrees, atol=1e-3)
    np.testing.assert_allclose(knee_rows["angle_left hip_knee_1"], degrees - 90, atol=1e-4)
    np.testing.assert_allclose(hip_rows["distance_left hip_ankle"], distances, atol=1e-6)
    expected_rates = 0.3 * np.sin(np.radians(degrees)) * np.radians(50) / distances
    np.testing.assert_allclose(hip_rows["distance_left hip_ankle_rate"], expected_rates, rtol=0.02)
    assert hip_rows["angle_left hip_knee_1_ankle"].isna().all()
    assert knee_rows["distance_left hip_ankle"].isna().all()
    assert set(table.unit) == {"m"}


def test_rates_stay_right_through_a_straight_joint_and_full_turns():
    degrees = 5 + 400 * TIMES
    measures = [Measure(MeasureKind.ANGLE, (0, 1, 2)), Measure(MeasureKind.ANGLE, (0, 1))]
    paths = {"a": 200 + 100 * create_arm(-degrees), "b": (200, 200), "c": (300, 200)}
    joint, vertical = map(create_measurement(paths, measures=measures).compute_series, measures)
    np.testing.assert_allclose(joint.values, np.degrees(np.arccos(np.cos(np.radians(degrees)))), atol=1e-6)
    np.testing.assert_allclose(joint.rates, 400 * np.sign(np.sin(np.radians(degrees))), atol=1e-4)
    np.testing.assert_allclose(vertical.values, degrees - 90)
    np.testing.assert_allclose(vertical.rates, 400)


def test_coinciding_targets_have_no_angle():
    measure = Measure(MeasureKind.ANGLE, (0, 1))
    series = create_measurement({"a": (5, 5), "b": (5, 5)}, measures=[measure]).compute_series(measure)
    assert np.isnan([series.values, series.rates]).all()


def test_the_grid_is_the_image_of_a_square_grid():
    lines, spacing = PLANE.compute_grid_lines()
    expected = [((x, 0), (x, 1.5)) for x in np.linspace(0, 2, 11)]
    expected += [((0, y), (2, y)) for y in (*np.linspace(0, 1.4, 8), 1.5)]
    assert spacing == pytest.approx(0.2)
    np.testing.assert_allclose(lines, project_tilted_plane(expected))


def test_points_beyond_the_horizon_have_no_position():
    assert np.isnan(PLANE.transform_points((320, -300))).all()
    with pytest.raises(ValueError, match="beyond the plane's horizon"):
        Calibration.from_plane(PLANE, "m", (320, -300))


@pytest.mark.parametrize(
    ("corners", "message"),
    [
        (((0, 0), (90, 0), (0, 90), (90, 90)), "sides cross"),
        (((0, 0), (50, 0.5), (90, 0), (0, 90)), "corner 2 .* collinear"),
        (((0, 0), (0, 0), (90, 90), (0, 90)), "corner 1 .* coincides"),
        (((0, 0), (90, 0), (20, 20), (0, 90)), "not convex"),
    ],
)
def test_invalid_corners_are_rejected(corners, message):
    with pytest.raises(ValueError, match=message):
        Plane(corners, (1, 1))


def test_mask_columns_follow_the_plane_and_the_camera():
    """The target is 4 cm by 2 cm, and lies along the plane's y axis on its line of symmetry."""
    transform = create_camera_transform(SIZE, roll=20, zoom=1.5)
    offsets = [(0, 0), (0, -0.02), (0, 0.02), (-0.01, 0), (0.01, 0)]
    centre, tail, head, left, right = project_points(
        np.linalg.inv(transform), project_tilted_plane(np.add((1, 1), offsets))
    )
    length, width = np.linalg.norm([head - tail, right - left], axis=1)
    heading = np.degrees(np.arctan2(*(head - tail)[::-1]))
    measurement = create_measurement(
        {"fish": centre},
        calibration=Calibration.from_plane(PLANE, "m"),
        camera_motion=CameraMotion.from_transforms({0: transform}),
    )
    track = measurement.trajectories[0].track
    track.set_values(ROTATED_BOX_COLUMN, [0], np.array([[*centre, length, width, heading]]))
    track.set_values(MOMENTS_COLUMN, [0], np.array([[*centre, length * width]]))
    track.rows["heading"][0], track.rows["heading_reference"][0] = heading, 1
    table = export_table(measurement)
    actual = table.loc[0, ["mask_pos_x", "mask_pos_y", "length", "width", "area", "angle"]].astype(float)
    np.testing.assert_allclose(actual, (1, 1, 0.04, 0.02, 0.0008, 90), rtol=1e-3)
    assert table.camera_motion.tolist() == ["ok"] + ["failed"] * 59
    assert table.loc[1:, ["pos_x", "vel_x", "angle"]].isna().all(axis=None)


def test_statistics_cover_the_finite_values_in_the_frame_range():
    frames, values = np.arange(0, 12, 2), np.array([9, 0.5, np.nan, -0.95, 0.75, 9])
    actual = compute_statistics(frames, values, range(1, 10))
    assert (actual.peak, actual.peak_frame, actual.count) == (-0.95, 6, 3)
    assert (actual.mean, actual.range) == pytest.approx((0.1, 1.7))
    assert compute_statistics(frames, values, range(3, 6)) is None


def test_a_fit_matches_scipy_and_counts_repeated_frames_once():
    heights = 1 + 4 * TIMES - 4.9 * TIMES**2 + np.random.default_rng(0).normal(0, 0.01, 60)
    expected, covariance = curve_fit(lambda t, a, b, c: a + b * t + c * t * t, TIMES, heights)
    actual = fit_polynomial(np.r_[np.repeat(TIMES, 2), 3] + 3600, np.r_[np.repeat(heights, 2), np.nan], 2)
    np.testing.assert_allclose(actual.coefficients, expected, rtol=1e-6)
    np.testing.assert_allclose(actual.standard_errors, np.sqrt(covariance.diagonal()), rtol=1e-4)
    np.testing.assert_allclose(actual.evaluate(TIMES + 3600), heights, atol=0.04)
    assert fit_polynomial(TIMES[:3], heights[:3], 2) is None
