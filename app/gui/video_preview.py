"""The preview of a video export, which is rendered on its own thread by the export's code."""

import time
from dataclasses import dataclass
from functools import partial
from threading import Event
from typing import TYPE_CHECKING

import cv2
import numpy as np

from ..effects.options import VideoOptions
from ..formats import FormatError, Measurement
from ..formats.video import VideoPlan
from ..jobs.errors import format_error
from ..session.worker import WorkerThread

if TYPE_CHECKING:
    from ..media.planar_reader import PlanarReader

MAX_PREVIEW_SIZE = 1280
"""Larger frames are reduced, so that the GUI thread paints them quickly."""


@dataclass(frozen=True, eq=False)
class PreviewFrame:
    index: int = 0
    image: np.ndarray | None = None
    """BGR. None after an error."""
    output_size: tuple[int, int] = (0, 0)
    notes: tuple[str, ...] = ()
    """The plan's notes, or the error message."""


class PreviewRenderer:
    """The GUI thread polls `latest`. It holds no Qt object, so the worker thread never frees one."""

    def __init__(self, measurement: Measurement) -> None:
        self.latest: PreviewFrame | None = None
        self._measurement = measurement
        self._plan: tuple[VideoOptions, VideoPlan] | None = None
        self._reader: PlanarReader | None = None
        self._thread = WorkerThread("preview", self._publish_error)

    @property
    def is_idle(self) -> bool:
        return self._thread.is_idle

    def request_frames(self, options: VideoOptions, frames: range) -> None:
        """Publish each of `frames` at its playback time, instead of those of any earlier request."""
        self._thread.submit(partial(self._render_frames, options, frames))

    def close(self) -> None:
        self._thread.close(lambda: self._reader.close() if self._reader else None)

    def _render_frames(self, options: VideoOptions, frames: range, cancel: Event) -> None:
        from ..media.planar_reader import PlanarReader

        if self._plan is None or self._plan[0] != options:
            try:
                self._plan = options, VideoPlan(self._measurement, options)
            except FormatError as error:
                self._publish_error(error)
                return
        plan = self._plan[1]
        self._reader = self._reader or PlanarReader(plan.clip)
        clock_offset_s = -np.inf
        for index in frames:
            output = plan.effect.apply(self._reader.read_image(index), index)
            image = output.to_bgr()
            if (scale := MAX_PREVIEW_SIZE / max(output.size)) < 1:
                size = [max(round(length * scale), 1) for length in output.size]
                image = cv2.resize(image, size, interpolation=cv2.INTER_LINEAR)
            # A late frame delays those after it, instead of making them rush.
            time_s = float(plan.clip.times[index])
            clock_offset_s = max(clock_offset_s, time.monotonic() - time_s)
            # The first frame is published even if cancelled, or scrubbing would display nothing.
            if index != frames.start and cancel.wait(clock_offset_s + time_s - time.monotonic()):
                return
            self.latest = PreviewFrame(index, image, output.size, tuple(plan.notes))

    def _publish_error(self, error: Exception) -> None:
        self.latest = PreviewFrame(notes=(format_error(error),))
