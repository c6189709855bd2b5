"""Saving over an existing project writes little, and is atomic."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import psutil
import pytest

from dcftrack.app.formats import FormatError
from dcftrack.app.formats.project import container, load_project, save_project
from dcftrack.app.model import edits
from dcftrack.app.model.document import Document, ProjectSettings, VideoMetadata
from dcftrack.app.model.history import History
from dcftrack.app.model.masks import MASK_COLUMN
from dcftrack.app.model.target import Target
from dcftrack.trackers import Box
from support.disk import DISK_FULL_MESSAGE, limit_file_size
from support.projects import FORMAT_2, read_members
from support.tracks import make_track_from_centres

FRAME_COUNT = 40_000
CRASH_BEFORE_COMMIT = """
import os, pathlib, sys
import main
from dcftrack.app.formats.project import container, load_project, save_project

path = pathlib.Path(sys.argv[1])
document = load_project(path).document
document.attachments = {"large": bytes(8 << 20)}  # Exceeds the page cache, so it reaches the file.
container._check_size = lambda *_: os._exit(9)
save_project(document, path)
"""


@pytest.fixture
def large_document():
    """2 MB of rows and 20 MB of incompressible masks."""
    rng = np.random.default_rng(0)
    track = make_track_from_centres(rng.uniform(50, 150, (FRAME_COUNT, 2)))
    track.set_values(MASK_COLUMN, np.arange(FRAME_COUNT), [rng.bytes(500) for _ in range(FRAME_COUNT)])
    document = Document(VideoMetadata("clip", 320, 240), np.arange(FRAME_COUNT) / 30)
    document.settings = ProjectSettings(
        (Target(document.next_sequence_number(), "A", "#000000", track=track),)
    )
    return document


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux counts the bytes passed to write calls")
def test_small_edit_writes_few_bytes(tmp_path, large_document):
    path = tmp_path / "work.dcftrack"

    def count_saved_bytes(document):
        before = psutil.Process().io_counters().write_chars
        save_project(document.create_snapshot(), path)
        return psutil.Process().io_counters().write_chars - before

    assert count_saved_bytes(large_document) > 22e6
    document = load_project(path).document
    edits.set_box(History(document), document.targets[0], 1000, Box(5, 5, 20, 20))
    assert count_saved_bytes(document) < 1e6
    expected = document.targets[0].track
    actual = load_project(path).document.targets[0].track
    assert np.array_equal(actual.rows, expected.rows)
    np.testing.assert_equal(
        actual.columns[MASK_COLUMN].to_arrays(), expected.columns[MASK_COLUMN].to_arrays()
    )
    assert list(tmp_path.iterdir()) == [path]


def test_file_shrinks_when_a_target_is_deleted(project_path, large_document):
    save_project(large_document, project_path)
    edits.remove_target(History(large_document), large_document.targets[0])
    save_project(large_document, project_path)
    assert project_path.stat().st_size < 1e6


@pytest.mark.parametrize("size_limit", [2000, 100_000, 5_000_000])
def test_full_disk_leaves_the_earlier_project(project_path, large_document, size_limit):
    with (
        limit_file_size(size_limit),
        pytest.raises(FormatError, match=f"cannot write .*: {DISK_FULL_MESSAGE}"),
    ):
        save_project(large_document, project_path)
    assert project_path.read_bytes() == FORMAT_2.read_bytes()
    assert list(project_path.parent.iterdir()) == [project_path]


@pytest.mark.parametrize("is_deleted_after_crash", [False, True])
@pytest.mark.slow
def test_crash_leaves_the_earlier_project_and_no_harmful_journal(
    project_path, request, is_deleted_after_crash
):
    command = [sys.executable, "-c", CRASH_BEFORE_COMMIT, project_path]
    assert subprocess.run(command, cwd=request.config.rootpath).returncode == 9
    assert project_path.stat().st_size > 1 << 20 and Path(f"{project_path}-journal").exists()
    if is_deleted_after_crash:
        project_path.unlink()
        save_project(Document(VideoMetadata("other", 8, 8), np.arange(5000.0)), project_path)
        assert load_project(project_path).document.frame_count == 5000
    else:
        assert len(load_project(project_path).document.targets) == 2
        assert read_members(project_path) == read_members(FORMAT_2)
    assert list(project_path.parent.iterdir()) == [project_path]


def test_save_replaces_what_another_window_saved(project_path, large_document):
    document = load_project(project_path).document
    save_project(document, project_path)
    expected = read_members(project_path)
    save_project(large_document, project_path)
    save_project(document, project_path)
    assert read_members(project_path) == expected


def test_only_saving_changes_the_modification_time(project_path):
    modified_ns = 10**18
    os.utime(project_path, ns=(modified_ns, modified_ns))
    document = load_project(project_path).document
    assert project_path.stat().st_mtime_ns == modified_ns
    edits.rename_target(History(document), document.targets[0], "Bell")
    save_project(document, project_path)
    assert project_path.stat().st_mtime_ns > modified_ns


def test_save_does_not_replace_a_file_that_another_writer_has_locked(project_path, monkeypatch):
    monkeypatch.setattr(container, "LOCK_TIMEOUT_S", 0.01)
    document = load_project(project_path).document
    with closing(sqlite3.connect(project_path, autocommit=True)) as connection:
        connection.execute("BEGIN IMMEDIATE")
        with pytest.raises(FormatError, match="locked"):
            save_project(document, project_path)
    assert project_path.read_bytes() == FORMAT_2.read_bytes()
