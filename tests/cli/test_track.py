import os
import re
import signal
import subprocess
import sys
import time
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from dcftrack.app.media import DemoClip, open_clip
from dcftrack.app.tracking.pool import TrackerPool
from dcftrack.trackers import Tracker, WeightsUnavailable, create, describe, names
from support.commands import DCFTRACK_COMMAND, run_dcftrack
from support.mjpeg import MjpegServer
from support.videos import draw_squares, write_video

BOX = "30,40,40,40"


@pytest.fixture
def output(tmp_path):
    return tmp_path / "out.csv"


@pytest.fixture
def run_track(video, output):
    def run(*options, source=video, box=BOX):
        return run_dcftrack("track", source, "--box", box, "--tracker", "eco-hc", "-o", output, *options)

    return run


def test_several_boxes_track_their_targets_exactly_as_the_api_does(run_track, video, corners, output):
    result = run_track("--box", "240,170,40,40", "--name", "ant", "--set", "learning_rate=0.02")
    assert result.status == 0 and "Wrote 40 frames" in result.stderr
    table = pd.read_csv(output)
    assert list(table.target[:2]) == ["ant", "Target 2"] and list(table.source[1:3]) == ["user", "tracker"]
    np.testing.assert_allclose(table.time_s, np.arange(40).repeat(2) / 25)
    np.testing.assert_allclose(table[["cx", "cy"]], corners.swapaxes(0, 1).reshape(-1, 2) + 20, atol=1)

    tracker = create("eco-hc", learning_rate=0.02)
    with open_clip(video) as clip:
        boxes = [tracker.init(clip.read(0).image, (30, 40, 40, 40)).box]
        boxes += [tracker.update(frame.image).box for frame in clip.frames(range(1, 40))]
    np.testing.assert_allclose(table[["x", "y", "w", "h"]][::2], boxes, atol=5.1e-5)


@pytest.mark.parametrize(
    ("start", "options", "frames"),
    [
        (10, ["--end", "20"], range(10, 21)),
        (10, ["--end", "0"], range(11)),
        (3, ["--step", "3", "--end", "999"], range(3, 40, 3)),
        (39, [], [39]),
    ],
)
def test_ranges_steps_and_tracking_backward(run_track, corners, output, start, options, frames):
    assert run_track("--start", start, *options, box="{},{},40,40".format(*corners[0, start])).status == 0
    table = pd.read_csv(output)
    assert list(table.frame) == list(frames) and list(table.frame[table.source == "user"]) == [start]
    np.testing.assert_allclose(table[["cx", "cy"]], corners[0, frames] + 20, atol=1)


@pytest.mark.parametrize(
    ("capture_fps", "stored_fps", "missing_index"), [(30, 30, 6), (60, 60, None), (240, 30, 40)]
)
def test_a_video_of_free_fall_gives_g_within_one_percent(
    run_track, tmp_path, output, capture_fps, stored_fps, missing_index
):
    frame_indices = np.array(
        [index for index in range(int(0.45 * capture_fps) + 1) if index != missing_index]
    )
    positions = np.column_stack(
        [np.full(len(frame_indices), 60), 20 + 300 * 9.81 / 2 * (frame_indices / capture_fps) ** 2]
    )
    source = write_video(
        tmp_path / "fall.mkv",
        draw_squares(positions, size=(160, 400)),
        stored_fps,
        times=frame_indices / stored_fps,
    )
    slow_motion = ["--capture-fps", capture_fps] if capture_fps != stored_fps else []
    result = run_track("--units-per-pixel", "0,00333333", *slow_motion, source=source, box="60,20,40,40")
    table = pd.read_csv(output)
    np.testing.assert_allclose(table.time_s, frame_indices / capture_fps, atol=1e-8)
    np.testing.assert_allclose(table.acc_y, -9.81, rtol=0.01)
    assert table.pos_y[0] == pytest.approx(360 / 300, rel=1e-5)
    assert ("gap in time" in result.stderr) == (missing_index is not None)


def test_the_output_name_or_the_option_chooses_the_format(run_track, tmp_path, output):
    run_track("--end", "4", "-o", tmp_path / "out.xml")
    assert len(ElementTree.parse(tmp_path / "out.xml").findall("track/box")) == 6
    run_track("--end", "4", "-o", tmp_path / "out.mp4")
    with open_clip(tmp_path / "out.mp4") as overlay:
        assert len(overlay) == 5
    run_track("--end", "4", "--format", "mot")
    assert output.read_text().startswith("1,1,31.0,41.0,40.0,40.0,1.0,-1,-1,-1\n2,1,")


def test_a_run_stops_after_the_target_is_lost(run_track, tmp_path, output):
    source = write_video(tmp_path / "missing.mp4", draw_squares([(30, 40)] * 10 + [(-900, 0)] * 60))
    assert "after 5 lost frames" in run_track("--stop-when-lost", "5", source=source).stderr
    table = pd.read_csv(output)
    assert len(table) < 40 and list(table.state[-5:]) == ["lost"] * 5 and table.x[-5:].isna().all()


def test_a_box_may_start_left_of_the_image(run_track, output):
    assert run_track("--end", "1", box="-5,-2.5,40,40").status == 0
    assert list(pd.read_csv(output).loc[0, ["x", "y"]]) == [-5, -2.5]


@pytest.mark.parametrize(
    ("options", "changes", "cause"),
    [
        ([], {"source": "missing.mp4"}, "missing.mp4 does not exist"),
        ([], {"source": "~missing.mp4"}, "~missing.mp4 does not exist"),
        ([], {"source": __file__}, "not a video"),
        ([], {"box": "30,40,0,40"}, "is empty"),
        ([], {"box": "900,40,40,40"}, "outside the 320x240 image"),
        ([], {"box": "30,40,40"}, "expected 4 numbers"),
        (["--start", "40"], {}, "its frames are 0 to 39"),
        (["--step", "0"], {}, "an integer of at least 1"),
        (["--tracker", "eco_hc"], {}, "Did you mean 'eco-hc'"),
        (["--set", "speed=9"], {}, "no parameter 'speed'"),
        (["--set", "learning_rate=9"], {}, "learning_rate must be a number from"),
        (["--units-per-pixel", "1,500"], {}, "ambiguous"),
        (["--capture-fps", "0"], {}, "must be greater than zero"),
        (["--record", "run.mp4"], {}, "only a camera or a stream"),
        (["-o", "no/such/out.csv"], {}, "does not exist"),
        (["--unit", "m"], {}, "--unit has no effect without a calibration"),
        (["--origin", "0,0"], {}, "--origin has no effect without a calibration"),
        (["--smoothing", "0"], {}, "--smoothing has no effect without a calibration"),
        (["--units-per-pixel", "2", "--format", "mot"], {}, "--units-per-pixel has no effect on format mot"),
        (["--capture-fps", "240", "--format", "deeplabcut"], {}, "--capture-fps has no effect on format"),
        (["--name", "ant", "--format", "otb"], {}, "--name has no effect on format otb"),
        (["--tracker", "eco", "--device", "cpu", "--set", "device=cuda"], {}, "contradicts --set device"),
    ],
)
def test_invalid_input_gets_one_message_and_keeps_the_old_output(run_track, output, options, changes, cause):
    output.write_text("old")
    result = run_track("--overwrite", *options, **changes)
    assert result.status in (1, 2) and cause in result.stderr.splitlines()[-1]
    assert [path.read_text() for path in output.parent.iterdir()] == ["old"]


def test_the_video_is_never_overwritten(run_track, video):
    content = video.read_bytes()
    assert "being read" in run_track("-o", video).stderr
    assert video.read_bytes() == content


def test_a_truncated_video_keeps_its_rows_and_reports_it(run_track, video, tmp_path, output):
    (tmp_path / "truncated.mp4").write_bytes(video.read_bytes()[: video.stat().st_size * 3 // 4])
    result = run_track(source=tmp_path / "truncated.mp4")
    assert result.status == 3 and f"only its first {len(pd.read_csv(output))} frames" in result.stderr


@pytest.mark.parametrize(
    ("error", "status", "message"),
    [(KeyboardInterrupt(), 130, "Interrupted"), (MemoryError("full"), 3, "full")],
)
def test_ctrl_c_or_an_error_keeps_the_completed_rows(run_track, output, monkeypatch, error, status, message):
    step, calls = TrackerPool.update, []

    def failing_step(pool, *arguments):
        calls.append(None)
        if len(calls) == 7:
            raise error
        return step(pool, *arguments)

    monkeypatch.setattr(TrackerPool, "update", failing_step)
    result = run_track()
    assert (result.status, len(pd.read_csv(output))) == (status, 7) and message in result.stderr


def test_missing_weights_name_the_tracker_that_needs_none(run_track, monkeypatch):
    def start(*_):
        raise WeightsUnavailable("the network could not be downloaded")

    monkeypatch.setattr(Tracker, "init", start)
    assert "downloaded. To track without a network, use --tracker eco-hc" in run_track().stderr


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize("stop_signal", ["SIGINT", "SIGTERM", "SIGHUP"])
@pytest.mark.slow
def test_a_live_run_ends_on_a_signal_with_rows_that_match_its_recording(tmp_path, output, stop_signal):
    recording = tmp_path / "run.mp4"
    stop_signal = signal.Signals[stop_signal]
    with MjpegServer(draw_squares([(30, 40)]), fps=60) as server:
        options = ["--box", BOX, "--tracker", "eco-hc", "--record", recording, "-o", output]
        with subprocess.Popen(
            [*DCFTRACK_COMMAND, "track", server.url, *options],
            stderr=subprocess.PIPE,
            preexec_fn=lambda: signal.signal(stop_signal, signal.SIG_DFL),
        ) as process:
            while process.poll() is None and not (recording.exists() and recording.stat().st_size > 3000):
                time.sleep(0.05)
            process.send_signal(stop_signal)
            assert b"Wrote" in process.communicate()[1] and process.returncode == 0
    table = pd.read_csv(output)
    np.testing.assert_allclose(table[["cx", "cy"]], np.tile((50, 60), (len(table), 1)), atol=0.5)
    with open_clip(recording) as clip:
        np.testing.assert_allclose(clip.times[: len(table)], table.time_s, atol=2e-6)


@pytest.mark.slow
def test_the_demo_runs_with_no_display_and_without_qt_or_torch(output):
    demo = DemoClip()
    box = ",".join(map(str, demo.start_box))
    arguments = ["track", "demo:", "--box", box, "--tracker", "eco-hc", "--end", "120", "-o", output]
    environment = {name: value for name, value in os.environ.items() if not re.search("DISPLAY|QT_", name)}
    imports = subprocess.run(
        [sys.executable, "-X", "importtime", DCFTRACK_COMMAND[1], *arguments],
        env=environment,
        capture_output=True,
        text=True,
    ).stderr
    assert "numba" in imports and not re.search(r"\| +(PySide6|torch|dask|scipy.fft)$", imports, re.MULTILINE)
    np.testing.assert_allclose(pd.read_csv(output)[["x", "y", "w", "h"]], demo.ground_truth[:121], atol=8)


def test_the_listing_shows_every_tracker_and_defaults_that_set_accepts(run_track):
    assert [line.split()[0] for line in run_dcftrack("trackers").stdout.splitlines()] == list(names())
    settings = re.findall(r"--set \S+", run_dcftrack("trackers", "eco-hc").stdout)
    assert len(settings) == len(describe("eco-hc"))
    assert run_track("--end", "1", *" ".join(settings).split()).status == 0


@pytest.mark.slow
def test_a_first_start_with_a_network_prints_only_progress_and_the_result(video, tmp_path):
    command = [
        *DCFTRACK_COMMAND,
        "track",
        video,
        "--box",
        BOX,
        "--device",
        "cpu",
        "-o",
        tmp_path / "first.csv",
    ]
    environment = os.environ | {"DCFTRACK_CACHE": str(tmp_path / "cache")}
    stderr = subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stderr
    assert stderr.splitlines()[0] == "Preparing the network"
    assert stderr.splitlines()[-1].startswith("Wrote 40 frames")
