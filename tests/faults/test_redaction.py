import subprocess
import sys
from pathlib import Path, PurePosixPath, PureWindowsPath

import pytest

from dcftrack.app.redaction import redact_credentials
from support.commands import DCFTRACK_COMMAND, run_dcftrack

PASSWORDS = ["QQ", "QQ@QQ", "QQ/QQ", "QQ#QQ", "QQ QQ", "QQ?QQ=QQ", "QQ/QQ==", "QQ:/QQ", "Q'Q\\Q", "1/Q Q#Q@Q"]
QUERIES = ["?p=QQ", "?QQ", "?QQ==", "?fps=5&x=QQ@QQ", "?p=QQ&QQ", "#QQ", "?fps=5;p=QQ", "/u=QQ_p=QQ.sdp"]
URLS = [f"rtsp://QQ:{password}@cam.invalid:554/live" for password in PASSWORDS] + [
    f"http://{user}cam.invalid:80/live{query}" for query in QUERIES for user in ("", "QQ:QQ@")
]
"""Every Q is secret."""


@pytest.mark.parametrize("url", URLS)
def test_no_spelling_of_a_url_in_free_text_keeps_a_credential(url):
    for spelling in (url, repr(url), PurePosixPath("/data", url), PureWindowsPath("C:/data", url)):
        redacted = redact_credentials(f"cannot read {spelling}: it is missing\nnor {spelling} or {spelling}.")
        assert "Q" not in redacted and redacted.startswith("cannot read ")
        assert ": it is missing\nnor " in redacted and redact_credentials(redacted) == redacted


@pytest.mark.parametrize(
    "text",
    [
        r"cannot read C:\clips\me@home.mp4 or /clips/a=b/me@home.mp4: why?",
        "a URL starts with rtsp:// or http://",
        "rtsp://cam.invalid/live was written to /home/me@lab/out.csv",
        "cannot open http://[::1]:8080/video?action=stream: check it. See (https://cam.invalid/help).",
        "camera:/dev/video0, tcp://127.0.0.1:8786",
    ],
)
def test_text_without_credentials_is_unchanged(text):
    assert redact_credentials(text) == text


@pytest.mark.parametrize("url", ["rtsp://QQ:Q Q/Q#Q@Q@cam.invalid/live", "http://cam.invalid/live?p=QQ QQ"])
@pytest.mark.parametrize(
    "arguments",
    [
        ["eval", "{}"],
        ["train", "{}"],
        ["batch", "{}"],
        ["trackers", "kcf", "{}"],
        ["track", "demo:", "--box={}"],
        ["eval", ".", "--set", "{}"],
    ],
)
def test_commands_print_no_credential(arguments, url, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    status, stdout, stderr = run_dcftrack(*(argument.format(url) for argument in arguments))
    assert status in (1, 2) and "Q" not in stdout + stderr


def test_standard_output_and_tracebacks_are_redacted():
    code = """
import sys, main
from dcftrack.app import cli
from dcftrack.app.cli import trackers

def run(arguments):
    print(arguments.name)
    raise RuntimeError(arguments.name)

trackers.run = run
cli.main()
"""
    command = [sys.executable, "-c", code, "trackers", URLS[1]]
    result = subprocess.run(command, cwd=Path(DCFTRACK_COMMAND[1]).parent, capture_output=True, text=True)
    assert result.stdout == "rtsp://cam.invalid:554/live\n"
    assert result.stderr.endswith("RuntimeError: rtsp://cam.invalid:554/live\n")
