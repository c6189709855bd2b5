import sys
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from dcftrack.app.media import VIDEO_SUFFIXES, MediaError, compute_fingerprint, open_clip
from support.videos import draw_numbered_image, read_frame_number

BGR = np.stack([draw_numbered_image(index) for index in range(6)])
RGB, GREY = BGR[..., ::-1], BGR[..., 0]


def read_all_images(path):
    with open_clip(path) as clip:
        assert clip.truncation_message is None
        return np.stack([frame.image for frame in clip.frames()])


@pytest.mark.parametrize(
    ("stored", "options", "expected"),
    [
        (GREY, {}, GREY),
        (GREY, {"metadata": None, "bigtiff": True}, GREY),
        (GREY, {"compression": "lzw", "predictor": True}, GREY),
        (GREY, {"compression": "zlib", "tile": (32, 32)}, GREY),
        (GREY, {"imagej": True}, GREY),
        (GREY, {"imagej": True, "truncate": True}, GREY),
        (GREY, {"truncate": True}, GREY),
        (GREY, {"ome": True, "metadata": {"axes": "TYX"}}, GREY),
        (255 - GREY, {"photometric": "miniswhite"}, GREY),
        (GREY < 128, {"photometric": "miniswhite"}, (GREY >= 128) * 255),
        (RGB, {"photometric": "rgb"}, BGR),
        (RGB, {"imagej": True, "truncate": True}, BGR),
        (np.moveaxis(RGB, 3, 1), {"photometric": "rgb", "planarconfig": "separate"}, BGR),
    ],
)
def test_every_page_is_a_frame(tmp_path, stored, options, expected):
    tifffile.imwrite(tmp_path / "é.tif", stored, **options)
    assert np.array_equal(read_all_images(tmp_path / "é.tif"), expected)


@pytest.mark.parametrize(
    ("mode", "options"),
    [
        *[(mode, {}) for mode in ("P", "RGBA", "CMYK")],
        ("RGB", {"compression": "tiff_lzw"}),
        ("YCbCr", {"compression": "jpeg"}),
        *[("RGB", {"tiffinfo": {274: orientation}}) for orientation in range(2, 9)],
    ],
)
def test_pages_match_pillow(tmp_path, mode, options):
    first, *others = (Image.fromarray(image).convert(mode) for image in RGB[:2])
    first.save(tmp_path / "stack.tif", save_all=True, append_images=others, **options)
    with Image.open(tmp_path / "stack.tif") as image:
        image.seek(1)
        expected = np.array(ImageOps.exif_transpose(image).convert("RGB"))[..., ::-1]
    np.testing.assert_allclose(read_all_images(tmp_path / "stack.tif")[1], expected, atol=2)


@pytest.mark.skipif(sys.platform == "win32", reason="needs sparse files")
def test_an_imagej_stack_over_4_gb_is_read_lazily(tmp_path):
    # The file is sparse: only the last frame is written.
    path = tmp_path / "large.tif"
    shape = (9000, 512, 512)
    offset, _ = tifffile.imwrite(
        path, shape=shape, dtype=">u2", byteorder=">", imagej=True, truncate=True, returnoffset=True
    )
    last = (draw_numbered_image(77, (512, 512))[..., 0].astype(np.uint16) * 9).astype(">u2")
    with path.open("r+b") as file:
        file.seek(offset + 8999 * last.nbytes)
        file.write(last.tobytes())
    with open_clip(path) as clip:
        assert len(clip) == 9000
        assert read_frame_number(clip.read(8999).image) == 77
        assert clip.read(8998).image.max() == 0
    path.unlink()


@pytest.mark.parametrize("subfiletype", [0, 1])
def test_thumbnails_are_not_frames(tmp_path, subfiletype):
    with tifffile.TiffWriter(tmp_path / "stack.tif") as writer:
        for image in GREY:
            writer.write(image[::5, ::5], subfiletype=subfiletype, metadata=None)
            writer.write(image, metadata=None)
    assert np.array_equal(read_all_images(tmp_path / "stack.tif"), GREY)


@pytest.mark.parametrize("metadata_format", ["imagej", "ome"])
def test_a_hyperstack_is_an_error(tmp_path, metadata_format):
    data = GREY.reshape(3, 2, 96, 160)
    tifffile.imwrite(tmp_path / "stack.tif", data, metadata={"axes": "TCYX"}, **{metadata_format: True})
    with pytest.raises(MediaError, match=r"stack\.tif is a hyperstack \(T=3, C=2\)"):
        open_clip(tmp_path / "stack.tif")


def test_a_directory_of_multichannel_files_is_an_error(tmp_path):
    for index in range(2):
        tifffile.imwrite(tmp_path / f"{index}.tif", GREY[:2], imagej=True, metadata={"axes": "CYX"})
    with pytest.raises(MediaError, match="are channels"):
        open_clip(tmp_path)


def test_a_directory_concatenates_its_stacks(tmp_path):
    cv2.imwritemulti(str(tmp_path / "run_2.tif"), list(GREY[:3]))
    cv2.imwrite(str(tmp_path / "run_3.png"), GREY[3])
    cv2.imwritemulti(str(tmp_path / "run_10.tif"), list(GREY[4:]))
    assert np.array_equal(read_all_images(tmp_path), GREY)


@pytest.mark.parametrize("name", ["stack.tif", "."])
def test_clones_read_concurrently_and_share_the_fingerprint(tmp_path, name):
    tifffile.imwrite(tmp_path / "stack.tif", GREY, compression="lzw")
    assert ".tif" in VIDEO_SUFFIXES

    def read_numbers(reader, indices):
        return [read_frame_number(reader.read(index).image) for index in indices]

    orders = np.random.default_rng(0).integers(6, size=(2, 100)).tolist()
    with open_clip(tmp_path / name) as clip, clip.clone() as clone, ThreadPoolExecutor(2) as pool:
        assert list(pool.map(read_numbers, [clip, clone], orders)) == orders
        assert clone.compute_fingerprint() == compute_fingerprint(tmp_path / name)


@pytest.mark.parametrize("options", [{"imagej": True}, {"compression": "zlib", "metadata": None}, {}, None])
def test_a_truncated_stack_keeps_its_first_frames_and_reports_it(tmp_path, options):
    path = tmp_path / "stack.tif"
    if options is None:
        cv2.imwritemulti(str(path), list(GREY))
    else:
        tifffile.imwrite(path, GREY, **options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    with open_clip(path) as clip:
        assert np.array_equal([frame.image for frame in clip.frames()], GREY[:3])
        assert "only its first 3 frames" in clip.truncation_message


def test_a_corrupt_file_is_a_media_error(tmp_path):
    (tmp_path / "bad.tif").write_bytes(b"II*\0" + bytes(range(200)))
    with pytest.raises(MediaError, match=r"bad\.tif"):
        open_clip(tmp_path / "bad.tif")
    tifffile.imwrite(tmp_path / "a.tif", GREY)
    with open_clip(tmp_path) as clip:
        assert read_frame_number(clip.read(5).image) == 5
        with pytest.raises(MediaError, match=r"bad\.tif"):
            clip.read(6)
