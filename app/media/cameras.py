"""Cameras: listed by name, identified by their system path, and opened by their OpenCV index."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from threading import Event

import cv2

from . import avfoundation
from .capture import Capture, Connection
from .source import CameraMode, CancelledError, MediaError

CAMERA_PREFIX = "camera:"
PERMISSION_TIMEOUT_S = 20
"""How long macOS's permission prompt may stay unanswered before opening fails."""
MACOS_FIRST_FRAME_TIMEOUT_S = 10
"""AVFoundation's `grab` fails after 1 s, and a camera can take several seconds to start."""
RECONNECT_TIMEOUT_S = 15
"""The reconnect timeout, which is long enough to plug a camera in again."""

# DirectShow opens immediately, whereas Media Foundation can take seconds, and it lists virtual cameras.
_BACKENDS = {"win32": cv2.CAP_DSHOW, "darwin": cv2.CAP_AVFOUNDATION, "linux": cv2.CAP_V4L2}
_PERMISSION_HINTS = {
    "win32": "Settings > Privacy & security > Camera",
    "darwin": "System Settings > Privacy & Security > Camera",
    "linux": "membership of the video group",
}


@dataclass(frozen=True)
class Camera:
    name: str
    location: str
    """For `open_source`. It identifies the device, because indices change as cameras are plugged in."""
    index: int
    """OpenCV's device index."""


CameraModeLookup = Callable[[Camera], CameraMode]


def format_camera_location(index: int) -> str:
    return f"{CAMERA_PREFIX}{index}"


def is_camera(location: str) -> bool:
    return location.startswith(CAMERA_PREFIX)


def list_cameras() -> list[Camera]:
    if sys.platform == "darwin":
        devices = enumerate(avfoundation.list_devices())
        return [Camera(name, f"{CAMERA_PREFIX}{unique_id}", index) for index, (unique_id, name) in devices]

    from cv2_enumerate_cameras import enumerate_cameras

    infos = sorted(enumerate_cameras(_get_backend()), key=lambda info: info.index)
    return [Camera(info.name, f"{CAMERA_PREFIX}{info.path or info.index}", info.index) for info in infos]


def request_camera_access() -> None:
    """On macOS, show the permission prompt if needed. It starts no camera, and does not block."""
    if sys.platform == "darwin":
        avfoundation.request_authorization()


def open_camera(location: str, cancel: Event, get_mode: CameraModeLookup | None = None) -> Capture:
    cameras = list_cameras()
    camera = next((c for c in cameras if location in (c.location, format_camera_location(c.index))), None)
    if camera is None:
        available = ", ".join(f"{c.index} ({c.name})" for c in cameras)
        hint = f"the cameras are {available}" if cameras else "no camera was found"
        raise MediaError(f"camera {location.removeprefix(CAMERA_PREFIX)} is not connected: {hint}")
    if sys.platform == "darwin":
        request_camera_access()
        if not avfoundation.wait_for_authorization(PERMISSION_TIMEOUT_S, cancel):
            if cancel.is_set():
                raise CancelledError(f"opening {camera.name} was cancelled")
            raise MediaError(
                f"cannot open {camera.name}: access is not allowed ({_PERMISSION_HINTS['darwin']})"
            )
    disconnect_message = f"{camera.name} stopped sending frames; it may have been unplugged"
    timeout_s = MACOS_FIRST_FRAME_TIMEOUT_S if sys.platform == "darwin" else 0
    mode = get_mode(camera) if get_mode else CameraMode()
    connection = Connection(
        lambda: _connect(camera, mode, cancel),
        RECONNECT_TIMEOUT_S,
        disconnect_message,
        first_frame_timeout_s=timeout_s,
    )
    capture = Capture(camera.name, camera.location, connection, cancel)
    capture.requested_mode = mode
    return capture


def _get_backend() -> int:
    return _BACKENDS.get(sys.platform, cv2.CAP_ANY)


def _connect(camera: Camera, mode: CameraMode, cancel: Event) -> cv2.VideoCapture:
    # Its index may have changed if it was unplugged, and another camera may have its path.
    matches = (c.index for c in list_cameras() if (c.name, c.location) == (camera.name, camera.location))
    if (index := next(matches, None)) is None:
        raise MediaError(f"{camera.name} is not connected")
    # Opening fails while the previous process is still releasing the device.
    for _ in range(2):
        device = cv2.VideoCapture(index, _get_backend())
        if device.isOpened():
            _request_mode(device, mode)
            return device
        if cancel.wait(0.5):
            break
    permission = _PERMISSION_HINTS.get(sys.platform, "the system's settings")
    raise MediaError(
        f"cannot open {camera.name}: another program is using it, or access is not allowed ({permission})"
    )


def _request_mode(device: cv2.VideoCapture, mode: CameraMode) -> None:
    device.set(cv2.CAP_PROP_FRAME_WIDTH, mode.width)
    device.set(cv2.CAP_PROP_FRAME_HEIGHT, mode.height)
    # Uncompressed, USB 2 carries 1280x720 at only 10 frames a second.
    compression = cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG")
    frame_rate = cv2.CAP_PROP_FPS, mode.fps
    # DirectShow resets the format when the rate is set. V4L2 limits the rate to that of the current format.
    for setting in (frame_rate, compression) if sys.platform == "win32" else (compression, frame_rate):
        device.set(*setting)
