"""Opening a location or a project file as a document and its source. Every function blocks."""

from dataclasses import dataclass
from pathlib import Path
from threading import Event

from ..formats.project import SUFFIX, load_project
from ..media import (
    CameraModeLookup,
    CancelledError,
    Clip,
    LiveSource,
    MediaError,
    is_live,
    open_clip,
    open_source,
)
from ..model.document import Document, VideoMetadata


@dataclass(frozen=True)
class OpenedDocument:
    document: Document
    source: Clip | LiveSource | None
    """None for a project whose video is unavailable."""
    project: Path | None = None
    video_error: str | None = None
    """Why the project's video could not be opened, if the project has one."""
    modified_time_ns: int | None = None
    """Of the project file, before it was read."""


class VideoMismatchError(MediaError):
    """A video has the frame size of a project's video, but another fingerprint."""


def open_location(
    location: str, cancel: Event, get_camera_mode: CameraModeLookup | None = None
) -> OpenedDocument:
    if not is_live(location) and location.lower().endswith(SUFFIX):
        return open_project(Path(location).expanduser().absolute(), cancel)
    source = open_source(location, cancel, get_camera_mode)
    if isinstance(source, LiveSource):
        return OpenedDocument(Document(VideoMetadata(source.name, source.width, source.height)), source)
    return OpenedDocument(Document(get_video_metadata(source), source.times), source)


def open_project(path: Path, cancel: Event) -> OpenedDocument:
    modified_time_ns = get_modified_time_ns(path)
    document, video_locations = load_project(path)
    video_error = None
    for location in video_locations:
        try:
            clip = open_matching_clip(document.video, location, cancel)
        except CancelledError:
            raise
        except MediaError as error:
            video_error = video_error if isinstance(video_error, VideoMismatchError) else error
        else:
            document.link_video(get_video_metadata(clip), clip.times)
            return OpenedDocument(document, clip, path, None, modified_time_ns)
    message = None if video_error is None else str(video_error)
    return OpenedDocument(document, None, path, message, modified_time_ns)


def get_modified_time_ns(path: Path) -> int | None:
    """Return None if the file does not exist."""
    try:
        return path.stat().st_mtime_ns
    except OSError:
        return None


def open_matching_clip(video: VideoMetadata, location: str, cancel: Event, *, trusted: bool = False) -> Clip:
    """Open the clip at `location` if it matches `video`. With `trusted`, only the frame size must match."""
    clip = open_clip(location, cancel)
    try:
        if (clip.width, clip.height) != (video.width, video.height):
            raise MediaError(
                f"{location} is a different video: it is {clip.width}x{clip.height} pixels, "
                f"and the project's is {video.width}x{video.height}"
            )
        if video.fingerprint and not trusted and clip.compute_fingerprint() != video.fingerprint:
            raise VideoMismatchError(f"{location} is a different video from the one that was tracked")
    except MediaError:
        clip.close()
        raise
    return clip


def get_video_metadata(clip: Clip) -> VideoMetadata:
    return VideoMetadata(clip.name, clip.width, clip.height, clip.location, clip.compute_fingerprint())
