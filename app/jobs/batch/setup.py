"""The set-up of a directory of videos: their targets, zones and calibration, as immutable values."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from ....trackers import DEFAULT_TRACKER, Box
from ...formats.numbers import parse_integer
from .directory import get_default_directory
from .rows import get_video_path, parse_cell_path
from .scene import Scene

Cells = Mapping[str, str]


@dataclass(frozen=True)
class TargetSetup:
    name: str
    box: Box
    ignored_cells: Cells = field(default_factory=dict)
    """The user's own columns of the job list, by heading."""


@dataclass(frozen=True)
class VideoSetup:
    location: str
    """The `video` cell, which identifies the video in its batch."""
    output: str
    targets: tuple[TargetSetup, ...] = ()
    scene: Scene | None = None
    """None for the shared one."""
    cells: Cells = field(default_factory=dict)
    """The other settings, such as `start` and `capture_fps`."""
    ignored_cells: Cells = field(default_factory=dict)
    """Those of a row without a box."""

    @property
    def name(self) -> str:
        return parse_cell_path(self.location).as_posix()


@dataclass(frozen=True)
class BatchSetup:
    list_path: Path
    videos: tuple[VideoSetup, ...]
    scene: Scene = field(default_factory=Scene)
    cells: Cells = field(default_factory=dict)
    """The other shared settings, such as `tracker`."""
    ignored_cells: Cells = field(default_factory=dict)

    @property
    def output_directory(self) -> Path:
        return get_default_directory(self.list_path)

    @property
    def tracker_name(self) -> str:
        return self.cells.get("tracker", DEFAULT_TRACKER).lower()

    def get_video_path(self, video: VideoSetup) -> Path:
        return get_video_path(video.location, self.list_path)

    def get_project_path(self, video: VideoSetup) -> Path:
        return self.output_directory / parse_cell_path(video.output)

    def get_scene(self, video: VideoSetup) -> Scene:
        return video.scene or self.scene

    def get_start(self, video: VideoSetup) -> int:
        return parse_integer({**self.cells, **video.cells}.get("start", "0"))

    def replace_cell(self, column: str, text: str) -> BatchSetup:
        """Set a shared setting. An empty `text` removes it."""
        cells = {**self.cells, column: text}
        return replace(self, cells={name: cell for name, cell in cells.items() if cell})

    def replace_video(self, video: VideoSetup) -> BatchSetup:
        """Replace the video that has the same `location`."""
        videos = (video if other.location == video.location else other for other in self.videos)
        return replace(self, videos=tuple(videos))

    def replace_scene(self, video: VideoSetup, scene: Scene) -> BatchSetup:
        """Replace the scene that `video` uses, which may be the shared one."""
        return self.replace_video(replace(video, scene=scene)) if video.scene else replace(self, scene=scene)

    def replace_start(self, video: VideoSetup, start: int) -> BatchSetup:
        cells = {**video.cells, "start": str(start)}
        if start == 0 and "start" not in self.cells:
            del cells["start"]
        return self.replace_video(replace(video, cells=cells))
