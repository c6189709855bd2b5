from dataclasses import replace

import numpy as np
import pytest

from dcftrack.app.analysis.calibration import Calibration
from dcftrack.app.analysis.measures import MeasureKind
from dcftrack.app.analysis.plane import Plane
from dcftrack.app.analysis.zones import Zone
from dcftrack.app.formats import FormatError, Measurement
from dcftrack.app.formats.project import load_project, save_project
from dcftrack.app.model import edits, measurement_edits
from dcftrack.app.model.camera import CameraMotion
from dcftrack.app.model.document import Document, ProjectSettings, VideoMetadata
from dcftrack.app.model.history import History
from dcftrack.app.model.target import TrackerChoice
from dcftrack.trackers import Box
from support.projects import edit_manifest

NEST = Zone.from_numbers("nest", (20, 20, 15))


@pytest.fixture
def history():
    history = History(Document(VideoMetadata("clip", 200, 100), np.arange(3) / 30))
    targets = [
        edits.add_target(history, 0, Box(x, y, 10, 10), TrackerChoice("mosse"), name)
        for name, x, y in (("a", 10, 10), ("b", 10, 50), ("c", 40, 50))
    ]
    measurement_edits.add_measure(history, MeasureKind.ANGLE, targets)
    measurement_edits.add_measure(history, MeasureKind.DISTANCE, targets[1:])
    measurement_edits.add_zone(history, NEST)
    measurement_edits.add_zone(history, Zone.from_numbers("corner", (0, 0, 50, 0, 0, 50)))
    plane = Plane(((0, 100), (200, 100), (200, 0), (0, 0)), (2, 1))
    edits.change_settings(history, "Calibrate Plane", calibration=Calibration.from_plane(plane, "m"))
    transforms = {0: np.eye(3), 1: np.full((3, 3), np.nan)}
    measurement_edits.set_camera_motion(history, CameraMotion.from_transforms(transforms))
    edits.change_settings(history, "Immobility", immobility_threshold=0.02)
    edits.set_label(history, targets[0], " red  ball ")
    return history


def compute_values(document):
    measurement = Measurement.from_document(document)
    return {series.name: series.values[0] for series in map(measurement.compute_series, measurement.measures)}


def test_renaming_a_target_keeps_its_measures_and_removing_it_removes_them(history):
    document = history.document
    edits.rename_target(history, document.targets[1], "knee")
    expected = {"angle_a_knee_c": 90, "distance_knee_c": 0.3}
    assert compute_values(document) == pytest.approx(expected)
    edits.remove_target(history, document.targets[0])
    assert compute_values(document) == pytest.approx({"distance_knee_c": 0.3})
    history.undo()
    assert compute_values(document) == pytest.approx(expected)


def test_each_edit_is_one_undo_step(history):
    document = history.document
    states = [document.settings]
    for edit, *arguments in (
        (measurement_edits.replace_zone, "nest", replace(NEST, name="den")),
        (measurement_edits.remove_zone, "corner"),
        (measurement_edits.remove_measure, document.settings.measures[0]),
        (measurement_edits.set_camera_motion, None),
    ):
        edit(history, *arguments)
        states.append(document.settings)
    assert [zone.name for zone in document.settings.zones] == ["den"]
    assert (len(document.settings.measures), document.settings.camera_motion) == (1, None)
    for expected in states[-2::-1]:
        history.undo()
        assert document.settings == expected
    while history.undo_label:
        history.undo()
    assert document.settings == ProjectSettings()


def test_duplicates_are_rejected(history):
    with pytest.raises(ValueError, match="two zones are called 'nest'"):
        measurement_edits.add_zone(history, NEST)
    with pytest.raises(ValueError, match="already measured"):
        measurement_edits.add_measure(history, MeasureKind.ANGLE, history.document.targets)


def test_a_project_keeps_everything(history, tmp_path):
    save_project(history.document, tmp_path / "work.dcftrack")
    document = load_project(tmp_path / "work.dcftrack").document
    for name in ("measures", "zones", "calibration", "immobility_threshold"):
        assert getattr(document.settings, name) == getattr(history.document.settings, name)
    assert document.settings.camera_motion.failed_frames.tolist() == [1]
    assert Measurement.from_document(document).trajectories[0].label == "red ball"


def test_a_project_with_an_invalid_plane_is_rejected(history, tmp_path):
    save_project(history.document, path := tmp_path / "work.dcftrack")
    edit_manifest(path, lambda manifest: manifest["calibration"]["plane_corners"].pop())
    with pytest.raises(FormatError, match="four corners"):
        load_project(path)
