"""`dcftrack [SOURCE]`: the window."""

import os
import sys
from argparse import ArgumentParser, Namespace

from ..media import DEMO, format_camera_location
from .qt_libraries import describe_missing_libraries


def add_arguments(parser: ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group()
    source.add_argument("source", nargs="?", help="a video, an image directory, a stream's URL or a project")
    source.add_argument("--camera", type=int, metavar="N", help="open this camera; the first is usually 0")
    source.add_argument("--demo", action="store_true", help="open the built-in demo scene")


def run(arguments: Namespace) -> int:
    # Qt would abort the process without a display or a library, and its message does not give the cause.
    if sys.platform == "linux" and not os.environ.get("QT_QPA_PLATFORM"):
        if not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
            raise ValueError("there is no display for the window; `dcftrack track` works without one")
        if not os.environ.get("WAYLAND_DISPLAY") and (message := describe_missing_libraries()):
            raise ValueError(message)

    from .. import gui

    if arguments.camera is not None:
        return gui.run(format_camera_location(arguments.camera))
    return gui.run(DEMO if arguments.demo else arguments.source)
