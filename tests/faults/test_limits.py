import cv2
import numpy as np
import pytest

from dcftrack.app.formats import FormatError, boxes, job_list, project, read_boxes
from dcftrack.app.media import MediaError, open_clip, video_index
from support.commands import run_dcftrack
from support.projects import FORMAT_1, FORMAT_2


def test_image_over_the_width_limit_is_rejected(tmp_path):
    cv2.imwrite(str(tmp_path / "1.png"), np.zeros((2, 16_385), np.uint8))
    with pytest.raises(MediaError, match="over the limit of 16384 a side"):
        open_clip(tmp_path)


def test_video_over_the_frame_limit_is_rejected(film, monkeypatch):
    monkeypatch.setattr(video_index, "MAX_FRAMES", 59)
    with pytest.raises(MediaError, match="over the limit of 59 frames"):
        open_clip(film)


@pytest.mark.parametrize(
    ("options", "message"),
    [(["--box", "1,2,3,4"] * 1000, "over the limit of 1000"), (["--capture-fps", "1e308"], "too large")],
)
def test_too_many_targets_or_too_large_a_number_is_rejected(film, tmp_path, options, message):
    assert (
        message
        in run_dcftrack("track", film, "--box", "1,2,3,4", *options, "-o", tmp_path / "out.csv").stderr
    )


def test_too_many_jobs_are_rejected(tmp_path):
    (tmp_path / "jobs.csv").write_text("video,box\n" + "a.mp4,1 2 3 4\n" * 100_001)
    assert "over the limit of 100,000 jobs" in run_dcftrack("batch", tmp_path / "jobs.csv").stderr


@pytest.mark.parametrize(
    ("module", "read"),
    [(boxes, read_boxes), (job_list, job_list.read_job_list), (project, project.load_project)],
)
def test_file_over_the_size_limit_is_rejected(tmp_path, monkeypatch, module, read):
    monkeypatch.setattr(module, "MAX_FILE_SIZE_MB", 1)
    (tmp_path / "file").write_text("1,2,3,4\n" * 140_000)
    with pytest.raises(FormatError, match="over the limit of 1 MB"):
        read(tmp_path / "file")


@pytest.mark.parametrize("sample", [FORMAT_1, FORMAT_2], ids=["replaced", "updated"])
def test_project_over_the_size_limit_is_not_saved(tmp_path, monkeypatch, sample):
    monkeypatch.setattr(project, "MAX_FILE_SIZE_MB", 1)
    path = sample.copy_into(tmp_path)
    document = project.load_project(path).document
    document.attachments = {"large": bytes(1 << 20)}
    with pytest.raises(FormatError, match="would be over the limit of 1 MB"):
        project.save_project(document, path)
    assert path.read_bytes() == sample.read_bytes()
    assert list(tmp_path.iterdir()) == [path]
