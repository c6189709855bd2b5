"""Frame sources: video files, image directories, cameras, network streams and the demo scene."""

from .cameras import (
    Camera,
    CameraModeLookup,
    format_camera_location,
    is_camera,
    list_cameras,
    request_camera_access,
)
from .demo import DEMO, DemoClip
from .opening import VIDEO_SUFFIXES, compute_fingerprint, is_live, open_clip, open_source, parse_path
from .prefetch import read_ahead
from .process import get_core_count, limit_threads
from .source import CameraMode, CancelledError, Clip, Frame, LiveSource, MediaError, Source
from .streams import redact_location
from .writer import OVERLAY_COMMENT, Recorder, VideoWriter, is_overlay_export

__all__ = [
    "DEMO",
    "OVERLAY_COMMENT",
    "VIDEO_SUFFIXES",
    "Camera",
    "CameraMode",
    "CameraModeLookup",
    "CancelledError",
    "Clip",
    "DemoClip",
    "Frame",
    "LiveSource",
    "MediaError",
    "Recorder",
    "Source",
    "VideoWriter",
    "compute_fingerprint",
    "format_camera_location",
    "get_core_count",
    "is_camera",
    "is_live",
    "is_overlay_export",
    "limit_threads",
    "list_cameras",
    "open_clip",
    "open_source",
    "parse_path",
    "read_ahead",
    "redact_location",
    "request_camera_access",
]
