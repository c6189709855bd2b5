import cv2
import numpy as np
import pandas as pd
import pytest

from dcftrack.app.formats import Trajectory
from dcftrack.app.jobs.partial_file import PartialFile
from dcftrack.app.media import open_clip
from dcftrack.app.model.track import Track
from support.commands import run_dcftrack
from support.turning import BAR_SIZE, WITH_MASKS, TurningScene, register_threshold_tracker

SCENE = TurningScene("bar", 20 + 15 * np.arange(30), hidden=(10, 11))
IS_VISIBLE = np.array([mask.any() for mask in SCENE.masks])
BOX_HEADER = "frame,time_s,target,x,y,w,h,cx,cy,confidence,state,source"
MASK_HEADER = "rot_cx,rot_cy,rot_w,rot_h,rot_angle,mask_cx,mask_cy,mask_area,heading"


@pytest.fixture
def run_track(monkeypatch, tmp_path):
    register_threshold_tracker(monkeypatch)
    (tmp_path / "bar").mkdir()
    for index, image in enumerate(SCENE.images):
        cv2.imwrite(str(tmp_path / "bar" / f"{index:03}.png"), image)

    def run_command(*options, start=0, name="out.csv"):
        box = ",".join(map(str, SCENE.get_box(start)))
        arguments = "--tracker", "threshold", "--box", box, "--start", start, "-o", tmp_path / name
        result = run_dcftrack("track", tmp_path / "bar", *arguments, *options)
        assert result.status == 0, result.stderr
        return tmp_path / name

    return run_command


def test_the_mask_columns_match_the_known_motion(run_track):
    table = pd.read_csv(run_track("--masks", "--units-per-pixel", 0.5, "--origin", "10,200"))
    mask_columns = [*MASK_HEADER.split(","), "mask_pos_x", "mask_pos_y", "length", "width", "area", "angle"]
    assert list(table.columns[18:]) == [*mask_columns, "unit"]
    assert table[mask_columns][~IS_VISIBLE].isna().all(axis=None)
    table, centres, angles = table[IS_VISIBLE], SCENE.centres[IS_VISIBLE], SCENE.angles[IS_VISIBLE]
    np.testing.assert_allclose(table[["rot_cx", "rot_cy"]], centres, atol=0.6)
    np.testing.assert_allclose(table[["mask_cx", "mask_cy"]], centres, atol=0.6)
    np.testing.assert_allclose(
        (table.rot_angle + 90 * (table.rot_w < table.rot_h) - angles + 90) % 180, 90, atol=1
    )
    assert list(table.mask_area) == [mask.sum() for mask in SCENE.masks if mask.any()]
    np.testing.assert_allclose(table.heading, angles, atol=2)
    np.testing.assert_allclose(
        table[["mask_pos_x", "mask_pos_y"]], (centres - (10, 200)) * (0.5, -0.5), atol=0.3
    )
    np.testing.assert_allclose(table[["length", "width"]] - np.divide(BAR_SIZE, 2), 0, atol=0.6)
    np.testing.assert_allclose(table.area, table.mask_area / 4)
    np.testing.assert_allclose(table.angle, -angles, atol=2)


def test_only_masks_add_columns_and_either_export_replaces_the_other(run_track):
    with_flag = run_track("--masks").read_text()
    assert with_flag.startswith(f"{BOX_HEADER},{MASK_HEADER}\n")
    assert run_track().read_text().startswith(f"{BOX_HEADER}\n")
    assert run_track("--set", "masks=true").read_text() == with_flag


def test_two_targets_tracked_backward_have_continuous_headings(run_track):
    second_box = ",".join(map(str, SCENE.get_box(29)))
    path = run_track("--masks", "--end", 0, "--box", second_box, "--format", "csv-semicolon", start=29)
    headings = pd.read_csv(path, sep=";", decimal=",").heading.to_numpy().reshape(30, 2)[IS_VISIBLE]
    np.testing.assert_allclose(headings - headings[0] - SCENE.angles[IS_VISIBLE, None], -20, atol=2)


def test_the_partial_file_has_the_mask_columns(tmp_path, monkeypatch):
    register_threshold_tracker(monkeypatch)
    track, tracker = Track(), WITH_MASKS.create()
    writer = PartialFile(tmp_path / "out.csv", [Trajectory("bar", track, "#22c573", uses_masks=True)])
    tracker.init(SCENE.images[0], SCENE.get_box(0))
    for index, image in enumerate(SCENE.images):
        track.set_result(index, tracker.update(image))
        writer.add_frame(index, index / 30)
        writer._flush_rows()
    table = pd.read_csv(tmp_path / "out.partial.csv")
    np.testing.assert_allclose(table.heading, np.where(IS_VISIBLE, SCENE.angles, np.nan), atol=2)


def test_the_overlay_video_tints_the_mask_only(run_track):
    with open_clip(str(run_track("--masks", name="out.mp4"))) as clip:
        image = clip.read(2).image.astype(int)
    greenness = image[..., 1] - image[..., 2]
    kernel = np.ones((7, 7), np.uint8)
    mask = SCENE.masks[2].astype(np.uint8)
    assert np.median(greenness[cv2.erode(mask, kernel) > 0]) == pytest.approx(0.35 * (0xC5 - 0x22), abs=6)
    assert abs(np.median(greenness[cv2.dilate(mask, kernel) == 0])) < 3


@pytest.mark.parametrize("command", ["track", "batch", "eval"])
def test_masks_with_another_tracker_is_an_error_that_names_the_choices(monkeypatch, tmp_path, command):
    register_threshold_tracker(monkeypatch)
    (tmp_path / "jobs.csv").write_text('video,box\nbar.mp4,"1,1,9,9"\n')
    arguments = ("demo:", "--box", "1,1,9,9", "-o", "-") if command == "track" else (tmp_path / "jobs.csv",)
    result = run_dcftrack(command, *arguments, "--tracker", "kcf", "--masks")
    assert result.status == 1
    assert "kcf cannot give masks" in result.stderr and "threshold" in result.stderr
