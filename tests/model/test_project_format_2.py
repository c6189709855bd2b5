import io
import json
from dataclasses import replace

import numpy as np
import pytest

from dcftrack.app.analysis.calibration import Calibration
from dcftrack.app.formats import FormatError
from dcftrack.app.formats.project import load_project, save_project
from dcftrack.app.model import edits
from dcftrack.app.model.document import VideoMetadata
from dcftrack.app.model.history import History
from dcftrack.app.model.masks import MASK_COLUMN, decode_mask
from dcftrack.app.model.plan import get_frame_grid, plan_segments
from dcftrack.app.model.target import Run, TrackerChoice
from dcftrack.trackers import Box, create, describe, get_algorithm_version
from support.projects import (
    FORMAT_1,
    FORMAT_2,
    edit_manifest,
    execute_sql,
    read_manifest,
    read_members,
    write_member,
)
from support.videos import draw_squares

BOX = Box(60, 60, 40, 40)
BALL_ROWS = "targets/10/rows/00000000.npy"


def save_copy(path):
    copy_path = path.with_name("copy.dcftrack")
    save_project(load_project(path).document.create_snapshot(), copy_path)
    return copy_path


def test_sample_opens_with_every_value():
    """The sample is the format 1 sample plus what only format 2 can hold."""
    document, locations = load_project(FORMAT_2)
    expected, expected_locations = load_project(FORMAT_1)
    assert (document.video, locations) == (expected.video, expected_locations)
    assert document.times.tolist() == expected.times.tolist()
    for target, expected_target in zip(document.targets, expected.targets, strict=True):
        assert np.array_equal(target.track.rows, expected_target.track.rows)
        assert replace(target, track=expected_target.track, label="") == expected_target
    settings = document.settings
    assert np.array_equal(settings.ground_truth.rows, expected.settings.ground_truth.rows)
    assert (settings.calibration, settings.ruler) == (
        Calibration(0.0025, "m", (116.5, 400)),
        ((50, 0), (50, 400)),
    )
    assert (settings.capture_fps, settings.smoothing, settings.frame_step) == (240, 0.05, 2)
    assert document.runs == expected.runs
    assert [run.provenance.algorithm_version for run in document.runs.values()] == [1, 0]
    assert [(target.id, target.label) for target in document.targets] == [(10, "ball"), (11, "")]
    columns = document.targets[0].track.columns
    assert columns["rotated_box"].get_value(2).tolist() == [116.5, 42.75, 32, 30, 30]
    mask = np.asarray(decode_mask(columns[MASK_COLUMN].get_value(1), 640, 480))
    assert np.array_equal(mask[20:50, 100:132], np.tri(30, 32)) and mask.sum() == 465
    assert np.array_equal(settings.frame_columns["camera_transform"].get_value(7), 2 * np.eye(3))


def test_saving_the_sample_gives_the_same_members(project_path):
    actual = read_members(save_copy(project_path))
    expected = read_members(FORMAT_2)
    for members in (actual, expected):
        members["project.json"] = json.loads(members["project.json"])
        del members["project.json"]["source"]["relative_path"]
    assert actual == expected


def test_unknown_keys_and_members_survive_edits_and_saving(project_path):
    def add_keys(manifest):
        manifest["settings"]["camera_motion"] = True
        manifest["calibration"]["plane"] = [[0, 0], [1, 1]]
        manifest["targets"][1]["tracker"]["seed"] = 7
        manifest["targets"][1]["is_hidden"] = None
        manifest["runs"][0]["group"] = {"ids": [10, 11]}

    edit_manifest(project_path, add_keys)
    write_member(project_path, "targets/10/thumbnails/00000000.png", b"\x89PNG")
    document = load_project(project_path).document
    history = History(document)
    edits.rename_target(history, document.targets[1], "Renamed")
    edits.change_settings(history, "Smoothing", smoothing=0.5)
    save_project(document.create_snapshot(), project_path)
    manifest = read_manifest(project_path)
    assert manifest["zones"] == [{"name": "floor"}]
    assert manifest["settings"] == {
        "frame_step": 2,
        "capture_fps": 240,
        "smoothing_s": 0.5,
        "camera_motion": True,
    }
    assert manifest["calibration"]["plane"] == [[0, 0], [1, 1]]
    assert (manifest["targets"][1]["tracker"]["seed"], manifest["targets"][1]["is_hidden"]) == (7, None)
    assert manifest["runs"][0]["group"] == {"ids": [10, 11]}
    assert read_members(project_path)["targets/10/thumbnails/00000000.png"] == b"\x89PNG"

    edits.change_settings(history, "Clear Calibration", calibration=None)
    save_project(document, project_path)
    assert read_manifest(project_path)["calibration"] is None


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("heading", [np.nan, 1]),
        ("heading", [10, 0]),
        ("heading", [10]),
        ("rotated_box", [1, 2]),
        ("rotated_box", [np.inf] * 5),
        ("mask_moments", [1, 2]),
    ],
)
def test_an_invalid_heading_or_mask_column_is_rejected(project_path, name, value):
    stream = io.BytesIO()
    np.save(stream, np.array([(2, value)], [("frame", "<i4"), ("value", "<f8", (len(value),))]))
    write_member(project_path, f"targets/10/columns/{name}/00000000.npy", stream.getvalue())
    with pytest.raises(FormatError, match=name):
        load_project(project_path)


def test_target_ids_are_stable_and_never_reused(project_path):
    document = load_project(project_path).document
    edits.remove_target(History(document), document.targets[1])
    save_project(document, project_path)
    assert b"Maus" not in project_path.read_bytes()
    assert not any(name.startswith("targets/11/") for name in read_members(project_path))
    document = load_project(project_path).document
    edits.add_target(History(document), 0, BOX, TrackerChoice())
    assert [target.id for target in document.targets] == [10, 12]


def test_file_name_with_undecodable_bytes_can_be_saved(project_path):
    document = load_project(project_path).document
    document.video = VideoMetadata("caf\udce9.mp4", 640, 480, "/caf\udce9.mp4")
    save_project(document, project_path)
    assert load_project(project_path).document.video.name == "caf?.mp4"


def test_new_run_stores_its_algorithm_version_and_full_parameters(project_path):
    document = load_project(project_path).document
    run = document.runs[3] = Run(TrackerChoice("dcf", (("learning_rate", 0.5),)), 0, BOX, 1, 1)
    save_project(document, project_path)
    stored = read_manifest(project_path)["runs"][0]
    defaults = {parameter.name: parameter.default for parameter in describe("dcf")}
    assert stored["tracker"]["parameters"] == defaults | {"learning_rate": 0.5}
    assert stored["algorithm_version"] == get_algorithm_version("dcf")
    assert {load_project(project_path).document.runs[3]} == {run}


def test_replay_uses_stored_parameters_and_ignores_removed_ones(project_path):
    stored_tracker = {"name": "dcf", "parameters": {"padding": 3.25, "removed": 1}}
    edit_manifest(project_path, lambda manifest: manifest["runs"][0].update(tracker=stored_tracker))
    run = load_project(project_path).document.runs[3]
    first_image, second_image = draw_squares([(60, 60), (63.3, 61.6)])

    def track_frame(tracker):
        tracker.init(first_image, BOX)
        return tracker.update(second_image)

    assert (
        track_frame(run.tracker.create())
        == track_frame(create("dcf", padding=3.25))
        != track_frame(create("dcf"))
    )
    assert read_manifest(save_copy(project_path))["runs"][0]["tracker"] == stored_tracker


@pytest.mark.parametrize(("stored_parameters", "is_resumed"), [({}, True), ({"padding": 3.25}, False)])
def test_run_with_former_defaults_is_not_resumed(project_path, stored_parameters, is_resumed):
    def set_trackers(manifest):
        manifest["targets"][0]["tracker"] = {"name": "dcf", "parameters": {}}
        manifest["runs"][0]["tracker"] = {"name": "dcf", "parameters": stored_parameters}

    edit_manifest(project_path, set_trackers)
    document = load_project(project_path).document
    edits.clear_rows(History(document), document.targets[0], range(2, 8))
    (segment,) = plan_segments(document, document.targets[0], get_frame_grid(1, 8, 1))
    assert (segment.resumption is not None) == is_resumed


def test_rows_of_a_removed_tracker_open_and_its_run_is_preserved(project_path):
    stored_tracker = {"name": "removed", "parameters": {"rate": 0.5}}
    edit_manifest(project_path, lambda manifest: manifest["runs"][0].update(tracker=stored_tracker))
    document = load_project(project_path).document
    assert document.targets[0].track.filled.all()
    with pytest.raises(ValueError, match="no tracker 'removed'"):
        document.runs[3].tracker.create()
    assert read_manifest(save_copy(project_path))["runs"][0]["tracker"] == stored_tracker


def write_array(path, name, array):
    stream = io.BytesIO()
    np.save(stream, array)
    write_member(path, name, stream.getvalue())


def edit_rows(path, field, value):
    rows = np.load(io.BytesIO(read_members(path)[BALL_ROWS]))
    rows[field][-1] = value
    write_array(path, BALL_ROWS, rows)


def write_npy_header(path, name, descr, shape):
    stream = io.BytesIO()
    np.lib.format.write_array_header_1_0(stream, {"descr": descr, "fortran_order": False, "shape": shape})
    write_member(path, name, stream.getvalue() + bytes(8))


INVALID_EDITS = {
    "newer dcftrack, in format 3": lambda path: execute_sql(path, "PRAGMA user_version = 3"),
    "another application": lambda path: execute_sql(path, "PRAGMA application_id = 1"),
    "single table": lambda path: execute_sql(
        path, "CREATE TRIGGER t AFTER UPDATE ON members BEGIN SELECT 1; END"
    ),
    "checksum of member": lambda path: execute_sql(path, "UPDATE members SET data = x'00'"),
    "no member project.json": lambda path: execute_sql(path, "DELETE FROM members"),
    "malformed": lambda path: path.write_bytes(path.read_bytes()[:9000]),
    "ids must be unique": lambda path: edit_manifest(
        path, lambda manifest: manifest["targets"][1].update(id=10)
    ),
    "frames of Ball must ascend and stay below 8": lambda path: edit_rows(path, "frame", 8),
    "each state of Ball": lambda path: edit_rows(path, "state", 3),
    "Ball is NaN": lambda path: edit_rows(path, "x", np.nan),
    "expected the data type": lambda path: write_array(path, BALL_ROWS, np.zeros(3)),
    "must have the fields": lambda path: write_array(path, "columns/a/00000000.npy", np.zeros(3)),
    "OBJECT array": lambda path: write_array(path, BALL_ROWS, np.array([{}], object)),
    "declares the shape": lambda path: write_npy_header(path, "times/00000000.npy", "<f8", (10**15,)),
    "columns/a/00000000.npy": lambda path: write_npy_header(
        path, "columns/a/00000000.npy", [("frame", "<i4"), ("value", "<f8", (10**8,))], (1,)
    ),
    "truncated": lambda path: write_member(path, "columns/a/00000000.msgpack", b"\xdf\xff\xff\xff\xff"),
}


@pytest.mark.parametrize("message", INVALID_EDITS)
def test_invalid_file_is_rejected_with_its_cause_and_can_be_replaced(project_path, message):
    document = load_project(project_path).document
    INVALID_EDITS[message](project_path)
    with pytest.raises(FormatError, match=message):
        load_project(project_path)
    save_project(document, project_path)
    assert len(load_project(project_path).document.targets) == 2
