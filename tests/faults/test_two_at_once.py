import subprocess
import sys
from contextlib import contextmanager

import pandas as pd
import pytest

from support.commands import DCFTRACK_COMMAND, run_dcftrack
from support.mjpeg import MjpegServer
from support.videos import draw_squares

TRACK_OPTIONS = ("--box", "30,40,40,40", "--tracker", "mosse")


@contextmanager
def hold_lock_in_subprocess(lock_file):
    """Another process holds `lock_file` inside the block, and is then killed to simulate a crash."""
    code = "import filelock, sys; lock = filelock.FileLock(sys.argv[1]); lock.acquire(); print(); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-u", "-c", code, lock_file], **pipes) as holder:
        holder.stdout.readline()
        try:
            yield
        finally:
            holder.kill()


@pytest.mark.parametrize(
    ("command", "lock", "message"),
    [
        ("batch jobs.csv -o .", ".lock", "another batch is writing"),
        ("eval {film} -o .", ".lock", "another evaluation is writing"),
        ("train {film} -o net", ".net.lock", "another training run is writing"),
    ],
)
def test_a_second_run_on_the_same_results_is_rejected(film, tmp_path, monkeypatch, command, lock, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "jobs.csv").write_text(f"video,box\n{film},30 40 40 40\n")
    with hold_lock_in_subprocess(lock):
        result = run_dcftrack(*(token.format(film=film) for token in command.split()))
    assert result.status == 1 and message in result.stderr
    assert {path.name for path in tmp_path.iterdir()} <= {"jobs.csv", lock}


def test_a_recording_is_locked_until_its_process_exits_and_never_replaced(tmp_path):
    with MjpegServer(draw_squares([(30, 40)]), 100) as server:
        outputs = ("--record", tmp_path / "a.mp4", "-o", tmp_path / "a.csv")
        arguments = ["track", server.url, *TRACK_OPTIONS, "--end", 3, *outputs]
        with hold_lock_in_subprocess(tmp_path / ".a.mp4.lock"):
            assert "a.mp4 is taken" in run_dcftrack(*arguments).stderr
        assert run_dcftrack(*arguments).status == 0
        recorded = (tmp_path / "a.mp4").read_bytes()
        assert "a.mp4 is taken" in run_dcftrack(*arguments).stderr
    assert (tmp_path / "a.mp4").read_bytes() == recorded


@pytest.mark.slow
def test_two_runs_with_one_output_leave_a_complete_file(film, tmp_path):
    arguments = [*DCFTRACK_COMMAND, "track", film, *TRACK_OPTIONS, "-o", tmp_path / "out.csv", "--name"]
    runs = [subprocess.Popen([*arguments, name], stderr=subprocess.DEVNULL) for name in "ab"]
    assert [run.wait() for run in runs] == [0, 0]
    (table,) = map(pd.read_csv, tmp_path.iterdir())
    assert list(table.target) in (["a"] * 60, ["b"] * 60)
