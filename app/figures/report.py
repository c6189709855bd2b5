"""A one-page report of a measurement: a frame, the path, the plots and the numbers."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from ...trackers import Box, State
from ..formats import Measurement
from ..media import Frame
from .content import Chart, Map, Outline, Table, format_subject
from .drawing import add_colour_bar, draw_chart, draw_map, draw_table, wrap_lines
from .internals import get_box_corners
from .motion import MotionCharts, PlotOptions, Quantity
from .output import open_figure
from .totals import ZONE_COLOUR, create_occupancy_map, create_summary_table

A4_INCHES = (8.27, 11.69)
COLUMN_WIDTH_INCHES = 3.7
PLOT_COUNT = 4
MAX_TABLE_ROWS = 18
MAX_SUMMARY_TARGETS = 4


def write_report(
    measurement: Measurement,
    path: Path,
    tracker_names: Sequence[str],
    frame: Frame | None = None,
    marked: range | None = None,
) -> None:
    """Write an A4 page as PDF, PNG or SVG, by the suffix of `path`. Any thread may call it.

    `tracker_names` has a name for each trajectory. `frame` defaults to the middle of the first target's
    track in `measurement.clip`. The plots' statistics are of the `marked` frames, or of all.
    """
    indices = range(len(measurement.trajectories))
    charts = MotionCharts(measurement, indices)
    options = PlotOptions(marked=marked)
    quantities = _choose_quantities(measurement)[: PLOT_COUNT - bool(measurement.zones)]
    plots = [charts.create_time_chart(quantity, options) for quantity in quantities]
    summaries = list(map(measurement.compute_summary, measurement.trajectories[:MAX_SUMMARY_TARGETS]))
    tables = create_summary_table(measurement, summaries), _merge_statistics(plots)
    notes = [_describe_coordinates(measurement), *measurement.notes]
    if len(indices) > MAX_SUMMARY_TARGETS or len(tables[0].rows) > MAX_TABLE_ROWS:
        notes.append("The totals are cut to fit the page. The summary export has them all.")
    heading = wrap_lines([measurement.source_name, format_subject(measurement.names, tracker_names)], 5.4)
    texts = [*heading, *notes, *measurement.names, *(zone.name for zone in measurement.zones)]
    frame = frame or _read_middle_frame(measurement)
    with open_figure(path, A4_INCHES, texts) as figure:
        figure.get_layout_engine().set(rect=(0.04, 0, 0.92, 1))  # type: ignore[union-attr, call-arg]
        figure.suptitle("\n".join(["", *heading]), fontsize=11)
        figure.supxlabel("\n".join([*wrap_lines(notes, 7.4), "", ""]), fontsize=7)
        rows = figure.subfigures(4, 1, False, height_ratios=(3, 2.4, 2.4, 2.9)).flat
        cells = [cell for row in rows for cell in row.subfigures(1, 2, wspace=0.02)]
        frame_axes, path_axes, *plot_axes = (cell.subplots() for cell in cells[:-2])
        _draw_frame(frame_axes, measurement, frame)
        draw_chart(path_axes, charts.create_path_chart(options), COLUMN_WIDTH_INCHES)
        for axes, chart in zip(plot_axes, plots, strict=False):
            draw_chart(axes, chart, COLUMN_WIDTH_INCHES)
        if measurement.zones:
            occupancy = create_occupancy_map(measurement, indices)
            assert occupancy.scale
            draw_map(plot_axes[-1], replace(occupancy, name="Occupancy"))
            add_colour_bar(plot_axes[-1], occupancy.scale)
        for cell, table in zip(cells[-2:], tables, strict=True):
            table = replace(table, rows=table.rows[:MAX_TABLE_ROWS])
            draw_table(cell.add_axes((0, 0.04, 1, 0.94)), table, COLUMN_WIDTH_INCHES, MAX_TABLE_ROWS + 1)


def _choose_quantities(measurement: Measurement) -> list[Quantity]:
    """Return the quantities that the measurement has, the most important first."""
    kinds = {None, *(measure.kind for measure in measurement.measures)}
    quantities = (
        *(Quantity.SPEED, Quantity.ANGLE, Quantity.DISTANCE, Quantity.POSITION),
        *(Quantity.ANGULAR_VELOCITY, Quantity.DISTANCE_RATE, Quantity.VELOCITY, Quantity.ACCELERATION),
    )
    return [quantity for quantity in quantities if quantity.measure_kind in kinds]


def _merge_statistics(charts: Sequence[Chart]) -> Table:
    """Return the charts' statistics in MAX_TABLE_ROWS rows. The longest table is shortened first."""
    tables = {chart.y_label: chart.statistics for chart in charts if chart.statistics}
    max_count = MAX_TABLE_ROWS
    while sum(1 + min(len(table.rows), max_count) for table in tables.values()) > MAX_TABLE_ROWS:
        max_count -= 1
    rows: list[Sequence[str]] = []
    for label, table in tables.items():
        cut_note = f", first {max_count} of {len(table.rows)}" * (len(table.rows) > max_count)
        rows.append([label + cut_note, "", "", ""])
        rows += [[f"   {name}", *cells] for name, *cells in table.rows[:max_count]]
    return Table(next(iter(tables.values())).headings, rows)


def _describe_coordinates(measurement: Measurement) -> str:
    calibration = measurement.calibration
    if calibration is None:
        text = "Not calibrated: lengths are in pixels, from the bottom-left corner."
    elif calibration.plane:
        width, height = calibration.plane.size
        text = f"Calibrated on a plane of {width:g} × {height:g} {calibration.unit}."
    else:
        text = f"One pixel is {calibration.units_per_pixel:.4g} {calibration.unit}."
    return text + " The camera's motion is compensated." * bool(measurement.camera_motion)


def _read_middle_frame(measurement: Measurement) -> Frame | None:
    if not measurement.clip:
        return None
    frames = np.flatnonzero(measurement.trajectories[0].track.visible[: len(measurement.clip)])
    with measurement.clip.clone() as clip:
        return clip.read(int(frames[len(frames) // 2]) if len(frames) else 0)


def _draw_frame(axes: Axes, measurement: Measurement, frame: Frame | None) -> None:
    """Draw `frame` with the zones, and each target's box and whole path."""
    if frame is None:
        axes.set_axis_off()
        axes.text(0.5, 0.5, "The video is not available", ha="center")
        return
    camera_motion = measurement.camera_motion

    def map_to_frame(points: np.ndarray) -> np.ndarray:
        return camera_motion.map_to_frame(frame.index, points) if camera_motion else points

    outlines = [Outline(map_to_frame(zone.outline), ZONE_COLOUR, zone.name) for zone in measurement.zones]
    for trajectory in measurement.trajectories:
        result = trajectory.track.get_result(frame.index)
        if result and result.state is not State.LOST:
            outlines.append(Outline(get_box_corners(result.box), trajectory.colour))
    image = frame.image if frame.image.ndim == 3 else np.dstack([frame.image] * 3)
    title = f"Frame {frame.index}, at {measurement.corrected_times[frame.index]:.3f} s"
    draw_map(axes, Map(title, image, Box(0, 0, *measurement.size), outlines=outlines), has_ticks=False)
    for trajectory in measurement.trajectories:
        points = map_to_frame(measurement.locate_scene_points(trajectory)[1])
        axes.plot(*points.T, color=trajectory.colour, linewidth=0.7)
