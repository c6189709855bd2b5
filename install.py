"""Install dcftrack into .venv, with the system libraries that Qt needs, and open the window.

python install.py             open the window on the demo scene
python install.py ARGUMENTS   run `dcftrack ARGUMENTS`
python install.py --test      also install the development tools, and run the tests
"""

from __future__ import annotations  # So that an old Python can print the version error.

import hashlib
import os
import platform
import runpy
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent
ENVIRONMENT = CHECKOUT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
# ONNX Runtime, pyFFTW and orjson have no builds for a newer Python yet.
VERSION = (CHECKOUT / ".python-version").read_text().strip()
MIN_MACOS_VERSION = 15


def find_base_python() -> str:
    """The interpreter to create .venv with, which may differ from the one that runs this file."""
    if sys.version.startswith(f"{VERSION}."):
        return sys.executable
    return shutil.which(f"python{VERSION}") or sys.exit(
        f"dcftrack needs Python {VERSION}, and this is {sys.version.split()[0]}. "
        f"Install {VERSION} beside it, and run this file with that."
    )


def install_system_libraries() -> None:
    qt = runpy.run_path(str(CHECKOUT / "app" / "cli" / "qt_libraries.py"))
    missing = qt["find_missing_libraries"]()
    command = qt["build_install_command"](missing) if missing else None
    sudo_prefix = [] if os.geteuid() == 0 else ["sudo"]
    if command and (not sudo_prefix or (shutil.which("sudo") and sys.stdin.isatty())):
        print(f"Installing Qt's system libraries: {shlex.join(sudo_prefix + command)}", flush=True)
        if command[0] == "apt-get":
            subprocess.call([*sudo_prefix, "apt-get", "update", "-qq"])
        subprocess.call(sudo_prefix + command)
    if message := qt["describe_missing_libraries"]():
        print(f"The command line will work, but {message}", file=sys.stderr)


def install_packages(python: str, extras: str) -> None:
    """Does nothing if the requirements are unchanged, so later starts are fast and work offline."""
    requirements = b"".join((CHECKOUT / name).read_bytes() for name in ("pyproject.toml", "requirements.txt"))
    digest = hashlib.sha256(requirements + VERSION.encode() + bytes(CHECKOUT)).hexdigest()
    digest_file = ENVIRONMENT / f"installed{extras}"
    if PYTHON.exists() and digest_file.exists() and digest_file.read_text() == digest:
        return
    # Packages that were installed for another Python would not load.
    config_file = ENVIRONMENT / "pyvenv.cfg"
    is_stale = config_file.exists() and f" = {VERSION}".encode() not in config_file.read_bytes()
    if subprocess.call([python, "-m", "venv", *["--clear"] * is_stale, ENVIRONMENT]):
        sys.exit("Python could not create .venv. On Debian and Ubuntu: sudo apt-get install python3-venv")
    if subprocess.call([PYTHON, "-m", "pip", "install", "--prefer-binary", "-e", f".{extras}"], cwd=CHECKOUT):
        sys.exit("The installation failed; pip's message above has the cause.")
    digest_file.write_text(digest)


def main(arguments: list[str]) -> int:
    python = find_base_python()
    if sys.platform == "darwin" and int(platform.mac_ver()[0].partition(".")[0]) < MIN_MACOS_VERSION:
        sys.exit(
            f"dcftrack needs macOS {MIN_MACOS_VERSION} or later, as OpenCV 5.1 has no build for older ones."
        )
    if sys.platform == "linux":
        install_system_libraries()
    if arguments[:1] == ["--test"]:
        install_packages(python, "[dev]")
        return subprocess.call([PYTHON, "-m", "pytest", "-n", "auto", *arguments[1:]], cwd=CHECKOUT)
    install_packages(python, "")
    with subprocess.Popen([PYTHON, CHECKOUT / "main.py", *(arguments or ["--demo"])]) as process:
        # Ctrl-C reaches the program too, which must have time to save its rows.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        return process.wait()


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
