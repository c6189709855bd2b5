import numpy as np
import pandas as pd
import pytest

from dcftrack.app.jobs import partial_file
from dcftrack.app.tracking import scaling
from support.commands import run_dcftrack
from support.workers import force_worker_process, wait_for_exit

NAMES = ("ant", "=bee")


@pytest.fixture
def run_track(video, corners, tmp_path):
    def run(*options, frames=((5, 20, 21, 33), (30,)), source=video, extra_row=""):
        lines = [
            f"{frame},{name},{path[frame][0]},{path[frame][1]},40,40\n"
            for name, path, keyframes in zip(NAMES, corners, frames, strict=True)
            for frame in keyframes
        ]
        (path := tmp_path / "keys.csv").write_text("frame,target,x,y,w,h\n" + "".join(lines) + extra_row)
        arguments = ("--keyframes", path, "--tracker", "dcf", "-o", tmp_path / "out.csv")
        return run_dcftrack("track", source, *arguments, *options)

    return run


@pytest.mark.parametrize(
    ("options", "ant_frames", "bee_frames"),
    [
        ((), range(40), range(40)),
        (("--start", 10, "--end", 25), range(10, 26), range(10, 26)),
        (("--start", 1, "--step", 3), {*range(1, 40, 3), 5, 20, 21, 33}, {*range(1, 40, 3), 30}),
    ],
)
def test_targets_are_tracked_before_between_and_after_their_keyframes(
    run_track, corners, tmp_path, options, ant_frames, bee_frames
):
    result = run_track(*options)
    assert result.status == 0 and f"Wrote {len({*ant_frames, *bee_frames})} frames" in result.stderr
    groups = dict(list(pd.read_csv(tmp_path / "out.csv").groupby("target")))
    expectations = zip(
        ("ant", "'=bee"), corners, (ant_frames, bee_frames), ({5, 20, 21, 33}, {30}), strict=True
    )
    for name, path, frames, keyframes in expectations:
        table = groups[name]
        assert table.frame.tolist() == sorted(frames)
        assert set(table.frame[table.source == "user"]) == keyframes & set(frames)
        np.testing.assert_allclose(table[["x", "y"]], path[table.frame], atol=1.5)


@pytest.mark.parametrize(
    ("options", "settings", "message"),
    [
        ((), {"extra_row": "40,ant,1,1,9,9"}, "'ant' on frame 40: the frames of squares.mp4 are 0 to 39"),
        ((), {"extra_row": "3,ant,900,1,9,9"}, "'ant' on frame 3: the box 900,1,9,9 is outside"),
        ((), {"source": "camera:0"}, "keyframes need a video file"),
        (("--start", 9, "--end", 3), {}, "the end 3 must not be before the start 9"),
        (("--name", "a"), {}, "--name has no effect"),
        (("--box", "1,1,9,9"), {}, "not allowed with"),
    ],
)
def test_invalid_input_is_rejected_before_tracking(run_track, tmp_path, options, settings, message):
    result = run_track(*options, **settings)
    assert result.status and message in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["keys.csv"]


@pytest.mark.slow
def test_worker_processes_give_the_same_file_as_threads(run_track, tmp_path, monkeypatch):
    frames = ((5, 20, 21, 33), (0, 12, 30))
    monkeypatch.setattr(scaling, "get_core_count", lambda: 1)
    assert run_track(frames=frames).status == 0
    processes = force_worker_process(monkeypatch)
    assert run_track("-o", tmp_path / "processes.csv", frames=frames).status == 0
    assert (tmp_path / "processes.csv").read_bytes() == (tmp_path / "out.csv").read_bytes()
    assert [wait_for_exit(process) for process in processes] == [True]


def test_the_keyframe_file_is_never_replaced(run_track, tmp_path):
    result = run_track("-o", tmp_path / "keys.csv", "--overwrite")
    assert result.status == 1 and "it is the file that is being read" in result.stderr


def test_an_interrupted_run_keeps_its_rows_and_repeats_none_in_the_partial_file(
    run_track, tmp_path, monkeypatch
):
    def interrupt_late(self, index, time, target_indices):
        add_frame(self, index, time, target_indices)
        if index == 2:
            self._flush_rows()
            flushed.append(pd.read_csv(tmp_path / "out.partial.csv"))
            raise KeyboardInterrupt

    flushed = []
    add_frame = partial_file.PartialFile.add_frame
    monkeypatch.setattr(partial_file, "FLUSH_INTERVAL_S", 1000)
    monkeypatch.setattr(partial_file.PartialFile, "add_frame", interrupt_late)
    assert run_track().status == 130
    for table in (flushed[0], pd.read_csv(tmp_path / "out.csv")):
        assert not table.duplicated(["frame", "target"]).any()
        assert (table.source == "tracker").sum() == 2 * 38 - 5
