"""Cameras on macOS, against a simulation of AVFoundation and of OpenCV's backend for it."""

import sys
from threading import Event, Timer
from types import SimpleNamespace
from unittest.mock import Mock

import cv2
import pytest

from dcftrack.app.media import (
    CancelledError,
    MediaError,
    cameras,
    list_cameras,
    open_source,
    request_camera_access,
)
from support.videos import draw_numbered_image, read_frame_number

NOT_DETERMINED, DENIED, AUTHORIZED = 0, 2, 3
DEVICE_NAMES = {"video": {"F0": "FaceTime", "0x14": "USB", "A1": "Desk View"}, "muxed": {"5B": "Camcorder"}}
OPENCV_ORDER = ["USB", "Camcorder", "Desk View", "FaceTime"]


@pytest.fixture
def macos(monkeypatch):
    """Each camera's frames show its OpenCV index. `grab` first times out `timeout_count` times."""
    state = SimpleNamespace(status=AUTHORIZED, timeout_count=0, opened_indices=[], request_count=0)

    def request_access(media_type, handler):
        state.request_count += 1

    def list_devices(media_type):
        names = DEVICE_NAMES[media_type]
        return [
            Mock(**{"uniqueID.return_value": key, "localizedName.return_value": names[key]}) for key in names
        ]

    def open_device(index, backend):
        assert backend == cv2.CAP_AVFOUNDATION
        state.opened_indices.append(index)
        results = iter([False] * state.timeout_count + [True])
        return Mock(
            isOpened=lambda: state.status == AUTHORIZED,
            grab=lambda: next(results, False),
            retrieve=lambda: (True, draw_numbered_image(index)),
            get=lambda _: 0,
        )

    framework = SimpleNamespace(
        AVMediaTypeVideo="video",
        AVMediaTypeMuxed="muxed",
        AVAuthorizationStatusNotDetermined=NOT_DETERMINED,
        AVAuthorizationStatusAuthorized=AUTHORIZED,
        NSRunLoop=Mock(),
        NSDate=Mock(),
        AVCaptureDevice=SimpleNamespace(
            devicesWithMediaType_=list_devices,
            authorizationStatusForMediaType_=lambda _: state.status,
            requestAccessForMediaType_completionHandler_=request_access,
        ),
    )
    monkeypatch.setitem(sys.modules, "AVFoundation", framework)
    monkeypatch.setattr(cameras, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(cameras, "RECONNECT_TIMEOUT_S", 0)
    monkeypatch.setattr(cv2, "VideoCapture", open_device)
    return state


def test_each_listed_camera_opens_the_device_of_that_name(macos):
    assert [camera.name for camera in list_cameras()] == OPENCV_ORDER
    for camera in list_cameras():
        with open_source(camera.location) as live:
            assert OPENCV_ORDER[read_frame_number(live.newest().image)] == live.name == camera.name


def test_the_first_grab_is_retried_without_restarting_the_camera(macos):
    macos.timeout_count = 4
    with open_source("camera:3") as live:
        assert read_frame_number(live.newest().image) == 3
    assert macos.opened_indices == [3]


def test_a_camera_without_a_first_frame_times_out(macos, monkeypatch):
    macos.timeout_count = 1000
    monkeypatch.setattr(cameras, "MACOS_FIRST_FRAME_TIMEOUT_S", 0.1)
    with pytest.raises(MediaError, match="sends no frames"):
        open_source("camera:3")


@pytest.mark.parametrize(("status", "request_count"), [(NOT_DETERMINED, 1), (DENIED, 0), (AUTHORIZED, 0)])
def test_requesting_access_starts_no_camera(macos, status, request_count):
    macos.status = status
    request_camera_access()
    assert (macos.request_count, macos.opened_indices) == (request_count, [])


def test_opening_waits_for_authorization_and_starts_only_the_chosen_camera(macos):
    macos.status = NOT_DETERMINED
    Timer(0.1, setattr, (macos, "status", AUTHORIZED)).start()
    open_source("camera:2").close()
    assert macos.opened_indices == [2]


def test_denied_access_raises_and_waiting_can_be_cancelled(macos):
    macos.status = DENIED
    with pytest.raises(MediaError, match=r"access is not allowed \(System Settings"):
        open_source("camera:2")
    macos.status, cancel = NOT_DETERMINED, Event()
    cancel.set()
    with pytest.raises(CancelledError):
        open_source("camera:2", cancel)
    assert (macos.request_count, macos.opened_indices) == (1, [])
