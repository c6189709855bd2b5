import numpy as np
import pytest

from support.videos import draw_squares, write_video


@pytest.fixture(scope="session")
def corners():
    """(2, 40, 2) the top-left corners of two 40-pixel squares in each frame."""
    steps = np.arange(40)[:, None]
    return np.array([(30, 40) + steps * (2.3, 0.6), (240, 170) - steps * (1.4, 0.3)])


@pytest.fixture(scope="session")
def video(tmp_path_factory, corners):
    path = tmp_path_factory.mktemp("clips") / "squares.mp4"
    return write_video(path, draw_squares(*corners), 25, container_options={"movflags": "faststart"})
