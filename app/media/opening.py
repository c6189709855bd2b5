"""Opens the source that a location string or a path denotes."""

import os
from pathlib import Path
from threading import Event

from .cameras import CameraModeLookup, is_camera, open_camera
from .demo import DEMO, DemoClip
from .image_sequence import TIFF_SUFFIXES, ImageDirectory, TiffStack, is_tiff
from .process import retain_frame_memory
from .source import Clip, LiveSource, MediaError, compute_file_fingerprint, translate_read_errors
from .streams import is_url, open_stream, redact_location

VIDEO_SUFFIXES = (
    *(".3gp", ".avi", ".flv", ".gif", ".m2ts", ".m4v", ".mkv", ".mov"),
    *(".mp4", ".mpeg", ".mpg", ".mts", ".ogv", ".ts", ".webm", ".wmv"),
    *TIFF_SUFFIXES,
)
"""For file dialogs and directory searches. Opening a file does not depend on its suffix."""


def is_live(location: str | Path) -> bool:
    return isinstance(location, str) and (is_camera(location) or is_url(location))


def open_source(
    location: str | Path, cancel: Event | None = None, get_camera_mode: CameraModeLookup | None = None
) -> Clip | LiveSource:
    """Open a file, directory, stream URL, camera location or DEMO. Setting `cancel` raises Cancelled."""
    if not is_live(location):
        return open_clip(location, cancel)
    location = str(location).strip()
    cancel = cancel or Event()
    return (
        open_stream(location, cancel) if is_url(location) else open_camera(location, cancel, get_camera_mode)
    )


def parse_path(text: str | Path) -> Path:
    """With ~ expanded. Path.expanduser would raise for a file whose name merely starts with one."""
    return Path(os.path.expanduser(text))  # noqa: PTH111


def compute_fingerprint(path: Path) -> str:
    """The `fingerprint` of the clip at a path, without the cost of indexing a video."""
    return (
        ImageDirectory(path, Event()).compute_fingerprint()
        if path.is_dir()
        else compute_file_fingerprint(path)
    )


def open_clip(location: str | Path, cancel: Event | None = None) -> Clip:
    if location == DEMO:
        return DemoClip()
    if is_live(location):
        redacted = redact_location(str(location))
        raise MediaError(f"{redacted} is a live source, and this needs a video file or an image directory")
    if "\0" in str(location):
        raise MediaError(f"{location!r} is not a valid path")
    retain_frame_memory()
    path = parse_path(location)
    cancel = cancel or Event()
    with translate_read_errors(path):
        if path.is_dir():
            return ImageDirectory(path, cancel)
        if path.stat().st_size == 0:
            raise MediaError(f"{path} is empty")
    if is_tiff(path):
        return TiffStack(path, cancel)
    # PyAV and OpenCV each bundle FFmpeg, and macOS warns if both are loaded, so import it lazily.
    from .video import VideoFile

    return VideoFile(path, cancel)
