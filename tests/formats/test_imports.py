"""Reading tracks from CSV, MOT and CVAT XML."""

import numpy as np
import pytest

from dcftrack.app.formats import FormatError, Measurement, Trajectory, export
from dcftrack.app.formats.imports import read_tracks
from dcftrack.app.model.document import Document, VideoMetadata
from dcftrack.app.model.history import History
from dcftrack.app.model.imported import import_tracks
from dcftrack.app.model.plan import get_frame_grid, plan_segments
from dcftrack.app.model.target import TrackerChoice
from dcftrack.app.model.track import RowSource, RowState
from support.tracks import make_track_from_centres

SIZE = (320, 240)
FRAME_COUNT = 12
MOT = "1,7,11.5,21,30,40,0.9,-1,-1,-1\n3,7,13.25,21,30,40,0.9,-1,-1,-1\n"
CSV = "frame,target,x,y,w,h,state\n0,a,10.5,20,30,40,tracked\n1,a,,,,,lost\n2,a,12.25,20,30,40,tracked\n"
BOX = '<box frame="{}" keyframe="1" outside="{}" xtl="{}" ytl="20" xbr="60" ybr="40" {}/>'


def import_file(path):
    history = History(Document(VideoMetadata("clip", *SIZE), np.arange(FRAME_COUNT) / 25))
    import_tracks(history, read_tracks(path, FRAME_COUNT, SIZE)[0], TrackerChoice("mosse"))
    return history


@pytest.fixture
def import_text(tmp_path):
    def import_targets(text, encoding="utf-8"):
        (tmp_path / "tracks").write_bytes(text.encode(encoding))
        return import_file(tmp_path / "tracks").document.targets

    return import_targets


@pytest.mark.parametrize("step", [1, 2])
@pytest.mark.parametrize(
    ("format", "tolerance", "labels"),
    [
        ("csv", 5e-5, ["-Maus", "Kätzchen <&>"]),
        ("csv-semicolon", 5e-5, ["-Maus", "Kätzchen <&>"]),
        ("mot", 5e-5, ["class 1", "class 2"]),
        ("cvat", 0.01, ["-Maus", "Kätzchen <&>"]),
    ],
)
def test_a_round_trip_gives_the_same_boxes(tmp_path, format, tolerance, labels, step):
    centres = np.random.default_rng(0).uniform(0, 240, (2, FRAME_COUNT, 2))
    tracks = make_track_from_centres(centres[0], lost=[4, 5, 6]), make_track_from_centres(centres[1])
    tracks[0].origin[6] = RowSource.ABSENT
    tracks[1].status[8] = RowState.UNCERTAIN
    for track in tracks:
        track.rows[np.arange(FRAME_COUNT) % step > 0] = 0
    trajectories = [
        Trajectory('=a, "b"', tracks[0], "#000000", label="-Maus"),
        Trajectory("c", tracks[1], "#000000", label="Kätzchen <&>"),
    ]
    export(Measurement(trajectories, np.arange(FRAME_COUNT) / 25, SIZE), tmp_path / "tracks", format)
    history = import_file(tmp_path / "tracks")
    targets = history.document.targets
    assert [target.label for target in targets] == labels and history.document.settings.frame_step == step
    for target, track in zip(targets, tracks, strict=True):
        np.testing.assert_array_equal(target.track.visible, track.visible)
        np.testing.assert_allclose(
            target.track.boxes[track.visible], track.boxes[track.visible], atol=tolerance
        )
        assert list(target.track.keyframes) == [0]
    assert not plan_segments(history.document, targets[1], get_frame_grid(0, FRAME_COUNT, step))
    if format.startswith("csv"):
        assert targets[0].name == '=a, "b"' and targets[0].track.origin[6] == RowSource.ABSENT
        assert targets[1].track.status[8] == RowState.UNCERTAIN
    history.undo()
    assert not history.document.targets and history.undo_label is None


@pytest.mark.parametrize(
    "text",
    [
        MOT,
        MOT.replace(",", " "),
        MOT.replace(",", ", ").replace("\n", "\r\n\r\n"),
        MOT.replace(",", ";").replace(".", ","),
        MOT.replace(",0.9,-1,-1,-1", ""),
        MOT.replace(",7,", ",7.000e+00,"),
        MOT.replace("0.9,-1,-1,-1", "1,1,0.8") + "2,7,1,1,5,5,0,1,0.8\n",
        "Results\nframe,id,bb_left,bb_top,bb_width,bb_height,conf,x,y,z\n" + MOT,
        "".join(reversed(MOT.splitlines(keepends=True))),
        CSV,
        CSV.replace(",,,,,", ",NA,NA,NA,NA,").replace(",", "\t"),
        "frame,target,x,y,w,h\n0,a,10.5,20,30,40\n2,a,12.25,20,30,40\n",
    ],
)
def test_variants_give_the_same_boxes(import_text, text):
    (target,) = import_text(text, "utf-16")
    assert list(np.flatnonzero(target.track.visible)) == [0, 2]
    assert target.track.boxes[[0, 2]].tolist() == [[10.5, 20, 30, 40], [12.25, 20, 30, 40]]


def test_cvat_keyframes_are_interpolated_and_outside_spans_are_absent(import_text):
    shapes = [(1, 0, 10, ""), (3, 0, 20, ""), (5, 1, 0, ""), (8, 0, 20, 'rotation="90.00"'), (9, 1, 0, "")]
    boxes = "".join(BOX.format(*shape) for shape in shapes)
    tracks = f'<track id="0" label="car">{boxes}</track>' * 2 + '<track id="2" label="x"><polygon/></track>'
    first, second = import_text(f'<?xml version="1.0" encoding="utf-8"?><annotations>{tracks}</annotations>')
    assert (first.name, second.name, second.label, first.first, first.last) == ("car", "car 2", "car", 1, 9)
    track = first.track
    assert list(track.keyframes) == [1, 3, 8] and list(track.boxes[1:5, 0]) == [10, 15, 20, 20]
    assert list(np.flatnonzero(track.origin == RowSource.ABSENT)) == [5, 6, 7, 9]
    np.testing.assert_allclose(track.boxes[8], (30, 10, 20, 40), atol=1e-4)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "has no tracks"),
        ("10,20,30,40\n", "row 1 has 4 values"),
        (MOT + "4,7,1,1,30\n", "row 3 has 5 values"),
        (MOT.replace("3,7", "13,7"), "row 2: it is beyond the 12 frames"),
        (MOT.replace("1,7", "0,7"), "frames are integers from 1"),
        (MOT.replace(",7,", ",-1,"), "detections"),
        (MOT.replace("3,7", "1,7"), "already has another box"),
        (MOT.replace(",30,", ",0,"), "must be above zero"),
        ("frame,id,x,y,w,h\n1,1,1,1,5,5\n", "fits both MOT"),
        ("".join(f"1,{number},1,1,5,5\n" for number in range(101)), "more than 100 tracks"),
        (CSV.replace("lost", "tracked"), "row 3: '' is not a number"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><annotations>&b;</annotations>', "DOCTYPE"),
        ("<annotations><track>", "not valid XML"),
        ("<annotation/>", "not CVAT's XML"),
        ("<annotations><image><box/></image></annotations>", "only the tracks of boxes"),
        (
            "<annotations><meta><task><original_size><width>640</width><height>480</height>"
            "</original_size></task></meta></annotations>",
            "for a video of 640x480",
        ),
    ],
)
def test_an_invalid_file_names_the_cause(import_text, text, cause):
    with pytest.raises(FormatError, match=cause):
        import_text(text)
