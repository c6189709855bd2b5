"""The log file, from the window, the commands and worker processes."""

import logging
import os
import platform
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from PySide6.QtWidgets import QPlainTextEdit

from dcftrack.app import LOG_FILE_VARIABLE, logs
from dcftrack.trackers import Tracker
from support.commands import DCFTRACK_COMMAND

FAILING_COMMAND = """
import runpy, sys, threading
runpy.run_path(sys.argv.pop(1))
from dcftrack.app import cli
from dcftrack.app.cli import trackers
from dcftrack.app.jobs.workers import run_all

def run(arguments):
    thread = threading.Thread(target=lambda: 1 / 0)
    thread.start()
    thread.join()
    list(run_all(float, ["text in a worker"], 1, None))
    raise KeyError("rtsp://ann:hunter2@camera.invalid/video")

trackers.run = run
cli.main()
"""
FAILING_WINDOW = """
import runpy, sys, threading
runpy.run_path(sys.argv.pop(1))
from PySide6.QtCore import QTimer
from dcftrack.app import cli
from dcftrack.app.gui.window import Window

def start(window, location):
    window.show()
    window.notifications.posted.connect(lambda posted: "KeyError" in posted.text and window.close())
    QTimer.singleShot(0, lambda: {}["key in a slot"])
    thread = threading.Thread(target=lambda: 1 / 0)
    thread.start()
    thread.join()

Window.start = start
cli.main()
"""


@pytest.fixture
def log_path(tmp_path, monkeypatch):
    path = tmp_path / "log" / "dcftrack.log"
    monkeypatch.setenv(LOG_FILE_VARIABLE, str(path))
    return path


def run_script(script, *arguments):
    command = [sys.executable, "-c", script, DCFTRACK_COMMAND[1], *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=60)


@pytest.mark.slow
def test_command_logs_versions_and_redacted_tracebacks_of_threads_and_workers(log_path):
    process = run_script(FAILING_COMMAND, "trackers")
    text = log_path.read_text("utf-8")
    assert process.returncode == 1 and "KeyError" in process.stderr
    assert f"Python {platform.python_version()}" in text and "numpy 2." in text
    assert text.count("Traceback") == 3
    assert "ZeroDivisionError" in text and "text in a worker" in text
    assert "KeyError: 'rtsp://camera.invalid/video'" in text and "hunter2" not in text


@pytest.mark.skipif(sys.platform != "linux", reason="it needs a state directory that can be redirected")
@pytest.mark.slow
def test_window_logs_uncaught_errors_to_default_file(tmp_path, monkeypatch):
    monkeypatch.delenv(LOG_FILE_VARIABLE, raising=False)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    assert run_script(FAILING_WINDOW).returncode == 0
    text = (tmp_path / "dcftrack" / "log" / "dcftrack.log").read_text("utf-8")
    assert "KeyError: 'key in a slot'" in text and "ZeroDivisionError" in text


def test_command_succeeds_silently_with_unwritable_log_directory(log_path):
    log_path.parent.touch()
    process = subprocess.run([*DCFTRACK_COMMAND, "--help"], capture_output=True)
    assert (process.returncode, process.stderr) == (0, b"")


def test_import_adds_only_null_handler(monkeypatch):
    monkeypatch.delenv(LOG_FILE_VARIABLE, raising=False)
    script = (
        "import logging, runpy, sys; runpy.run_path(sys.argv[1]); import dcftrack.app.cli;"
        "print(logging.getLogger('dcftrack').handlers, logging.getLogger().handlers)"
    )
    assert run_script(script).stdout.strip() == "[<NullHandler (NOTSET)>] []"


def test_concurrent_handlers_rotate_without_losing_records(log_path, monkeypatch):
    monkeypatch.setattr(logs, "MAX_FILE_BYTES", 400)
    monkeypatch.setattr(logs, "LOCK_TIMEOUT_S", 60)

    def write_records(first_index):
        handler = logs.SharedFileHandler(log_path)
        for index in range(first_index, first_index + 50):
            handler.handle(logging.makeLogRecord({"msg": f"{index:04}"}))

    with ThreadPoolExecutor(4) as executor:
        list(executor.map(write_records, range(0, 200, 50)))
    paths = [path for path in log_path.parent.iterdir() if path.suffix != ".lock"]
    assert len(paths) == 3 and max(map(os.path.getsize, paths)) <= 400
    assert sorted(int(line) for path in paths for line in path.read_text().split()) == list(range(200))


def test_unexpected_error_offers_log_with_traceback(driver, sample_video, log_path, monkeypatch):
    def raise_error(*_):
        raise KeyError("missing key")

    monkeypatch.setattr(logging.getLogger("dcftrack"), "handlers", [])
    logs.add_file_handler()
    monkeypatch.setattr(Tracker, "update", raise_error)
    driver.open(sample_video.path)
    driver.draw((*sample_video.first[0], 40, 40))
    driver.track()
    driver.click_banner_button("Show Log")
    text = driver.window.findChild(QPlainTextEdit).toPlainText()
    assert re.search(r"in raise_error\n.*\nKeyError: 'missing key'", text)
    driver.notifications.clear()
