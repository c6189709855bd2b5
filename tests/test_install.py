"""The installer, with a mock for the programs that it runs."""

import subprocess
import sys

import pytest

import install


@pytest.mark.parametrize(("version", "is_cleared"), [("3.11.7", True), (f"{install.VERSION}.2", False)])
def test_only_an_environment_of_another_python_version_is_cleared(tmp_path, monkeypatch, version, is_cleared):
    (tmp_path / "pyvenv.cfg").write_text(f"home = /opt/{install.VERSION}\nversion = {version}\n")
    commands = []
    monkeypatch.setattr(install, "ENVIRONMENT", tmp_path)
    monkeypatch.setattr(subprocess, "call", lambda command, **_: commands.append(command))
    install.install_packages("python", "")
    assert ("--clear" in commands[0]) == is_cleared


def test_another_python_version_finds_the_required_one_or_names_it(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "version", "3.99.0 (main)")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SystemExit, match=rf"needs Python {install.VERSION}, and this is 3\.99\.0"):
        install.find_base_python()
    (expected := tmp_path / f"python{install.VERSION}{'.exe' * (sys.platform == 'win32')}").touch(0o755)
    assert expected.samefile(install.find_base_python())
