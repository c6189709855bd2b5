import io
import json
import random
from contextlib import suppress

import numpy as np
import pytest

from dcftrack.app.analysis.calibration import Calibration
from dcftrack.app.formats import FormatError
from dcftrack.app.formats.project import load_project, save_project
from dcftrack.app.model.target import Run, TrackerChoice
from dcftrack.app.model.track import RowSource, RowState
from dcftrack.trackers import Box
from support.projects import FORMAT_1, SAMPLES, read_manifest, read_members


def write_edited_sample(tmp_path, edit):
    project = json.loads(FORMAT_1.read_text("utf-8"))
    edit(project)
    path = tmp_path / "edited.dcftrack"
    path.write_text(json.dumps(project))
    return path


def test_sample_opens_with_every_value():
    document, locations = load_project(FORMAT_1)
    ball, mouse = document.targets
    settings = document.settings
    choice = TrackerChoice("eco-hc", (("learning_rate", 0.02), ("lock_size", True)))
    assert locations == [str(FORMAT_1.parent / "videos" / "drop.mp4"), "/home/ada/lab/videos/drop.mp4"]
    assert document.times.tolist() == [0, 0.04, 0.08, 0.12, 0.2, 0.24, 0.28, 0.32]
    assert (document.video.width, document.video.height) == (640, 480)
    assert (ball.name, ball.colour, ball.tracker, ball.last) == ("Ball", "#22c573", choice, None)
    assert ball.track.boxes[:, 1].tolist() == [20.25, 22.125, 27.75, 27.75, 60, pytest.approx(80), 100, 0]
    assert ball.track.confidence[:4].tolist() == [1, 0.96, 0.41, 0.05]
    assert ball.track.status[1:4].tolist() == [RowState.TRACKED, RowState.UNCERTAIN, RowState.LOST]
    assert ball.track.origin[3:].tolist() == [
        *(RowSource.TRACKER, RowSource.KEYFRAME, RowSource.INTERPOLATED, RowSource.KEYFRAME, RowSource.ABSENT)
    ]
    run = document.runs[ball.track.rows["run"][2]]
    assert run == Run(run.tracker, 0, Box(100.5, 20.25, 32, 30), 1, 1)
    assert run.tracker.name == "eco-hc" and set(run.tracker.parameters) >= set(choice.parameters)
    assert (mouse.name, mouse.first, mouse.last, mouse.point) == ("Maus é 鼠", 2, 6, (0.25, 1))
    assert document.runs[mouse.track.rows["run"][4]].step == -1
    assert mouse.track.rows["run"].max() < mouse.tracker_sequence_number < document.next_sequence_number()
    assert (settings.calibration, settings.ruler) == (
        Calibration(0.0025, "m", (116.5, 400)),
        ((50, 0), (50, 400)),
    )
    assert (settings.capture_fps, settings.smoothing, settings.frame_step) == (240, 0.05, 2)
    assert settings.ground_truth.status[:3].tolist() == [RowState.TRACKED, RowState.LOST, RowState.EMPTY]


@pytest.mark.parametrize("name", ["format-1", "format-1-video", "format-1-camera"])
def test_saving_over_format_1_upgrades_it_and_keeps_every_value(tmp_path, name):
    """The video and camera samples were written by release 0.1.0."""
    path = (SAMPLES / f"{name}.dcftrack").copy_into(tmp_path)
    expected = json.loads(path.read_bytes())
    save_project(load_project(path).document, path)
    members = read_members(path)
    actual = read_manifest(path)

    def read_rows(directory):
        rows = np.load(io.BytesIO(members[f"{directory}/rows/00000000.npy"]))
        lists = {name: rows[name].tolist() for name in rows.dtype.names}
        lists["state"] = [("tracked", "uncertain", "lost")[code] for code in rows["state"]]
        lists["source"] = [("tracker", "keyframe", "interpolated", "absent")[code] for code in rows["source"]]
        return lists

    assert (actual.pop("version"), expected.pop("version")) == (2, 1)
    assert actual.pop("last_stamp") == actual["targets"][-1]["id"]
    actual["source"]["times"] = np.load(io.BytesIO(members["times/00000000.npy"])).tolist()
    actual["truth"] = read_rows("truth") if actual["truth"] else None
    for target in actual["targets"]:
        assert target.pop("label") == ""
        target["rows"] = read_rows(f"targets/{target.pop('id')}")
    for run, expected_run in zip(actual["runs"], expected["runs"], strict=True):
        assert run.pop("algorithm_version") == 0
        assert run["tracker"].pop("parameters").items() > expected_run["tracker"].pop("parameters").items()
    del actual["source"]["relative_path"], expected["source"]["relative_path"]
    assert actual == expected


def test_migrated_run_gets_the_defaults_of_release_0_1():
    run = load_project(FORMAT_1).document.runs[3]
    expected = {
        "learning_rate": 0.02,
        "lock_size": True,
        "padding": 4,
        "label_width": 0.08,
        "lost_below": 0.35,
    }
    assert run.provenance.parameters.items() > expected.items()


def test_byte_order_mark_and_crlf_are_accepted(tmp_path):
    path = tmp_path / "edited.dcftrack"
    path.write_text(FORMAT_1.read_text("utf-8"), "utf-8-sig", newline="\r\n")
    for actual, expected in zip(
        *(load_project(file).document.targets for file in (path, FORMAT_1)), strict=True
    ):
        assert np.array_equal(actual.track.rows, expected.track.rows)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda p: p.update(version=3, targets="reshaped"), "newer dcftrack, in format 3"),
        (lambda p: p.update(format="other"), "not a dcftrack project"),
        (lambda p: p["targets"][0]["rows"]["x"].pop(), "Ball has 8 frames but 7 values of x"),
        (lambda p: p["targets"][0]["rows"]["frame"].reverse(), "must ascend"),
        (lambda p: p["targets"][0]["rows"].update(state=["found"] * 8), "state of Ball"),
        (lambda p: p["targets"][1].update(colour="red"), r"targets\[1\].colour"),
        (lambda p: p["runs"][0].update(step=0), "does not fit"),
        (lambda p: p["source"].update(width=10**6), "16384"),
    ],
)
def test_invalid_file_is_rejected_with_its_cause(tmp_path, edit, message):
    with pytest.raises(FormatError, match=message):
        load_project(write_edited_sample(tmp_path, edit))


def test_corrupt_file_opens_or_raises_format_error(tmp_path):
    rng = random.Random(0)
    path = tmp_path / "corrupt.dcftrack"
    opened_count = 0
    for _ in range(300):
        text = bytearray(FORMAT_1.read_bytes())
        index = rng.randrange(len(text))
        text[index : index + rng.randrange(3)] = rng.choice((b"9", b"-", b"e999", b'"', b"]", b"\xff", b""))
        path.write_bytes(text)
        with suppress(FormatError):
            opened_count += load_project(path).document.frame_count > 0
    assert 0 < opened_count < 300
