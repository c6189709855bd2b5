"""Corrupt projects and videos. Box files and job lists are fuzzed in their own tests."""

import json
import random
from contextlib import suppress

import numpy as np
import pytest

from dcftrack.app.analysis.calibration import compute_capture_times
from dcftrack.app.formats import FormatError, Measurement, Trajectory, export
from dcftrack.app.formats.project import load_project, save_project
from dcftrack.app.media import MediaError, open_clip
from support.projects import FORMAT_1, FORMAT_2, read_members, write_member
from support.videos import draw_numbered_image, write_video


def iterate_json_leaves(value):
    """Yield the container and key of each scalar in `value`. Of a list, only the first item is visited."""
    for key in value if isinstance(value, dict) else range(min(len(value), 1)):
        if isinstance(value[key], dict | list):
            yield from iterate_json_leaves(value[key])
        else:
            yield value, key


def export_if_valid(path, output_path):
    """Return whether the project opened and was exported. Any error but FormatError propagates."""
    with suppress(FormatError):
        document, locations = load_project(path)
        for location in locations:
            with pytest.raises(MediaError):
                open_clip(location)
        settings = document.settings
        trajectories = [Trajectory(t.name, t.track, t.colour, t.point) for t in settings.targets]
        times = compute_capture_times(document.times, settings.capture_fps)
        measurement = Measurement(trajectories, times, (9, 9), "", settings.calibration, settings.smoothing)
        return bool(export(measurement, output_path))
    return False


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("extreme", [1e308, -1e308, 5e-324, 1e30, 1e-30, "\0"])
def test_project_with_an_extreme_value_is_rejected_or_can_be_exported(tmp_path, extreme):
    """Format 1 is migrated before it is validated, so this also covers the values of format 2."""
    sample = json.loads(FORMAT_1.read_bytes())
    path = tmp_path / "work.dcftrack"
    export_count = 0
    for container, key in iterate_json_leaves(sample):
        original = container[key]
        container[key] = extreme
        path.write_text(json.dumps(sample))
        container[key] = original
        export_count += export_if_valid(path, tmp_path / "out.csv")
    assert export_count


def corrupt_bytes(data, rng, indices):
    corrupt = bytearray(data)
    for index in indices:
        corrupt[index] = rng.choice((0, 255, rng.randrange(256)))
    return bytes(corrupt)


def test_corrupt_database_is_rejected_or_opens_and_saving_repairs_it(tmp_path):
    rng = random.Random(0)
    path = tmp_path / "work.dcftrack"
    document = load_project(FORMAT_2).document
    save_project(document, path)
    original = path.read_bytes()
    expected = read_members(path)
    used_indices = np.flatnonzero(np.frombuffer(original, np.uint8)).tolist()
    rejected_count = 0
    for _ in range(100):
        # Mostly page headers and cell pointers, which no checksum covers.
        header_index = rng.randrange(0, len(original), 4096) + rng.randrange(rng.choice((16, 120)))
        path.write_bytes(corrupt_bytes(original, rng, [rng.choice((header_index, rng.choice(used_indices)))]))
        try:
            actual = load_project(path).document
        except FormatError:
            rejected_count += 1
        else:
            for target, expected_target in zip(actual.targets, document.targets, strict=True):
                assert np.array_equal(target.track.rows, expected_target.track.rows)
        save_project(document, path)
        assert read_members(path) == expected
    assert 0 < rejected_count < 100


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.slow
def test_corrupt_member_with_a_valid_checksum_is_rejected_or_can_be_exported(tmp_path):
    rng = random.Random(0)
    members = sorted(read_members(FORMAT_2).items())
    export_count = 0
    for _ in range(200):
        path = FORMAT_2.copy(tmp_path / "work.dcftrack")
        name, data = rng.choice(members)
        write_member(path, name, corrupt_bytes(data, rng, [rng.randrange(len(data))]))
        export_count += export_if_valid(path, tmp_path / "out.csv")
    assert 0 < export_count < 200


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.avi", "a.h264"])
def test_corrupt_video_gives_frames_of_one_size_or_a_media_error(tmp_path, name):
    original = write_video(
        tmp_path / name, (draw_numbered_image(index, (48, 32)) for index in range(8))
    ).read_bytes()
    rng = random.Random(0)
    played_count = 0
    for _ in range(30):
        (tmp_path / name).write_bytes(corrupt_bytes(original, rng, rng.sample(range(len(original)), 4)))
        with suppress(MediaError), open_clip(tmp_path / name) as clip:
            assert (np.diff(clip.times) > 0).all()
            assert {frame.image.shape[:2] for frame in clip.frames()} == {(clip.height, clip.width)}
            played_count += 1
    assert played_count
