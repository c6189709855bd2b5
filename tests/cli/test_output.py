"""Which file `track -o` writes, and which it refuses to replace."""

import os
import shutil
import subprocess
from pathlib import Path
from unittest.mock import Mock

import cv2
import pandas as pd
import pytest

from dcftrack.app.formats import FORMATS, files
from dcftrack.app.media import Frame, Recorder
from dcftrack.app.tracking.pool import TrackerPool
from support.commands import DCFTRACK_COMMAND, run_dcftrack
from support.videos import draw_numbered_image

OPTIONS = ("--box", "30,40,40,40", "--tracker", "mosse", "--end", "4")


@pytest.fixture
def run_track(video, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda output, *options, source=video: run_dcftrack(
        "track", source, *OPTIONS, "-o", output, *options
    )


def assert_requires_overwrite(run_track, path, *options, output=None):
    content = path.read_bytes()
    result = run_track(output or path, *options)
    assert result.status == 1 and "--overwrite" in result.stderr and "rows are" not in result.stderr
    assert path.read_bytes() == content
    assert run_track(output or path, *options, "--overwrite").status == 0 and path.read_bytes() != content


@pytest.mark.parametrize("format", [name for name in FORMATS if FORMATS[name].suffix])
def test_a_rerun_replaces_an_export_but_not_another_file(run_track, format):
    path = Path("out" + FORMATS[format].suffix)
    assert run_track(path, "--format", format).status == 0
    content = path.read_bytes()
    assert run_track(path, "--format", format, "--end", 2).status == 0 and path.read_bytes() != content
    path.write_text("31,41,40,40\n")
    assert_requires_overwrite(run_track, path, "--format", format)


@pytest.mark.parametrize(
    ("first", "second"), [("csv", "csv-semicolon"), ("deeplabcut", "csv"), ("mot", "otb")]
)
def test_an_export_in_another_format_is_kept(run_track, first, second):
    run_track("out.txt", "--format", first)
    assert_requires_overwrite(run_track, Path("out.txt"), "--format", second)


def test_ground_truth_is_kept_even_if_it_is_a_copy_of_an_export(run_track):
    run_track("out.txt", "--format", "otb")
    shutil.copy("out.txt", "truth.txt")
    assert_requires_overwrite(run_track, Path("truth.txt"), "--format", "otb", "--end", 2)


def test_numbered_otb_files_are_checked(run_track):
    options = ("--format", "otb", "--box", "240,170,40,40")
    Path("out.2.txt").write_text("1,2,3,4\n")
    assert_requires_overwrite(run_track, Path("out.2.txt"), *options, output="out.txt")
    assert run_track("out.txt", *options).status == 0
    assert "a file for each target" in run_track("-", *options).stderr


@pytest.mark.parametrize("line_index", [0, 3])
def test_a_csv_with_an_added_column_is_kept(run_track, line_index):
    run_track(path := Path("out.csv"))
    lines = path.read_text().splitlines()
    lines[line_index] += ",grooming"
    path.write_text("\n".join(lines))
    assert_requires_overwrite(run_track, path)


def test_another_video_and_a_recording_are_kept(run_track, video):
    assert_requires_overwrite(run_track, Path(shutil.copy(video, "other.mp4")))
    with Recorder(Path("recording.mp4")) as recorder:
        recorder.add(Frame(0, 0, draw_numbered_image(0)))
    assert_requires_overwrite(run_track, Path("recording.mp4"))


def test_inputs_are_kept_despite_overwrite(run_track, video):
    Path("images").mkdir()
    cv2.imwrite("images/1.png", draw_numbered_image(0))
    os.link("images/1.png", "link.csv")
    content = Path("images/1.png").read_bytes()
    assert run_track("images/1.png", "--overwrite", source="images").status == 1
    assert "being read" in run_track("link.csv", "--overwrite", source="images").stderr
    assert "being read" in run_track(video, "--overwrite").stderr
    assert Path("images/1.png").read_bytes() == content


@pytest.mark.parametrize(("error", "status"), [(KeyboardInterrupt, 130), (MemoryError, 3)])
def test_an_incomplete_rerun_keeps_the_earlier_result(run_track, monkeypatch, error, status):
    run_track("out.csv")
    content = Path("out.csv").read_bytes()
    monkeypatch.setattr(TrackerPool, "update", Mock(side_effect=error))
    result = run_track("out.csv", "--units-per-pixel", 2)
    assert result.status == status and "out.partial.csv" in result.stderr
    assert Path("out.csv").read_bytes() == content
    assert list(pd.read_csv("out.partial.csv").pos_x) == [100]


@pytest.mark.parametrize(
    "arguments",
    [
        *(f"a.{suffix}" for suffix in ("json", "XLSX", "webm", "tsv", "h5", "csv.gz")),
        *("a.xml --format csv", "a.csv --format cvat", "a.mp4 --format mot", "- --format video"),
    ],
)
def test_a_name_that_denotes_another_format_is_rejected(run_track, arguments):
    result = run_track(*arguments.split())
    assert result.status == 1 and ("use one of .csv" in result.stderr or "that ends in ." in result.stderr)
    assert not any(Path().iterdir())


@pytest.mark.parametrize("name", ["a", "a.txt", "a.dat", "rate-0.05", "A.CSV"])
def test_a_name_that_denotes_no_other_format_gets_csv(run_track, name):
    assert run_track(name).status == 0 and list(pd.read_csv(name).frame) == list(range(5))


@pytest.mark.parametrize("format", [name for name in FORMATS if FORMATS[name].serialize])
def test_a_dash_writes_to_standard_output(run_track, format):
    printed = run_track("-", "--format", format).stdout
    assert not any(Path().iterdir())
    run_track("out", "--format", format)
    assert printed.encode() == Path("out").read_bytes()


@pytest.mark.skipif(os.name != "posix", reason="needs /dev")
@pytest.mark.slow
def test_devices_are_written_in_place(run_track, video):
    assert run_track("/dev/null", "--format", "mot").status == 0
    Path("log").write_text("first line\n")
    with Path("log").open("a") as log:
        subprocess.run(
            [*DCFTRACK_COMMAND, "track", video, *OPTIONS, "-o", "/dev/stdout"], stdout=log, check=True
        )
    assert list(pd.read_csv("log", skiprows=1).frame) == list(range(5))


@pytest.mark.parametrize("failure_count", [2, 99])
def test_a_locked_output_is_retried_and_no_rows_are_lost(run_track, monkeypatch, failure_count):
    run_track("out.csv", "--end", 1)
    replace = os.replace
    failures = [PermissionError(13, "Access is denied")] * failure_count

    def replace_unless_locked(source, destination):
        if Path(destination).name == "out.csv" and failures:
            raise failures.pop()
        replace(source, destination)

    monkeypatch.setattr(os, "replace", replace_unless_locked)
    monkeypatch.setattr(files, "RETRY_DELAYS_S", (0, 0, 0))
    result = run_track("out.csv")
    row_counts = {path.name: len(pd.read_csv(path)) for path in Path().iterdir()}
    if failure_count == 2:
        assert result.status == 0 and row_counts == {"out.csv": 5}
    else:
        assert result.status == 1 and "another program has it open" in result.stderr
        assert row_counts == {"out.csv": 2, "out.partial.csv": 5}
