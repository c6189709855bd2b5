"""Rows as they are tracked: `track -o -` and `--send`."""

import json
import os
import subprocess
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import pytest

from dcftrack.app.cli import main
from dcftrack.app.jobs.row_streams import CADENCE_FRAME_COUNT
from dcftrack.app.streaming import PipeSink
from support.commands import DCFTRACK_COMMAND, run_dcftrack
from support.datagrams import DatagramReader
from support.mjpeg import MjpegServer
from support.videos import draw_squares, write_video

OPTIONS = ("--box", "30,40,40,40", "--tracker", "mosse")
STEPS = np.arange(80)
CORNERS = {
    "moving": (30, 40) + STEPS[:, None] * (2.3, 0.6),
    "lost": np.where((abs(STEPS - 67) < 3)[:, None], -900, (30, 40)),
    "repeating": (30, 40) + STEPS[:, None] // 2 * (5, 2),
}


@pytest.mark.parametrize(
    ("scene", "options", "streamed_count"),
    [
        ("moving", ("--name", '=Größe, "1"', "--label", "ant", "--capture-fps", 70), 80),
        ("moving", ("--format", "jsonl", "--box", "31,40,40,40"), 160),
        ("moving", ("--units-per-pixel", 2), 0),
        ("lost", (), range(CADENCE_FRAME_COUNT, 70)),
        ("repeating", (), 0),
    ],
)
def test_standard_output_equals_the_file(tmp_path, monkeypatch, scene, options, streamed_count):
    monkeypatch.chdir(tmp_path)
    streamed_rows = []
    send_rows = PipeSink.send_rows
    monkeypatch.setattr(
        PipeSink, "send_rows", lambda sink, rows: (streamed_rows.extend(rows), send_rows(sink, rows))
    )
    source = write_video(tmp_path / "clip.mp4", draw_squares(CORNERS[scene]))
    arguments = ["track", str(source), *OPTIONS, *map(str, options), "-o"]
    with Path("printed").open("w", encoding="utf-8", newline="") as file, redirect_stdout(file):
        assert main([*arguments, "-"]) == 0
    assert len(streamed_rows) in np.atleast_1d(streamed_count)
    main([*arguments, "written"])
    assert Path("printed").read_bytes() == Path("written").read_bytes()


def test_sent_rows_equal_the_export_and_need_no_output(video, tmp_path):
    arguments = ("track", video, *OPTIONS, "--end", 9, "--label", "ant")
    run_dcftrack(*arguments, "-o", tmp_path / "out.jsonl")
    with DatagramReader() as reader:
        result = run_dcftrack(*arguments, "--send", reader.address)
        assert b"".join(reader.read_pending()) == (tmp_path / "out.jsonl").read_bytes()
        assert (
            "no effect on format udp"
            in run_dcftrack(*arguments, "--send", reader.address, "--zone=a=1,1,5").stderr
        )
    assert result.stderr == f"Sent 10 frames to {reader.address}\n"
    assert run_dcftrack(*arguments).status == 2


@pytest.mark.skipif(os.name != "posix", reason="needs a broken pipe's error")
def test_a_live_source_prints_rows_until_the_pipe_closes():
    with MjpegServer(draw_squares([(30, 40)]), fps=60) as server:
        command = [*DCFTRACK_COMMAND, "track", server.url, *OPTIONS, "-o", "-", "--format", "jsonl"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            rows = [json.loads(process.stdout.readline()) for _ in range(3)]
            process.stdout.close()
            assert process.stderr.read() == b""
    assert [row["frame"] for row in rows] == [0, 1, 2] and rows[2]["cx"] == pytest.approx(50, abs=0.5)
