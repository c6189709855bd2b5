import gc
from collections import deque
from types import SimpleNamespace

import pytest

from dcftrack.app.gui import dialogs, measure_dialogs
from dcftrack.app.media import streams
from support.sessions import FAST_TRACKER, make_looping_path
from support.videos import draw_squares, write_video
from support.window import Driver

FRAME_COUNT = 60


@pytest.fixture(scope="session")
def sample_video(tmp_path_factory):
    """A video of two squares, and the ground truth of their top-left corners."""
    first = make_looping_path(FRAME_COUNT)
    second = make_looping_path(FRAME_COUNT, (210, 130))
    path = write_video(tmp_path_factory.mktemp("video") / "squares.mp4", draw_squares(first, second))
    return SimpleNamespace(path=path, first=first, second=second, frames=FRAME_COUNT)


@pytest.fixture(autouse=True)
def disable_reconnection(monkeypatch):
    monkeypatch.setattr(streams, "RECONNECT_TIMEOUT_S", 0)


@pytest.fixture
def answers(monkeypatch):
    """The queue of replies to the next dialogs. When it is empty, dialogs are cancelled."""
    replies = deque()
    for name in (
        "ask_question",
        "choose_file_to_open",
        "choose_directory",
        "choose_file_to_save",
        "ask_stream_url",
        "ask_ruler_length",
        "choose_options",
    ):
        monkeypatch.setattr(dialogs, name, lambda *_: replies.popleft() if replies else None)
    for name in ("ask_plane_size", "ask_zone_name"):
        monkeypatch.setattr(measure_dialogs, name, lambda *_: replies.popleft() if replies else None)
    monkeypatch.setattr(dialogs, "choose_video_options", lambda _, measurement, options, frame: options)
    return replies


@pytest.fixture
def create_window(qapp, qtbot, tmp_path, answers):
    drivers = []

    def create_driver():
        drivers.append(Driver(tmp_path / "state", FAST_TRACKER))
        return drivers[-1]

    # As in the application, no worker thread may collect Qt objects.
    gc.disable()
    yield create_driver
    for driver in drivers:
        driver.close()
    gc.collect(0)
    gc.enable()
    assert not [error for driver in drivers for error in driver.errors if "unexpected error" in error]


@pytest.fixture
def driver(create_window):
    return create_window()


@pytest.fixture
def tracked_driver(driver, sample_video):
    """A window in which the first square has been tracked from start to end."""
    driver.open(sample_video.path)
    driver.draw((*sample_video.first[0], 40, 40))
    driver.track()
    return driver
