import numpy as np
import pytest

from dcftrack.app.analysis.overlap import compute_iou
from dcftrack.app.model.track import RowState, Track
from dcftrack.app.tracking.fusion import fuse_directions, trim_gap_rows
from dcftrack.trackers import Box, Mask, Result, State

FRAMES = np.arange(41)
TRUTH = np.column_stack([100 + 3.0 * FRAMES, 100 + 30 * np.sin(FRAMES / 6), np.full((41, 2), 40)])


def create_track(boxes, lost=(), headings=None, is_backward=False):
    """The arguments are in forward order. Each row has a mask of one pixel at its box's corner."""
    track = Track()
    for index, frame in enumerate(FRAMES[:: -1 if is_backward else 1]):
        box = Box(*boxes[frame])
        mask = Mask(np.ones((1, 1), bool), int(box.x), int(box.y), (999, 999))
        heading = None if headings is None else headings[frame]
        result = Result(box, 0.9, State.TRACKED, mask, heading=heading)
        track.set_result(index, Result(box, 0.1, State.LOST) if frame in lost else result)
    return track


def shift_boxes(x_offsets):
    return TRUTH + np.outer(x_offsets, (1, 0, 0, 0))


def test_drift_is_reduced_and_the_rows_join_both_keyframes():
    forward, backward = shift_boxes(0.2 * FRAMES), shift_boxes(0.2 * FRAMES[::-1])
    fused = fuse_directions(create_track(forward), create_track(backward, is_backward=True))
    errors = np.abs(fused.boxes - TRUTH).max(axis=1)
    assert errors.max() < 2.2, "either direction alone is 4 px off in the middle and 8 px at its end"
    assert errors[[0, -1]].max() == 0
    assert np.abs(np.diff(errors)).max() < 0.5 and errors[[1, -2]].max() < 0.2
    assert (fused.status == RowState.TRACKED).all()


@pytest.mark.parametrize("is_backward_wrong", [False, True])
def test_a_direction_that_jumps_to_another_object_is_outvoted_and_lowers_the_state(is_backward_wrong):
    is_wrong = FRAMES < 25 if is_backward_wrong else FRAMES > 15
    boxes = [shift_boxes(150 * is_wrong), TRUTH][:: -1 if is_backward_wrong else 1]
    fused = fuse_directions(create_track(boxes[0]), create_track(boxes[1], is_backward=True))
    assert compute_iou(fused.boxes, TRUTH).min() > 0.98
    is_in_doubt = is_wrong & (FRAMES > 3) & (FRAMES < 37)
    assert np.array_equal(fused.status == RowState.UNCERTAIN, is_in_doubt)
    assert (fused.confidence[is_in_doubt] <= 0.5).all()
    assert [fused.get_mask(frame, 999, 999).x for frame in FRAMES] == TRUTH[:, 0].astype(int).tolist()


def test_a_row_is_lost_only_where_both_directions_are():
    forward = create_track(TRUTH, lost=range(15, 41))
    fused = fuse_directions(forward, create_track(TRUTH, lost=range(22), is_backward=True))
    is_hidden = (FRAMES >= 15) & (FRAMES < 22)
    assert np.array_equal(fused.status, np.where(is_hidden, RowState.LOST, RowState.TRACKED))
    assert [fused.get_mask(frame, 999, 999) is None for frame in FRAMES] == is_hidden.tolist()
    np.testing.assert_allclose(fused.boxes, TRUTH)


def test_headings_with_opposite_drifts_are_joined_without_a_step():
    expected = 10.0 * FRAMES
    forward = create_track(TRUTH, headings=expected + 0.25 * FRAMES)
    backward = create_track(TRUTH, headings=expected - 400 - 0.25 * FRAMES, is_backward=True)
    rows = fuse_directions(forward, backward).rows[:-1]
    assert (rows["heading_reference"] == 1).all()
    np.testing.assert_allclose(np.diff(rows["heading"]), 10, atol=0.51)


def test_a_gap_is_filled_only_up_to_the_last_tracked_row():
    track = create_track(TRUTH, lost=[40])
    track.status[[10, 37, 38, 39]] = RowState.UNCERTAIN
    trimmed = trim_gap_rows(track, Box(0, 0, 9, 9))
    assert len(trimmed) == 37 == len(trimmed.columns["mask"].to_arrays()[0])


@pytest.mark.parametrize(("x_offset", "row_count"), [(5, 41), (60, 1)])
def test_a_run_that_crosses_a_gap_must_arrive_on_the_box_before_it(x_offset, row_count):
    box_before_gap = Box(*TRUTH[-1]).translate_by(x_offset, 0)
    assert len(trim_gap_rows(create_track(TRUTH), box_before_gap)) == row_count
