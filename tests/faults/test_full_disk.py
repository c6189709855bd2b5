"""Every code path that writes a file, with a write that the operating system rejects."""

import io
import re
import tempfile
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest

from dcftrack.app.formats import FORMATS, FormatError, Measurement, Trajectory, export
from dcftrack.app.formats.project import load_project, save_project
from dcftrack.app.jobs import partial_file
from dcftrack.app.media import Frame, MediaError, Recorder, open_clip
from support.commands import run_dcftrack
from support.disk import DISK_FULL_MESSAGE, limit_file_size
from support.mjpeg import MjpegServer
from support.tracks import make_track_from_centres
from support.videos import draw_numbered_image, draw_squares, read_frame_number

TRACK_OPTIONS = ("--box", "30,40,40,40", "--tracker", "mosse")


@pytest.fixture
def create_old_file(tmp_path, monkeypatch):
    """Creates a file. At teardown, checks that it is unchanged and that no temporary file remains."""
    monkeypatch.setattr(partial_file, "FLUSH_INTERVAL_S", 600)
    (directory := tmp_path / "results").mkdir()

    def create_file(name):
        (directory / name).write_text("old")
        return directory / name

    yield create_file
    assert [path.read_text() for path in directory.iterdir()] == ["old"]


@pytest.mark.parametrize("name", [name for name in FORMATS if FORMATS[name].serialize or name == "video"])
def test_an_export_leaves_the_old_file(create_old_file, film, name):
    path = create_old_file("out" + FORMATS[name].suffix)
    with open_clip(film) as clip:
        trajectory = Trajectory("ant", make_track_from_centres(np.full((60, 2), 50.5)), "#22c573")
        measurement = Measurement([trajectory], clip.times, (320, 240), clip=clip)
        with (
            limit_file_size(600),
            pytest.raises(FormatError, match=f"cannot write {re.escape(str(path))}: {DISK_FULL_MESSAGE}"),
        ):
            export(measurement, path, name)


def test_saving_a_project_leaves_the_old_file(create_old_file, request):
    document, _ = load_project(request.config.rootpath / "tests/model/samples/format-1.dcftrack")
    path = create_old_file("work.dcftrack")
    with limit_file_size(600), pytest.raises(FormatError, match=DISK_FULL_MESSAGE):
        save_project(document, path)


@pytest.mark.parametrize("command", [("track", *TRACK_OPTIONS), ("train", "--overwrite")])
def test_a_full_disk_is_reported_before_any_work(create_old_file, film, command):
    path = create_old_file("out")
    with limit_file_size(0):
        result = run_dcftrack(command[0], film, *command[1:], "-o", path)
    assert result == (1, "", f"dcftrack: error: cannot write {path}: {DISK_FULL_MESSAGE}\n")


@pytest.mark.parametrize("is_output_directory_full", [False, True])
@pytest.mark.slow
def test_rows_of_a_failed_export_go_to_a_csv(
    create_old_file, film, tmp_path, monkeypatch, is_output_directory_full
):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    if is_output_directory_full:
        monkeypatch.setattr(partial_file, "export", Mock(side_effect=FormatError(DISK_FULL_MESSAGE)))
    path = create_old_file("out.mp4")
    with limit_file_size(2500):
        result = run_dcftrack("track", film, *TRACK_OPTIONS, "--end", 9, "--overwrite", "-o", path)
    fallback_path = Path(re.search(rf"{DISK_FULL_MESSAGE}\. The rows are saved in (.*)", result.stderr)[1])
    assert result.status == 1 and list(pd.read_csv(fallback_path).frame) == list(range(10))
    assert (fallback_path.parent == path.parent) != is_output_directory_full
    fallback_path.unlink()


def test_rows_are_printed_if_no_file_can_be_written(create_old_file, film, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    path = create_old_file("out.csv")
    with limit_file_size(600):
        result = run_dcftrack("track", film, *TRACK_OPTIONS, "--overwrite", "-o", path)
    assert result.status == 1 and f"{DISK_FULL_MESSAGE}. The rows are on standard output" in result.stderr
    assert list(pd.read_csv(io.StringIO(result.stdout)).frame) == list(range(60))


@pytest.mark.parametrize("name", ["run.mp4", "run.mkv"])
def test_a_recording_can_be_read_up_to_where_it_stopped(tmp_path, name):
    with (
        limit_file_size(150_000),
        pytest.raises(MediaError, match=DISK_FULL_MESSAGE),
        Recorder(tmp_path / name) as recorder,
    ):
        for number in range(1000):
            recorder.add(Frame(number, number / 30, draw_numbered_image(number)))
    with open_clip(tmp_path / name) as clip:
        assert len(clip) >= 30 and [read_frame_number(f.image) for f in clip.frames()] == list(
            range(len(clip))
        )


def test_a_live_run_whose_recording_fails_keeps_its_rows(tmp_path):
    with MjpegServer(draw_squares([(30, 40)]), 200) as server, limit_file_size(20_000):
        result = run_dcftrack(
            "track", server.url, *TRACK_OPTIONS, "--record", tmp_path / "a.mp4", "-o", tmp_path / "a.csv"
        )
    assert result.status == 3 and f"a.mp4: {DISK_FULL_MESSAGE}" in result.stderr
    assert len(pd.read_csv(tmp_path / "a.csv")) >= 30


@pytest.mark.slow
def test_a_batch_fails_the_job_and_completes_it_once_there_is_space(film, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    (tmp_path / "jobs.csv").write_text(f"video,box\n{film},30 40 40 40\n")
    with limit_file_size(1000):
        assert run_dcftrack("batch", tmp_path / "jobs.csv", "--tracker", "mosse").status == 1
    assert DISK_FULL_MESSAGE in pd.read_csv(tmp_path / "jobs-results" / "status.csv").message[0]
    assert run_dcftrack("batch", tmp_path / "jobs.csv", "--tracker", "mosse").status == 0
    assert len(pd.read_csv(pd.read_csv(tmp_path / "jobs-results" / "status.csv").output[0])) == 60


def test_an_evaluation_still_prints_its_scores(film, tmp_path):
    import matplotlib.figure  # noqa: F401  (its font cache must be written first)

    with limit_file_size(600):
        result = run_dcftrack("eval", film, "--tracker", "mosse", "-o", tmp_path)
    assert (
        result.status == 1
        and DISK_FULL_MESSAGE in result.stderr
        and re.search(r"mosse +1 +60 +9\d", result.stdout)
    )


def test_training_names_the_checkpoint_that_it_cannot_write(film, tmp_path):
    with limit_file_size(5000):
        result = run_dcftrack("train", film, "--steps", 1, "--batch", 1, "-o", tmp_path / "net")
    assert (
        result.status == 1
        and f"net.checkpoint: {DISK_FULL_MESSAGE}" in result.stderr
        and not any(tmp_path.iterdir())
    )
