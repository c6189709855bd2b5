"""Targets that influence each other, in a session."""

import numpy as np
import pytest

from dcftrack.app.model import edits, groups
from dcftrack.app.model.plan import plan_segments
from dcftrack.app.model.target import TrackerChoice
from dcftrack.trackers import Detail, MultiTracker
from support.animals import generate_crossing, get_animal_box
from support.sessions import MemoryClip, open_clip_session, wait_until_idle
from support.workers import force_worker_process

TRACKER = TrackerChoice("dcf")
IMAGES, POSES = generate_crossing((0, 1.6), frame_count=30, speed=4.5)


@pytest.fixture
def session():
    session = open_clip_session(MemoryClip(IMAGES))
    yield session
    session.close()
    session.join()


def track_crossing(session, frame=0, direction=1):
    session.seek(frame)
    for pose in POSES[frame]:
        session.edit(edits.add_target, frame, get_animal_box(*pose), TRACKER)
    session.play(direction)
    return wait_until_idle(session).document.targets


@pytest.mark.slow
def test_a_worker_process_gives_the_boxes_of_the_api_and_past_frames_replay_exactly(session, monkeypatch):
    processes = force_worker_process(monkeypatch)
    targets = track_crossing(session)
    assert processes
    group = MultiTracker(TRACKER.name)
    for pose in POSES[0]:
        group.add(IMAGES[0], get_animal_box(*pose), 0.0)
    responses = {}
    for frame in range(1, len(IMAGES)):
        results = group.update(IMAGES[frame], session.document.times[frame])
        assert [target.track.get_box(frame) for target in targets] == [each.box for each in results.values()]
        responses[frame] = group.inspect(1, Detail.RESPONSE).response

    session.select_target(targets[1])
    session.controls.details = Detail.RESPONSE
    for frame in (28, 16):
        session.seek(frame)
        snapshot = wait_until_idle(wait_until_idle(session)).snapshot
        assert snapshot.frame_index == frame
        np.testing.assert_array_equal(snapshot.inspection.response, responses[frame])


def test_identities_are_kept_backward(session):
    for target, pose in zip(track_crossing(session, len(IMAGES) - 1, -1), POSES[0], strict=True):
        assert target.track.get_box(0).compute_iou(get_animal_box(*pose)) > 0.7


def test_a_swap_exchanges_the_later_rows_as_one_undo_step(session):
    first, second = track_crossing(session)
    boxes = first.track.boxes.copy(), second.track.boxes.copy()
    first.track.set_values("area", [5, 25], np.array([[1.0], [2.0]]))
    assert session.edit(groups.swap_identities, first, second, 20) == range(20, 30)
    for target, (own, other) in zip((first, second), (boxes, boxes[::-1]), strict=True):
        np.testing.assert_array_equal(target.track.boxes, np.concatenate([own[:20], other[20:]]))
        assert plan_segments(session.document, target, range(30)) == []
    assert [each.track.columns["area"].to_arrays()[0].tolist() for each in (first, second)] == [[5], [25]]
    session.undo()
    np.testing.assert_array_equal([first.track.boxes, second.track.boxes], boxes)


def test_a_swap_ends_before_the_next_keyframe(session):
    first, second = track_crossing(session)
    edits.set_box(session.history, second, 25, second.track.get_box(25))
    later_boxes = first.track.boxes[25:].copy()
    assert groups.swap_identities(session.history, first, second, 20) == range(20, 25)
    np.testing.assert_array_equal(first.track.boxes[25:], later_boxes)
