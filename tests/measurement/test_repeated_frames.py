import io

import numpy as np
import pandas as pd
import pytest

from dcftrack.app.analysis.calibration import Calibration, compute_capture_times
from dcftrack.app.formats.measurement import Measurement, Trajectory
from dcftrack.app.formats.tables import generate_csv
from dcftrack.app.model.kinematics import measure_motion
from dcftrack.trackers.progress import ignore_progress
from support.commands import run_dcftrack
from support.tracks import make_track_from_centres
from support.videos import draw_squares, write_video

GRAVITY = 1600
NTSC = 1000 / 1001
RATES = [(24, 30), (25, 30), (24 * NTSC, 30 * NTSC), (15, 30), (24, 60), (25, 60), (30, 60), (50, 60)]
FRAMES = np.arange(300)


def make_source_frames(frame_count, source_fps, file_fps, phase=0.3):
    return np.floor(np.arange(frame_count) * source_fps / file_fps + phase).astype(int)


def make_bounce(times, period=0.7):
    return GRAVITY / 2 * ((times + period / 2) % period - period / 2) ** 2


def make_track(y, noise=0.12):
    return make_track_from_centres(
        np.column_stack([0 * y, y]) + np.random.default_rng(0).normal(0, noise, (len(y), 2))
    )


def export_table(tracks, times, capture_fps=None):
    trajectories = [Trajectory(str(index), track, "#000000") for index, track in enumerate(tracks)]
    measurement = Measurement(trajectories, times, (9, 9), "", Calibration(1), capture_fps=capture_fps)
    return pd.read_csv(io.BytesIO(b"".join(generate_csv(measurement, ignore_progress)))), measurement.notes


@pytest.mark.parametrize("phase", [0.01, 0.3, 0.55, 0.9])
@pytest.mark.parametrize(("source_fps", "file_fps"), RATES)
def test_bounce_gets_its_source_times(source_fps, file_fps, phase):
    times = make_source_frames(150, source_fps, file_fps, phase) / source_fps
    result = measure_motion(make_track(make_bounce(times)), np.arange(150) / file_fps)
    np.testing.assert_allclose(result.times, times, atol=1e-9)
    assert np.median(result.acceleration[:, 1]) == pytest.approx(GRAVITY, rel=0.01)
    assert result.distance == pytest.approx(np.abs(np.diff(make_bounce(times))).sum(), rel=0.01)
    assert f"at {source_fps:.5g} fps" in result.notes[0]


@pytest.mark.parametrize("phase", np.arange(6) / 6 + 0.01)
@pytest.mark.parametrize("source_fps", [24, 25])
def test_fall_of_15_frames_gives_gravity_in_the_export(source_fps, phase):
    times = make_source_frames(15, source_fps, 30, phase) / source_fps
    table, notes = export_table([make_track(GRAVITY / 2 * times**2)], np.arange(15) / 30)
    assert list(table.frame) == list(range(15)) and len(notes) == 1
    np.testing.assert_allclose(table.acc_y, -GRAVITY, rtol=0.01)
    np.testing.assert_allclose(table.vel_y, -GRAVITY * times, atol=4)
    assert 2 * np.polyfit(table.time_s, table.pos_y, 2)[0] == pytest.approx(-GRAVITY, rel=0.01)


@pytest.mark.parametrize(("source_fps", "file_fps"), [(24 * NTSC, 30), (25, 30 * NTSC)])
def test_cadence_that_slips_is_followed(source_fps, file_fps):
    times = make_source_frames(1500, source_fps, file_fps) / source_fps
    result = measure_motion(make_track(make_bounce(times)), np.arange(1500) / file_fps)
    assert np.mean(np.abs(result.times - times) < 1e-6) > 0.99


def test_short_motion_in_a_long_still_clip_is_enough():
    times = make_source_frames(20_000, 24, 30) / 24
    result = measure_motion(
        make_track(GRAVITY / 2 * np.clip(times - 333, 0, 0.7) ** 2), np.arange(20_000) / 30
    )
    np.testing.assert_allclose(result.times, times, atol=1e-9)


def test_fast_oscillation_shows_the_cadence():
    times = make_source_frames(90, 25, 30) / 25
    np.testing.assert_allclose(
        measure_motion(make_track(40 * np.sin(19 * times)), FRAMES[:90] / 30).times, times
    )


@pytest.mark.parametrize("step", [2, 3, 4])
@pytest.mark.parametrize("source_fps", [24, 25])
def test_frame_step_gives_gravity(source_fps, step):
    track = make_track(make_bounce(make_source_frames(300, source_fps, 30) / source_fps, period=1.7))
    track.rows[FRAMES % step != 1] = 0
    result = measure_motion(track, FRAMES / 30)
    assert result.notes and np.median(result.acceleration[:, 1]) == pytest.approx(GRAVITY, rel=0.01)


def test_capture_rate_is_that_of_the_distinct_frames():
    times = make_source_frames(120, 24, 30) / 240
    track, file_times = make_track(5 * GRAVITY / 2 * times**2), compute_capture_times(FRAMES[:120] / 30, 240)
    table, _ = export_table([track], file_times, 240)
    np.testing.assert_allclose(table.time_s, times, atol=1e-9)
    np.testing.assert_allclose(table.acc_y, -5 * GRAVITY, rtol=0.01)
    np.testing.assert_allclose(measure_motion(track, file_times, capture_fps=240).times, times)


def test_rounded_timestamps_missing_frames_and_lost_rows():
    times, file_times = np.delete([make_source_frames(300, 24, 30) / 24, FRAMES / 30], [100, 101], axis=1)
    track = make_track(make_bounce(times))
    track.rows[200:220] = 0
    result = measure_motion(track, file_times.round(3))
    np.testing.assert_allclose(result.times, times[result.frames], atol=1e-3)


def test_still_target_takes_its_times_from_a_moving_one():
    times = make_source_frames(60, 24, 30) / 24
    table, _ = export_table([make_track(0 * times), make_track(make_bounce(times))], FRAMES[:60] / 30)
    np.testing.assert_allclose(table.time_s, times.repeat(2), atol=1e-9)


def test_continuous_motion_of_another_target_refutes_a_cadence():
    assert export_table([make_track(10.0 * (FRAMES // 2)), make_track(5.0 * FRAMES)], FRAMES / 30)[1] == ()


WITHOUT_REPEATS = {
    "still": 0 * FRAMES,
    "bounce": make_bounce(FRAMES / 30),
    "one pause": 5 * (FRAMES - (FRAMES > 150)),
    "random pauses": 5 * (np.random.default_rng(1).random(300) > 0.2).cumsum(),
    "random walk": np.random.default_rng(2).normal(0, 3, 300).cumsum(),
    "periodic rests": 5 * (FRAMES % 10 < 5).cumsum(),
    "whole pixels": np.round(0.8 * FRAMES),
    "stop and go": 8 * FRAMES - 20 / np.pi * np.sin(2 * np.pi * (FRAMES + 0.5) / 5),
    **{f"a step in {period} frames": 10 * (FRAMES // period) for period in (3, 4, 5, 6, 30)},
    **{f"period of {period}": 40 * np.cos(2 * np.pi * (FRAMES + 0.5) / period) for period in (5, 10, 12)},
}


@pytest.mark.parametrize("name", WITHOUT_REPEATS)
def test_real_motion_is_not_taken_for_repeats(name):
    result = measure_motion(make_track(WITHOUT_REPEATS[name]), FRAMES / 30)
    assert result.notes == ()
    np.testing.assert_array_equal(result.times, FRAMES / 30)


@pytest.mark.parametrize(("start", "end", "rate"), [(0, 44, ()), (44, 0, ()), (0, 44, ("--capture-fps", 24))])
def test_track_command_corrects_a_lossy_video(tmp_path, start, end, rate):
    times = make_source_frames(45, 24, 30) / 24
    corners = [(20 + 30 * time, 20 + make_bounce(time)) for time in times]
    video = write_video(
        tmp_path / "bounce.mp4", draw_squares(corners, size=(140, 180)), options={"crf": "26"}
    )
    options = "--box", "{:.2f},{:.2f},40,40".format(*corners[start]), "--start", start, "--end", end
    options += "--tracker", "eco-hc", "--units-per-pixel", 1, "-o", tmp_path / "a.csv"
    assert run_dcftrack("track", video, *options, *rate).status == 0
    table = pd.read_csv(tmp_path / "a.csv")
    np.testing.assert_allclose(table.time_s, times, atol=1e-6)
    assert table.acc_y.median() == pytest.approx(-GRAVITY, rel=0.01)
