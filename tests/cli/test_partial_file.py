import os
import signal
import subprocess
import time
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

from dcftrack.app.formats import Trajectory
from dcftrack.app.jobs import partial_file
from dcftrack.app.model.track import RowState
from dcftrack.app.tracking.pool import TrackerPool
from support.commands import DCFTRACK_COMMAND, run_dcftrack
from support.disk import limit_file_size
from support.mjpeg import MjpegServer
from support.tracks import make_track_from_centres
from support.videos import draw_squares

OPTIONS = ("--box", "30,40,40,40", "--tracker", "mosse")


def wait_for_rows(path, row_count, timeout=60):
    deadline = time.monotonic() + timeout
    while time.monotonic() < deadline:
        with suppress(FileNotFoundError):
            if path.read_bytes().count(b"\n") > row_count:
                return
        time.sleep(0.005)
    pytest.fail(f"{path} has fewer than {row_count} rows")


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
@pytest.mark.slow
def test_rows_survive_sigkill_during_a_stall_and_a_later_run(tmp_path, video):
    output, partial = tmp_path / "out.csv", tmp_path / "out.partial.csv"
    with (
        MjpegServer(draw_squares([(30, 40)]), fps=60) as server,
        subprocess.Popen([*DCFTRACK_COMMAND, "track", server.url, *OPTIONS, "-o", output]) as process,
    ):
        try:
            while process.poll() is None and server.sent < 60:
                time.sleep(0.01)
            server.stalled.set()
            wait_for_rows(partial, 1)
        finally:
            process.kill()
    assert process.returncode == -signal.SIGKILL and not output.exists()
    table, content = pd.read_csv(partial), partial.read_bytes()
    assert list(table.frame) == list(range(len(table)))
    np.testing.assert_allclose(table[["cx", "cy"]], np.tile((50, 60), (len(table), 1)), atol=0.5)
    assert run_dcftrack("track", video, *OPTIONS, "-o", output).status == 0
    assert set(tmp_path.iterdir()) == {output, partial} and partial.read_bytes() == content


@pytest.mark.parametrize(
    "options", [("--end", 9, "--capture-fps", 50), ("--start", 9, "--end", 0, "--step", 3)]
)
def test_appended_rows_equal_the_export_and_are_removed(tmp_path, video, monkeypatch, options):
    partial, step, snapshots = tmp_path / "out.partial-2.csv", TrackerPool.update, []
    (tmp_path / "out.partial.csv").write_text("from a killed run")

    def step_after_flush(pool, image, time):
        wait_for_rows(partial, 2 * (len(snapshots) + 1))
        snapshots.append(partial.read_text().splitlines())
        return step(pool, image, time)

    monkeypatch.setattr(partial_file, "FLUSH_INTERVAL_S", 0.005)
    monkeypatch.setattr(TrackerPool, "update", step_after_flush)
    result = run_dcftrack(
        "track", video, *OPTIONS, "--box", "240,170,40,40", *options, "-o", tmp_path / "out.csv"
    )
    exported = (tmp_path / "out.csv").read_text().splitlines()
    assert result.status == 0 and len(snapshots[-1]) == len(exported) - 2
    assert set(snapshots[-1]) < set(exported) and not partial.exists()
    assert (tmp_path / "out.partial.csv").read_text() == "from a killed run"


def test_a_failed_append_leaves_complete_rows_and_is_retried(tmp_path):
    trajectory = Trajectory("ant", make_track_from_centres(np.full((60, 2), 50.5)), "#22c573")
    writer = partial_file.PartialFile(tmp_path / "out.csv", [trajectory])
    writer.add_frame(0, 0.0)
    writer._flush_rows()
    for index in range(1, 60):
        writer.add_frame(index, index / 30)
    with limit_file_size(1000), pytest.raises(OSError, match="too large"):
        writer._flush_rows()
    assert len(pd.read_csv(tmp_path / "out.partial.csv")) == 1
    writer._flush_rows()
    assert list(pd.read_csv(tmp_path / "out.partial.csv").frame) == list(range(60))


def test_appended_rows_of_a_video_with_repeated_frames_keep_their_timestamps(tmp_path):
    # Each position is shown twice, and the second flush nearly fills the buffer of times.
    centres = np.arange(99)[:, None] // 2 * (9.0, 4.0)
    track = make_track_from_centres(centres)
    writer = partial_file.PartialFile(tmp_path / "out.csv", [Trajectory("ant", track, "#22c573")])
    track.status[:] = RowState.EMPTY
    for indices in (range(50), range(50, 98)):
        for index in indices:
            track.status[index] = RowState.TRACKED
            writer.add_frame(index, index / 30)
        writer._flush_rows()
    actual = pd.read_csv(tmp_path / "out.partial.csv").time_s
    np.testing.assert_allclose(actual, np.arange(98) / 30, atol=1e-8)
