import socket
import subprocess
import sys
import time
from threading import Event, Timer
from types import SimpleNamespace

import cv2
import pytest

from dcftrack.app.media import (
    Camera,
    CancelledError,
    MediaError,
    cameras,
    capture,
    open_source,
    redact_location,
    streams,
)
from support.mjpeg import MjpegServer
from support.videos import draw_numbered_image, read_frame_number

IMAGES = [draw_numbered_image(index) for index in range(300)]


@pytest.fixture(autouse=True)
def disable_reconnection(monkeypatch):
    """Reconnection is tested in tests/faults."""
    for module in (streams, cameras):
        monkeypatch.setattr(module, "RECONNECT_TIMEOUT_S", 0)


def read_until_error(source, frames):
    while True:
        if frame := source.newest():
            frames.append(frame)


def test_a_slow_reader_gets_the_latest_frame_and_drops_are_counted():
    with MjpegServer(IMAGES, fps=60) as server, open_source(server.url) as live:
        assert (live.width, live.height) == (160, 96)
        first = live.newest(10)
        while live.dropped_count < 20:
            time.sleep(0.01)
        later = live.newest(10)
        assert (
            read_frame_number(later.image) - read_frame_number(first.image) == later.index - first.index > 20
        )
        assert later.time > first.time and live.fps > 0


def test_a_closed_stream_delivers_its_frames_and_then_raises():
    frames = []
    with (
        MjpegServer(IMAGES, fps=60, limit=30) as server,
        open_source(server.url) as live,
        pytest.raises(MediaError, match="ended or stopped"),
    ):
        read_until_error(live, frames)
    assert read_frame_number(frames[-1].image) == 29


def test_a_stalled_stream_raises(monkeypatch):
    monkeypatch.setattr(streams, "STALL_TIMEOUT_MS", 300)
    with MjpegServer(IMAGES) as server, open_source(server.url) as live:
        server.stalled.set()
        with pytest.raises(MediaError, match="stopped sending"):
            read_until_error(live, [])


def test_a_stream_that_changes_size_keeps_its_initial_size():
    images = IMAGES[:30] + [draw_numbered_image(index, (320, 192)) for index in range(30, 40)]
    frames = []
    with (
        MjpegServer(images, fps=60, limit=40) as server,
        open_source(server.url) as live,
        pytest.raises(MediaError),
    ):
        read_until_error(live, frames)
    assert {frame.image.shape for frame in frames} == {(96, 160, 3)}
    assert read_frame_number(frames[-1].image) == 39


def test_opening_an_unresponsive_server_can_be_cancelled():
    cancel = Event()
    with socket.create_server(("127.0.0.1", 0)) as listener, pytest.raises(CancelledError):
        Timer(0.1, cancel.set).start()
        open_source(f"http://127.0.0.1:{listener.getsockname()[1]}/", cancel)


def test_a_password_is_sent_but_never_shown(capfd):
    with MjpegServer(IMAGES, credentials="ann:hunter2") as server:
        with open_source(server.url.replace("://", "://ann:hunter2@")) as live:
            assert live.name == live.location == server.url
        with pytest.raises(MediaError, match="password") as error:
            open_source(server.url.replace("://", "://ann:hunter3@") + "?pwd=hunter3")
    assert "hunter" not in str(error.value) + "".join(capfd.readouterr())


@pytest.mark.parametrize(
    ("location", "expected"),
    [
        ("rtsp://admin:p@ss/w#rd@cam.example:554/live", "rtsp://cam.example:554/live"),
        ("http://cam.example/?action=stream", "http://cam.example/?action=stream"),
        ("http://cam.example/v.cgi?user=a&pwd=b&rate=5", "http://cam.example/v.cgi?user=***&pwd=***&rate=5"),
        ("http://cam.example/v.cgi?rate=5&pwd=b@secret", "http://cam.example/v.cgi?rate=5&pwd=***"),
        ("https://cam.example/v?size=2&Access_Token=abc", "https://cam.example/v?size=2&Access_Token=***"),
        ("rtsp://cam.example/user=a_password=b_channel=1.sdp", "rtsp://cam.example/user=***"),
        ("http://cam.example/v?p=two words.", "http://cam.example/v?p=***"),
        ("rtsp://u:p@[::1]:554/live?channel=1&subtype=0", "rtsp://[::1]:554/live?channel=1&subtype=0"),
        ("C:/clips/me@home.mp4", "C:/clips/me@home.mp4"),
    ],
)
def test_credentials_are_redacted_from_urls(location, expected):
    assert redact_location(location) == expected


class FakeDevice:
    """A fake driver: opening fails `failure_count` times, and then it delivers `frame_count` frames."""

    def __init__(self, failure_count=0, frame_count=3):
        self.failure_count = failure_count
        self.frame_count = frame_count
        self.opened_indices = []
        self.is_released = False

    def __call__(self, index, backend):
        self.opened_indices.append(index)
        return self

    def isOpened(self):
        return len(self.opened_indices) > self.failure_count

    def grab(self):
        self.frame_count -= 1
        return self.frame_count >= 0

    def retrieve(self):
        return True, draw_numbered_image(self.frame_count)

    def get(self, _):
        return 0

    def set(self, *_):
        return True

    def release(self):
        self.is_released = True


@pytest.fixture
def connect_camera(monkeypatch):
    def connect(device):
        monkeypatch.setattr(cameras, "sys", SimpleNamespace(platform="linux"))
        monkeypatch.setattr(cameras, "list_cameras", lambda: [Camera("Desk cam", "camera:usb-1", 2)])
        monkeypatch.setattr(cv2, "VideoCapture", device)
        return device

    return connect


@pytest.mark.parametrize("location", ["camera:2", "camera:usb-1"])
def test_a_failed_camera_open_is_retried_and_unplugging_raises(connect_camera, location):
    device = connect_camera(FakeDevice(failure_count=1))
    with open_source(location) as live, pytest.raises(MediaError, match=r"Desk cam .* unplugged"):
        read_until_error(live, [])
    assert (live.location, device.opened_indices, device.is_released) == ("camera:usb-1", [2, 2], True)


def test_a_reconnected_camera_is_found_at_its_new_index(connect_camera, monkeypatch):
    device = connect_camera(FakeDevice())
    frames = []
    desk, other = Camera("Desk cam", "camera:usb-1", 2), Camera("Other", "camera:usb-1", 2)
    listings = iter([[desk], [desk], [], [other], [Camera(desk.name, desk.location, 5)]])

    def list_cameras():
        device.frame_count = 3
        return next(listings, [])

    monkeypatch.setattr(cameras, "list_cameras", list_cameras)
    monkeypatch.setattr(cameras, "RECONNECT_TIMEOUT_S", 60)
    monkeypatch.setattr(capture, "RECONNECT_DELAY_S", 0.01)
    monkeypatch.setattr(
        FakeDevice, "retrieve", lambda self: (True, draw_numbered_image(10 * self.opened_indices[-1]))
    )
    with open_source("camera:2") as live:
        while not frames or frames[-1].index < 5:
            frames += filter(None, [live.newest()])
    assert device.opened_indices == [2, 5] and read_frame_number(frames[-1].image) == 50


def test_a_driver_that_grabs_but_never_retrieves_times_out(connect_camera, monkeypatch):
    connect_camera(FakeDevice(frame_count=float("inf")))
    monkeypatch.setattr(FakeDevice, "retrieve", lambda _: (False, None))
    monkeypatch.setattr(capture, "DECODE_TIMEOUT_S", 0.05)
    with pytest.raises(MediaError, match="sends no frames"):
        open_source("camera:2")


@pytest.mark.parametrize(
    ("device", "location", "cause"),
    [
        (FakeDevice(failure_count=99), "camera:2", "another program is using it, or access is not allowed"),
        (FakeDevice(frame_count=0), "camera:2", "sends no frames"),
        (FakeDevice(), "camera:0", r"camera 0 is not connected: the cameras are 2 \(Desk cam\)"),
    ],
)
def test_an_unusable_camera_raises_with_the_cause(connect_camera, monkeypatch, device, location, cause):
    connect_camera(device)
    with pytest.raises(MediaError, match=cause):
        open_source(location)


def test_pyav_loads_only_when_a_file_opens():
    code = (
        "import sys, main, dcftrack.app.media as m; m.open_source(m.DEMO).read(0); print('av' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
