"""Job lists with a shared row and a project for each video, as the batch window writes them."""

import shutil
from dataclasses import replace
from pathlib import Path
from threading import Event
from unittest.mock import Mock

import pandas as pd
import pytest

from dcftrack.app.analysis.plane import Plane
from dcftrack.app.analysis.zones import Zone
from dcftrack.app.cli import batch
from dcftrack.app.formats import FormatError
from dcftrack.app.formats.project import load_project, save_project
from dcftrack.app.jobs.batch import records
from dcftrack.app.jobs.batch.scene import Scene
from dcftrack.app.jobs.batch.setup import TargetSetup
from dcftrack.app.jobs.batch.setup_file import LIST_NAME, create_job_rows, load_setup, save_setup
from dcftrack.app.model import edits, measurement_edits
from dcftrack.app.model.history import History
from dcftrack.app.session.opening import open_project
from dcftrack.trackers import Box
from support.arenas import FPS, get_time_beyond, run_in_process, write_arena_videos
from support.commands import run_dcftrack

JOB_LIST = """video,name,box,output,tracker,units_per_pixel,unit,zone right,zone top,genotype
*,,,,mosse,0.5,cm,102 0 320 240,0 0 320 100,
mouse1.mp4,runner,20 40 40 40,mouse1.dcftrack,,,,,,'+/+
mouse1.mp4,sitter,240 170 40 40,mouse1.dcftrack,,,,,,'-/-
mouse2.mp4,runner,24 40 40 40,mouse2.dcftrack,,,,122 0 320 240,none,
mouse3.mp4,,none,mouse3.dcftrack,,0.25,,,,
"""
PROJECT = Path("dcftrack-batch-results/mouse1.dcftrack")


@pytest.fixture(scope="module")
def arena_videos(tmp_path_factory):
    return write_arena_videos(tmp_path_factory.mktemp("arenas"), 2)


@pytest.fixture
def run_job(arena_videos, tmp_path, monkeypatch):
    """A spy on tracking, in a working directory that has the videos and JOB_LIST."""
    monkeypatch.chdir(shutil.copytree(arena_videos, tmp_path / "videos"))
    Path(LIST_NAME).write_text(JOB_LIST)
    monkeypatch.setattr(batch, "run_all", run_in_process)
    monkeypatch.setattr(records, "run_job", spy := Mock(wraps=records.run_job))
    return spy


def run_batch(job_list=JOB_LIST, expected_status=0):
    Path(LIST_NAME).write_text(job_list)
    result = run_dcftrack("batch", LIST_NAME, "--summary", "summary.csv")
    assert result.status == expected_status, result.stderr
    return pd.read_csv("summary.csv")


def edit_project(edit):
    document = load_project(PROJECT).document
    edit(History(document))
    save_project(document, PROJECT)


def test_shared_cells_apply_unless_a_row_replaces_or_omits_them(run_job):
    summary = run_batch()
    assert list(summary.target) == ["runner", "sitter", "runner"]
    expected_times = [get_time_beyond(0, 102), 30 / FPS, get_time_beyond(1, 122)]
    assert list(summary.right_time_s) == pytest.approx(expected_times, abs=0.5 / FPS)
    assert list(summary.top_time_s.isna()) == [False, False, True]
    assert summary.distance[0] == pytest.approx(29 * 4 * 0.5, rel=0.02)
    assert run_job.call_count == 2
    assert [target.name for target in load_project(PROJECT).document.targets] == ["runner", "sitter"]


def test_a_new_scene_or_name_is_applied_to_moved_projects_without_tracking(run_job, monkeypatch):
    run_batch()
    monkeypatch.chdir(Path.cwd().rename(Path.cwd().with_name("moved")))
    job_list = JOB_LIST.replace("102 0", "62 0").replace("0.5,cm", "2,mm").replace("sitter", "'+/+")
    summary = run_batch(job_list)
    assert run_job.call_count == 2
    assert summary.right_time_s[0] == pytest.approx(get_time_beyond(0, 62), abs=0.5 / FPS)
    assert summary.distance[0] == pytest.approx(29 * 4 * 2, rel=0.02)
    opened = open_project(PROJECT.absolute(), Event())
    opened.source.close()
    assert opened.document.settings.calibration.unit == "mm"
    assert opened.document.targets[1].name == "+/+"
    # The updated project still counts as unmodified, so another box replaces it.
    run_batch(job_list.replace("20 40 40 40", "21 41 38 38"))
    assert load_project(PROJECT).document.targets[0].track.get_result(0).box == (21, 41, 38, 38)


def test_corrections_are_summarised_and_never_replaced(run_job):
    run_batch()

    def correct_project(history):
        edits.remove_target(history, history.document.targets[1])
        measurement_edits.set_zones(history, [Zone("right", ((82, 0), (320, 240)))])

    edit_project(correct_project)
    summary = run_batch(JOB_LIST.replace("102 0", "62 0").replace("0.5,cm", "2,mm"))
    assert list(summary.video) == ["mouse1.mp4", "mouse2.mp4"]
    assert summary.right_time_s[0] == pytest.approx(get_time_beyond(0, 82), abs=0.5 / FPS)
    assert summary.unit[0] == "mm"
    assert "do not apply: zones" in Path("dcftrack-batch-results/status.csv").read_text()
    content = PROJECT.read_bytes()
    run_batch(JOB_LIST.replace("20 40 40 40", "21 41 38 38"), expected_status=1)
    assert PROJECT.read_bytes() == content


def test_a_set_up_keeps_the_users_cells(run_job):
    setup = load_setup(Path(), "kcf")
    assert setup.tracker_name == "mosse"
    assert [video.name for video in setup.videos] == ["mouse1.mp4", "mouse2.mp4", "mouse3.mp4"]
    assert [zone.name for zone in setup.videos[1].scene.zones] == ["right"]
    assert setup.videos[2].scene.units_per_pixel == 0.25
    save_setup(setup)
    assert load_setup(Path(), "kcf") == setup
    assert list(pd.read_csv(LIST_NAME).genotype.dropna()) == ["'+/+", "'-/-"]


def test_unusual_names_survive_the_job_list(tmp_path):
    names = ["# 1.mp4", " a.mp4", "=1+1.mp4", "'-a.mp4", "~.mp4", "a.mov", "A.mp4", "Mäuse; 2, x.mp4"]
    for name in names:
        (tmp_path / name).touch()
    setup = load_setup(tmp_path, "mosse")
    plane = Plane(((0, 0), (100, 5), (90, 80), (-5, 70)), (1.125, 0.5))
    setup = replace(setup, scene=Scene((Zone('=nid, "é"', ((-5, 5),), 3),), plane=plane, unit="µm"))
    for video in setup.videos:
        setup = setup.replace_video(replace(video, targets=(TargetSetup("-/-", Box(-2.5, 1, 9, 9)),)))
    assert len(create_job_rows(setup)) == len({video.output.lower() for video in setup.videos}) == len(names)
    save_setup(setup)
    assert load_setup(tmp_path, "mosse") == setup
    assert {setup.get_video_path(video) for video in setup.videos} == {tmp_path / name for name in names}
    with pytest.raises(ValueError, match="cannot store"):
        create_job_rows(replace(setup, scene=Scene((Zone("_nest", ((5, 5),), 3),))))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("video,box\n*,1 2 30 40\n", "row 2: the videos cannot share one box"),
        ("video,box\n*,\n*,\n", "row 3: row 2 already has the video"),
        ("video,box,start\na.mp4,1 2 30 40,0\na.mp4,5 2 30 40,9\n", "row 3: .* differ only in name and box"),
        ("video,box,output\na.mp4,1 2 30 40,a.csv\n", "row 2: .* must be a .dcftrack project"),
    ],
)
def test_an_invalid_set_up_is_rejected(tmp_path, text, message):
    (tmp_path / LIST_NAME).write_text(text)
    with pytest.raises(FormatError, match=message):
        load_setup(tmp_path, "mosse")
