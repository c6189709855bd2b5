"""Generated images, videos and projects. Videos are cached, as encoding them takes longer than timing."""

import hashlib
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from dcftrack.app.analysis.calibration import Calibration
from dcftrack.app.formats import write_atomically
from dcftrack.app.media import open_clip
from dcftrack.app.model import edits
from dcftrack.app.model.document import Document
from dcftrack.app.model.ground_truth import create_ground_truth_track
from dcftrack.app.model.history import History
from dcftrack.app.model.target import Run, TrackerChoice
from dcftrack.app.model.track import RowState
from dcftrack.app.session.opening import get_video_metadata
from dcftrack.trackers import Box
from support.videos import generate_texture, write_looped_video, write_video

CACHE_DIRECTORY = user_cache_path("dcftrack") / "benchmarks"
TINY, HD, FULL_HD, UHD = (160, 120), (1280, 720), (1920, 1080), (3840, 2160)
PAN_RADIUS_PX = 8
_ENCODERS = {
    "H.264": ("libx264", {"preset": "superfast", "crf": "23", "sc_threshold": "0"}),
    "HEVC": ("libx265", {"preset": "ultrafast", "x265-params": "open-gop=0:log-level=none"}),
}


@dataclass(frozen=True)
class SyntheticVideo:
    """Textured squares on circular paths, over a background that also moves in a circle."""

    size: tuple[int, int]
    target_size: int = 40
    target_count: int = 1
    frame_count: int = 1000
    period: int = 100
    """The number of frames in one revolution, which is also the keyframe interval."""
    codec: str = "H.264"

    def __str__(self) -> str:
        return "{}x{}".format(*self.size)

    def with_frame_count(self, frame_count: int) -> SyntheticVideo:
        return replace(self, frame_count=frame_count)

    def get_boxes(self, frame_index: int) -> list[Box]:
        columns = math.ceil(math.sqrt(self.target_count))
        cell = np.divide(self.size, (columns, math.ceil(self.target_count / columns)))
        cell_indices = np.column_stack(np.divmod(np.arange(self.target_count), columns)[::-1])
        corners = np.rint(
            (cell_indices + 0.5) * cell
            - self.target_size / 2
            + self._get_orbit_offset(frame_index) * self.target_size / 5
        )
        return [Box(x, y, self.target_size, self.target_size) for x, y in corners.tolist()]

    def render_frame(self, frame_index: int) -> np.ndarray:
        background, *squares = self._textures
        left, top = np.rint(PAN_RADIUS_PX * (1 - self._get_orbit_offset(frame_index))).astype(int)
        image = background[top : top + self.size[1], left : left + self.size[0]].copy()
        for square, box in zip(squares, self.get_boxes(frame_index), strict=True):
            x, y = int(box.x), int(box.y)
            image[y : y + self.target_size, x : x + self.target_size] = square
        return image

    def render_frames(self, count: int) -> Iterator[np.ndarray]:
        return map(self.render_frame, range(count))

    @property
    def video_path(self) -> Path:
        """The cached video file, with `frame_count` rounded up to a multiple of `period`."""
        digest = hashlib.sha256(repr(self).encode() + self.render_frame(1)[::8, ::8].tobytes()).hexdigest()
        path = CACHE_DIRECTORY / f"{self}-{digest[:12]}.mp4"
        if not path.exists():
            CACHE_DIRECTORY.mkdir(parents=True, exist_ok=True)
            with write_atomically(path) as temporary_path:
                if self.frame_count == self.period:
                    codec, options = _ENCODERS[self.codec]
                    options = {**options, "g": str(self.period)}
                    write_video(temporary_path, self.render_frames(self.period), codec=codec, options=options)
                else:
                    write_looped_video(
                        self.with_frame_count(self.period).video_path,
                        temporary_path,
                        math.ceil(self.frame_count / self.period),
                    )
        return path

    @cached_property
    def _textures(self) -> list[np.ndarray]:
        background = generate_texture(
            self.size[1] + 2 * PAN_RADIUS_PX, self.size[0] + 2 * PAN_RADIUS_PX, 0, grain=24, low=70, high=170
        )
        grain = max(self.target_size // 7, 2)
        return [
            background,
            *(
                generate_texture(self.target_size, self.target_size, 1 + n, grain)
                for n in range(self.target_count)
            ),
        ]

    def _get_orbit_offset(self, frame_index: int) -> np.ndarray:
        angle = 2 * math.pi * (frame_index % self.period) / self.period
        return np.array([math.cos(angle), math.sin(angle)])


def create_large_document(frame_count: int, tracker: str, target_count: int = 10) -> Document:
    """Calibrated, with ground truth and synthetic rows that refer to a run, so seeks replay a tracker."""
    video = SyntheticVideo(TINY, frame_count=frame_count)
    with open_clip(video.video_path) as clip:
        history = History(Document(get_video_metadata(clip), clip.times))
    random = np.random.default_rng(0)
    document = history.document
    first = video.get_boxes(0)[0]
    ground_truth = np.resize(
        [video.get_boxes(frame_index)[0] for frame_index in range(video.period)], (document.frame_count, 4)
    )
    for _ in range(target_count):
        target = edits.add_target(history, 0, first, TrackerChoice(tracker))
        rows = target.track.rows[1:]
        rows["box"] = ground_truth[1:] + random.normal(0, 0.2, (len(rows), 4))
        rows["confidence"] = random.uniform(0.6, 1, len(rows))
        rows["run"] = document.next_sequence_number()
        rows["status"] = np.where(np.arange(len(rows)) % 7000 > 6900, RowState.LOST, RowState.TRACKED)
        document.runs[document.last_sequence_number] = Run(target.tracker, 0, first, 1, 1)
    edits.change_settings(
        history,
        "",
        calibration=Calibration(0.01),
        ground_truth=create_ground_truth_track(ground_truth, 0, len(ground_truth)),
    )
    return document
