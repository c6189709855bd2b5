"""A true keyframe replaces the wrong rows next to it, and spoils no good ones."""

from dataclasses import replace

import numpy as np
import pytest

from dcftrack.app.model import edits
from dcftrack.app.model.track import RowSource
from dcftrack.trackers import Result, State
from support import faulty
from support.sessions import MemoryClip, open_clip_session, wait_until_idle
from support.turning import ThresholdTracker, TurningScene

FRAMES = np.arange(40)
SCENE = TurningScene("disc", 5 * FRAMES)
TRUTH = np.array([SCENE.get_box(frame) for frame in FRAMES])
OTHER_OBJECT_PX = 70


class ScriptedTracker(ThresholdTracker):
    """`faults` has a (state, x offset) by anchor and frame. A run from any other anchor is lost."""

    faults = None

    def init(self, image, box):
        self._anchor = find_frame(image)
        return super().init(image, box)

    def update(self, image):
        frame, result = find_frame(image), super().update(image)
        if frame == self._anchor:
            return result
        state, offset = self.faults.get(self._anchor, {frame: (State.LOST, 0)}).get(frame, (State.TRACKED, 0))
        if state is State.LOST:
            return Result(result.box, 0.0, state)
        return replace(result, box=result.box.translate_by(offset, 0), state=state)


def find_frame(image):
    return [other is image for other in SCENE.images].index(True)


def correct_scene(monkeypatch, keyframe, first_faults, later_faults):
    """Return the track before `keyframe` is placed, and after that and a second playback."""
    monkeypatch.setattr(ScriptedTracker, "faults", {0: first_faults, keyframe: later_faults})
    faulty.register_faulty_tracker(monkeypatch)
    monkeypatch.setattr(faulty, "FaultyTracker", ScriptedTracker)
    session = open_clip_session(MemoryClip(SCENE.images))
    try:
        target = session.edit(edits.add_target, 0, SCENE.get_box(0), faulty.FAULTY)
        session.play()
        before = wait_until_idle(session).selected_target.track.copy()
        session.edit(edits.set_box, target, keyframe, SCENE.get_box(keyframe))
        wait_until_idle(session).seek(0)
        session.play()
        assert not wait_until_idle(session).errors
    finally:
        session.close()
        session.join()
    return before, target.track


def create_faults(start, stop, state=State.TRACKED, offset=OTHER_OBJECT_PX):
    return dict.fromkeys(range(start, stop), (state, offset))


def find_bad_frames(track):
    return np.flatnonzero(~track.visible | (np.abs(track.boxes - TRUTH).max(axis=1) > 5)).tolist()


@pytest.mark.parametrize("keyframe", [15, 17, 19])
@pytest.mark.parametrize("state", [State.TRACKED, State.LOST])
def test_a_correction_ends_before_its_own_tracker_fails(monkeypatch, keyframe, state):
    later_faults = create_faults(0, 11) | create_faults(24, 40)
    before, after = correct_scene(monkeypatch, keyframe, create_faults(15, 20, state), later_faults)
    assert find_bad_frames(before) == list(range(15, 20)) and not find_bad_frames(after)
    untouched = np.r_[1:12, 23:40]
    assert np.array_equal(after.rows[untouched], before.rows[untouched])
    assert all(after.get_mask(frame, *SCENE.images[0].shape[1::-1]) for frame in FRAMES)


@pytest.mark.parametrize(
    ("first_faults", "later_state"),
    [
        ({}, State.TRACKED),
        (create_faults(15, 16, State.LOST), State.TRACKED),
        (create_faults(15, 16), State.UNCERTAIN),
        (create_faults(15, 16), State.LOST),
    ],
)
def test_a_keyframe_whose_tracker_fails_at_once_spoils_no_row(monkeypatch, first_faults, later_state):
    later_faults = create_faults(0, 15, later_state) | create_faults(16, 40, later_state)
    before, after = correct_scene(monkeypatch, 15, first_faults, later_faults)
    assert after.origin[15] == RowSource.KEYFRAME
    assert np.flatnonzero(after.rows != before.rows).tolist() == [15]


@pytest.mark.parametrize("state", [State.TRACKED, State.LOST])
def test_rows_that_never_return_to_the_target_are_all_replaced(monkeypatch, state):
    _, after = correct_scene(monkeypatch, 25, create_faults(15, 40, state), {})
    assert not find_bad_frames(after)
