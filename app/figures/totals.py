"""The summary table and the occupancy map."""

from collections.abc import Sequence

import numpy as np

from ...trackers import Box
from ..analysis.summary import Summary
from ..formats import Measurement
from ..formats.measurement import OCCUPANCY_CELLS
from ..formats.overlay import ZONE_COLOUR
from .colour_scales import ColourScale
from .content import Map, Outline, Table, format_number

OCCUPANCY_GAMMA = 0.5
"""On a linear scale, one resting position would leave the rest of the map black."""


def create_summary_table(measurement: Measurement, summaries: Sequence[Summary]) -> Table:
    """Return a column for each of `summaries`, which are those of the first trajectories."""
    columns = [_list_totals(summary, measurement.unit) for summary in summaries]
    rows = [
        [totals[0][0], *(format_number(value, 4) for _, value in totals)]
        for totals in zip(*columns, strict=True)
    ]
    return Table(["", *measurement.names[: len(summaries)]], rows)


def create_occupancy_map(measurement: Measurement, trajectory_indices: Sequence[int]) -> Map:
    """Return the seconds that these trajectories spent in each cell of the scene, with the zones."""
    cell_size = max(measurement.size) / OCCUPANCY_CELLS
    seconds = np.sum(
        [measurement.compute_occupancy(measurement.trajectories[i], cell_size) for i in trajectory_indices],
        axis=0,
    )
    return Map(
        "seconds in each cell",
        seconds,
        Box(0, 0, seconds.shape[1] * cell_size, seconds.shape[0] * cell_size),
        ColourScale.up_to_peak(seconds, "Time (s)")._replace(gamma=OCCUPANCY_GAMMA),
        description=f"Each cell is {cell_size:.3g} px wide. The colours follow the square root of the time",
        outlines=[Outline(zone.outline, ZONE_COLOUR, zone.name) for zone in measurement.zones],
    )


def _list_totals(summary: Summary, unit: str) -> list[tuple[str, float]]:
    totals = [
        ("Duration (s)", summary.duration_s),
        ("Lost (s)", summary.lost_s),
        (f"Distance ({unit})", summary.distance),
        (f"Mean speed ({unit}/s)", summary.mean_speed),
        (f"Peak speed ({unit}/s)", summary.peak_speed),
        ("Immobile (s)", summary.immobile_s),
    ]
    for zone in summary.zones:
        totals += [
            (f"{zone.name}: time (s)", zone.time_s),
            (f"{zone.name}: entries", zone.entry_count),
            (f"{zone.name}: latency (s)", zone.latency_s),
        ]
    # A difference of times that should be zero has a rounding error.
    return [(label, round(value, 9)) for label, value in totals]
