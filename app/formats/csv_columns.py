"""The groups of optional columns in dcftrack's own CSV."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol

import numpy as np

from ..analysis.homography import apply_homography, compute_cross_product
from ..analysis.kinematics import get_box_points
from ..analysis.measures import MeasureKind
from ..analysis.zones import find_zones
from ..model.columns import split_frames
from ..model.masks import MOMENTS_COLUMN, ROTATED_BOX_COLUMN
from .cells import PIXEL_DECIMALS, Dialect, round_significant
from .measurement import Measurement, Trajectory

CALIBRATED_COLUMNS = ("pos_x", "pos_y", "vel_x", "vel_y", "acc_x", "acc_y")
MASK_COLUMNS = (
    "rot_cx",
    "rot_cy",
    "rot_w",
    "rot_h",
    "rot_angle",
    "mask_cx",
    "mask_cy",
    "mask_area",
    "heading",
)
CALIBRATED_MASK_COLUMNS = ("mask_pos_x", "mask_pos_y", "length", "width", "area", "angle")
RATE_SUFFIX = "_rate"
LABEL_COLUMN = "label"


class ColumnGroup(Protocol):
    @property
    def headings(self) -> Sequence[str]: ...

    def format_cells(self, frames: np.ndarray, targets: np.ndarray) -> Sequence[bytes] | np.ndarray:
        """Return the joined cells of each row. `frames` and `targets` are (rows,) indices."""


def create_column_groups(measurement: Measurement, dialect: Dialect) -> list[ColumnGroup]:
    """`is_optional_header` must accept the headings of the result."""
    has_positions = bool(measurement.calibration or measurement.camera_motion)
    groups: list[ColumnGroup] = []
    if has_positions:
        groups.append(_CalibratedColumns(measurement, dialect))
    if measurement.has_masks:
        groups.append(_MaskColumns(measurement, dialect, has_positions))
    if measurement.measures:
        groups.append(_MeasureColumns(measurement, dialect))
    shape = len(measurement.trajectories), len(measurement.times)
    if zones := measurement.zones:
        zone_indices = np.empty(shape, np.int16)
        for indices, trajectory in zip(zone_indices, measurement.trajectories, strict=True):
            frames, points = measurement.locate_scene_points(trajectory)
            indices[frames] = find_zones(zones, points)
        # NO_ZONE is the index of the last text.
        groups.append(_TextColumn("zone", [*(zone.name for zone in zones), ""], zone_indices, dialect))
    if camera_motion := measurement.camera_motion:
        has_failed = np.isnan(camera_motion.get_transforms(np.arange(shape[1]))[:, 0, 0])
        groups.append(
            _TextColumn("camera_motion", ["ok", "failed"], np.broadcast_to(has_failed, shape), dialect)
        )
    if has_positions or any(measure.kind is MeasureKind.DISTANCE for measure in measurement.measures):
        groups.append(_TextColumn("unit", [measurement.unit], np.broadcast_to(0, shape), dialect))
    if measurement.has_labels:
        labels = [trajectory.label for trajectory in measurement.trajectories]
        groups.append(
            _TextColumn(LABEL_COLUMN, labels, np.broadcast_to(np.arange(shape[0])[:, None], shape), dialect)
        )
    return groups


def is_optional_header(headings: Sequence[str]) -> bool:
    """Return whether `headings` are those of some result of `create_column_groups`."""
    remaining = list(headings)

    def remove_prefix(*expected: str) -> bool:
        if is_match := tuple(remaining[: len(expected)]) == expected:
            del remaining[: len(expected)]
        return is_match

    has_positions = remove_prefix(*CALIBRATED_COLUMNS)
    remove_prefix(*MASK_COLUMNS, *CALIBRATED_MASK_COLUMNS * has_positions)
    while remaining and remaining[0].startswith(tuple(MeasureKind)):
        if not remove_prefix(remaining[0], remaining[0] + RATE_SUFFIX):
            return False
    for heading in ("zone", "camera_motion", "unit", LABEL_COLUMN):
        remove_prefix(heading)
    return not remaining


class _TextColumn:
    def __init__(self, heading: str, texts: Sequence[str], indices: np.ndarray, dialect: Dialect) -> None:
        """`indices` are (targets, frames), into `texts`."""
        self.headings = (heading,)
        self._cells = np.array(list(map(dialect.format_text, texts)), object)
        self._indices = indices

    def format_cells(self, frames: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return self._cells.take(self._indices[targets, frames])


class _CalibratedColumns:
    headings = CALIBRATED_COLUMNS

    def __init__(self, measurement: Measurement, dialect: Dialect) -> None:
        def fill_values(values: np.ndarray, trajectory: Trajectory) -> None:
            motion = measurement.compute_motion(trajectory)
            quantities = motion.position, motion.velocity, motion.acceleration
            values[motion.frames] = np.hstack([round_significant(quantity) for quantity in quantities])

        self._dialect = dialect
        self._values = np.empty((len(measurement.trajectories), len(measurement.times), 6))
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(fill_values, self._values, measurement.trajectories))

    def format_cells(self, frames: np.ndarray, targets: np.ndarray) -> list[bytes]:
        return self._dialect.format_numbers(self._values[targets, frames], decimals=None)


class _MeasureColumns:
    def __init__(self, measurement: Measurement, dialect: Dialect) -> None:
        self.headings = [name + suffix for name in measurement.measure_names for suffix in ("", RATE_SUFFIX)]
        self._dialect = dialect
        self._row_targets = np.repeat([measure.row_target for measure in measurement.measures], 2)
        self._values = np.full((len(measurement.times), len(self.headings)), np.nan)
        for index, measure in enumerate(measurement.measures):
            series = measurement.compute_series(measure)
            self._values[series.frames, 2 * index] = round_significant(series.values)
            self._values[series.frames, 2 * index + 1] = round_significant(series.rates)

    def format_cells(self, frames: np.ndarray, targets: np.ndarray) -> list[bytes]:
        values = np.where(targets[:, None] == self._row_targets, self._values[frames], np.nan)
        return self._dialect.format_numbers(values, decimals=None)


class _MaskColumns:
    """The mask columns, in pixels and, if `is_calibrated`, also in calibrated coordinates."""

    def __init__(self, measurement: Measurement, dialect: Dialect, is_calibrated: bool) -> None:
        self.headings = MASK_COLUMNS + CALIBRATED_MASK_COLUMNS * is_calibrated
        self._dialect = dialect
        self._tracks = [trajectory.track for trajectory in measurement.trajectories]
        self._stitchers = list(map(measurement.create_heading_stitcher, measurement.trajectories))
        self._is_calibrated = is_calibrated
        self._calibration = measurement.effective_calibration
        self._camera_motion = measurement.camera_motion

    def format_cells(self, frames: np.ndarray, targets: np.ndarray) -> list[bytes]:
        values = np.empty((len(frames), len(MASK_COLUMNS)))
        centres = np.empty((len(frames), 2))
        order = np.lexsort((frames, targets))
        for target, selection in split_frames(targets[order], 1):
            track, indices = self._tracks[target], order[selection]
            values[indices, :5] = track.get_values(ROTATED_BOX_COLUMN, frames[indices])
            values[indices, 5:8] = track.get_values(MOMENTS_COLUMN, frames[indices])
            values[indices, 8] = self._stitchers[target].get_headings(track, frames[indices])
            centres[indices] = get_box_points(track.boxes[frames[indices]])
        columns = [values.round(PIXEL_DECIMALS) + 0.0]
        if self._is_calibrated:
            columns += self._calibrate_values(frames, values, centres)
        return self._dialect.format_numbers(np.column_stack(columns), decimals=None)

    def _calibrate_values(
        self, frames: np.ndarray, values: np.ndarray, centres: np.ndarray
    ) -> list[np.ndarray]:
        """In perspective the scale varies, so sizes and angles use the Jacobian at the box's centre."""
        transforms = self._camera_motion.get_transforms(frames) if self._camera_motion else np.eye(3)

        def transform_points(points: np.ndarray) -> np.ndarray:
            return self._calibration.transform_points(apply_homography(transforms, points))

        x_axis, y_axis = (
            transform_points(centres + step) - transform_points(centres - step) for step in np.eye(2) / 2
        )

        def transform_direction(degrees: np.ndarray) -> np.ndarray:
            """Return the unit vector at `degrees` clockwise on screen, as a calibrated complex number."""
            radians = np.radians(degrees)[:, None]
            return (x_axis * np.cos(radians) + y_axis * np.sin(radians)) @ np.array([1, 1j])

        sides = [
            values[:, 2 + side] * np.abs(transform_direction(values[:, 4] + 90 * side)) for side in range(2)
        ]
        pixel_areas = compute_cross_product(x_axis, y_axis)
        # The heading gives the number of full turns. With y pointing up, a positive angle is anticlockwise.
        estimates = np.sign(pixel_areas) * values[:, 8] + np.degrees(np.arctan2(x_axis[:, 1], x_axis[:, 0]))
        angles = (
            estimates + (np.angle(transform_direction(values[:, 8]), deg=True) - estimates + 180) % 360 - 180
        )
        quantities = (
            transform_points(values[:, 5:7]),
            np.sort(np.column_stack(sides))[:, ::-1],
            values[:, 7] * np.abs(pixel_areas),
        )
        return [*map(round_significant, quantities), angles.round(PIXEL_DECIMALS) + 0.0]
