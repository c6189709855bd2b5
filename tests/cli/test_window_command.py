import sys

import pytest

from dcftrack.app import gui
from dcftrack.app.cli import qt_libraries
from support.commands import run_dcftrack

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="the checks are for Linux")


@pytest.fixture
def opened_locations(monkeypatch):
    locations = []
    monkeypatch.setattr(gui, "run", lambda location: locations.append(location) or 0)
    return locations


def test_the_arguments_become_one_location(opened_locations):
    for arguments in ([], ["a.mp4"], ["--demo"], ["--camera", "0"]):
        assert run_dcftrack(*arguments).status == 0
    assert opened_locations == [None, "a.mp4", "demo:", "camera:0"]


@linux_only
def test_a_missing_display_or_library_is_reported(opened_locations, monkeypatch):
    for name in ("QT_QPA_PLATFORM", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    assert "no display" in run_dcftrack().stderr
    monkeypatch.setenv("DISPLAY", ":0")
    monkeypatch.setattr(qt_libraries, "_can_load", lambda name: "cursor" not in name)
    monkeypatch.setattr(qt_libraries.shutil, "which", lambda program: program == "dnf")
    assert run_dcftrack().stderr.endswith("sudo dnf install -y xcb-util-cursor\n")
    assert opened_locations == []
