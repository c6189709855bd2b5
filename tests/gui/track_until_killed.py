"""Track a video in a window, print a line after the autosave, and run until killed."""

import sys
from pathlib import Path

sys.path.extend(map(str, Path(__file__).resolve().parents[1:3]))

import main  # noqa: F401

# isort: split
from dcftrack.app.formats.project import load_project
from dcftrack.app.gui import autosave
from dcftrack.app.gui.application import create_application
from support.sessions import FAST_TRACKER
from support.window import Driver

autosave.AUTOSAVE_MS = 100
application = create_application()
driver = Driver(Path(sys.argv[1]), FAST_TRACKER)
driver.open(sys.argv[2])
driver.draw((60, 60, 40, 40))
driver.track()
path = driver.window.autosave.path
driver.wait_until(lambda: path.exists() and load_project(path).document.targets[0].track.filled.all())
print("autosaved", flush=True)
application.exec()
