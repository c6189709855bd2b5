"""The command line, run inside the test or as a subprocess."""

import contextlib
import io
import sys
from pathlib import Path
from typing import NamedTuple

from dcftrack.app.cli import main

DCFTRACK_COMMAND = [sys.executable, str(Path(__file__).resolve().parents[2] / "main.py")]


class CommandResult(NamedTuple):
    status: int
    stdout: str
    stderr: str


def run_dcftrack(*arguments):
    with (
        contextlib.redirect_stdout(io.StringIO()) as stdout,
        contextlib.redirect_stderr(io.StringIO()) as stderr,
    ):
        try:
            status = main(list(map(str, arguments)))
        except SystemExit as error:
            status = error.code
    return CommandResult(status, stdout.getvalue(), stderr.getvalue())
