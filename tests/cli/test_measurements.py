"""Generated scenes with known truth, through `track` and `batch`."""

import numpy as np
import pandas as pd
import pytest

from dcftrack.app.analysis.statistics import fit_polynomial
from dcftrack.app.formats.job_list import read_job_list
from support.camera_scenes import Wall, create_camera_transform, create_shaky_pan, project_points
from support.commands import run_dcftrack
from support.videos import write_video

SIZE = 480, 320
BOXES = "--box", "30,40,40,40", "--box", "240,170,40,40", "--name", "a", "--name", "b"


def format_numbers(values):
    return ",".join(map(str, np.ravel(values)))


def track_markers(tmp_path, transforms, paths, *options):
    """`paths` has each marker's (frames, 2) centres on the wall, by name."""
    wall = Wall(SIZE, margin=(0.5, 0.3))
    centres = np.stack(list(paths.values()), axis=1)
    video = write_video(tmp_path / "scene.mp4", map(wall.render_view, transforms, centres, strict=True))
    for name, centre in zip(paths, project_points(np.linalg.inv(transforms[0]), centres[0]), strict=True):
        options += "--box", format_numbers([*centre - 14, 28, 28]), "--name", name
    result = run_dcftrack("track", video, "--tracker", "eco-hc", "-o", tmp_path / "out.csv", *options)
    assert result.status == 0, result.stderr
    return pd.read_csv(tmp_path / "out.csv")


def test_gravity_from_a_panning_shaking_camera(tmp_path):
    times = np.arange(24) / 30
    path = np.column_stack([150 + 220 * times, 200 - 50 * (3.9 * times - 9.81 / 2 * times**2)])
    transforms = create_shaky_pan(SIZE, 18 * times, shake=0.25)
    table = track_markers(tmp_path, transforms, {"ball": path}, "--camera-motion", "--units-per-pixel", 0.02)
    fit = fit_polynomial(table.time_s.to_numpy(), table.pos_y.to_numpy(), 2)
    assert -2 * fit.coefficients[2] == pytest.approx(9.81, rel=0.02)
    assert table.vel_x.median() == pytest.approx(4.4, rel=0.02)
    assert set(table.camera_motion) == {"ok"}


def test_angles_and_lengths_on_a_tilted_plane(tmp_path):
    """The camera looks at the wall from 45 degrees to the side."""
    turn = create_camera_transform(SIZE, pan=45)
    shift = np.eye(3)
    shift[:2, 2] = (240, 160) - project_points(turn, (240, 160))[0]
    scale = np.array([[0.7, 0, 72], [0, 0.7, 48], [0, 0, 1]])
    transform = scale @ shift @ turn
    degrees = np.linspace(70, 110, 20)
    knee = np.full((20, 2), (200.0, 230))
    arm = np.column_stack([np.cos(np.radians(degrees)), -np.sin(np.radians(degrees))])
    paths = {"left hip": knee + 150 * arm, "knee_1": knee, "ankle": np.add(knee, (180, 0))}
    corners = project_points(np.linalg.inv(transform), [(120, 260), (420, 260), (420, 60), (120, 60)])
    table = track_markers(
        tmp_path,
        [transform] * 20,
        paths,
        *("--plane", format_numbers(corners), "--plane-size", "3,2"),
        *("--angle", "left hip, knee_1, ankle", "--distance", "left hip,knee_1"),
    )
    np.testing.assert_allclose(table["angle_left hip_knee_1_ankle"].dropna(), degrees, atol=0.5)
    np.testing.assert_allclose(table["distance_left hip_knee_1"].dropna(), np.full(20, 1.5), rtol=0.01)


def test_zones_and_the_summary_can_be_written_twice(video, tmp_path):
    """Target a moves right from x = 50 at 2.3 px per frame, and so is in the zone on frames 11 to 30."""
    output, summary = tmp_path / "out.csv", tmp_path / "summary.csv"
    options = "--zone", "=strip=74,0,120,240", "--distance", "a,b", "--summary", summary
    for _ in range(2):
        assert run_dcftrack("track", video, *BOXES, "--tracker", "mosse", "-o", output, *options).status == 0
    table = pd.read_csv(output)
    assert table.frame[table.zone == "'=strip"].tolist() == list(range(11, 31))
    rows = pd.read_csv(summary, index_col="target")
    assert rows.loc["a", "'=strip_time_s":].tolist() == pytest.approx([0.8, 1, 0.44])
    assert rows.loc["b", "'=strip_time_s":].tolist() == pytest.approx([0, 0, np.nan], nan_ok=True)
    assert rows.mean_speed.tolist() == pytest.approx([59.4, 35.8], rel=0.02)
    assert rows.loc["a", ["video", "unit", "tracked_s", "lost_s"]].tolist() == ["squares.mp4", "px", 1.6, 0]


def test_the_summary_does_not_replace_another_file(video, tmp_path):
    (notes := tmp_path / "notes.csv").write_text("video,weight\na.mp4,20\n")
    for path, message in ((notes, "not an unmodified dcftrack summary"), (tmp_path / "out.csv", "its own")):
        result = run_dcftrack("track", video, *BOXES, "-o", tmp_path / "out.csv", "--summary", path)
        assert result.status == 1 and message in result.stderr
    assert list(tmp_path.iterdir()) == [notes]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--angle a,c", "no target is called 'c'. The targets are 'a', 'b'"),
        ("--angle a,b,a", "must all differ"),
        ("--distance a", "needs two targets"),
        ("--plane 0,0,9,0,9,9,0,9", "add --plane-size"),
        ("--plane 0,0,9,0,0,9,9,9 --plane-size 1,1", "sides cross"),
        ("--plane 0,0,9,0,9,9,0,9 --plane-size 1,0", "above zero"),
        ("--plane 0,0,9,0,9,9,0,9 --plane-size 1,1 --units-per-pixel 1", "two calibrations"),
        ("--zone 0,0,9,9", "expected NAME="),
        ("--zone z=0,0,9,9,5", "has 5 numbers"),
        ("--zone z=0,0,0,9", "no area"),
        ("--zone z=0,0,9,0,0,9,9,9", "cross"),
        ("--zone z=0,0,9 --zone z=5,5,9", "two zones"),
        ("--zone z=0,0,9 --format mot", "no effect on format mot"),
        ("--immobility-threshold 1", "no effect without --summary"),
    ],
)
def test_invalid_options_fail_before_tracking(video, tmp_path, options, message):
    result = run_dcftrack("track", video, *BOXES, "-o", tmp_path / "out.csv", *options.split())
    assert result.status in (1, 2) and message in result.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_a_batch_summarises_skipped_and_failed_videos_with_their_own_zones(video, tmp_path):
    for name in ("one", "two"):
        video.copy(tmp_path / f"{name}.mp4")
    (job_list := tmp_path / "jobs.csv").write_text(
        "video;box;name;Zone Nest;plane;plane size\n"
        "one.mp4;30,40,40,40;a;74,0,120,240\n"
        "one.mp4;240,170,40,40;b;74,0,120,240\n"
        "two.mp4;30,40,40,40;a;;0,240,320,240,320,0,0,0;3.2,2.4\n"
        "two.mp4;240,170,40,40;b;;0,240,320,240,320,0,0,0;3.2,2.4\n"
        "missing.mp4;30,40,40,40;a\nmissing.mp4;240,170,40,40;b\n"
    )
    command = (
        "batch",
        job_list,
        "--tracker",
        "mosse",
        "--workers",
        1,
        "--distance",
        "a,b",
        "--zone",
        "all=0,0,999",
    )
    run_dcftrack(*command)
    result = run_dcftrack(*command, "--summary", tmp_path / "summary.csv")
    assert result.status == 1 and "2 of 3 jobs were finished" in result.stderr
    rows = pd.read_csv(tmp_path / "summary.csv")
    assert rows.video.tolist() == ["one.mp4"] * 2 + ["two.mp4"] * 2 + ["missing.mp4"] * 2
    assert rows.loc[4:, "unit":].isna().all(axis=None)
    rows = rows[:4]
    assert rows.unit.tolist() == ["px", "px", "m", "m"]
    assert rows.Nest_time_s.tolist() == pytest.approx([0.8, 0, np.nan, np.nan], nan_ok=True)
    assert rows.all_time_s.tolist() == [1.6] * 4
    assert rows.distance[2] == pytest.approx(rows.distance[0] / 100)
    distance = pd.read_csv(tmp_path / "jobs-results/two-a-b.csv").distance_a_b[0]
    assert distance == pytest.approx(np.hypot(2.1, 1.3))


def test_a_column_that_resembles_plane_is_ignored(tmp_path):
    (path := tmp_path / "jobs.csv").write_text("video,box,plate,original\na.mp4,1 2 3 4,7,yes\n")
    assert read_job_list(path).ignored_columns == ["plate", "original"]
