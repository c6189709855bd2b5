import struct
import tracemalloc
import zlib

import numpy as np
import pytest

from dcftrack.app.model import edits
from dcftrack.app.model import history as history_module
from dcftrack.app.model.columns import Column
from dcftrack.app.model.document import Document, VideoMetadata
from dcftrack.app.model.history import History
from dcftrack.app.model.masks import MASK_COLUMN, decode_mask, encode_mask
from dcftrack.app.model.target import TrackerChoice
from dcftrack.trackers import Box, Mask, Result, State

BOX = Box(10, 10, 20, 20)


@pytest.fixture
def history():
    """One target, with a keyframe on frame 0 and a row, a mask and an angle on each of 20 frames."""
    history = History(Document(VideoMetadata("clip", 320, 240), np.arange(20) / 25))
    track = edits.add_target(history, 0, BOX, TrackerChoice()).track
    history.begin("Tracking")
    for frame in range(20):
        history.edit_rows(track, frame, frame + 1)
        if frame:
            track.set_result(frame, Result(BOX, 0.9, State.TRACKED))
        track.set_values(MASK_COLUMN, [frame], [bytes(frame)])
        track.set_values("angle", [frame], np.array([frame / 2]))
    return history


def get_values(columns):
    return {name: dict(zip(*column.to_arrays(), strict=True)) for name, column in columns.items()}


def test_column_matches_a_dictionary_and_never_changes():
    rng = np.random.default_rng(0)
    states = [(Column(), {})]
    for _ in range(40):
        column, expected = states[-1]
        frames = np.unique(rng.integers(0, 1000, rng.choice([0, 1, 30, 3000])))
        if rng.random() < 0.6:
            values = rng.random(len(frames))
            states.append(
                (column.set_values(frames, values), expected | dict(zip(frames, values, strict=True)))
            )
        else:
            remaining = {frame: expected[frame] for frame in expected.keys() - set(frames)}
            states.append((column.remove_values(frames), remaining))
    for column, expected in states:
        assert list(zip(*column.to_arrays(), strict=True)) == sorted(expected.items())
        assert all(column.get_value(frame) == expected.get(frame) for frame in range(0, 1100, 17))


@pytest.mark.parametrize(
    ("name", "frames", "values", "message"),
    [
        ("angle", [1], np.zeros((1, 2)), "expected float64 values of shape"),
        ("angle", [1, 2], np.zeros(1), "each of 2 frames"),
        ("angle", [2, 1], np.zeros(2), "must ascend"),
        ("angle", [20], np.zeros(1), "frames that have a row"),
        ("zone", [1], ["text"], "numeric array or a list of bytes"),
    ],
)
def test_invalid_values_are_rejected(history, name, frames, values, message):
    with pytest.raises(ValueError, match=message):
        history.document.targets[0].track.set_values(name, frames, values)


@pytest.mark.parametrize(
    ("edit", "arguments", "replaced_frames"),
    [
        (edits.set_box, (5, BOX), {5}),
        (edits.clear_rows, (range(3, 6),), {3, 4, 5}),
        (edits.mark_absent, (range(3, 6),), {3, 4, 5}),
        (edits.interpolate, (range(3),), {1, 2}),
        (edits.set_range, (1, 17), {0, 18, 19}),
    ],
)
def test_replacing_rows_removes_their_values_and_undo_restores_them(
    history, edit, arguments, replaced_frames
):
    target = history.document.targets[0]
    before = get_values(target.track.columns)
    edit(history, target, *arguments)
    after = get_values(target.track.columns)
    assert set(after[MASK_COLUMN]) == set(after["angle"]) == set(range(20)) - replaced_frames
    history.undo()
    assert get_values(target.track.columns) == before
    history.undo()
    assert target.track.columns == {}
    history.redo()
    history.redo()
    assert get_values(target.track.columns) == after


def test_compare_trackers_copies_only_the_values_of_user_rows_and_no_mask(history):
    (copy,) = edits.compare_trackers(history, history.document.targets[0], ["kcf"])
    assert get_values(copy.track.columns) == {MASK_COLUMN: {}, "angle": {0: 0}}


def test_frame_columns_are_undone(history):
    edits.change_settings(
        history, "Camera Motion", frame_columns={"shift": Column().set_values([3], np.ones(1))}
    )
    history.undo()
    assert history.document.settings.frame_columns == {}
    history.redo()
    assert get_values(history.document.settings.frame_columns) == {"shift": {3: 1}}


def test_snapshot_copies_no_masks_and_ignores_later_edits(history):
    target = history.document.targets[0]
    target.track.set_values(MASK_COLUMN, np.arange(20), [bytes(100_000) for _ in range(20)])
    tracemalloc.start()
    snapshot = history.document.create_snapshot()
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak_bytes < 100_000
    edits.clear_rows(history, target, range(20))
    assert snapshot.targets[0].track.columns[MASK_COLUMN].get_value(7) == bytes(100_000)


def test_masks_count_towards_the_undo_memory_limit(history, monkeypatch):
    monkeypatch.setattr(history_module, "MAX_BYTES", 350_000)
    track = history.document.targets[0].track
    for _ in range(10):
        history.begin("Segment")
        history.edit_rows(track, 1, 2)
        track.set_values(MASK_COLUMN, [1], [bytes(100_000)])
    undo_count = 0
    while history.undo_label:
        history.undo()
        undo_count += 1
    assert undo_count == 3


@pytest.mark.parametrize("density", [0.002, 0.5, 1])
def test_mask_round_trip(density):
    mask = Mask(np.random.default_rng(0).random((37, 53)) < density, 5, 9, (80, 60))
    assert np.array_equal(decode_mask(encode_mask(mask), 80, 60), mask)


def test_an_empty_stored_mask_is_none():
    assert decode_mask(struct.pack("<4I", 0, 0, 0, 0) + zlib.compress(b""), 53, 37) is None


def test_writing_a_frame_copies_neither_the_image_nor_the_index_of_blocks():
    column = Column().set_values(np.arange(5000) * 256, np.zeros(5000)).set_values([1], np.ones(1))
    mask = Mask(np.ones((20, 20), bool), 5, 9, (16_000, 16_000))
    tracemalloc.start()
    column = column.set_values([2], np.ones(1))
    decode_mask(encode_mask(mask), *mask.image_size)
    retained_bytes, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert retained_bytes < 20_000 and peak_bytes < 500_000
    assert column.get_value(1) == column.get_value(2) == 1


@pytest.mark.parametrize(
    "data",
    [b"", struct.pack("<4I", 0, 0, 2**31, 2**31), struct.pack("<4I", 0, 0, 8, 8) + zlib.compress(b"short")],
    ids=["no header", "too large", "too few bits"],
)
def test_corrupt_mask_is_rejected(data):
    with pytest.raises(ValueError, match="mask is corrupt"):
        decode_mask(data, 53, 37)
