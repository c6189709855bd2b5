import cv2
import numpy as np
import pytest

from dcftrack.app.media import open_clip
from support.videos import generate_texture, write_video


@pytest.fixture(params=["directory", "stack", "video"])
def read_as_clip(request, tmp_path):
    def write_and_read(images):
        images, path = list(np.rint(images).astype(np.uint16)), tmp_path
        if request.param == "video":
            path = write_video(tmp_path / "clip.mkv", images, codec="ffv1", pix_fmt="gray16le")
        elif request.param == "stack":
            path = tmp_path / "stack.tif"
            cv2.imwritemulti(str(path), images)
        else:
            for index, image in enumerate(images):
                cv2.imwrite(str(tmp_path / f"{index}.png"), image)
        with open_clip(path) as clip:
            return np.stack([frame.image for frame in clip.frames()]).astype(int)

    return write_and_read


def test_defective_pixels_do_not_set_the_range(read_as_clip):
    images = np.stack([20_000.0 + 3.0 * generate_texture(64, 64, seed)[..., 0] for seed in range(3)])
    expected = read_as_clip(images)
    images[:, 0, 0] = images[:, 63, 63] = images[:, 20, 20:22] = images[:, :, 50] = images[1, 9, 9] = 65535
    images[:, 40, 30] = images[:, 63, 0] = 0
    actual = read_as_clip(images)
    is_intact = (images > 0) & (images < 65535)
    assert np.ptp(actual[is_intact]) > 200
    np.testing.assert_allclose(actual[is_intact], expected[is_intact], atol=2)


@pytest.mark.parametrize("sigma", [0.8, 1.5])
def test_a_small_target_on_a_dark_background_is_not_saturated(read_as_clip, sigma):
    rows, columns = np.mgrid[:200, :200]
    images = np.random.default_rng(0).normal(300, 20, (3, 200, 200))
    for index, image in enumerate(images):
        image += 3000 * np.exp(-((rows - 90) ** 2 + (columns - 50 - 10 * index) ** 2) / (2 * sigma**2))
    images[:, 5, 5] = 65535
    for index, image in enumerate(read_as_clip(images)[:, 10:]):
        assert 200 < image[80, 50 + 10 * index] == image.max() < 255
        assert np.median(image) < 40
