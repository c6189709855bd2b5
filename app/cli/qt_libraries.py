"""The Linux libraries that Qt's wheel lacks. Standard library only: `install.py` runs this first."""

import ctypes
import shlex
import shutil
from typing import NamedTuple


class Packages(NamedTuple):
    apt: str
    dnf: str
    pacman: str


INSTALLERS = Packages("apt-get install -y", "dnf install -y", "pacman -S --needed --noconfirm")
LIBRARIES = {
    "libEGL.so.1": Packages("libegl1", "libglvnd-egl", "libglvnd"),
    "libGL.so.1": Packages("libgl1", "libglvnd-glx", "libglvnd"),
    "libX11-xcb.so.1": Packages("libx11-xcb1", "libX11-xcb", "libx11"),
    "libdbus-1.so.3": Packages("libdbus-1-3", "dbus-libs", "dbus"),
    "libfontconfig.so.1": Packages("libfontconfig1", "fontconfig", "fontconfig"),
    "libglib-2.0.so.0": Packages("libglib2.0-0", "glib2", "glib2"),
    "libxcb-cursor.so.0": Packages("libxcb-cursor0", "xcb-util-cursor", "xcb-util-cursor"),
    "libxcb-icccm.so.4": Packages("libxcb-icccm4", "xcb-util-wm", "xcb-util-wm"),
    "libxcb-keysyms.so.1": Packages("libxcb-keysyms1", "xcb-util-keysyms", "xcb-util-keysyms"),
    "libxcb-randr.so.0": Packages("libxcb-randr0", "libxcb", "libxcb"),
    "libxcb-shape.so.0": Packages("libxcb-shape0", "libxcb", "libxcb"),
    "libxcb-sync.so.1": Packages("libxcb-sync1", "libxcb", "libxcb"),
    "libxcb-xfixes.so.0": Packages("libxcb-xfixes0", "libxcb", "libxcb"),
    "libxkbcommon-x11.so.0": Packages("libxkbcommon-x11-0", "libxkbcommon-x11", "libxkbcommon-x11"),
}


def find_missing_libraries() -> list[str]:
    return [name for name in LIBRARIES if not _can_load(name)]


def build_install_command(libraries: list[str]) -> list[str] | None:
    """The command, to be run as root, for this system's package manager if it is a known one."""
    for column, installer in enumerate(map(str.split, INSTALLERS)):
        if shutil.which(installer[0]):
            return [*installer, *sorted({LIBRARIES[name][column] for name in libraries})]
    return None


def describe_missing_libraries() -> str | None:
    if not (missing := find_missing_libraries()):
        return None
    if command := build_install_command(missing):
        return f"the window needs some system libraries. Install them with:\n  sudo {shlex.join(command)}"
    return f"the window needs these system libraries: {', '.join(missing)}"


def _can_load(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True
