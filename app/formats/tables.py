"""Exports that are rows of numbers: dcftrack's own CSV, MOT, OTB and DeepLabCut."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from ...trackers.progress import ProgressCallback
from ..analysis.kinematics import CENTRE, get_box_points
from ..model.track import RowSource, RowState, has_box
from .boxes import ONE_BASED_OFFSET
from .cells import COMMA, Dialect
from .csv_columns import create_column_groups
from .measurement import Measurement

COLUMNS = ("frame", "time_s", "target", "x", "y", "w", "h", "cx", "cy", "confidence", "state", "source")


def generate_csv(
    measurement: Measurement, progress: ProgressCallback, dialect: Dialect = COMMA
) -> Iterator[bytes]:
    names = np.array([dialect.format_text(name) for name in measurement.names], object)
    states = np.array([dialect.format_text(status.name.lower()) for status in RowState], object)
    sources = np.array(
        [dialect.format_text("tracker" if origin is RowSource.TRACKER else "user") for origin in RowSource],
        object,
    )
    times = measurement.corrected_times
    groups = create_column_groups(measurement, dialect)
    yield dialect.preamble + dialect.format_line(chain(COLUMNS, *(group.headings for group in groups)))
    for frames, table in measurement.iter_blocks(progress):
        filled = table["status"] != RowState.EMPTY
        frame_offsets, targets = np.nonzero(filled)
        rows = table[filled]
        boxes = _get_visible_boxes(rows)
        time_cells = zip(
            dialect.format_numbers(frames), dialect.format_numbers(times[frames], 9), strict=True
        )
        yield dialect.join_columns(
            np.array(list(map(dialect.separator.join, time_cells)), object)[frame_offsets],
            names[targets],
            dialect.format_numbers(np.column_stack([boxes, get_box_points(boxes), rows["confidence"]])),
            states[rows["status"]],
            sources[rows["origin"]],
            *(group.format_cells(frames[frame_offsets], targets) for group in groups),
        )


def generate_mot(measurement: Measurement, progress: ProgressCallback) -> Iterator[bytes]:
    """With labels, the eighth value is the class's number from 1, as in MOTChallenge's ground truth."""
    class_numbers = [index + 1 if measurement.has_labels else -1 for index in measurement.class_indices]
    last_cells = np.array([b"%d,-1,-1" % number for number in class_numbers], object)
    for frames, table in measurement.iter_blocks(progress):
        visible = has_box(table)
        frame_offsets, targets = np.nonzero(visible)
        rows = table[visible]
        yield COMMA.join_columns(
            COMMA.format_numbers(np.column_stack([frames[frame_offsets], targets]) + 1),
            COMMA.format_numbers(np.column_stack([rows["box"] + ONE_BASED_OFFSET, rows["confidence"]])),
            last_cells[targets],
        )


def generate_otb(measurement: Measurement, progress: ProgressCallback) -> Iterator[bytes]:
    """The first target's box on every frame."""
    for _, table in measurement.iter_blocks(progress):
        yield format_otb_lines(_get_visible_boxes(table[:, 0]))


def format_otb_lines(boxes: np.ndarray) -> bytes:
    return COMMA.join_columns(COMMA.format_numbers(boxes + ONE_BASED_OFFSET, missing=b"NaN"))


def generate_deeplabcut(measurement: Measurement, progress: ProgressCallback) -> Iterator[bytes]:
    """Each target's measured point as a body part of one animal."""
    body_parts = measurement.names
    locators = [trajectory.create_point_locator() for trajectory in measurement.trajectories]
    yield COMMA.format_line(["scorer", *["dcftrack"] * 3 * len(body_parts)])
    yield COMMA.format_line(["bodyparts", *(part for part in body_parts for _ in range(3))])
    yield COMMA.format_line(["coords", *["x", "y", "likelihood"] * len(body_parts)])
    for frames, table in measurement.iter_blocks(progress):
        likelihood = np.where(has_box(table), table["confidence"], np.nan)
        points = get_box_points(_get_visible_boxes(table))
        for index, trajectory in enumerate(measurement.trajectories):
            if trajectory.point != CENTRE:
                is_visible = has_box(table[:, index])
                points[is_visible, index] = locators[index].locate_points(frames[is_visible])
        values = np.dstack([points, likelihood])
        yield COMMA.join_columns(
            COMMA.format_numbers(frames), COMMA.format_numbers(values.reshape(len(frames), -1))
        )


def _get_visible_boxes(rows: np.ndarray) -> np.ndarray:
    return np.where(has_box(rows)[..., None], rows["box"], np.nan)
