"""`dcftrack export`, and the options for effects, labels and reports that it shares with `track`."""

import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from dcftrack.app.formats import FORMATS
from dcftrack.app.media import open_clip
from support.commands import run_dcftrack

TRACK_OPTIONS = ("--tracker", "mosse", "--box", "30,40,40,40", "--box", "240,170,40,40", "--end", 9)


@pytest.fixture
def run_track(video, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(video, "clip.mp4")
    return lambda output, *options: run_dcftrack("track", "clip.mp4", *TRACK_OPTIONS, "-o", output, *options)


@pytest.fixture
def run_export(run_track):
    assert run_track("work.dcftrack").status == 0
    return lambda output, *options: run_dcftrack("export", "work.dcftrack", "-o", output, *options)


def test_each_text_format_equals_that_of_track(run_track, run_export):
    for format in (name for name in FORMATS if FORMATS[name].serialize):
        for directory, run in (("direct", run_track), ("converted", run_export)):
            Path(directory).mkdir(exist_ok=True)
            assert run(f"{directory}/{format}", "--format", format).status == 0
    direct, converted = (
        {path.name: path.read_bytes() for path in Path(directory).iterdir()}
        for directory in ("direct", "converted")
    )
    assert direct == converted and {"blender", "after-effects.2", "jsonl"} <= direct.keys()


def test_json_lines_have_the_values_of_the_csv(run_track):
    options = (
        "--name",
        '=Größe, "1"\n',
        "--label",
        "ant",
        "--units-per-pixel",
        2,
        "--zone",
        "nest=0,0,60,99",
    )
    run_track("out.csv", *options)
    run_track("out.jsonl", *options)
    table = pd.DataFrame(map(json.loads, Path("out.jsonl").read_bytes().splitlines()))
    assert table.target[0] == '=Größe, "1"\n'
    pd.testing.assert_frame_equal(table.drop(columns="target"), pd.read_csv("out.csv").drop(columns="target"))


def test_a_blur_changes_only_the_chosen_target_and_lists_untracked_frames(run_export):
    result = run_export("out.mp4", "--effect", "blur", "--target", "Target 2", "--start", 5, "--end", 14)
    assert "'Target 2' may not be hidden on 5 frames" in result.stderr and "10-14" in result.stderr
    with open_clip("out.mp4") as blurred, open_clip("clip.mp4") as original:
        assert len(blurred) == 10
        difference = np.abs(blurred.read(0).image.astype(int) - original.read(5).image)
    assert difference[170:205, 235:270].mean() > 4 * difference[45:80, 45:80].mean()


def test_track_crops_to_the_aspect_ratio(run_track):
    assert run_track("out.mp4", "--effect", "follow", "--aspect-ratio", "1:2").status == 0
    with open_clip("out.mp4") as clip:
        assert (clip.width, clip.height, len(clip)) == (120, 240, 10)


def test_labels_reach_cvat_mot_and_a_project(run_track):
    run_track("work.dcftrack", "--box", "100,100,30,30", *("--label=mouse", "--label=cat", "--label=mouse"))
    run_dcftrack("export", "work.dcftrack", "-o", "out.xml")
    root = ElementTree.parse("out.xml")
    assert [name.text for name in root.findall("meta/task/labels/label/name")] == ["mouse", "cat"]
    assert [track.get("label") for track in root.findall("track")] == ["mouse", "cat", "mouse"]
    run_dcftrack("export", "work.dcftrack", "-o", "out.txt", "--format", "mot")
    assert list(np.loadtxt("out.txt", delimiter=",")[:3, 7]) == [2, 1, 2]
    run_dcftrack("export", "work.dcftrack", "-o", "out.csv", "--label", "rat")
    assert set(pd.read_csv("out.csv").label) == {"rat"}


def test_a_moved_video_is_needed_only_for_its_frames(run_export):
    Path("clip.mp4").rename("moved.mp4")
    assert run_export("out.csv").status == 0
    assert "clip.mp4 does not exist. Give it with --video" in run_export("out.mp4").stderr
    assert run_export("set", "--format", "yolo", "--video", "moved.mp4", "--every", 5).status == 0
    assert sorted(path.name for path in Path("set/images/train").iterdir()) == [
        "moved_000000.jpg",
        "moved_000005.jpg",
    ]


def test_a_report_is_written_and_replaces_no_other_file(run_track, monkeypatch):
    def write_report(measurement, path, tracker_names):
        path.write_text(f"{measurement.clip.read(9).index} {measurement.unit} {tracker_names}")

    monkeypatch.setattr("dcftrack.app.figures.report.write_report", write_report)
    Path("paper.pdf").write_text("a paper")
    assert "--overwrite" in run_track("work.dcftrack", "--report", "paper.pdf").stderr
    assert run_track("out.xml", "--report", "report.svg", "--units-per-pixel", 0.5).status == 0
    assert Path("report.svg").read_text() == "9 m ['mosse', 'mosse']"
    run_track("work.dcftrack")
    assert run_dcftrack("export", "work.dcftrack", "-o", "out.csv", "--report", "report.svg").status == 0
    assert Path("report.svg").read_text().startswith("9 px") and Path("paper.pdf").read_text() == "a paper"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("work.dcftrack --overwrite", "being read"),
        ("clip.mp4 --overwrite", "being read"),
        ("a.csv --effect blur", "--effect has no effect on format csv"),
        ("a.csv --trail 0", "--trail has no effect on format csv"),
        ("a.csv --start 0", "--start has no effect on format csv"),
        ("a.mp4 --zoom 2", "--zoom needs --effect follow or stabilise"),
        ("a.mp4 --effect blur --strength 9", "9 must be from 0.25 to 4"),
        ("a.mp4 --effect cutout --background blu", "expected a colour"),
        ("a.mp4 --target ant", "no target is called 'ant'"),
        ("a.mp4 --start 50", "contains none of the frames"),
        ("a.csv --label a --label b --label c", "--label is given 3 times"),
        ("a.csv --report a.docx", "a figure's suffix"),
        ("a.csv --format coco", "writes a directory"),
        ("- --format coco", "needs a directory"),
        ("a --format yolo-seg", "needs masks"),
    ],
)
def test_invalid_options_write_nothing(run_export, arguments, cause):
    contents = {path: path.read_bytes() for path in Path().iterdir()}
    result = run_export(*arguments.split())
    assert result.status in (1, 2) and cause in result.stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == contents
