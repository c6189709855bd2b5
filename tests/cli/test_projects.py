"""Projects that `track` and `batch` write."""

from pathlib import Path
from threading import Event

import numpy as np
import pytest

from dcftrack.app.formats import Measurement, export
from dcftrack.app.formats.project import load_project, save_project
from dcftrack.app.model import edits
from dcftrack.app.model.history import History
from dcftrack.app.model.plan import get_frame_grid, plan_segments
from dcftrack.app.session.opening import open_project
from dcftrack.app.tracking.checkpoints import CheckpointCache
from dcftrack.app.tracking.replay import Replayer
from support.commands import run_dcftrack

BOXES = ("--box", "30,40,40,40", "--box", "240,170,40,40", "--name", "ant", "--name", "bee")
MEASUREMENTS = (
    *("--units-per-pixel", 0.5, "--unit", "cm", "--capture-fps", 100, "--smoothing", 0.05),
    *("--zone", "nest=0,0,70,100", "--distance", "ant,bee"),
)


@pytest.fixture
def run_track(video, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("keyframes.csv").write_text(
        "frame,target,x,y,w,h\n3,ant,37,42,40,40\n20,ant,76,52,40,40\n0,bee,240,170,40,40\n"
    )
    return lambda output, *options: run_dcftrack("track", video, "--tracker", "mosse", "-o", output, *options)


@pytest.mark.parametrize(
    "options", [(*BOXES, "--camera-motion", "--end", 9), ("--keyframes", "keyframes.csv")]
)
def test_a_project_gives_the_csv_that_track_writes(run_track, options):
    assert run_track("direct.csv", *options, *MEASUREMENTS).status == 0
    assert run_track("work.dcftrack", *options, *MEASUREMENTS).status == 0
    export(Measurement.from_document(load_project(Path("work.dcftrack")).document), Path("converted.csv"))
    assert Path("converted.csv").read_text() == Path("direct.csv").read_text()


@pytest.mark.parametrize(
    ("options", "frames"),
    [
        (BOXES, range(40)),
        ((*BOXES, "--start", 1, "--step", 3, "--end", 10), [1, 3, 6, 9]),
        ((*BOXES, "--start", 3, "--end", 0), range(4)),
        ((*BOXES, "--start", 39), [39]),
        (("--keyframes", "keyframes.csv", "--start", 1, "--step", 4), [3, *range(4, 40, 4)]),
    ],
)
def test_a_project_opens_with_its_video_and_replayable_runs(run_track, options, frames):
    assert run_track("work.dcftrack", *options).status == 0
    opened = open_project(Path("work.dcftrack"), Event())
    document = opened.document
    target = document.targets[0]
    assert list(np.flatnonzero(target.track.filled)) == list(frames)
    assert target.tracker.name == "mosse" and len(target.track.keyframes)
    with opened.source as clip:
        assert not plan_segments(document, target, get_frame_grid(0, 40, document.settings.frame_step))
        for frame in np.flatnonzero(target.track.filled & ~target.track.by_user)[-1:].tolist():
            run = document.runs[target.track.rows["run"][frame]]
            replayed = Replayer(clip.read, CheckpointCache(), lambda *_: None).replay_run(run, frame, Event())
            assert replayed.state.result.box == pytest.approx(target.track.get_box(frame))


def test_a_corrected_project_is_not_replaced(run_track):
    run_track(path := Path("work.dcftrack"), *BOXES, "--end", 2)
    document = load_project(path).document
    edits.rename_target(History(document), document.targets[0], "queen")
    save_project(document, path)
    assert "--overwrite" in run_track(path, *BOXES).stderr
    assert load_project(path).document.targets[0].name == "queen"


def test_too_many_targets_are_rejected_before_tracking(run_track):
    assert "at most 100 targets" in run_track("work.dcftrack", *["--box=30,40,40,40"] * 101).stderr


@pytest.mark.slow
def test_a_batch_writes_projects_and_resumes(run_track, video):
    Path("jobs.csv").write_text(f'video,box,end,output\n{video},"30,40,40,40",4,ant.dcftrack\n')
    arguments = ("batch", "jobs.csv", "--tracker", "mosse", "--format", "project", "--workers", 1)
    assert run_dcftrack(*arguments).status == 0
    assert load_project(Path("jobs-results/ant.dcftrack")).document.targets[0].track.visible.sum() == 5
    assert "finished by an earlier run" in run_dcftrack(*arguments).stderr
