"""The settings that persist between runs. The field names are the keys of the stored file."""

from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import msgspec
from platformdirs import user_videos_path

from ..formats import FormatError, write_atomically
from ..formats.files import make_directory
from ..media import Camera, CameraMode, LiveSource, redact_location
from .theme import Mode

MAX_RECENT_COUNT = 10
_FILE_NAME = "preferences.json"
_HISTORY_FIELDS = ("recent", "geometry", "layout")


@dataclass(frozen=True)
class CameraPreferences:
    mode: CameraMode = field(default_factory=CameraMode)
    is_mirrored: bool = False


@dataclass
class Preferences:
    theme: Mode = "system"
    heat_map: bool = True
    search_area: bool = True
    masks: bool = True
    rotated_boxes: bool = True
    plane_grid: bool = True
    occupancy: bool = False
    trail_frames: int = 90
    send_address: str = "udp://127.0.0.1:9000"
    """Only the suggestion in the dialog: sending never starts by itself."""
    cameras: dict[str, CameraPreferences] = field(default_factory=dict)
    capture_directory: str = ""
    """For recordings and snapshots. Empty for the default."""
    recent: list[str] = field(default_factory=list)
    geometry: bytes = b""
    layout: bytes = b""

    def __post_init__(self) -> None:
        self.recent = list(map(redact_location, self.recent))
        self._stored_recent = list(self.recent)
        """The recent list as it was when last read or written."""

    @classmethod
    def load(cls, directory: Path) -> Preferences:
        try:
            return msgspec.json.decode((directory / _FILE_NAME).read_bytes(), type=cls)
        except OSError, ValueError, msgspec.DecodeError:
            return cls()

    def save(self, directory: Path) -> None:
        """Merge in the recent locations of other windows, and write the file. Errors are ignored."""
        opened_elsewhere = [
            location for location in self.load(directory).recent if location not in self._stored_recent
        ]
        opened_here = [location for location in self.recent if location not in self._stored_recent]
        self.recent = list(dict.fromkeys([*opened_here, *opened_elsewhere, *self.recent]))[:MAX_RECENT_COUNT]
        with suppress(FormatError, UnicodeError):
            make_directory(directory)
            with write_atomically(directory / _FILE_NAME) as temporary_path:
                temporary_path.write_bytes(msgspec.json.format(msgspec.json.encode(self)))
            self._stored_recent = list(self.recent)

    def get_options(self) -> tuple[object, ...]:
        """Return the values that the user chooses, to detect changes. None of them is modified in place."""
        return tuple(getattr(self, item.name) for item in fields(self) if item.name not in _HISTORY_FIELDS)

    def get_camera(self, camera: Camera | LiveSource) -> CameraPreferences:
        return self.cameras.get(_get_camera_key(camera), CameraPreferences())

    def change_camera(self, camera: Camera | LiveSource, **changes: Any) -> None:
        self.cameras = self.cameras | {_get_camera_key(camera): replace(self.get_camera(camera), **changes)}

    def get_capture_directory(self) -> Path:
        return Path(self.capture_directory or user_videos_path() / "dcftrack")

    def add_recent(self, location: str) -> None:
        self.recent = list(dict.fromkeys([redact_location(location), *self.recent]))[:MAX_RECENT_COUNT]


def _get_camera_key(camera: Camera | LiveSource) -> str:
    """Two cameras of one model share a name, and on Linux another camera can take over a location."""
    return f"{camera.name} ({camera.location})"
