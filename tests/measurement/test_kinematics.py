import numpy as np
import pytest
from scipy.signal import savgol_filter

from dcftrack.app.analysis.calibration import Calibration, compute_capture_times
from dcftrack.app.analysis.kinematics import compute_kinematics
from dcftrack.app.model.kinematics import measure_motion
from support.tracks import make_track_from_centres


def test_even_times_match_scipy_savitzky_golay_filter():
    points = np.random.default_rng(0).normal(size=(200, 2)).cumsum(axis=0) + 300
    actual = measure_motion(make_track_from_centres(points), np.arange(200) / 50, smoothing=0.2)
    for order, values in ((1, actual.velocity), (2, actual.acceleration)):
        np.testing.assert_allclose(values, savgol_filter(points, 11, 2, order, 1 / 50, axis=0), atol=1e-6)
    np.testing.assert_allclose(actual.position, points)
    assert actual.smoothing == pytest.approx(0.2)


@pytest.mark.parametrize("smoothing", [None, 0, 0.3, 100])
def test_constant_acceleration_is_exact_at_uneven_times(smoothing):
    times = 3600 + np.random.default_rng(1).uniform(0.01, 0.06, 60).cumsum()
    t = (times - 3600)[:, None]
    actual = measure_motion(
        make_track_from_centres((5, 7) + t * (30, -20) + t**2 * (0, 200)), times, smoothing=smoothing
    )
    np.testing.assert_allclose(actual.velocity, (30, -20) + t * (0, 400), atol=1e-5)
    np.testing.assert_allclose(actual.acceleration, np.tile((0, 400), (60, 1)), atol=1e-3)


@pytest.mark.parametrize("gap", ["lost", "untracked"])
def test_smoothing_and_distance_never_bridge_a_gap(gap):
    points = np.column_stack([np.arange(60.0), np.zeros(60)])
    points[30:] += 500
    gap_frames = np.arange(25, 35) if gap == "untracked" else np.array([30])
    track = make_track_from_centres(points, lost=gap_frames)
    if gap == "untracked":
        track.rows[gap_frames] = 0
    actual = measure_motion(track, np.arange(60) / 10, smoothing=2)
    is_visible = actual.span >= 0
    np.testing.assert_allclose(
        actual.velocity[is_visible], np.tile((10, 0), (is_visible.sum(), 1)), atol=1e-6
    )
    assert np.isnan(actual.position[~is_visible]).all() and np.isnan(actual.velocity[~is_visible]).all()
    assert actual.distance == pytest.approx(58 - len(gap_frames))


def test_a_stall_between_two_frames_ends_a_span():
    points = np.column_stack([np.arange(60.0), np.zeros(60)])
    times = np.arange(60) / 30
    points[30:] += 100
    times[30:] += 5
    actual = measure_motion(make_track_from_centres(points), times)
    np.testing.assert_allclose(actual.velocity, np.tile((30, 0), (60, 1)), atol=1e-6)
    assert actual.distance == pytest.approx(58)


def test_every_fifth_frame_is_one_span():
    track = make_track_from_centres(np.arange(50.0)[:, None] * (2, 0))
    track.rows[np.arange(50) % 5 > 0] = 0
    np.testing.assert_allclose(measure_motion(track, np.arange(50) / 10).velocity[:, 0], np.full(10, 20))


@pytest.mark.parametrize(("row_count", "lost"), [(0, []), (1, []), (2, []), (5, [2]), (3, [0, 1, 2])])
def test_spans_too_short_to_fit_have_no_derivatives(row_count, lost):
    actual = measure_motion(
        make_track_from_centres(np.ones((row_count, 2)), lost=lost), np.arange(row_count) / 30
    )
    assert actual.acceleration.shape == (row_count, 2) and np.isnan(actual.acceleration).all()


@pytest.mark.parametrize("fps", [30, 240])
def test_automatic_smoothing_gives_g_from_a_noisy_fall(fps):
    times = np.arange(fps // 2) / fps
    points = np.column_stack([0 * times, 400 * 9.81 / 2 * times**2])
    points += np.random.default_rng(2).normal(0, 0.15, points.shape)
    actual = measure_motion(make_track_from_centres(points), times, Calibration(1 / 400))
    np.testing.assert_allclose(actual.acceleration[:, 1], -9.81, rtol=0.01)


def test_automatic_smoothing_keeps_a_fast_oscillation():
    times, omega = np.arange(480) / 240, 2 * np.pi * 4
    points = 100 * np.column_stack([np.sin(omega * times), 0 * times])
    points += np.random.default_rng(3).normal(0, 0.15, points.shape)
    actual = measure_motion(make_track_from_centres(points), times)
    assert np.sqrt(2 * np.mean(actual.acceleration[:, 0] ** 2)) == pytest.approx(100 * omega**2, rel=0.04)
    assert actual.distance == pytest.approx(8 * 400, rel=0.02)


def test_automatic_smoothing_rejects_random_walk_noise():
    times = np.arange(109) / 240
    drift = np.random.default_rng(5).normal(0, 0.12, (109, 2)).cumsum(axis=0)
    points = np.column_stack([0 * times, 400 * 9.81 / 2 * times**2]) + drift
    actual = measure_motion(make_track_from_centres(points, size=(32, 32)), times, Calibration(1 / 400))
    np.testing.assert_allclose(actual.acceleration[:, 1], -9.81, rtol=0.02)


def test_automatic_smoothing_keeps_g_between_bounces():
    times = np.arange(240) / 60
    points = np.column_stack([50 * times, 400 * 9.81 / 2 * (times % 0.8 - 0.4) ** 2])
    points += np.random.default_rng(6).normal(0, 0.1, points.shape)
    actual = measure_motion(make_track_from_centres(points, size=(32, 32)), times, Calibration(1 / 400))
    assert np.median(actual.acceleration[:, 1]) == pytest.approx(-9.81, rel=0.01)
    assert np.mean(np.abs(actual.acceleration[:, 1] + 9.81) < 1) > 0.7


def test_automatic_smoothing_keeps_a_small_vibration():
    times, omega = np.arange(480) / 240, 2 * np.pi * 10
    points = 4 * np.column_stack([np.sin(omega * times), 0 * times])
    points += np.random.default_rng(7).normal(0, 0.15, points.shape)
    actual = measure_motion(make_track_from_centres(points, size=(60, 60)), times)
    assert np.sqrt(2 * np.mean(actual.acceleration[:, 0] ** 2)) == pytest.approx(4 * omega**2, rel=0.15)


def test_jitter_adds_little_distance():
    points = np.random.default_rng(4).normal(0, 0.1, (900, 2))
    raw = np.hypot(*np.diff(points, axis=0).T).sum()
    assert measure_motion(make_track_from_centres(points), np.arange(900) / 30).distance < raw / 5


def test_a_line_and_an_origin_give_real_coordinates_with_y_up():
    calibration = Calibration.from_line((0, 0), (30, 40), 1.5, "m", origin=(100, 200))
    np.testing.assert_allclose(calibration.transform_points(np.array([200, 100])), (3, 3))
    for start, length in [((30, 40), 1), ((0, 0), 0), ((0, 0), np.nan)]:
        with pytest.raises(ValueError, match="line"):
            Calibration.from_line(start, (30, 40), length, "m", (0, 0))


def test_the_capture_rate_rescales_time_and_keeps_gaps():
    period_counts = np.delete(np.arange(20), 7)
    np.testing.assert_allclose(compute_capture_times(period_counts / 30, 240), period_counts / 240)
    with pytest.raises(ValueError, match="capture rate"):
        compute_capture_times(period_counts / 30, 0)


def test_compute_kinematics_treats_nan_points_as_lost():
    frames = np.arange(0, 20, 2)
    points = frames[:, None] * (3.0, -1.0)
    points[4] = np.nan
    actual = compute_kinematics(frames, points, np.arange(20) / 10)
    assert actual.span.tolist() == [0, 0, 0, 0, -1, 1, 1, 1, 1, 1]
    np.testing.assert_allclose(np.delete(actual.velocity, 4, axis=0), np.tile((30, -10), (9, 1)))
