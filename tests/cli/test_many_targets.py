"""`track` with its targets distributed over processes."""

from itertools import count

import pandas as pd
import pytest

from dcftrack.app.tracking import scaling
from dcftrack.app.tracking.pool import TrackerPool
from dcftrack.app.tracking.shards import LocalShard
from support.commands import run_dcftrack
from support.workers import force_worker_process, wait_for_exit

BOXES = ["30,40,40,40", "240,170,40,40", "100,100,30,50"]


@pytest.fixture
def run_track(video):
    def run(output, boxes=BOXES):
        options = [argument for box in boxes for argument in ("--box", box)]
        return run_dcftrack("track", video, *options, "--tracker", "eco-hc", "-o", output)

    return run


@pytest.mark.slow
def test_processes_give_the_same_file_as_threads(run_track, tmp_path, monkeypatch):
    update = LocalShard.update
    local_counts = []

    def count_and_update(shard, image, target_ids, **options):
        local_counts.append(len(target_ids))
        return update(shard, image, target_ids, **options)

    monkeypatch.setattr(LocalShard, "update", count_and_update)
    monkeypatch.setattr(scaling, "get_core_count", lambda: 1)
    assert run_track(tmp_path / "threads.csv").status == 0
    assert set(local_counts) == {3}
    processes = force_worker_process(monkeypatch)
    local_counts.clear()
    assert run_track(tmp_path / "processes.csv").status == 0
    assert set(local_counts[3:]) == {2}
    assert (tmp_path / "processes.csv").read_bytes() == (tmp_path / "threads.csv").read_bytes()
    assert [wait_for_exit(process) for process in processes] == [True]


def test_an_invalid_second_box_is_named(run_track, tmp_path):
    result = run_track(tmp_path / "out.csv", [BOXES[0], "900,900,40,40"])
    assert result.status != 0 and "900,900,40,40 is outside" in result.stderr
    assert not (tmp_path / "out.csv").exists()


@pytest.mark.slow
def test_a_dead_worker_leaves_the_completed_rows(run_track, tmp_path, monkeypatch):
    processes = force_worker_process(monkeypatch)
    update = TrackerPool.update
    update_counter = count(1)

    def kill_and_update(pool, image, time):
        if next(update_counter) == 7:
            processes[0].kill()
            assert wait_for_exit(processes[0])
        return update(pool, image, time)

    monkeypatch.setattr(TrackerPool, "update", kill_and_update)
    result = run_track(tmp_path / "out.csv")
    assert result.status != 0 and "the worker process died" in result.stderr
    assert len(pd.read_csv(tmp_path / "out.csv")) == 3 * 7
