import csv
import os
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import cv2
import motmetrics
import numpy as np
import pandas as pd
import pytest

from dcftrack.app.analysis.calibration import Calibration
from dcftrack.app.formats import FORMATS, FormatError, Measurement, Trajectory, export, read_boxes
from dcftrack.app.media import open_clip
from dcftrack.app.model.track import Track
from support.tracks import make_track_from_centres
from support.videos import write_video

MOVING_CENTRES = np.arange(8)[:, None] * (2.5, 1) + (30, 45)
STATIC_CENTRES = np.tile((100.0, 70.0), (5, 1))


@pytest.fixture
def measurement():
    ant, bee = make_track_from_centres(MOVING_CENTRES, lost=[3, 4]), make_track_from_centres(STATIC_CENTRES)
    bee.rows[:2] = 0
    return Measurement(
        [Trajectory("ant", ant, "#ff0000"), Trajectory("bée", bee, "#00ff00")], np.arange(10) / 25, (160, 96)
    )


@pytest.fixture
def run_export(tmp_path, measurement):
    def write(format, **changes):
        (path, *_) = export(
            replace(measurement, **changes), tmp_path / f"out{FORMATS[format].suffix}", format
        )
        return path

    return write


def test_csv_has_a_row_for_each_frame_and_target(run_export):
    lines = run_export("csv").read_text("utf-8").splitlines()
    assert lines[:6] == [
        "frame,time_s,target,x,y,w,h,cx,cy,confidence,state,source",
        "0,0.0,ant,20.0,40.0,20.0,10.0,30.0,45.0,0.75,tracked,user",
        "1,0.04,ant,22.5,41.0,20.0,10.0,32.5,46.0,0.75,tracked,tracker",
        "2,0.08,ant,25.0,42.0,20.0,10.0,35.0,47.0,0.75,tracked,tracker",
        "2,0.08,bée,90.0,65.0,20.0,10.0,100.0,70.0,0.75,tracked,tracker",
        "3,0.12,ant,,,,,,,0.75,lost,tracker",
    ]
    assert len(lines) == 1 + 8 + 3


@pytest.mark.parametrize("scale", [0.01, 2e-9])
def test_a_calibration_adds_real_units_and_leaves_the_raw_columns(run_export, scale):
    raw = pd.read_csv(run_export("csv"))
    table = pd.read_csv(run_export("csv", calibration=Calibration(scale, "m", (30, 96))))
    pd.testing.assert_frame_equal(table.iloc[:, :12], raw)
    assert list(table.columns[12:]) == ["pos_x", "pos_y", "vel_x", "vel_y", "acc_x", "acc_y", "unit"]
    np.testing.assert_allclose(
        table.iloc[1, 12:18].astype(float) / scale, (2.5, 50, 62.5, -25, 0, 0), atol=1e-6
    )
    assert table[table.state == "lost"].iloc[:, 12:18].isna().all(axis=None)


def test_the_measured_point_moves_the_position_but_not_the_centre(run_export):
    foot = [Trajectory("foot", make_track_from_centres(STATIC_CENTRES), "#000000", point=(0.5, 1))]
    row = pd.read_csv(run_export("csv", trajectories=foot, calibration=Calibration(1))).iloc[0]
    assert (row.cy, row.pos_x, row.pos_y) == (70, 100, -75)
    table = pd.read_csv(run_export("deeplabcut", trajectories=foot), skiprows=2)
    assert list(table.iloc[0]) == [0, 100, 75, 0.75]


def test_the_semicolon_preset_holds_the_same_table(run_export):
    calibration = Calibration(0.01)
    comma = pd.read_csv(run_export("csv", calibration=calibration))
    semicolon = pd.read_csv(run_export("csv-semicolon", calibration=calibration), sep=";", decimal=",")
    pd.testing.assert_frame_equal(semicolon, comma)


def test_a_long_track_loses_no_row_between_blocks(run_export):
    points = np.random.default_rng(0).uniform(0, 900, (9001, 2))
    trajectories = [Trajectory("same", make_track_from_centres(points), "#ffffff")] * 2
    table = pd.read_csv(run_export("csv", trajectories=trajectories, times=np.arange(9001) / 30))
    np.testing.assert_allclose(table[table.target == "same (2)"][["cx", "cy"]], points, atol=1e-4)


NAMES = ["=cmd|'/c calc'!A1", "+1", "-2", "@SUM(A1)", " =1", 'a,b;"c"\nd', "<b>&\x01"]


@pytest.mark.parametrize(("format", "separator"), [("csv", ","), ("csv-semicolon", ";"), ("deeplabcut", ",")])
def test_names_stay_text_in_spreadsheets(run_export, format, separator):
    path = run_export(
        format,
        trajectories=[Trajectory(name, make_track_from_centres(STATIC_CENTRES), "#000000") for name in NAMES],
    )
    with path.open(newline="", encoding="utf-8-sig") as file:
        cells = {cell for row in csv.reader(file, delimiter=separator) for cell in row}
    assert {"'" + name for name in NAMES[:5]} | set(NAMES[5:]) <= cells
    assert not cells & set(NAMES[:5])


def test_names_stay_text_in_xml(run_export):
    root = ElementTree.parse(
        run_export(
            "cvat",
            trajectories=[Trajectory(n, make_track_from_centres(STATIC_CENTRES), "#000000") for n in NAMES],
        )
    )
    expected = [*NAMES[:-1], "<b>&"]
    assert [track.get("label") for track in root.iter("track")] == expected
    assert [name.text for name in root.findall(".//label/name")] == expected


def test_motmetrics_reads_the_mot_file(run_export):
    table = motmetrics.io.loadtxt(run_export("mot"), fmt="mot15-2D")
    assert sorted(table.index) == sorted([(n, 1) for n in (1, 2, 3, 6, 7, 8)] + [(n, 2) for n in (3, 4, 5)])
    assert list(table.loc[(2, 1), ["X", "Y", "Width", "Height", "Confidence"]]) == [22.5, 41, 20, 10, 0.75]


def test_otb_has_a_file_for_each_target_and_a_line_for_each_frame(tmp_path, measurement):
    paths = export(measurement, tmp_path / "out.txt", "otb")
    assert [path.name for path in paths] == ["out.1.txt", "out.2.txt"]
    boxes = np.loadtxt(paths[0], delimiter=",")
    assert list(boxes[1]) == [23.5, 42, 20, 10]
    assert np.flatnonzero(np.isnan(boxes[:, 0])).tolist() == [3, 4, 8, 9]
    assert list(read_boxes(paths[1])[2]) == [90, 65, 20, 10]


def test_cvat_closes_each_span_with_an_outside_box(run_export):
    root = ElementTree.parse(run_export("cvat"))
    ant = root.find("track").findall("box")
    assert [(int(box.get("frame")), box.get("outside")) for box in ant] == [
        (frame, "1" if frame in (3, 8) else "0") for frame in (0, 1, 2, 3, 5, 6, 7, 8)
    ]
    assert [float(ant[1].get(attribute)) for attribute in ("xtl", "ytl", "xbr", "ybr")] == [
        22.5,
        41,
        42.5,
        51,
    ]
    assert {box.get("keyframe") for box in root.iter("box")} == {"1"}
    assert root.findtext("meta/task/size") == "10"


def test_pandas_reads_the_deeplabcut_file_as_deeplabcut_does(run_export):
    table = pd.read_csv(run_export("deeplabcut"), header=[0, 1, 2], index_col=0)
    assert table.columns.names == ["scorer", "bodyparts", "coords"] and list(table.index) == list(range(10))
    assert list(table["dcftrack", "ant"].loc[1]) == [32.5, 46, 0.75]
    assert table["dcftrack", "bée"].loc[0].isna().all()


def test_opencv_sees_the_boxes_in_the_overlay_video(tmp_path, run_export):
    source = write_video(tmp_path / "in.mp4", [np.full((96, 160, 3), 90, np.uint8)] * 10, 25)
    with open_clip(source) as clip:
        video = cv2.VideoCapture(str(run_export("video", clip=clip)))
    images = [image.astype(int) for _ in range(10) if (image := video.read()[1]) is not None]
    assert len(images) == 10 and video.get(cv2.CAP_PROP_FPS) == pytest.approx(25)
    redness = [(image[..., 2] - image[..., 1]) for image in images]
    assert redness[0][48:52, 25:35].max() > 40 and abs(redness[0][43:46, 33:37]).max() < 25
    assert redness[3][35:60, 20:55].max() < 25
    assert redness[3][73:77, 95:105].min() < -40


@pytest.mark.parametrize("format", [name for name in FORMATS if FORMATS[name].serialize or name == "video"])
def test_a_cancelled_export_leaves_the_old_file_and_nothing_else(tmp_path, measurement, format):
    def cancel(*_):
        raise KeyboardInterrupt

    path = tmp_path / "out" / f"old{FORMATS[format].suffix}"
    path.parent.mkdir()
    path.write_text("old")
    with open_clip("demo:") as clip, pytest.raises(KeyboardInterrupt):
        export(replace(measurement, clip=clip), path, format, cancel)
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


def test_a_failed_export_names_the_cause(tmp_path, measurement):
    source = write_video(tmp_path / "in.mp4", [np.zeros((96, 160, 3), np.uint8)] * 10)
    with open_clip(source) as clip:
        for changes, path, format, cause in [
            ({}, tmp_path, "csv", "is a directory"),
            ({}, tmp_path / "missing" / "out.csv", "csv", "missing does not exist"),
            ({"clip": clip}, source, "csv", "the file that is being read"),
            ({"clip": clip}, tmp_path / "out.gif", "video", r"out\.gif: .* must end in \.mp4"),
            ({}, tmp_path / "out.mp4", "video", "needs a recording"),
            ({"trajectories": [Trajectory("a", Track(3), "#000000")]}, tmp_path / "o.csv", "csv", "nothing"),
        ]:
            with pytest.raises(FormatError, match=cause):
                export(replace(measurement, **changes), path, format)
    assert list(tmp_path.iterdir()) == [source]


@pytest.mark.skipif(os.name != "posix", reason="needs links, modes and pipes")
def test_links_modes_and_pipes_survive_an_export(tmp_path, measurement):
    private = tmp_path / "private.csv"
    private.touch(0o600)
    (tmp_path / "link.csv").symlink_to(private)
    export(measurement, tmp_path / "link.csv")
    assert private.read_text("utf-8").startswith("frame,") and private.stat().st_mode & 0o777 == 0o600
    reader, writer = os.pipe()
    export(measurement, Path(f"/dev/fd/{writer}"))
    os.close(writer)
    with os.fdopen(reader, "rb") as pipe:
        assert pipe.read() == private.read_bytes()
