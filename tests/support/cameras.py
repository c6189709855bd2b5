"""A simulated V4L2 driver."""

import time
from types import SimpleNamespace

import cv2

from dcftrack.app.media import Camera, cameras

CAMERAS = [Camera("Desk cam", "camera:/dev/video0", 0), Camera("Desk cam", "camera:/dev/video2", 2)]
SIZES = [(320, 240), (640, 480)]
FAILING_FPS = 120
MJPG = cv2.VideoWriter.fourcc(*"MJPG")


class SimulatedCamera:
    """Delivers `image` in the nearest of `SIZES`, at up to 10 fps uncompressed. `FAILING_FPS` fails."""

    def __init__(self, monkeypatch, image):
        self.image = image
        self.properties = {}
        monkeypatch.setattr(cameras, "sys", SimpleNamespace(platform="linux"))
        monkeypatch.setattr(cameras, "list_cameras", lambda: CAMERAS)
        monkeypatch.setattr(cv2, "VideoCapture", self)

    def __call__(self, index, backend):
        self.properties = {}
        return self

    def isOpened(self):
        return True

    def get(self, key):
        return self.properties.get(key, 0)

    def set(self, key, value):
        is_limited = key == cv2.CAP_PROP_FPS and self.get(cv2.CAP_PROP_FOURCC) != MJPG
        self.properties[key] = min(value, 10) if is_limited else value

    def grab(self):
        fps = self.get(cv2.CAP_PROP_FPS) or 30
        time.sleep(1 / fps)
        return fps != FAILING_FPS

    def retrieve(self):
        size = min(SIZES, key=lambda size: abs(size[0] - self.get(cv2.CAP_PROP_FRAME_WIDTH)))
        return True, cv2.resize(self.image, size)

    def release(self):
        pass
