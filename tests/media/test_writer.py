import shutil
import time
from pathlib import Path

import av
import cv2
import numpy as np
import pytest

from dcftrack.app.media import Frame, MediaError, Recorder, VideoWriter, open_clip, open_source, read_ahead
from dcftrack.app.media.writer import is_overlay_export
from support.mjpeg import MjpegServer
from support.videos import draw_numbered_image, read_frame_number, write_video


def test_a_recorded_stream_opens_as_a_clip_with_its_capture_times(tmp_path):
    with MjpegServer(map(draw_numbered_image, range(300)), fps=60) as server, open_source(server.url) as live:
        frames = [live.newest(10) for _ in range(20)][5:]
    with Recorder(tmp_path / "run.mp4") as recorder:
        assert [recorder.add(frame) for frame in frames] == list(range(15))
    with open_clip(tmp_path / "run.mp4") as clip:
        assert [read_frame_number(f.image) for f in clip.frames()] == [
            read_frame_number(f.image) for f in frames
        ]
        np.testing.assert_allclose(clip.times, [f.time - frames[0].time for f in frames], atol=2e-6)
        assert clip.truncation_message is None


@pytest.mark.parametrize("name", ["run.mp4", "run.mkv"])
def test_a_recording_that_was_never_closed_can_be_read(tmp_path, name):
    with Recorder(tmp_path / name) as recorder:
        for index in range(130):
            recorder.add(Frame(index, index / 30, draw_numbered_image(index)))
        crashed = shutil.copy(tmp_path / name, tmp_path / f"crashed-{name}")
    with open_clip(crashed) as clip:
        assert len(clip) >= 60
        assert read_frame_number(clip.read(59).image) == 59


@pytest.mark.parametrize("shape", [(96, 160, 3), (97, 161, 3), (96, 160)])
def test_opencv_reads_the_size_and_the_colours(tmp_path, shape):
    image = np.full(shape, (200, 90, 30) if len(shape) == 3 else 40, np.uint8)
    with VideoWriter(tmp_path / "out.mp4") as writer:
        for index in range(3):
            writer.add(Frame(index, index / 30, image))
    actual = cv2.VideoCapture(str(tmp_path / "out.mp4")).read()[1]
    height, width = shape[:2]
    assert actual.shape[:2] == (height + height % 2, width + width % 2)
    assert np.abs(actual[:height, :width].astype(int) - np.atleast_3d(image)).max() <= 4


def test_an_unwritable_recording_fails_immediately(tmp_path):
    with pytest.raises(MediaError, match=r"cannot write .*run\.mp4"):
        Recorder(tmp_path / "missing" / "run.mp4")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_is_reported(tmp_path):
    (tmp_path / "run.mp4").symlink_to("/dev/full")
    with pytest.raises(MediaError, match="No space left"), Recorder(tmp_path / "run.mp4") as recorder:
        for index in range(100):
            recorder.add(Frame(index, index / 30, draw_numbered_image(index)))


def test_read_ahead_keeps_order_raises_at_the_failing_item_and_stops_on_exit():
    produced = []

    def generate_items():
        for index in range(1, 100):
            if index == 4:
                raise MediaError("corrupt")
            yield index

    with read_ahead(generate_items()) as prefetched, pytest.raises(MediaError):
        produced.extend(prefetched)
    assert produced == [1, 2, 3]

    source = iter(range(1, 100))
    with read_ahead(source, depth=3) as prefetched:
        next(prefetched)
    time.sleep(0.02)
    assert next(source) <= 5


def test_a_long_pause_keeps_its_duration_or_raises(tmp_path):
    frames = [Frame(index, index / 25 + 4000 * (index > 1), draw_numbered_image(index)) for index in range(4)]
    with Recorder(tmp_path / "run.mkv") as recorder:
        list(map(recorder.add, frames))
    with pytest.raises(MediaError, match="over 59 minutes"), Recorder(tmp_path / "run.mp4") as recorder:
        list(map(recorder.add, frames))
    for name, frame_count in (("run.mkv", 4), ("run.mp4", 2)):
        with open_clip(tmp_path / name) as clip:
            np.testing.assert_allclose(clip.times, [frame.time for frame in frames[:frame_count]])


@pytest.mark.parametrize("suffix", VideoWriter.SUFFIXES)
@pytest.mark.parametrize(
    ("writer_class", "expected"), [(VideoWriter, "dcftrack overlay export"), (Recorder, "dcftrack recording")]
)
def test_comment_tag_identifies_the_writer(tmp_path, suffix, writer_class, expected):
    path = tmp_path / f"out{suffix}"
    with writer_class(path) as writer:
        writer.add(Frame(0, 0.0, draw_numbered_image(0)))
    with av.open(str(path)) as container:
        assert {key.lower(): value for key, value in container.metadata.items()}["comment"] == expected
    assert is_overlay_export(path) == (writer_class is VideoWriter)


def test_other_files_are_not_overlay_exports(tmp_path):
    write_video(tmp_path / "camera.mp4", [draw_numbered_image(0)])
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "text.mp4").write_text("dcftrack overlay export")
    for name in ("camera.mp4", "empty.mp4", "text.mp4", "missing.mp4", "."):
        assert not is_overlay_export(tmp_path / name)


@pytest.mark.parametrize("suffix", VideoWriter.SUFFIXES)
@pytest.mark.parametrize("writer_class", [VideoWriter, Recorder])
@pytest.mark.parametrize("size", [(160, 96), (161, 97), (160, 97)])
def test_output_is_tagged_420_and_keeps_size_and_coordinates(tmp_path, suffix, writer_class, size):
    path = tmp_path / f"out{suffix}"
    width, height = size
    image = np.zeros((height, width, 3), np.uint8)
    image[:32, :32] = (0, 0, 255)
    image[-9:, -9:] = 255
    with writer_class(path) as writer:
        writer.add(Frame(0, 0.0, image))
    with av.open(str(path)) as container:
        frame = next(container.decode())
    assert frame.format.name == "yuv420p"
    assert (frame.colorspace, frame.color_primaries, frame.color_trc, frame.color_range) == (1, 1, 1, 1)
    red = [np.frombuffer(plane, np.uint8)[4 * plane.line_size + 4] for plane in frame.planes]
    np.testing.assert_allclose(red, (63, 102, 240), atol=2)  # BT.709's limited-range red.
    with open_clip(path) as clip:
        assert (clip.width, clip.height) == size
        assert np.array_equal(clip.read(0).image.min(axis=2) > 127, image.min(axis=2) > 127)


def test_a_size_tag_that_survived_rescaling_is_ignored(tmp_path):
    def copy_tag(stream):
        stream.metadata["handler_name"] = "dcftrack source size 81x47"

    with open_clip(write_video(tmp_path / "scaled.mp4", [draw_numbered_image(0)], prepare=copy_tag)) as clip:
        assert (clip.width, clip.height) == (160, 96)
