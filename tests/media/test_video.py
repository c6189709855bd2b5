import random
from fractions import Fraction
from threading import Event

import av
import cv2
import numpy as np
import pytest

from dcftrack.app.media import CancelledError, MediaError, open_clip
from support.videos import draw_numbered_image, generate_texture, read_frame_number, write_video

H264 = {"g": "25", "bf": "3", "x264-params": "b-adapt=0:scenecut=0", "preset": "veryfast"}
OPEN_GOP = H264 | {"x264-params": "b-adapt=0:scenecut=0:open-gop=1"}
HEVC = {"preset": "ultrafast", "x265-params": "keyint=25:log-level=none"}
REPEATED_HEADERS = H264 | {"x264-params": "b-adapt=0:scenecut=0:open-gop=1:repeat-headers=1", "g": "30"}
HEVC_OPEN_GOP = HEVC | {"x265-params": "keyint=23:open-gop=1:repeat-headers=1:scenecut=0:log-level=none"}
ENCODING_BY_NAME = {
    "open-gop.avi": {"options": REPEATED_HEADERS},
    "open-gop.asf": {"options": REPEATED_HEADERS},
    "raw-open-gop.h264": {"options": REPEATED_HEADERS | {"g": "24"}},
    "raw-open-gop.hevc": {"codec": "libx265", "options": HEVC_OPEN_GOP},
    "raw.m2v": {"codec": "mpeg2video", "options": {"bf": "2"}},
    "mpeg2.avi": {"codec": "mpeg2video", "options": {"bf": "2"}},
    "h264.mp4": {"options": H264},
    "h264.mkv": {"options": H264},
    "h264.avi": {"options": H264},
    "h264.ts": {"options": H264},
    "h264.flv": {"options": H264},
    "raw.h264": {"options": H264},
    "open-gop.mp4": {"options": OPEN_GOP},
    "open-gop.ts": {"options": OPEN_GOP},
    "hevc.mp4": {"codec": "libx265", "options": HEVC, "pix_fmt": "yuv420p10le"},
    "vp9.webm": {"codec": "libvpx-vp9", "options": {"g": "25", "deadline": "realtime"}},
    "mpeg4.avi": {"codec": "mpeg4", "options": {"bf": "2"}},
    "mpeg2.mpg": {"codec": "mpeg2video", "options": {"bf": "2"}},
    "mjpeg.avi": {"codec": "mjpeg", "pix_fmt": "yuvj420p"},
    "wmv2.wmv": {"codec": "wmv2"},
}


def write_numbered_video(path, frame_count=80, **options):
    return write_video(path, map(draw_numbered_image, range(frame_count)), **options)


@pytest.mark.parametrize("name", ENCODING_BY_NAME)
@pytest.mark.slow
def test_seeking_matches_sequential_decoding(tmp_path, name):
    with open_clip(write_numbered_video(tmp_path / name, **ENCODING_BY_NAME[name])) as clip:
        sequential = [frame.image for frame in clip.frames()]
        assert [read_frame_number(image) for image in sequential] == list(range(80))
        assert (clip.notes == ()) == (not name.startswith("raw"))
        assert clip.truncation_message is None
        np.testing.assert_allclose(clip.times, np.arange(80) / 30, atol=1e-9)
        for index in [*random.Random(1).sample(range(80), 80), *range(79, -1, -1), *range(0, 80, 7)]:
            assert np.array_equal(clip.read(index).image, sequential[index]), index


def test_a_varying_rate_keeps_each_frames_time_and_is_noted(tmp_path):
    times = np.r_[np.arange(60) / 30, 2 + np.arange(60) / 15]
    with open_clip(write_numbered_video(tmp_path / "phone.mp4", 120, times=times, options=H264)) as clip:
        np.testing.assert_allclose(clip.times, times, atol=1e-9)
        assert "varies, from about 15 to 30" in clip.notes[0]
        for index in random.Random(2).sample(range(120), 120):
            frame = clip.read(index)
            assert (read_frame_number(frame.image), frame.time) == (index, pytest.approx(times[index]))


@pytest.mark.parametrize("fps", [60, 240, Fraction(30000, 1001)])
def test_millisecond_timestamps_become_exact(tmp_path, fps):
    with open_clip(write_numbered_video(tmp_path / "clip.mkv", 200, fps=fps)) as clip:
        np.testing.assert_allclose(clip.times, np.arange(200) / float(fps), atol=1e-6)


def test_a_missing_frame_stays_a_gap_and_is_noted(tmp_path):
    times = np.delete(np.arange(41), 13) / 60
    with open_clip(write_numbered_video(tmp_path / "clip.mkv", 40, fps=60, times=times)) as clip:
        np.testing.assert_allclose(clip.times, times, atol=1e-9)
        assert "gap in time after frame 12" in clip.notes[0]


def test_times_count_from_the_first_frame(tmp_path):
    with open_clip(
        write_numbered_video(tmp_path / "late.mkv", 10, times=7 + np.arange(10) / 25, fps=25)
    ) as clip:
        np.testing.assert_allclose(clip.times, np.arange(10) / 25)
        assert clip.truncation_message is None


def test_frames_trimmed_by_an_edit_list_are_omitted(tmp_path):
    path = write_numbered_video(tmp_path / "trimmed.mp4", 40, times=(np.arange(40) - 6) / 30, options=H264)
    with open_clip(path) as clip:
        assert [read_frame_number(frame.image) for frame in clip.frames()] == list(range(6, 40))
        assert read_frame_number(clip.read(2).image) == 8
        assert clip.truncation_message is None


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_rotation_is_applied_as_opencv_applies_it(tmp_path, degrees):
    path = write_numbered_video(
        tmp_path / "rotated.mp4", 3, prepare=lambda stream: stream.set_display_rotation(degrees)
    )
    expected = cv2.VideoCapture(str(path)).read()[1]
    with open_clip(path) as clip:
        assert (
            (clip.height, clip.width, 3)
            == expected.shape
            == np.rot90(draw_numbered_image(0), degrees // 90).shape
        )
        assert np.abs(clip.read(0).image.astype(int) - expected).mean() < 2


def test_mirroring_is_applied(tmp_path):
    path = write_numbered_video(
        tmp_path / "selfie.mp4", 3, prepare=lambda s: s.set_display_rotation(0, hflip=True)
    )
    with open_clip(path) as clip:
        assert read_frame_number(clip.read(1).image[:, ::-1]) == 1


@pytest.mark.parametrize("suffix", ["avi", "mkv", "mp4"])
def test_a_title_that_is_not_utf8_is_ignored(tmp_path, suffix):
    def set_title(stream):
        stream.metadata["title"] = stream.container.metadata["title"] = "Mause"

    path = write_numbered_video(tmp_path / f"mice.{suffix}", 4, prepare=set_title)
    data = path.read_bytes()
    assert b"Mause" in data
    path.write_bytes(data.replace(b"Mause", "Mäuse".encode("latin-1")))
    with open_clip(path) as clip:
        assert [read_frame_number(frame.image) for frame in clip.frames()] == [0, 1, 2, 3]


def test_a_circle_stored_with_wide_pixels_is_round(tmp_path):
    stored = cv2.ellipse(np.zeros((120, 120, 3), np.uint8), (60, 60), (30, 40), 0, 0, 360, (255,) * 3, -1)

    def set_pixel_aspect(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(4, 3)

    with open_clip(write_video(tmp_path / "dv.mp4", [stored] * 2, prepare=set_pixel_aspect)) as clip:
        _, _, w, h = cv2.boundingRect((clip.read(0).image[..., 0] > 127).astype(np.uint8))
        assert (clip.width, clip.height) == (160, 120)
        assert abs(w - h) <= 1
        assert "160x120" in clip.notes[0]


def test_interlaced_video_shows_one_field(tmp_path):
    interlaced = np.zeros((96, 160, 3), np.uint8)
    interlaced[0::2, 40:60] = interlaced[1::2, 100:120] = 255
    options = {"crf": "5", "flags": "+ildct+ilme", "x264-params": "tff=1"}
    with open_clip(write_video(tmp_path / "tv.mp4", [interlaced] * 4, options=options)) as clip:
        image = clip.read(2).image
        assert image[:, 42:58].min() > 230 and image[:, 102:118].max() < 25
        assert "interlaced" in clip.notes[0]


def test_fields_stored_as_packets_count_as_one_frame(tmp_path):
    # No encoder here writes field pictures: each second field is a packet that decodes to no frame.
    options = {"flags": "+ildct", "bf": "0", "g": "5"}
    frames_path = write_numbered_video(tmp_path / "whole.mp4", 12, fps=25, options=options)
    with av.open(str(frames_path)) as source, av.open(str(tmp_path / "fields.mp4"), "w") as container:
        stream = container.add_stream_from_template(source.streams.video[0])
        for first in list(source.demux())[:-1]:
            second = av.Packet(b"\0\0\0\1\x0a")
            second.pts = second.dts = first.pts + first.duration // 2
            second.time_base = first.time_base
            first.duration = second.duration = first.duration // 2
            first.stream = second.stream = stream
            container.mux([first, second])
    with open_clip(tmp_path / "fields.mp4") as clip:
        np.testing.assert_allclose(clip.times, np.arange(12) / 25)
        order = [*range(12), 6, 1, 10]
        assert [read_frame_number(clip.read(index).image) for index in order] == order


def test_a_file_truncated_while_open_raises(tmp_path):
    path = write_numbered_video(tmp_path / "clip.mkv", 200)
    with open_clip(path) as clip, clip.clone() as reader:
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
        with pytest.raises(MediaError, match="frame 190"):
            reader.read(190)


def test_12_bit_content_in_16_bit_video_fills_the_range_with_one_mapping(tmp_path):
    base = generate_texture(64, 64, seed=3)[..., 0].astype(np.uint16)
    path = write_video(tmp_path / "ir.mkv", [base * 16, base * 8], codec="ffv1", pix_fmt="gray16le")
    with open_clip(path) as clip:
        bright, dim = (frame.image for frame in clip.frames())
    assert bright.dtype == np.uint8 and bright.shape == (64, 64) and bright.max() > 220
    assert dim.mean() == pytest.approx(bright.mean() / 2, abs=1)


def test_drawing_on_a_frame_does_not_change_later_reads(tmp_path):
    grey = [draw_numbered_image(n)[..., 0].copy() for n in range(3)]
    with open_clip(write_video(tmp_path / "grey.mkv", grey, codec="ffv1", pix_fmt="gray")) as clip:
        clip.read(1).image[:] = 0
        assert np.array_equal(clip.read(1).image, grey[1])


@pytest.mark.parametrize("name", ["truncated.mp4", "truncated.mkv", "truncated.avi"])
@pytest.mark.parametrize("fraction", [0.4, 0.75])
def test_a_truncated_video_keeps_its_first_frames_and_reports_it(tmp_path, name, fraction):
    muxer_options = {"movflags": "faststart"} if name == "truncated.mp4" else None
    codec = {"codec": "mpeg4"} if name == "truncated.avi" else {"options": H264}
    path = write_numbered_video(tmp_path / name, 120, container_options=muxer_options, **codec)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * fraction)])
    with open_clip(path) as clip:
        assert 15 < len(clip) < 120
        assert [read_frame_number(frame.image) for frame in clip.frames()] == list(range(len(clip)))
        assert f"only its first {len(clip)} frames" in clip.truncation_message


def test_an_avi_that_is_cut_between_two_packets_is_reported(tmp_path):
    path = write_numbered_video(tmp_path / "cut.avi", 120, codec="mpeg4")
    with av.open(path) as container:
        packet = list(container.demux())[50]
    path.write_bytes(path.read_bytes()[: packet.pos + packet.size])
    with open_clip(path) as clip:
        assert "only its first 51 frames" in clip.truncation_message


def test_a_stream_that_starts_inside_a_gop_starts_at_its_first_keyframe(tmp_path):
    path = write_numbered_video(tmp_path / "joined-late.ts", options=OPEN_GOP)
    path.write_bytes(path.read_bytes()[188 * 30 :])
    with open_clip(path) as clip:
        numbers = [read_frame_number(frame.image) for frame in clip.frames()]
    assert numbers == list(range(numbers[0], 80)) and numbers[0] > 0


def test_a_corrupt_frame_is_named_and_the_others_stay_readable(tmp_path):
    path = write_numbered_video(tmp_path / "corrupt.avi", 20, codec="mjpeg", pix_fmt="yuvj420p")
    with av.open(str(path)) as container:
        packet = list(container.demux())[10]
    data = bytearray(path.read_bytes())
    data[packet.pos : packet.pos + packet.size] = bytes(packet.size)
    path.write_bytes(data)
    with open_clip(path) as clip:
        assert read_frame_number(clip.read(9).image) == 9
        with pytest.raises(MediaError, match=r"frame 10 .* corrupt"):
            clip.read(10)
        assert read_frame_number(clip.read(11).image) == 11


def test_a_video_that_changes_size_keeps_its_initial_size(tmp_path):
    parts = [
        write_video(
            tmp_path / f"{n}.h264", (draw_numbered_image(5 * n + k, size) for k in range(5))
        ).read_bytes()
        for n, size in enumerate([(160, 96), (320, 192)])
    ]
    (tmp_path / "both.h264").write_bytes(b"".join(parts))
    with open_clip(tmp_path / "both.h264") as clip:
        assert [(read_frame_number(f.image), f.image.shape) for f in clip.frames()] == [
            (n, (96, 160, 3)) for n in range(10)
        ]


def write_audio(path):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("pcm_s16le", 8000, layout="mono")
        frame = av.AudioFrame.from_ndarray(np.zeros((1, 800), np.int16), "s16", "mono")
        frame.sample_rate = 8000
        container.mux(stream.encode(frame))


@pytest.mark.parametrize(
    ("name", "create_file", "cause"),
    [
        ("missing.mp4", lambda path: None, "does not exist"),
        ("empty.mp4", lambda path: path.touch(), "is empty"),
        ("noise.mp4", lambda path: path.write_bytes(random.Random(0).randbytes(5000)), "not a video"),
        ("notes.txt", lambda path: path.write_text("to do\n" * 500), "not a video"),
        ("sound.wav", write_audio, "has no video"),
        (
            "killed.mp4",
            lambda path: path.write_bytes(write_numbered_video(path).read_bytes()[:4000]),
            "never finished",
        ),
    ],
)
def test_a_file_that_is_not_a_video_raises_with_the_cause(tmp_path, name, create_file, cause):
    create_file(tmp_path / name)
    with pytest.raises(MediaError, match=f"{name}.*{cause}"):
        open_clip(tmp_path / name)


@pytest.mark.parametrize("name", ["clip.mp4", "clip.mkv", "clip.avi", "clip.ts"])
def test_randomly_corrupted_files_decode_or_raise_media_error(tmp_path, name):
    data = write_numbered_video(tmp_path / name, 30, options=H264).read_bytes()
    rng = random.Random(3)
    decoded_count = 0
    for _ in range(25):
        corrupted = bytearray(data)
        for _ in range(12):
            corrupted[rng.randrange(len(data))] = rng.randrange(256)
        (tmp_path / name).write_bytes(corrupted)
        try:
            with open_clip(tmp_path / name) as clip:
                decoded_count += sum(f.image.shape[:2] == (clip.height, clip.width) for f in clip.frames())
        except MediaError as error:
            assert name in str(error)
    assert decoded_count > 100


def test_special_characters_in_names_clones_and_fingerprints(tmp_path):
    path = write_numbered_video(tmp_path / "plain.mp4", 30).rename(tmp_path / "é 鼠 100%d.mp4")
    with (
        open_clip(path) as clip,
        clip.clone() as clone,
        open_clip(write_numbered_video(tmp_path / "b.mp4", 31)) as other,
    ):
        for reader, index in [(clip, 20), (clone, 3), (clip, 21)]:
            assert read_frame_number(reader.read(index).image) == index
        fingerprint = clip.compute_fingerprint()
        assert fingerprint != other.compute_fingerprint()
        with pytest.raises(MediaError, match="0 to 29"):
            clip.read(30)
    with open_clip(path.rename(tmp_path / "moved.mp4")) as moved:
        assert moved.compute_fingerprint() == fingerprint


def test_opening_can_be_cancelled(tmp_path):
    cancel = Event()
    cancel.set()
    with pytest.raises(CancelledError):
        open_clip(write_numbered_video(tmp_path / "clip.mp4", 5), cancel)


def assert_exact_seeks(path, expected):
    with open_clip(path) as clip:
        sequential = [frame.image for frame in clip.frames()]
        assert [read_frame_number(image) for image in sequential] == list(expected)
        for index in random.Random(1).sample(range(len(clip)), len(clip)):
            assert np.array_equal(clip.read(index).image, sequential[index]), index


def test_open_gop_hevc_in_avi_seeks_exactly(tmp_path):
    # PyAV does not write HEVC to AVI, so the packets go into an MPEG-4 stream whose FourCC is then replaced.
    raw = write_numbered_video(tmp_path / "raw.hevc", codec="libx265", options=HEVC_OPEN_GOP)
    path = tmp_path / "hevc.avi"
    with av.open(str(raw)) as source, av.open(str(path), "w") as container:
        stream = container.add_stream("mpeg4", 30, width=160, height=96)
        for index, packet in enumerate(list(source.demux())[:-1]):
            packet.stream, packet.time_base, packet.duration = stream, Fraction(1, 30), 1
            packet.pts = packet.dts = index
            container.mux(packet)
    path.write_bytes(path.read_bytes().replace(b"FMP4", b"HEVC"))
    assert_exact_seeks(path, range(80))


@pytest.mark.parametrize(("name", "gop_size"), [("raw-open-gop.h264", 24), ("raw-open-gop.hevc", 23)])
def test_a_raw_stream_that_starts_with_an_open_gop_seeks_exactly(tmp_path, name, gop_size):
    path = write_numbered_video(tmp_path / name, **ENCODING_BY_NAME[name])
    with av.open(str(path)) as container:
        offsets = [packet.pos for packet in container.demux() if packet.is_keyframe]
    path.write_bytes(path.read_bytes()[offsets[1] :])
    assert_exact_seeks(path, range(gop_size, 80))


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".pgm"])
def test_concatenated_images_have_the_assumed_rate_noted(tmp_path, suffix):
    images = (cv2.imencode(suffix, draw_numbered_image(index)[..., 0])[1].tobytes() for index in range(5))
    path = tmp_path / ("clip.mjpeg" if suffix == ".jpg" else "clip.bin")
    path.write_bytes(b"".join(images))
    with open_clip(path) as clip:
        assert len(clip) == 5
        assert clip.notes == ("The video has no usable timestamps; 25 frames a second is assumed.",)
