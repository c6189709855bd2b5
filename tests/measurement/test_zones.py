import numpy as np
import pytest
from matplotlib.path import Path

from dcftrack.app.analysis.calibration import Calibration
from dcftrack.app.analysis.zones import NO_ZONE, Zone, find_zones
from dcftrack.app.formats import Measurement, Trajectory
from dcftrack.app.model.track import RowState
from support.tracks import make_track_from_centres

FPS = 30
RIGHT = Zone.from_numbers("right", (200, 0, 400, 100))


def create_measurement(x, lost=(), step=1, **fields):
    track = make_track_from_centres(np.column_stack([x, np.full(len(x), 50)]), lost)
    track.status[np.arange(len(x)) % step > 0] = RowState.EMPTY
    return Measurement([Trajectory("mouse", track, "#000000")], np.arange(len(x)) / FPS, (400, 100), **fields)


def compute_summary(x, **fields):
    measurement = create_measurement(x, zones=[RIGHT], **fields)
    return measurement.compute_summary(measurement.trajectories[0])


@pytest.mark.parametrize("step", [1, 3])
def test_totals_match_a_known_path(step):
    """100 px/s to x = 300, a pause of 2 s, back to x = 100, and forward to x = 250."""
    x = np.interp(np.arange(225) / FPS, (0, 2, 4, 6, 7.5), (100, 300, 300, 100, 250))
    summary = compute_summary(x, step=step, calibration=Calibration(0.01))
    (zone,) = summary.zones
    assert (zone.time_s, zone.latency_s) == pytest.approx((4.5, 1), abs=1.01 * step / FPS)
    assert zone.entry_count == 2
    assert (summary.duration_s, summary.tracked_s, summary.lost_s) == pytest.approx((7.5, 7.5, 0))
    assert (summary.distance, summary.mean_speed) == pytest.approx((5.5, 5.5 / 7.5), rel=0.02)
    assert summary.peak_speed == pytest.approx(1, rel=0.02)
    assert summary.immobile_s == pytest.approx(2, abs=2 * step / FPS)
    assert summary.immobility_threshold == pytest.approx(0.05)
    assert compute_summary(x, immobility_threshold=150).immobile_s == pytest.approx(7.5)


def test_jitter_on_the_border_is_one_entry():
    x = np.r_[np.linspace(100, 199, 30), np.random.default_rng(0).normal(200, 0.8, 300)]
    (zone,) = compute_summary(x).zones
    assert (zone.entry_count, zone.time_s) == (1, pytest.approx(np.count_nonzero(x >= 200) / FPS))


@pytest.mark.parametrize(("lost_count", "expected_time_s"), [(6, 4), (60, 2)])
def test_a_loss_is_no_entry_and_counts_as_zone_time_only_if_short(lost_count, expected_time_s):
    summary = compute_summary(np.full(120, 300), lost=range(30, 30 + lost_count))
    (zone,) = summary.zones
    assert (zone.entry_count, zone.latency_s, zone.time_s) == (1, 0, pytest.approx(expected_time_s))
    assert (summary.lost_s, summary.tracked_s) == pytest.approx((lost_count / FPS, 4 - lost_count / FPS))


def test_a_target_that_is_always_lost_has_no_speed_or_latency():
    summary = compute_summary(np.full(30, 300), lost=range(30))
    assert (summary.lost_s, summary.zones[0].entry_count) == (pytest.approx(1), 0)
    assert np.isnan([summary.mean_speed, summary.peak_speed, summary.zones[0].latency_s]).all()


def test_a_concave_polygon_matches_matplotlib():
    zone = Zone.from_numbers("maze", (0, 0, 90, 10, 40, 40, 90, 90, 10, 80))
    points = np.random.default_rng(0).uniform(-10, 100, (2000, 2))
    assert np.array_equal(zone.compute_distances(points) == 0, Path(zone.points).contains_points(points))
    np.testing.assert_allclose(
        RIGHT.compute_distances(np.array([(197, -4), (300, 107), (400, 9)])), (5, 7, 0)
    )


def test_the_smallest_of_overlapping_zones_is_chosen():
    zones = [Zone.from_numbers("centre", (300, 50, 20)), RIGHT]
    points = np.array([(300, 69), (315, 65), (100, 50), (np.nan, np.nan)])
    assert find_zones(zones, points).tolist() == [0, 1, NO_ZONE, NO_ZONE]
    assert find_zones(zones[::-1], points).tolist() == [1, 0, NO_ZONE, NO_ZONE]


def test_occupancy_is_the_time_in_each_cell():
    measurement = create_measurement(np.repeat([50, 350, 450], [30, 60, 10]), lost=range(15))
    occupancy = measurement.compute_occupancy(measurement.trajectories[0], 100)
    np.testing.assert_allclose(occupancy, [[0.5, 0, 0, 2]])
