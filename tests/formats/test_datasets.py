"""Training sets, read back by pycocotools, PyYAML, Pillow and OpenCV."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
import yaml
from PIL import Image
from pycocotools.coco import COCO

from dcftrack.app.formats import FormatError, Measurement, Trajectory, export
from dcftrack.app.formats.datasets.export import DATASET_FORMATS
from dcftrack.app.formats.datasets.selection import DatasetOptions, select_frames
from dcftrack.app.media import open_clip
from dcftrack.app.model.track import RowSource, RowState, Track
from dcftrack.trackers import Box, Result, RotatedBox, State
from support.disk import limit_file_size
from support.masks import create_mask
from support.tracks import make_track_from_centres
from support.videos import write_video

SIZE = (160, 96)
FRAME_COUNT = 4
LABELS = ("no", 'Größe: "1" #🐭')


def draw_pixels(target_index, frame):
    """Return a ring with a separate part, or a rectangle in the image's last corner."""
    pixels = np.zeros(SIZE[::-1], np.uint8)
    if target_index:
        pixels[76:, 130 + frame :] = 1
    else:
        cv2.circle(pixels, (40 + frame, 40), 24, 1, 14)
        pixels[:12, :12] = 1
    return pixels.astype(bool)


@pytest.fixture
def measurement(tmp_path):
    trajectories = []
    for index, label in enumerate(LABELS):
        track = Track(FRAME_COUNT)
        for frame in range(FRAME_COUNT):
            box = Box(130 + frame, 76, 50, 30) if index else Box(10.5 + frame, 8, 64, 48)
            mask = create_mask(draw_pixels(index, frame))
            track.set_result(frame, Result(box, 1, State.TRACKED, mask, RotatedBox(40, 48, 60, 20, 90)))
        trajectories.append(Trajectory(f"Target {index}", track, "#22c573", label=label))
    images = [np.full((*SIZE[::-1], 3), (20, 50 * frame, 200), np.uint8) for frame in range(FRAME_COUNT)]
    with open_clip(write_video(tmp_path / "Käfig 1.mp4", images)) as clip:
        yield Measurement(trajectories, clip.times, SIZE, clip=clip)


def read_yolo_lines(directory):
    lines = (directory / "labels/train/Käfig_1_000002.txt").read_text().splitlines()
    return [(int(line.split()[0]), np.array(line.split()[1:], float).reshape(-1, 2) * SIZE) for line in lines]


def test_yolo_has_clipped_boxes_class_names_and_the_right_images(measurement, tmp_path):
    export(
        measurement, directory := tmp_path / "set", "yolo", dataset_options=DatasetOptions(frame_interval=2)
    )
    configuration = yaml.safe_load((directory / "data.yaml").read_bytes())
    classes, boxes = zip(*read_yolo_lines(directory), strict=True)
    assert tuple(configuration["names"][index] for index in classes) == LABELS
    np.testing.assert_allclose(boxes, [[(44.5, 32), (64, 48)], [(146, 86), (28, 20)]], atol=1e-3)
    paths = sorted((directory / configuration["train"]).iterdir())
    assert [path.stem for path in paths] == ["Käfig_1_000000", "Käfig_1_000002"]
    assert Image.open(paths[1]).getpixel((9, 9)) == pytest.approx((200, 100, 20), abs=6)


def test_yolo_oriented_boxes_and_polygons(measurement, tmp_path):
    export(measurement, tmp_path / "obb", "yolo-obb")
    corners = read_yolo_lines(tmp_path / "obb")[0][1]
    assert sorted(corners.round().tolist()) == [[30, 18], [30, 78], [50, 18], [50, 78]]
    export(measurement, tmp_path / "seg", "yolo-seg")
    for index, (_, polygon) in enumerate(read_yolo_lines(tmp_path / "seg")):
        # Sampled at the pixels' centres.
        filled = cv2.fillPoly(np.zeros((960, 1600), np.uint8), [np.int32((polygon * 10).round())], 1)[
            5::10, 5::10
        ]
        expected = draw_pixels(index, 2)
        assert (filled & expected).sum() / (filled | expected).sum() > 0.93


@pytest.mark.parametrize("has_masks", [True, False])
def test_pycocotools_reads_the_boxes_and_exact_masks(measurement, tmp_path, has_masks):
    if not has_masks:
        measurement.trajectories[0].track.columns = {}
    export(measurement, tmp_path / "set", "coco")
    coco = COCO(tmp_path / "set/annotations.json")
    assert len(coco.imgs) == FRAME_COUNT and (tmp_path / "set/images" / coco.imgs[3]["file_name"]).is_file()
    annotations = coco.imgToAnns[3]
    assert tuple(coco.cats[annotation["category_id"]]["name"] for annotation in annotations) == LABELS
    assert annotations[1]["bbox"] == [132, 76, 28, 20] and annotations[1]["area"] == 560
    for index, annotation in enumerate(annotations * has_masks):
        np.testing.assert_array_equal(coco.annToMask(annotation), draw_pixels(index, 2))


def test_davis_masks_are_indexed_by_target(measurement, tmp_path):
    export(measurement, tmp_path / "set", "davis")
    image = Image.open(tmp_path / "set/Annotations/Full-Resolution/Käfig_1/00002.png")
    assert image.mode == "P" and image.getpalette()[:9] == [0, 0, 0, 128, 0, 0, 0, 128, 0]
    np.testing.assert_array_equal(image, draw_pixels(0, 2) + 2 * draw_pixels(1, 2))
    assert (tmp_path / "set/JPEGImages/Full-Resolution/Käfig_1/00002.jpg").is_file()


def test_only_frames_on_which_every_present_target_is_tracked_are_selected():
    first = make_track_from_centres(np.full((12, 2), 50), lost=[1, 2, 4])
    first.status[[3, 5, 11]] = RowState.UNCERTAIN, RowState.EMPTY, RowState.EMPTY
    first.origin[4] = RowSource.ABSENT
    second = make_track_from_centres(np.full((9, 2), 50), lost=[2])
    second.status[0] = RowState.EMPTY
    trajectories = [Trajectory("a", first, "#000000"), Trajectory("b", second, "#000000", first=1, last=8)]
    measurement = Measurement(trajectories, np.arange(12.0), SIZE)
    selection = select_frames(measurement, DatasetOptions(), needs_masks=False)
    assert list(selection.frames) == [0, 4, 6, 7, 8, 9, 10]
    assert selection.description.endswith(
        "4 are left out: a target is lost on 2, uncertain on 1, not tracked on 1."
    )
    options = DatasetOptions(frames=range(3, 10), frame_interval=3)
    assert list(select_frames(measurement, options, needs_masks=False).frames) == [6, 9]
    assert not len(select_frames(measurement, options, needs_masks=True).frames)


def read_files(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


@pytest.mark.parametrize("change", ["added file", "edited label", "format", "video"])
def test_only_an_unmodified_export_of_the_same_video_is_replaced(measurement, tmp_path, change):
    export(measurement, directory := tmp_path / "set", "yolo")
    export(measurement, directory, "yolo", dataset_options=DatasetOptions(frames=range(1)))
    (label_path,) = directory.glob("labels/train/*")
    if change in ("added file", "edited label"):
        (label_path if change == "edited label" else label_path.with_stem("other")).write_text("0 1 1 1 1")
    files = read_files(directory)
    with (
        open_clip("demo:") as other_clip,
        pytest.raises(FormatError, match="choose a new or an empty directory"),
    ):
        clip = other_clip if change == "video" else measurement.clip
        export(replace(measurement, clip=clip), directory, "coco" if change == "format" else "yolo")
    assert read_files(directory) == files


@pytest.mark.parametrize("format", DATASET_FORMATS)
def test_a_failed_export_leaves_the_earlier_one_or_nothing(measurement, tmp_path, format):
    def cancel(_, fraction):
        if fraction:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        export(measurement, directory := tmp_path / "set", format, cancel)
    assert not directory.exists()
    export(measurement, directory, format)
    files = read_files(directory)
    with limit_file_size(100), pytest.raises(FormatError, match="cannot write"):
        export(measurement, directory, format)
    assert read_files(directory) == files
