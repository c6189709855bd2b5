import random
from contextlib import suppress

import numpy as np
import pytest

from dcftrack.app.model import edits, spans
from dcftrack.app.model import history as history_module
from dcftrack.app.model.document import Document, VideoMetadata
from dcftrack.app.model.ground_truth import create_ground_truth_track
from dcftrack.app.model.history import History
from dcftrack.app.model.plan import get_frame_grid, plan_segments
from dcftrack.app.model.target import TrackerChoice
from dcftrack.app.model.track import RowSource, RowState, Track
from dcftrack.trackers import Box, Result, State

BOX = Box(10, 10, 20, 20)


@pytest.fixture
def history():
    return History(Document(VideoMetadata("clip", 320, 240), np.arange(50) / 25))


@pytest.fixture
def target(history):
    return edits.add_target(history, 0, BOX, TrackerChoice())


def write_tracker_rows(history, target, frames, state=State.TRACKED):
    history.begin("Tracking")
    run = history.document.next_sequence_number()
    for frame in frames:
        history.edit_rows(target.track, frame, frame + 1)
        target.track.set_result(frame, Result(BOX.translate_by(frame, 0), 0.9, state), run=run)


def get_pending_segments(history, start=0, step=1):
    frames = get_frame_grid(start, 50 if step > 0 else -1, step)
    segments = plan_segments(history.document, history.document.targets[0], frames)
    return [(segment.run.anchor, segment.frames[0], segment.frames[-1]) for segment in segments]


def test_a_track_grows_and_keeps_its_rows():
    track = Track()
    for frame in range(0, 100, 3):
        track.set_result(frame, Result(BOX.translate_by(frame, 0), 0.5, State.UNCERTAIN))
    assert len(track) == 100
    assert track.get_result(42) == Result(BOX.translate_by(42, 0), 0.5, State.UNCERTAIN)
    assert track.get_result(43) is track.get_result(100) is track.get_result(-1) is None


def test_only_empty_and_outdated_frames_are_planned(history, target):
    assert get_pending_segments(history) == [(0, 1, 49)]
    assert get_pending_segments(history, 10) == []
    write_tracker_rows(history, target, range(1, 50))
    assert get_pending_segments(history) == get_pending_segments(history, 49, -1) == []
    edits.set_box(history, target, 20, BOX)
    assert get_pending_segments(history) == [(20, 21, 49)]
    assert get_pending_segments(history, 49, -1) == [(20, 19, 1)]
    assert get_pending_segments(history, 30) == []
    write_tracker_rows(history, target, range(21, 50))
    edits.choose_tracker(history, target, TrackerChoice("kcf"))
    assert get_pending_segments(history, 30) == [(30, 31, 49)]


def test_a_new_tracker_starts_from_the_last_visible_box(history, target):
    write_tracker_rows(history, target, range(1, 10))
    write_tracker_rows(history, target, range(10, 15), State.LOST)
    assert get_pending_segments(history) == [(9, 15, 49)]


def test_plan_respects_the_range_and_the_step_and_stops_at_an_absence(history, target):
    edits.set_range(history, target, 0, 30)
    edits.set_box(history, history.document.targets[0], 13, BOX)
    assert get_pending_segments(history, step=4) == [(0, 4, 12), (13, 16, 28)]
    assert get_pending_segments(history, 13, -4) == [(13, 12, 4)]
    edits.mark_absent(history, target, range(20, 22))
    assert get_pending_segments(history) == [(0, 1, 12), (13, 14, 19)]


def test_interpolation_is_linear_in_time_and_keeps_keyframes():
    history = History(Document(VideoMetadata("clip", 320, 240), np.array([0, 1, 2, 5, 6, 10.0])))
    target = edits.add_target(history, 0, BOX, TrackerChoice())
    edits.set_box(history, target, 3, BOX.translate_by(50, 0))
    edits.set_box(history, target, 5, BOX.translate_by(50, 25))
    edits.interpolate(history, target, range(6))
    assert target.track.boxes[:, :2].tolist() == [[10, 10], [20, 10], [30, 10], [60, 10], [60, 15], [60, 35]]
    assert target.track.keyframes.tolist() == [0, 3, 5]
    assert target.track.origin[1] == RowSource.INTERPOLATED


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda h, t: edits.set_box(h, t, 3, Box(400, 10, 20, 20)), "outside"),
        (lambda h, t: edits.add_target(h, 3, Box(10, 10, 0, 0), TrackerChoice()), "empty"),
        (lambda h, t: edits.interpolate(h, t, range(5, 9)), "needs a box"),
        (lambda h, t: edits.rename_target(h, t, "  "), "needs a name"),
        (lambda h, t: edits.set_range(h, t, 9, 5), "before its start"),
        (lambda h, t: edits.compare_trackers(h, t, ["kcf"] * 100), "at most 100"),
    ],
)
def test_invalid_edit_raises_and_adds_no_undo_step(history, target, edit, message):
    revision = history.document.revision
    with pytest.raises(ValueError, match=message):
        edit(history, target)
    assert (history.undo_label, history.document.revision) == ("Add Target", revision)


@pytest.mark.parametrize("seed", range(5))
def test_undo_and_redo_restore_each_state_of_random_edits(history, seed):
    rng = random.Random(seed)
    document = history.document

    def get_state():
        return document.settings, [target.track.rows.tobytes() for target in document.targets]

    states = [get_state()]
    for index in range(60):
        frame = rng.randrange(45)
        span = range(frame, frame + 5)
        box = BOX.translate_by(index, 0)
        revision = document.revision
        choices = [(edits.add_target, frame, box, TrackerChoice())]
        for target in document.targets:
            choices += [
                *(
                    (edit, target, span)
                    for edit in (edits.clear_rows, edits.mark_absent, edits.interpolate, write_tracker_rows)
                ),
                (edits.set_box, target, frame, box),
                (edits.rename_target, target, f"name {index}"),
                (edits.set_range, target, frame // 4, 49 - frame // 4),
                (edits.compare_trackers, target, ["kcf"]),
                (edits.remove_target, target),
            ]
        edit, *arguments = rng.choice(choices)
        with suppress(ValueError):
            edit(history, *arguments)
        if document.revision != revision:
            states.append(get_state())
    for expected in states[-2::-1]:
        history.undo()
        assert get_state() == expected
    for expected in states[1:]:
        history.redo()
        assert get_state() == expected


def test_history_discards_the_oldest_steps_beyond_max_bytes(history, target, monkeypatch):
    monkeypatch.setattr(history_module, "MAX_BYTES", 3.5 * target.track.rows.nbytes)
    for _ in range(10):
        write_tracker_rows(history, target, range(50))
    undo_count = 0
    while history.undo_label:
        history.undo()
        undo_count += 1
    assert undo_count == 3


def test_low_confidence_spans_cross_empty_frames_and_exclude_user_rows(history, target):
    write_tracker_rows(history, target, range(2, 50, 2))
    write_tracker_rows(history, target, (10, 12), State.UNCERTAIN)
    write_tracker_rows(history, target, (14, 30, 48), State.LOST)
    edits.mark_absent(history, target, range(30, 31))
    assert spans.find_low_confidence_spans(target.track).tolist() == [[10, 14], [48, 48]]
    assert spans.find_next_low_confidence([target], 10, 1) == (48, target)
    assert spans.find_next_low_confidence([target], 10, -1) is None


def test_ground_truth_can_start_on_a_later_frame_but_must_fit():
    boxes = np.array([BOX, [np.nan] * 4])
    assert create_ground_truth_track(boxes, 1, 4).status.tolist() == [
        RowState.EMPTY,
        RowState.TRACKED,
        RowState.LOST,
        RowState.EMPTY,
    ]
    with pytest.raises(ValueError, match="2 boxes, but there are only 1 frames"):
        create_ground_truth_track(boxes, 3, 4)
