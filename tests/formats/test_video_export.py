"""Frames, timestamps, colours and audio of the video export. PyAV and OpenCV read the results directly."""

import os
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from dcftrack.app.effects.options import VideoOptions
from dcftrack.app.formats import FormatError, Measurement, Trajectory, export
from dcftrack.app.media import CancelledError, open_clip
from dcftrack.trackers.progress import ignore_progress
from support.disk import limit_file_size
from support.tracks import make_track_from_centres
from support.videos import draw_numbered_image, read_frame_number, write_video

SAMPLE_RATE = 48_000
CLICK_TIMES_S = (0.2, 0.9, 1.3)


def export_video(source, path, progress=ignore_progress, **options):
    """Blur a small target in the bottom-right corner of the first five frames."""
    with open_clip(source) as clip:
        size = clip.width, clip.height
        track = make_track_from_centres(np.tile(np.subtract(size, 4.0), (5, 1)), size=(4, 4))
        measurement = Measurement([Trajectory("a", track, "#ff0000")], clip.times, size, clip=clip)
        export(measurement, path, "video", progress, VideoOptions(effect="blur", **options))
    return path


def read_images(path):
    video = cv2.VideoCapture(str(path))
    images = []
    while (image := video.read()[1]) is not None:
        images.append(image)
    return images


def write_video_with_clicks(path, audio_codec, start_s=0):
    """40 numbered frames at 25 fps. The audio is silent but for a click at each of CLICK_TIMES_S."""
    samples = np.zeros((1, round(1.6 * SAMPLE_RATE)), np.float32)
    for time_s in CLICK_TIMES_S:
        samples[0, round(time_s * SAMPLE_RATE) :][:96] = 0.8 * np.hanning(96)
    with av.open(
        str(path), "w", container_options={"movflags": "faststart"} if path.suffix == ".mp4" else {}
    ) as container:
        video = container.add_stream(
            "mpeg4" if path.suffix == ".avi" else "libx264", 25, width=160, height=96
        )
        audio = container.add_stream(audio_codec, SAMPLE_RATE, layout="mono", bit_rate=128_000)
        for index in range(40):
            frame = av.VideoFrame.from_ndarray(draw_numbered_image(index), "bgr24")
            frame.pts = index + 25 * start_s
            container.mux(video.encode(frame))
            chunk = av.AudioFrame.from_ndarray(samples[:, index * 1920 :][:, :1920], "fltp", "mono")
            chunk.sample_rate, chunk.time_base = SAMPLE_RATE, Fraction(1, SAMPLE_RATE)
            chunk.pts = index * 1920 + SAMPLE_RATE * start_s
            container.mux(audio.encode(chunk))
        container.mux([*video.encode(), *audio.encode()])
    return path


def measure_click_times(path):
    """Return the start of each click, in seconds after the first video frame."""
    with av.open(str(path)) as container:
        start_s = next(container.decode(video=0)).time
    times = []
    with av.open(str(path)) as container:
        for frame in container.decode(audio=0):
            samples = frame.to_ndarray()[0]
            threshold = 0.3 * (32768 if samples.dtype == np.int16 else 1)
            times += list(frame.time + np.flatnonzero(samples > threshold) / frame.sample_rate - start_s)
    return np.array(times)[np.diff(times, prepend=-1) > 0.1]


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
@pytest.mark.parametrize("frames", [None, range(7, 22), range(29, 999)])
def test_every_frame_keeps_its_timestamp(tmp_path, suffix, frames):
    times = np.cumsum(np.random.default_rng(0).choice([1 / 60, 1 / 30, 1 / 5], 30))
    source = write_video(tmp_path / "in.mp4", map(draw_numbered_image, range(30)), times=times - times[0])
    path = export_video(source, tmp_path / f"out{suffix}", frames=frames)
    expected = [index for index in frames or range(30) if index < 30]
    assert list(map(read_frame_number, read_images(path))) == expected
    with av.open(str(path)) as container:
        actual = [frame.time for frame in container.decode()]
    np.testing.assert_allclose(actual, times[expected] - times[expected[0]], atol=1e-3)


@pytest.mark.parametrize(
    ("source_name", "codec", "suffix", "expected_codec"),
    [
        ("in.mp4", "aac", ".mp4", "aac"),
        ("in.mp4", "aac", ".mkv", "aac"),
        ("in.ts", "aac", ".mp4", "aac"),
        ("in.ts", "mp2", ".mov", "aac"),
        ("in.avi", "pcm_s16le", ".mp4", "aac"),
        ("in.mov", "pcm_s16le", ".mov", "pcm_s16le"),
        ("in.mkv", "libopus", ".mp4", "opus"),
    ],
)
def test_audio_stays_in_sync(tmp_path, source_name, codec, suffix, expected_codec):
    source = write_video_with_clicks(tmp_path / source_name, codec, 10 if source_name == "in.ts" else 0)
    expected = measure_click_times(source)
    assert len(expected) == 3
    path = export_video(source, tmp_path / f"out{suffix}")
    np.testing.assert_allclose(measure_click_times(path), expected, atol=0.002)
    path = export_video(source, path, frames=range(13, 28))
    np.testing.assert_allclose(measure_click_times(path), expected[1:2] - 13 / 25, atol=0.002)
    with av.open(str(path)) as container:
        assert container.streams.audio[0].codec_context.codec.canonical_name == expected_codec
        assert container.duration / av.time_base == pytest.approx(15 / 25, abs=0.07)


def test_audio_is_copied_bit_for_bit(tmp_path):
    def read_packets(path):
        with av.open(str(path)) as container:
            return [(packet.pts, bytes(packet)) for packet in container.demux(audio=0)]

    source = write_video_with_clicks(tmp_path / "in.mp4", "aac")
    assert read_packets(export_video(source, tmp_path / "out.mp4")) == read_packets(source)


@pytest.mark.parametrize(
    ("pixel_format", "matrix", "color_range", "rotation", "size"),
    [
        ("yuv420p", 2, 0, 0, (160, 96)),
        ("yuv420p", 1, 1, 90, (160, 96)),
        ("yuvj420p", 5, 2, 180, (160, 96)),
        ("yuv444p10le", 1, 2, -90, (160, 96)),
        ("yuv444p", 6, 1, 0, (161, 97)),
    ],
)
def test_colours_and_orientation_are_as_displayed(
    tmp_path, pixel_format, matrix, color_range, rotation, size
):
    def set_tags(stream):
        stream.codec_context.colorspace, stream.codec_context.color_range = matrix, color_range
        stream.set_display_rotation(rotation)

    patches = np.random.default_rng(0).integers(30, 225, (2, 2, 3), np.uint8)
    image = cv2.resize(patches, size, interpolation=cv2.INTER_NEAREST)
    source = write_video(tmp_path / "in.mp4", [image] * 3, pix_fmt=pixel_format, prepare=set_tags)
    path = export_video(source, tmp_path / "out.mp4")
    with open_clip(source) as original, open_clip(path) as exported:
        expected, actual = original.read(1).image, exported.read(1).image
    assert actual.shape[:2] == expected.shape[:2] == (size if rotation % 180 else size[::-1])
    patch_centres = np.s_[20::64, 20::64]
    assert np.abs(actual.astype(int) - expected)[patch_centres].max() <= 3
    with av.open(str(path)) as container:
        frame = next(container.decode())
    assert frame.rotation == 0 and frame.colorspace == matrix


def test_a_truncated_audio_packet_is_left_out(tmp_path):
    source = write_video_with_clicks(tmp_path / "in.mp4", "aac")
    with av.open(str(source)) as container:
        packet = next(packet for packet in container.demux(audio=0) if packet.pts > 1.28 * SAMPLE_RATE)
    source.write_bytes(source.read_bytes()[: packet.pos + packet.size // 2])
    actual = measure_click_times(export_video(source, tmp_path / "out.mp4"))
    np.testing.assert_allclose(actual[:2], CLICK_TIMES_S[:2], atol=0.002)


def test_cancelling_raises_cancelled_and_leaves_no_file(tmp_path):
    def cancel(_, fraction):
        if fraction > 0.5:
            raise CancelledError

    source = write_video_with_clicks(tmp_path / "in.mp4", "aac")
    with pytest.raises(CancelledError):
        export_video(source, tmp_path / "out.mp4", cancel)
    assert list(tmp_path.iterdir()) == [source]


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on file sizes")
def test_a_full_disk_is_reported_with_audio(tmp_path):
    source = write_video_with_clicks(tmp_path / "in.mov", "pcm_s16le")
    with limit_file_size(600), pytest.raises(FormatError, match=r"cannot write .*out\.mov"):
        export_video(source, tmp_path / "out.mov")
    assert list(tmp_path.iterdir()) == [source]


def test_an_effect_does_not_modify_the_decoders_reference_frames(tmp_path):
    source = write_video(tmp_path / "in.mp4", [draw_numbered_image(0)] * 40, options={"bf": "0"})
    last_image = read_images(export_video(source, tmp_path / "out.mp4"))[-1]
    assert np.abs(last_image.astype(int) - read_images(source)[-1])[-8:, -8:].mean() < 8


@pytest.mark.parametrize(
    ("options", "error_type", "message"),
    [
        ({"frames": range(3, 9)}, FormatError, "none of the frames 0 to 2"),
        ({"frames": range(2, 0, -1)}, ValueError, "frames must be consecutive"),
        ({"target_indices": ()}, FormatError, "needs a selected target"),
        ({"target_indices": (1,)}, FormatError, "target_indices must be from 0 to 0"),
        ({"zoom": float("nan")}, ValueError, "zoom must be from 1 to 10"),
        ({"background": "red"}, ValueError, "#rrggbb"),
    ],
)
def test_invalid_options_name_the_cause(tmp_path, options, error_type, message):
    source = write_video(tmp_path / "in.mp4", map(draw_numbered_image, range(3)))
    with pytest.raises(error_type, match=message):
        export_video(source, tmp_path / "out.mp4", **options)
    assert list(tmp_path.iterdir()) == [source]
