import random
from pathlib import Path

import pytest

from dcftrack.app.media import MediaError
from dcftrack.app.media.frame_order import sort_frames


def sort_stems(stems):
    paths = [Path(f"{stem}.png") for stem in random.Random(0).sample(stems, len(stems))]
    return [path.stem for path in sort_frames(paths)]


@pytest.mark.parametrize(
    "expected",
    [
        [f"t_{step / 20:g}s" for step in range(45)],
        [f"t_{step / 20}" for step in range(45)],
        [f"t_{step / 4:g}".replace(".", ",") for step in range(9)],
        [f"t_{step / 4:g}" for step in range(-6, 6)],
        [f"t{step}" for step in range(-11, 11)],
        [f"t_{step / 100_000}" for step in range(15)],
        [f"frame-{step}" for step in range(1, 12)],
        [f"cam1.{step}" for step in range(1, 120)],
        [f"cam1.{step:02}" for step in range(1, 120)],
        [f"{run}.{step}" for run in (1, 2) for step in range(1, 12)],
        ["a.9", "a.10"],
        ["t_0.25s", "t_0.5s"],
        ["001_1.9", "002_1.10"],
        ["1700000000.05", "1700000000.1", "1700000000.183", "1700000001.0"],
        ["2024.1.9", "2024.1.10", "2024.2.1"],
        ["2024-01-31_23-59-59.05", "2024-01-31_23-59-59.1", "2024-02-01_00-00-00"],
        ["12.30.05", "12.30.05.05", "12.30.05.1", "12.30.06"],
        ["31.12.2023 23.00", "01.01.2024 01.00", "31.01.2024 01.00", "01.02.2024 00.30"],
        ["12-31-2023", "01-01-2024", "01-02-2024"],
        ["at 12.05.00 AM", "at 11.59.00 AM", "at 12.01.00 PM", "at 1.00.00 PM"],
        ["1h59m59s", "2h00m00s"],
        ["a", "A1", "a2", "a2b", "a10", "b1"],
    ],
    ids=lambda stems: stems[1],
)
def test_names_sort_numerically(expected):
    assert sort_stems(expected) == expected


@pytest.mark.parametrize(
    "stems",
    [
        ["1.9", "1.10"],
        ["x_1,25", "x_1,5"],
        ["t_-1", "t_-2"],
        ["img-1", "img-2", "img3"],
        ["01-02-2024", "02-01-2024"],
        ["t_500ms", "t_1s"],
        ["31 Jan 2024", "01 Feb 2024"],
    ],
    ids=lambda stems: stems[0],
)
def test_ambiguous_order_is_an_error(stems):
    with pytest.raises(MediaError, match=r"order of .*\.png and .*\.png .* is ambiguous"):
        sort_stems(stems)


@pytest.mark.parametrize("duplicate", ["img_1.jpg", "IMG_1.tif", "img_001.jpg"])
def test_a_frame_in_two_formats_is_an_error(duplicate):
    with pytest.raises(MediaError, match=f"same frame as both {duplicate} and img_1.png"):
        sort_frames([Path("img_1.png"), Path("img_2.png"), Path(duplicate)])
