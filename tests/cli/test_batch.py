import os
import random
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from dcftrack.app.jobs import workers
from support.commands import DCFTRACK_COMMAND, run_dcftrack

VALID_LIST = 'video,box,tracker,start,end\na.mp4,"1.5,2,30,40",kcf,5,20\nsub/é b.mp4,"10,20,30,40",,,\n'
EXPECTED_DRY_RUN = (
    "a.mp4: kcf from 1.5,2,30,40, frames 5 to 20 -> a.csv\n"
    "é b.mp4: mosse from 10,20,30,40, frames 0 to the end -> sub-é b.csv\n"
)


@pytest.fixture
def run_batch(tmp_path):
    def run(text, *options):
        (tmp_path / "jobs.csv").write_bytes(text.encode())
        return run_dcftrack("batch", tmp_path / "jobs.csv", "--tracker", "mosse", *options)

    return run


@pytest.mark.parametrize(
    "text",
    [
        VALID_LIST,
        VALID_LIST.replace('"', ""),
        VALID_LIST.replace(",", ", ").replace("sub/", "sub\\"),
        VALID_LIST.replace('"', "").partition("\n")[2],
        "\ufeffStudy 4,,,,\r\n\r\n" + VALID_LIST.replace("\n", "\r\n") + ",,,,\r\n",
        "sep=;\nVideo;Box;Tracker;Start;End\na.mp4;1,5 2 30 40;KCF;5,0;20\nsub/é b.mp4;10,20,30,40\n",
        "File\tX\tY\tWidth\tHeight\tEnd frame\tStart frame\tTracker\tNotes\n"
        "a.mp4\t1,5\t2\t30\t40\t20\t5\tkcf\tdark\n# skip this\nsub/é b.mp4\t10\t20\t30\t40\n",
    ],
)
def test_every_job_list_variant_parses_to_the_same_jobs(run_batch, text):
    assert run_batch(text, "--dry-run").stdout == EXPECTED_DRY_RUN


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no header row"),
        ("video,box\n", "lists no jobs"),
        ("video,box,strat\na.mp4,1 2 3 4,5", "row 1 has a column 'strat'"),
        ("video,box,start_s\na.mp4,1 2 3 4,5", "row 1 has a column 'start_s'"),
        ("video,box\na.mp4,1 2 3 4\nb.mp4,1,5,2,3,4", "row 3: it has more cells"),
        ("video,box,start\na.mp4,1,2,3,", "row 2: it has more cells"),
        ("video,box\na.mp4,1 2 3", "row 2: expected 4 numbers"),
        ("video,box\n\n,1 2 3 4", "row 3: it has no video"),
        ("video,x,y,w,h\na.mp4,1,2,,4", "row 2: give either box"),
        ("video;box;end\na.mp4;1 2 3 4;1,200", "row 2: 1,200 is ambiguous"),
        ("video;box;end\na.mp4;1 2 3 4;1.000", "row 2: 1.000 is ambiguous"),
        ("video,box,tracker\na.mp4,1 2 3 4,kfc", "row 2: there is no tracker 'kfc'"),
        ("video,box,output\na.mp4,1 2 3 4,x.csv\nb.mp4,1 2 3 4,X.csv", "row 3: its output X.csv is also"),
        ("video,box,output\na.mp4,1 2 3 4,../jobs.csv", "row 2: its output must be inside"),
        ("video,box,output\na.mp4,1 2 3 4,x.xlsx", "row 2: cannot write"),
        ("video,box,unit\na.mp4,1 2 3 4,cm", "row 2: unit 'cm' has no effect without a calibration"),
        ("video,box\ncamera:0,1 2 3 4", "row 2: a batch takes video files"),
    ],
)
def test_an_invalid_list_is_reported_with_its_row_and_nothing_runs(run_batch, tmp_path, text, cause):
    result = run_batch(text)
    assert result.status == 1 and cause in result.stderr
    assert not (tmp_path / "jobs-results").exists()


def test_a_dry_run_reports_a_missing_video_and_unique_outputs(run_batch):
    result = run_batch("video,box,name\na.mp4,1 2 3 4,é\na.mp4,1 2 3 4,e\u0301\n", "--dry-run")
    names = {line.split()[-1] for line in result.stdout.splitlines()}
    assert len(names) == 2 and all(name.startswith("a-é-1_2_3_4-") for name in names)
    assert "row 3 will fail" in result.stderr


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        *(("cp1252", name) for name in ("é b", "Größe", "niño", "Ålesund", "bœuf", "25°C", "élève à Noël")),
        *((encoding, "křeček") for encoding in ("utf-8", "utf-8-sig", "utf-16")),
    ],
)
def test_job_list_encodings_are_decoded_and_a_code_page_is_reported(tmp_path, encoding, name):
    (tmp_path / "jobs.txt").write_bytes(f'video\tbox\r\n{name}.mp4\t"1,2,3,4"\r\n'.encode(encoding))
    result = run_dcftrack("batch", tmp_path / "jobs.txt", "--dry-run")
    assert result.stdout.startswith(f"{name}.mp4: ")
    assert (f"read as Windows-1252: '{name}.mp4'" in result.stderr) == (encoding == "cp1252")


def test_a_calibration_column_enables_the_calibration_options(run_batch):
    text = "video,box,units_per_pixel\na.mp4,1 2 3 4,2\nb.mp4,1 2 3 4,"
    assert "2 cm per pixel" in run_batch(text, "--dry-run", "--unit", "cm", "--smoothing", "1").stdout
    assert "--unit has no effect without a calibration" in run_batch(VALID_LIST, "--unit", "cm").stderr
    assert "not used: units_per_pixel" in run_batch(text, "--dry-run", "--format", "mot").stderr


def test_randomly_corrupted_lists_parse_or_are_reported(run_batch):
    rng = random.Random(0)
    statuses = set()
    for _ in range(150):
        text = list(VALID_LIST)
        for _ in range(2):
            text[rng.randrange(len(text))] = rng.choice([*'0,;. \t\n-"#(/~\0', ""])
        statuses.add(run_batch("".join(text), "--dry-run").status)
    assert statuses == {0, 1}


@pytest.mark.slow
def test_a_batch_continues_after_an_invalid_clip_and_resumes(run_batch, tmp_path, video, corners):
    shutil.copy(video, tmp_path / "a.mp4")
    (tmp_path / "bad.mp4").write_bytes(b"not video data")
    jobs = "video,box,end\na.mp4,30 40 40 40\nbad.mp4,30 40 40 40\na.mp4,240 170 40 40,9\n"
    output_directory = tmp_path / "jobs-results"
    assert run_batch(jobs).status == 1
    status = pd.read_csv(output_directory / "status.csv")
    assert list(status.status) == ["done", "failed", "done"] and "not a video" in status.message[1]
    np.testing.assert_allclose(pd.read_csv(status.output[0])[["x", "y"]], corners[0], atol=1.5)
    np.testing.assert_allclose(pd.read_csv(status.output[2])[["x", "y"]], corners[1, :10], atol=1.5)

    modification_time = Path(status.output[0]).stat().st_mtime_ns
    shutil.copy(video, tmp_path / "bad.mp4")
    result = run_batch(jobs.replace(",9", ",19"), "--workers", "1")
    assert result.status == 0 and "1 of 3 jobs were finished" in result.stderr
    assert Path(status.output[0]).stat().st_mtime_ns == modification_time
    assert list(pd.read_csv(output_directory / "status.csv").frames) == [40, 40, 20]
    assert "3 of 3 jobs" in run_batch(jobs.replace(",9", ",19")).stderr


def test_a_batch_does_not_replace_a_file_that_it_did_not_write(run_batch, tmp_path):
    (tmp_path / "a.csv").write_text("corrected by hand")
    assert "a.csv was not written by a batch" in run_batch(VALID_LIST, "-o", tmp_path).stderr
    assert (tmp_path / "a.csv").read_text() == "corrected by hand"


@pytest.mark.slow
def test_a_worker_that_dies_fails_only_its_own_job():
    # `eval` is a function that a new process can import.
    output_directory = dict(workers.run_all(eval, ["1", "__import__('os')._exit(9)", "1 / 0", "4"], 1, None))
    assert (output_directory[0], output_directory[3]) == (1, 4)
    assert "died" in output_directory[1].message and "ZeroDivisionError" in output_directory[2].message


@pytest.mark.slow
def test_a_cluster_finishes_a_batch_and_an_evaluation_though_a_worker_is_killed(
    run_batch, tmp_path, video, corners
):
    from distributed import LocalCluster, WorkerPlugin

    class KillDuringFirstJob(WorkerPlugin):
        def transition(self, key, start, finish, **_):
            if finish == "executing":
                try:
                    (tmp_path / "killed").touch(exist_ok=False)
                except FileExistsError:
                    return
                os._exit(9)

    shutil.copy(video, tmp_path / "a.mp4")
    np.savetxt(tmp_path / "a.txt", np.column_stack([corners[0] + 1, np.full((40, 2), 40)]))
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "local_directory": str(tmp_path)}
    with LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster:
        with cluster.get_client() as client:
            client.register_plugin(KillDuringFirstJob())
        cluster_options = ("--scheduler", cluster.scheduler_address)
        run_batch("video,box\n" + "a.mp4,30 40 40 40\n" * 4 + "missing.mp4,1 2 3 4", *cluster_options)
        evaluation = run_dcftrack(
            "eval", tmp_path / "a.mp4", "--tracker", "mosse", "-o", tmp_path / "e", *cluster_options
        )
    status = pd.read_csv(tmp_path / "jobs-results" / "status.csv")
    assert (tmp_path / "killed").exists() and list(status.status) == ["done"] * 4 + ["failed"]
    run_dcftrack("track", video, "--box", "30,40,40,40", "--tracker", "mosse", "-o", tmp_path / "local.csv")
    assert {Path(path).read_text() for path in status.output[:4]} == {(tmp_path / "local.csv").read_text()}
    assert evaluation.status == 0 and pd.read_csv(tmp_path / "e" / "summary.csv").auc[0] > 85


def test_an_unreachable_scheduler_is_named(run_batch, monkeypatch):
    monkeypatch.setattr(workers, "CONNECT_TIMEOUT_S", 0.2)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        assert (
            f"cannot reach a Dask scheduler at {address}"
            in run_batch(VALID_LIST, "--scheduler", address).stderr
        )


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, file names are UTF-8 in every locale")
@pytest.mark.slow
def test_non_ascii_names_work_in_an_ascii_locale(tmp_path, video):
    shutil.copy(video, tmp_path / "é.mp4")
    (tmp_path / "jobs.csv").write_text("video,box,end,name\né.mp4,30 40 40 40,3,křeček\n", "utf-8")
    environment = os.environ | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    command = [*DCFTRACK_COMMAND, "batch", tmp_path / "jobs.csv", "--tracker", "mosse"]
    subprocess.run(command, env=environment, check=True, timeout=120)
    (output,) = pd.read_csv(tmp_path / "jobs-results" / "status.csv").output
    assert Path(output).name == "é-křeček.csv"
    assert list(pd.read_csv(output).target) == ["křeček"] * 4
