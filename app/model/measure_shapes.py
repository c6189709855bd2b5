"""The lines and the label that depict an angle or a distance on one frame."""

import math
from typing import NamedTuple

import numpy as np

from ..analysis.calibration import Calibration
from ..analysis.measures import MeasureKind, Series, compute_measure
from .scene import FrameMapping, compute_axis_directions

ARC_VERTEX_COUNT = 25
LABEL_OFFSET_RADII = 0.8
"""From the arc to the label's centre."""
MAX_ARC_RADIUS_FRACTION = 0.6
"""Of the shorter arm's length."""


class MeasureShape(NamedTuple):
    """In the frame's pixels."""

    polylines: list[np.ndarray]
    text: str
    label_centre: np.ndarray


def create_measure_shape(
    kind: MeasureKind,
    points: np.ndarray,
    mapping: FrameMapping,
    calibration: Calibration,
    arc_radius: float,
    series: Series | None,
) -> MeasureShape | None:
    """`points` are the (targets, 2) measured points on the frame. Return None if the value is undefined.

    An angle against the vertical takes its number of full turns from `series`, which may be out of date.
    """
    scene_points = mapping.map_to_scene(points)
    positions = list(calibration.transform_points(scene_points)[:, None])
    value = float(compute_measure(kind, np.zeros(1, int), positions, np.zeros(1))[0][0])
    if math.isnan(value):
        return None
    if kind is MeasureKind.DISTANCE:
        return MeasureShape([points], format_length(value, calibration.unit), points.mean(axis=0))
    vertex = points[1]
    if len(points) == 2:
        vertical = compute_axis_directions(calibration, scene_points[1], mapping)[1]
        points = np.array([*points, vertex + vertical * max(0.5 * math.dist(*points), arc_radius)])
        if series and (is_defined := ~np.isnan(series.values)).any():
            nearby_value = np.interp(mapping.frame, series.frames[is_defined], series.values[is_defined])
            value += 360 * round((nearby_value - value) / 360)
    first_arm, second_arm = (complex(*(end - vertex)) for end in points[::2])
    radius = min(arc_radius, MAX_ARC_RADIUS_FRACTION * min(abs(first_arm), abs(second_arm)))
    angles = np.angle(first_arm) + np.linspace(0, np.angle(second_arm / first_arm), ARC_VERTEX_COUNT)
    directions = np.column_stack([np.cos(angles), np.sin(angles)])
    label_centre = vertex + (radius + LABEL_OFFSET_RADII * arc_radius) * directions[ARC_VERTEX_COUNT // 2]
    return MeasureShape([points, vertex + radius * directions], f"{value:z.1f}°", label_centre)


def format_length(length: float, unit: str) -> str:
    """With four significant digits, or all integer digits."""
    decimal_count = 3 - math.floor(math.log10(length)) if length > 0 else 0
    return f"{length:.{max(decimal_count, 0)}f} {unit}"
