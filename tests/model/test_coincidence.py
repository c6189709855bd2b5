import numpy as np
import pytest

from dcftrack.app.model import coincidence
from dcftrack.app.model.coincidence import find_coinciding
from dcftrack.app.model.track import Track
from dcftrack.trackers import Box, Result, State


def make_tracks(boxes, states):
    tracks = [Track(1) for _ in boxes]
    for track, box, state in zip(tracks, boxes.tolist(), states, strict=True):
        track.set_result(0, Result(Box(*box), 1.0, State(state)))
    return tracks


@pytest.mark.parametrize("seed", range(3))
def test_the_prefilter_misses_no_coinciding_track(seed, monkeypatch):
    random = np.random.default_rng(seed)
    boxes = np.hstack([random.uniform(0, 300, (300, 2)), random.uniform(10, 70, (300, 2))])
    tracks = make_tracks(boxes, random.choice([state.value for state in State], 300, p=[0.8, 0.1, 0.1]))
    actual = find_coinciding(tracks, 0)
    monkeypatch.setattr(coincidence, "_find_candidates", lambda boxes: np.arange(len(boxes)))
    expected = find_coinciding(tracks, 0)
    assert 20 < len(expected) < 200
    assert actual == expected


def test_only_the_overlapping_pair_of_1000_targets_reaches_the_exact_test():
    corners = np.column_stack(np.divmod(np.arange(1000), 40)) * 30.0
    corners[7] = corners[500] + 2
    boxes = np.hstack([corners, np.full((1000, 2), 40)])
    assert coincidence._find_candidates(boxes).tolist() == [7, 500]
