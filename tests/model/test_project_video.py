"""Finding the video that a project refers to."""

import shutil
from threading import Event

import pytest

from dcftrack.app.formats.project import save_project
from dcftrack.app.model import edits
from dcftrack.app.model.history import History
from dcftrack.app.model.target import TrackerChoice
from dcftrack.app.session.opening import open_location
from dcftrack.trackers import Box
from support.mjpeg import MjpegServer
from support.projects import edit_manifest
from support.videos import draw_numbered_image, write_video


def test_a_project_never_opens_a_stream(project_path):
    with MjpegServer([draw_numbered_image(0)]) as server:
        edit_manifest(
            project_path, lambda manifest: manifest["source"].update(path=server.url, relative_path="")
        )
        assert open_location(str(project_path), Event()).source is None
        assert server.sent == 0


@pytest.fixture
def project_directory(tmp_path):
    project_directory = tmp_path / "lab"
    project_directory.mkdir()
    opened = open_location(
        str(write_video(project_directory / "clip.mp4", map(draw_numbered_image, range(5)))), Event()
    )
    edits.add_target(History(opened.document), 2, Box(5, 5, 20, 20), TrackerChoice())
    save_project(opened.document, project_directory / "work.dcftrack")
    opened.source.close()
    return project_directory


def test_a_video_that_moved_with_its_project_is_found(project_directory):
    new_directory = shutil.move(project_directory, project_directory.with_name("moved"))
    opened = open_location(str(new_directory / "work.dcftrack"), Event())
    with opened.source as clip:
        assert opened.document.video.location == clip.location == str(new_directory / "clip.mp4")


def test_a_different_video_of_the_same_name_is_detected(project_directory):
    write_video(project_directory / "clip.mp4", map(draw_numbered_image, range(5, 10)))
    opened = open_location(str(project_directory / "work.dcftrack"), Event())
    assert opened.source is None
    assert "is a different video" in opened.video_error
    assert opened.document.targets[0].track.keyframes.tolist() == [2]
