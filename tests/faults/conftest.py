import numpy as np
import pytest

from support.videos import draw_squares, write_video


@pytest.fixture(scope="session")
def film(tmp_path_factory):
    """Sixty frames of a static square at 30,40,40,40, with its box file beside it."""
    path = write_video(tmp_path_factory.mktemp("clips") / "square.mp4", draw_squares([(30, 40)] * 60))
    np.savetxt(path.with_suffix(".txt"), [(31, 41, 40, 40)] * 60)
    return path
