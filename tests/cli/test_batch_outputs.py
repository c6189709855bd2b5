"""Result names across reruns of an edited job list."""

import json
import shutil
from pathlib import Path
from unittest.mock import Mock

import pandas as pd
import pytest

from dcftrack.app.cli import batch
from dcftrack.app.tracking.pool import TrackerPool
from support.commands import run_dcftrack

FIRST, SECOND = "30 40 40 40", "240 170 40 40"
RESULTS = Path("jobs-results")


@pytest.fixture
def run_batch(tmp_path, video, monkeypatch):
    """Runs the jobs in this process, and returns the result names from status.csv."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(batch, "run_all", lambda run, jobs, *_: (pair for pair in enumerate(map(run, jobs))))
    for name in ("a.mp4", "a.mov", "day1/a.mp4", "day2/a.mp4"):
        Path(name).parent.mkdir(exist_ok=True)
        shutil.copy(video, name)

    def run(rows, *options, expected_status=0):
        Path("jobs.csv").write_text("\n".join(["video,box,end,tracker,output", *rows]))
        result = run_dcftrack("batch", "jobs.csv", "--tracker", "mosse", *options)
        assert result.status == expected_status, result.stderr
        return [Path(output).name for output in pd.read_csv(RESULTS / "status.csv").output]

    return run


def read_results():
    return {path.name: path.read_bytes() for path in RESULTS.glob("*.csv") if path.name != "status.csv"}


def test_names_come_from_the_video_path(run_batch):
    rows = [f"{name},{FIRST},3" for name in ("a.mp4", "day1/a.mp4", "day2/a.mp4")]
    assert run_batch(rows) == ["a.csv", "day1-a.csv", "day2-a.csv"]


@pytest.mark.parametrize(
    "rows",
    [
        [f"day1/a.mp4,{FIRST},3", f"day2/a.mp4,{SECOND},3"],
        [f"a.mp4,{FIRST},3", f"a.mov,{SECOND},3"],
        [f"a.mp4,{FIRST},3", f"a.mp4,{SECOND},3"],
        [f"a.mp4,{FIRST},3", f"a.mp4,{FIRST},5"],
        [f"a.mp4,{FIRST},3", f"a.mp4,{FIRST},3,kcf"],
    ],
)
@pytest.mark.parametrize("options", [[], ["--redo"]])
def test_removing_or_reordering_rows_changes_no_result(run_batch, rows, options):
    names, results = run_batch(rows), read_results()
    assert run_batch(rows[1:], *options) == names[1:]
    assert run_batch(rows[::-1], *options) == names[::-1]
    assert read_results() == results and len(results) == 2


def test_new_options_replace_a_result_and_a_new_box_does_only_with_redo(run_batch):
    run_batch([f"a.mp4,{FIRST},3"])
    assert run_batch([f"a.mp4,{FIRST},3"], "--units-per-pixel", 2) == ["a.csv"]
    assert pd.read_csv(RESULTS / "a.csv").pos_x[0] == 100
    (name,) = run_batch([f"a.mp4,{SECOND},3"])
    assert (pd.read_csv(RESULTS / "a.csv").x[0], pd.read_csv(RESULTS / name).x[0]) == (30, 240)
    assert run_batch(["a.mp4,31 40 40 40,3"], "--redo") == ["a.csv"]
    assert pd.read_csv(RESULTS / "a.csv").x[0] == 31


def test_an_explicit_output_is_replaced_only_for_the_same_video(run_batch):
    run_batch([f"a.mp4,{FIRST},3,,x.csv"])
    run_batch([f"a.mp4,{SECOND},3,,x.csv"])
    run_batch([f"day1/a.mp4,{FIRST},3,,x.csv"], expected_status=1)
    assert pd.read_csv(RESULTS / "x.csv").x[0] == 240


def test_results_with_keyless_records_are_resumed_and_kept(run_batch):
    rows = [f"day1/a.mp4,{FIRST},3", f"day2/a.mp4,{SECOND},3"]
    for name, numbered_name in zip(run_batch(rows), ("a.csv", "a-2.csv"), strict=True):
        (RESULTS / name).rename(RESULTS / numbered_name)
        path = (RESULTS / f".finished/{name}.json").rename(RESULTS / f".finished/{numbered_name}.json")
        path.write_text(json.dumps({k: v for k, v in json.loads(path.read_text()).items() if k != "key"}))
    results = read_results()
    assert run_batch(rows[1:]) == ["a-2.csv"]
    run_batch([f"a.mp4,{FIRST},7"], "--redo")
    assert results.items() < read_results().items()


def test_a_failed_rerun_keeps_the_result_and_its_record(run_batch, monkeypatch):
    rows = [f"a.mp4,{FIRST},3"]
    run_batch(rows)
    results = read_results()
    monkeypatch.setattr(TrackerPool, "update", Mock(side_effect=MemoryError))
    assert run_batch(rows, "--redo", expected_status=1) == ["a.partial.csv"]
    assert run_batch(rows) == ["a.csv"] and results.items() < read_results().items()
