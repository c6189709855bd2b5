import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from dcftrack.app.analysis.calibration import Calibration
from dcftrack.app.model.kinematics import measure_motion
from support.commands import run_dcftrack
from support.tracks import make_track_from_centres
from support.videos import draw_squares, write_video

GRAVITY = 3924
"""In px/s², at 400 px per metre."""


def measure_noisy_motion(x, fps, noise=0.15, calibration=None):
    points = np.column_stack([x, 0 * x])
    points += np.random.default_rng(0).normal(size=points.shape) * np.reshape(noise, (-1, 1))
    return measure_motion(make_track_from_centres(points), np.arange(len(x)) / fps, calibration)


def make_swing(duration, start):
    """1 s at 3 Hz and 40 px, sampled at 30 fps: a peak speed of 754 px/s and a path of 457 px."""
    return 40 * np.sin(6 * np.pi * np.clip(np.arange(30 * duration) / 30 - start, 0, 1))


@pytest.mark.parametrize("noise", [0, 0.1, 0.3])
@pytest.mark.parametrize("start", [0, 10, 10.02])
def test_short_swing_in_a_still_clip_keeps_its_speed_and_distance(start, noise):
    result = measure_noisy_motion(make_swing(20, start), 30, noise)
    assert np.abs(result.velocity).max() == pytest.approx(754, rel=0.15)
    assert result.distance == pytest.approx(457, rel=0.05)


def test_short_strike_keeps_its_peak_speed():
    phase = np.pi * np.clip((np.arange(720) / 240 - 1.5) / 0.1, 0, 1)
    result = measure_noisy_motion(60 * (1 - np.cos(phase)), 240)
    assert result.velocity[:, 0].max() == pytest.approx(600 * np.pi, rel=0.05)
    assert result.distance == pytest.approx(120, rel=0.02)


@pytest.mark.parametrize("fps", [30, 60, 240])
def test_bounce_has_the_right_velocity_and_acceleration_on_every_row(fps):
    time_from_apex = (np.arange(3 * fps) / fps + 0.302) % 0.6 - 0.3
    result = measure_noisy_motion(GRAVITY / 2 * time_from_apex**2, fps)
    np.testing.assert_allclose(result.velocity[:, 0], GRAVITY * time_from_apex, atol=0.01 * GRAVITY * 0.3)
    errors = np.abs(result.acceleration[:, 0] / GRAVITY - 1)
    assert np.median(errors) < 0.01 and errors.max() < 0.1


@pytest.mark.parametrize("fps", [30, 240])
def test_hold_has_zero_speed_and_release_has_gravity(fps):
    time_from_release = np.arange(1.5 * fps) / fps - 1.003
    result = measure_noisy_motion(GRAVITY / 2 * time_from_release.clip(min=0) ** 2, fps)
    assert np.abs(result.velocity[time_from_release < -0.02]).max() < 3
    np.testing.assert_allclose(result.acceleration[time_from_release > 0.03, 0], GRAVITY, rtol=0.04)


@pytest.mark.parametrize(("correlation", "drift"), [(0, 0), (0.9, 0), (0.7, 0.15)])
def test_still_target_gains_no_distance(correlation, drift):
    times, white = np.arange(900) / 30, np.random.default_rng(1).normal(0, 0.1, (900, 2))
    points = lfilter([np.sqrt(1 - correlation**2)], [1, -correlation], white, axis=0)
    points += drift * np.sin(times[:, None] * (1, 1.7))
    assert measure_motion(make_track_from_centres(points), times).distance < 2


def test_slow_drift_counts_in_full():
    assert measure_noisy_motion(np.linspace(0, 20, 2000), 30, 0.1).distance == pytest.approx(20, rel=0.03)


def test_higher_noise_in_motion_is_smoothed():
    times = np.arange(600) / 30
    result = measure_noisy_motion(
        30 * np.clip(times - 8, 0, 3), 30, np.where((times > 8) & (times < 11), 0.6, 0.03)
    )
    assert result.distance == pytest.approx(90, rel=0.05)
    np.testing.assert_allclose(result.velocity[255:315, 0], 30, rtol=0.15)


@pytest.mark.parametrize("scale", [1e-9, 1e6])
def test_result_does_not_depend_on_the_unit(scale):
    expected, result = (
        measure_noisy_motion(make_swing(3, 1), 30, 0.1, c) for c in (None, Calibration(scale))
    )
    np.testing.assert_allclose(result.velocity / (scale, -scale), expected.velocity, atol=1e-6)
    assert result.distance / scale == pytest.approx(expected.distance)


def test_positions_are_calibrated_before_differentiation():
    class Quadratic(Calibration):
        def transform_points(self, pixels):
            return np.square(pixels)

    times = np.arange(60) / 30
    result = measure_noisy_motion(10 + 30 * times, 30, 0, Quadratic(1))
    np.testing.assert_allclose(result.acceleration[:, 0], 1800)
    assert result.distance == pytest.approx(69**2 - 10**2)


def test_track_command_measures_a_swing(tmp_path):
    corners = [(60 + x, 30) for x in make_swing(4, 2)]
    video, output = (
        write_video(tmp_path / "swing.mp4", draw_squares(corners, size=(160, 100))),
        tmp_path / "a.csv",
    )
    options = "--box", "60,30,40,40", "--tracker", "eco-hc", "--units-per-pixel", 1
    assert run_dcftrack("track", video, *options, "-o", output).status == 0
    speed = pd.read_csv(output).vel_x.abs()
    assert speed.max() == pytest.approx(754, rel=0.15)
    assert speed[:58].max() < 3
