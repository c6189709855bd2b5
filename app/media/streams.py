"""Network streams, and their URLs without credentials."""

import os
import re
from threading import Event

import cv2

from ..redaction import redact_credentials
from .capture import Capture, Connection
from .source import MediaError

OPEN_TIMEOUT_MS = 15_000
STALL_TIMEOUT_MS = 10_000
RECONNECT_TIMEOUT_S = 300
"""The reconnect timeout, which is long enough for a network camera or a router to restart."""

_SCHEME = re.compile(r"\s*[a-z][a-z0-9+.-]+://", re.IGNORECASE)
_SYNTHETIC_TIME_BASES = (25, 1_200_000)
"""Ticks per second of FFmpeg's multipart JPEG and raw demuxers, which number the frames at a guessed rate."""


def is_url(location: str) -> bool:
    return _SCHEME.match(location) is not None


def redact_location(location: str) -> str:
    """A location that is safe to display and store, with any URL's credentials redacted."""
    if not is_url(location):
        return location
    return redact_credentials(location.strip(), [location.strip()])


def open_stream(url: str, cancel: Event) -> Capture:
    location = redact_location(url)
    name = location.partition("?")[0]
    # Both libraries include the full URL in their warnings.
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")

    def connect() -> cv2.VideoCapture:
        settings = (
            *(cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, OPEN_TIMEOUT_MS),
            *(cv2.CAP_PROP_READ_TIMEOUT_MSEC, STALL_TIMEOUT_MS),
            *(cv2.CAP_PROP_N_THREADS, 1),  # Each additional thread adds a frame of latency.
        )
        device = cv2.VideoCapture(url, cv2.CAP_FFMPEG, settings)
        if not device.isOpened():
            raise MediaError(f"cannot open the stream {name}: check the URL, the password and the network")
        return device

    disconnect_message = f"the stream {name} ended or stopped sending frames"
    return Capture(
        name, location, Connection(connect, RECONNECT_TIMEOUT_S, disconnect_message, _has_timestamps), cancel
    )


def _has_timestamps(device: cv2.VideoCapture) -> bool:
    # OpenCV does not name the demuxer, but its FFmpeg backend returns the time base as this property.
    time_base = device.get(cv2.CAP_PROP_POS_AVI_RATIO)
    return time_base > 0 and round(1 / time_base) not in _SYNTHETIC_TIME_BASES
