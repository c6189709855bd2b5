import os
from pathlib import Path

import pytest

import main  # noqa: F401  (makes the checkout importable as dcftrack)

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
# The hub's client reads these on import, and overflows on the huge values that some machines set.
os.environ |= {"HF_HUB_ETAG_TIMEOUT": "60", "HF_HUB_DOWNLOAD_TIMEOUT": "300"}


@pytest.fixture(autouse=True)
def isolate_user_settings(tmp_path_factory, monkeypatch):
    """Keep every test, and the processes that it starts, away from the user's settings and autosaves."""
    home = tmp_path_factory.mktemp("home")
    for kind in ("CONFIG", "DATA", "STATE"):
        monkeypatch.setenv(f"XDG_{kind}_HOME", str(home / kind.lower()))
    monkeypatch.setenv("DCFTRACK_LOG_FILE", str(home / "dcftrack.log"))


@pytest.fixture(scope="session")
def shared_clips():
    """The directory of real annotated clips beside the checkout, if there is one."""
    directory = Path(__file__).resolve().parents[2] / "shared" / "clips"
    if not directory.is_dir():
        pytest.skip("there are no real clips at ../shared/clips")
    return directory
