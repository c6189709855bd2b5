import cv2
import numpy as np
import pytest
from PIL import Image

from dcftrack.app.media import MediaError, compute_fingerprint, open_clip
from support.videos import draw_numbered_image, read_frame_number


def save_image(path, image):
    path.parent.mkdir(exist_ok=True)
    cv2.imencode(path.suffix, image)[1].tofile(path)


def test_images_in_a_non_ascii_directory_are_in_natural_order(tmp_path):
    directory = tmp_path / "é 鼠"
    for index, name in [(10, "img_10.png"), (2, "img_2.png"), (1, "IMG_1.JPG"), (100, "img_100.tif")]:
        save_image(directory / name, draw_numbered_image(index))
    (directory / "._img_2.png").write_bytes(b"resource fork")
    (directory / "notes.txt").touch()
    with open_clip(directory) as clip:
        assert [read_frame_number(frame.image) for frame in clip.frames()] == [1, 2, 10, 100]
        assert "30 frames a second is assumed" in clip.notes[0]


@pytest.mark.parametrize(
    ("dtype", "low", "span"), [(np.uint16, 0, 4095), (np.uint16, 29000, 900), (np.float32, 0, 1)]
)
def test_high_bit_depth_images_share_one_intensity_range(tmp_path, dtype, low, span):
    ramp = np.tile(np.linspace(0, 1, 64), (32, 1))
    for index, gain in enumerate([1, 0.5]):
        save_image(tmp_path / f"{index}.tif", (low + span * gain * ramp).astype(dtype))
    bright, dim = (frame.image for frame in open_clip(tmp_path).frames())
    assert np.ptp(bright) > 200
    assert np.ptp(dim) == pytest.approx(np.ptp(bright) / 2, abs=1)


def test_grey_images_among_colour_ones_become_colour(tmp_path):
    save_image(tmp_path / "0.png", draw_numbered_image(0))
    save_image(tmp_path / "1.png", draw_numbered_image(1)[..., 0])
    assert open_clip(tmp_path).read(1).image.shape == (96, 160, 3)


def test_an_invalid_image_is_named_in_the_error(tmp_path):
    with pytest.raises(MediaError, match="has no images"):
        open_clip(tmp_path)
    save_image(tmp_path / "0.png", draw_numbered_image(0))
    save_image(tmp_path / "1.png", draw_numbered_image(1, (80, 48)))
    (tmp_path / "2.png").touch()
    clip = open_clip(tmp_path)
    with pytest.raises(MediaError, match=r"1\.png is 80x48, but the first image is 160x96"):
        clip.read(1)
    with pytest.raises(MediaError, match=r"2\.png is not an image"):
        clip.read(2)


def test_decimal_names_are_read_in_numeric_order(tmp_path):
    for index in range(5):
        save_image(tmp_path / f"t_{index / 20:g}s.png", draw_numbered_image(index))
    assert [read_frame_number(frame.image) for frame in open_clip(tmp_path).frames()] == list(range(5))


@pytest.mark.parametrize("suffix", [".png", ".webp"])
def test_an_animation_is_an_error_in_a_directory_and_opens_as_a_video(tmp_path, suffix):
    first, *others = (Image.fromarray(draw_numbered_image(index)) for index in range(3))
    first.save(tmp_path / f"1{suffix}", save_all=True, append_images=others, duration=40)
    with pytest.raises(MediaError, match=f"1{suffix} is an animation of 3 frames"):
        open_clip(tmp_path)
    with open_clip(tmp_path / f"1{suffix}") as clip:
        assert [read_frame_number(frame.image) for frame in clip.frames()] == [0, 1, 2]


def test_the_fingerprint_stored_in_projects_is_stable(tmp_path):
    for index in range(12):
        (tmp_path / f"img_{index}.pgm").write_bytes(b"P5 2 2 255\n" + bytes([index] * 4))
    assert compute_fingerprint(tmp_path) == "12-c24a4d3ca9a44cb3ffd2dd870c0a2204"
