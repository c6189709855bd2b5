"""Helpers that run a session without a window."""

import time

import numpy as np

from dcftrack.app.media import Clip
from dcftrack.app.model.document import Document
from dcftrack.app.model.history import History
from dcftrack.app.model.target import TrackerChoice
from dcftrack.app.session.clip_session import ClipSession
from dcftrack.app.session.opening import get_video_metadata
from dcftrack.app.session.status import PlaybackControls
from dcftrack.trackers import Box
from support.videos import draw_squares

FAST_TRACKER = TrackerChoice("dcf")
TIMEOUT_S = 150
"""Long enough for kernels to compile on a busy machine."""


class MemoryClip(Clip):
    name, location = "memory", "memory"

    def __init__(self, images):
        self.images = list(images)
        self.times = np.arange(len(self.images)) / 30
        self.height, self.width = self.images[0].shape[:2]

    def _read_image(self, index):
        return self.images[index]

    def clone(self):
        return self

    def compute_fingerprint(self):
        return "memory"

    def close(self):
        pass


def make_looping_path(frame_count, start=(60, 60)):
    """(frames, 2) top-left corners of a square on an elliptical path, in pixels."""
    phase = np.arange(frame_count) / 25
    return start + np.column_stack([35 * np.sin(phase), 20 * (1 - np.cos(phase))])


def get_box_at(path, frame_index):
    return Box(*path[frame_index].tolist(), 40.0, 40.0)


def make_clip(*paths):
    return MemoryClip(draw_squares(*paths))


def open_clip_session(clip, **controls):
    history = History(Document(get_video_metadata(clip), clip.times))
    return wait_until_idle(
        ClipSession(history, clip, PlaybackControls(**{"speed": None, **controls}), lambda: None)
    )


def poll_until(session, condition):
    deadline = time.monotonic() + TIMEOUT_S
    session.poll()
    while not condition():
        assert time.monotonic() < deadline, f"the condition was not met within {TIMEOUT_S} s"
        time.sleep(0.001)
        session.poll()
    return session


def wait_until_idle(session):
    return poll_until(session, lambda: session.is_idle and not session.direction)
