import json
import signal
import subprocess
import sys

import pytest

from support.commands import DCFTRACK_COMMAND

# The default tracker's network is not needed to start and stop, so it is not fetched.
START = """
import runpy, sys
runpy.run_path(sys.argv[1])
from dcftrack.app import cli
from dcftrack.app.gui import window
window.warm_up_tracker = lambda *_: None
window.Canvas.paintEvent = lambda canvas, _: print(canvas.window().windowTitle().split()[0], flush=True)
sys.exit(cli.main(sys.argv[2:]))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it needs signals, and settings that can be redirected")
@pytest.mark.slow
def test_command_opens_video_and_closes_normally_on_sigint(sample_video, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    command = [sys.executable, "-c", START, DCFTRACK_COMMAND[1], sample_video.path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "squares.mp4\n"
        process.send_signal(signal.SIGINT)
        _, stderr = process.communicate()
    assert process.returncode == 0
    assert "Traceback" not in stderr
    assert json.loads((tmp_path / "dcftrack" / "preferences.json").read_text())["geometry"]
