import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from support.commands import DCFTRACK_COMMAND
from support.videos import draw_squares, write_video

REPOSITORY_ROOT = Path(__file__).parents[1]
PAGES = [REPOSITORY_ROOT / "README.md", *sorted((REPOSITORY_ROOT / "docs").glob("*.md"))]


def find_code_blocks(language):
    fence_pattern = re.compile(rf"^```{language}\n(.*?)^```", re.DOTALL | re.MULTILINE)
    return [(page.stem, block) for page in PAGES for block in fence_pattern.findall(page.read_text("utf-8"))]


@pytest.mark.parametrize("page", ["api.md", "architecture.md"])
def test_python_example_runs(page):
    example = next(block for stem, block in find_code_blocks("python") if f"{stem}.md" == page)
    namespace = {"__name__": "main"}
    exec(example, namespace)
    assert namespace["tracker"].inspect().response.max() > 0.3


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_resolve(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.fixture(scope="module")
def example_directory(tmp_path_factory):
    """A directory of small input files with the names that the docs' examples use."""
    directory = tmp_path_factory.mktemp("examples")
    images = list(draw_squares([(99, 288)] * 125, size=(480, 400)))
    video = write_video(directory / "video.mp4", images)
    ground_truth = [(100, 289, 40, 40)] * 125
    (directory / "jobs.csv").write_text(find_code_blocks("csv")[0][1])
    (training_command,) = (block for _, block in find_code_blocks("sh") if "cfnet.safetensors" in block)
    training_clips = subprocess.check_output(["bash", "-c", f"echo {training_command}"], text=True).split()[
        4:
    ]
    for name in (
        "clips/a.mp4",
        "OTB100/a.mp4",
        "other-clips/b.mp4",
        "day1/mouse.mp4",
        "day2/mouse.mp4",
        *training_clips,
    ):
        (directory / name).parent.mkdir(exist_ok=True)
        shutil.copy(video, directory / name)
        np.savetxt((directory / name).with_suffix(".txt"), ground_truth)
    (clip := directory / "GOT-10k/val/clip").mkdir(parents=True)
    (clip.parent / "list.txt").write_text("clip\n")
    np.savetxt(clip / "groundtruth.txt", ground_truth[:3], delimiter=",")
    for number in (1, 2, 3):
        cv2.imwrite(str(clip / f"{number:08}.jpg"), images[number])
    return directory


# The window, the installation and a cluster have separate tests.
COMMANDS = [
    pytest.param(re.sub(r"(?m)^(pip |python install|dcftrack --demo).*", "", block), id=page)
    for page, block in find_code_blocks("sh")
    if re.search(r"(?m)^dcftrack [a-z]", block) and "--scheduler" not in block
]
SHORT_TRAINING_WRAPPER = 'dcftrack() { if [ "$1" = train ]; then set -- "$@" --steps 2; fi; %s "$@"; }\n'


@pytest.mark.manual
@pytest.mark.parametrize("commands", COMMANDS)
def test_shell_commands_run(example_directory, commands):
    subprocess.run(
        ["bash", "-ec", SHORT_TRAINING_WRAPPER % shlex.join(DCFTRACK_COMMAND) + commands],
        cwd=example_directory,
        check=True,
    )


@pytest.mark.manual
@pytest.mark.parametrize(
    "snippet", [pytest.param(block, id=page) for page, block in find_code_blocks("python")]
)
def test_python_snippets_run(example_directory, snippet):
    preamble = "import main, numpy\nfirst_image = next_image = numpy.eye(99)\nx = y = w = h = 30\n"
    environment = os.environ | {"PYTHONPATH": str(REPOSITORY_ROOT)}
    subprocess.run(
        [sys.executable, "-c", preamble + snippet], cwd=example_directory, env=environment, check=True
    )
