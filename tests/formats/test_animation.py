import ast
import json
import shutil
import subprocess

import numpy as np
import pytest

from dcftrack.app.formats import Measurement, Trajectory, export
from dcftrack.app.media import open_clip
from support.tracks import make_track_from_centres
from support.videos import draw_numbered_image, write_video

CENTRES = np.arange(6)[:, None] * (2.5, 1) + (30, 45)
NAME = "é'\"\\\n]) + 1 / 0 # {0} %s"


@pytest.fixture
def measurement(tmp_path):
    """Frame 4 is one period late, and the capture rate is overridden."""
    times = np.array([0, 1, 2, 3, 5, 6]) / 25
    source = write_video(tmp_path / "it's.mp4", map(draw_numbered_image, range(6)), 25, times=times)
    trajectories = [
        Trajectory("ant", make_track_from_centres(CENTRES, lost=[0, 2]), "#ff0000", point=(0.5, 1)),
        Trajectory(NAME, make_track_from_centres(CENTRES), "#ff0000"),
    ]
    with open_clip(source) as clip:
        yield Measurement(trajectories, times / 10, (160, 96), clip.name, clip=clip, capture_fps=250)


def test_after_effects_gets_a_file_for_each_target_on_the_playback_timeline(tmp_path, measurement):
    first, second = export(measurement, tmp_path / "out.txt", "after-effects")
    lines = first.read_text().splitlines()
    assert lines[0] == "Adobe After Effects 8.0 Keyframe Data" and lines[-1] == "End of Keyframe Data"
    assert lines[2:5] == ["\tUnits Per Second\t25", "\tSource Width\t160", "\tSource Height\t96"]
    rows = np.loadtxt(lines[lines.index("Transform\tPosition") + 2 : -1])
    assert rows.tolist() == [
        [0, 32.5, 51, 0],
        [1, 32.5, 51, 0],
        [3, 37.5, 53, 0],
        [5, 40, 54, 0],
        [6, 42.5, 55, 0],
    ]
    assert "\t0\t30.000\t45.000\t0\t\n" in second.read_text()


def test_names_are_string_literals_in_the_blender_script(tmp_path, measurement):
    (path,) = export(measurement, tmp_path / "out.py", "blender")
    clip_name, _, targets = (ast.literal_eval(node.value) for node in ast.parse(path.read_bytes()).body[1:4])
    assert clip_name == "it's.mp4" and [name for name, _ in targets] == ["ant", NAME.replace("\n", " ")]
    assert targets[0][1] == [(1, 32.5, 51), (3, 37.5, 53), (5, 40, 54), (6, 42.5, 55)]


@pytest.mark.manual
@pytest.mark.skipif(not shutil.which("blender"), reason="needs Blender")
def test_blender_creates_empties_and_tracks(tmp_path, measurement):
    (path,) = export(measurement, tmp_path / "out.py", "blender")
    load_clip = f"import bpy; bpy.data.movieclips.load({measurement.clip.location!r})"
    print_positions = (
        "import bpy, json; bpy.context.scene.frame_set(4); tracks = bpy.data.movieclips[0].tracking.tracks; "
        "print('RESULT', json.dumps([list(bpy.data.objects['ant'].location), "
        "list(tracks['ant'].markers.find_frame(4).co), tracks[1].name]))"
    )
    command = ["blender", "--background", "--factory-startup", "--python-exit-code", "1"]
    command += ["--python-expr", load_clip, "--python", path, "--python-expr", print_positions]
    output = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    location, marker, name = json.loads(output.partition("RESULT")[2].splitlines()[0])
    assert location == pytest.approx([(37.5 - 80) / 160, (48 - 53) / 160, 0])
    assert marker == pytest.approx([37.5 / 160, 1 - 53 / 96]) and name == NAME.replace("\n", " ")
