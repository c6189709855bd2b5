"""Drawing masks, boxes, names, trails, zones, angles and distances on a video's frames."""

from collections.abc import Sequence

import cv2
import numpy as np

from ...trackers import Mask
from ..analysis.kinematics import label_spans
from ..analysis.measures import Measure, Series
from ..analysis.outlines import find_mask_outlines, get_corners
from ..effects.paths import Coverage, TargetPath, find_neighbours
from ..effects.regions import Region, get_mask_bounds
from ..media.planar import SUBSAMPLING, PlanarImage
from ..model.measure_shapes import MeasureShape, create_measure_shape
from ..model.points import PointLocator
from ..model.scene import FrameMapping, find_label_vertex
from ..model.track import RowState
from .measurement import Measurement

MASK_OPACITY = 0.35
MEASURE_COLOUR = "#ffe45c"
ZONE_COLOUR = "#7fe0ff"
_ARC_RADIUS_FRACTION = 0.08
"""Of the image's shorter side."""
_TEXT_COLOUR = "#141414"
_FRACTION_BITS = 4
"""The fractional bits of the fixed-point coordinates that OpenCV's sub-pixel drawing takes."""


class OverlayEffect:
    def __init__(self, measurement: Measurement, paths: Sequence[TargetPath], trail_frames: int) -> None:
        self._measurement = measurement
        self._trail_frames = trail_frames
        self._targets = [
            (trajectory, path, trajectory.create_point_locator())
            for trajectory, path in zip(measurement.trajectories, paths, strict=True)
        ]
        self._series = {measure: measurement.compute_series(measure) for measure in measurement.measures}

    def apply(self, image: PlanarImage, frame: int) -> PlanarImage:
        """A frame that the frame step skipped gets an interpolated box, and no mask."""
        thickness = _get_thickness(image)
        mapping = FrameMapping(self._measurement.camera_motion, frame)
        labels: list[np.ndarray] = []
        for zone in self._measurement.zones:
            _draw_zone(image, labels, zone.name, mapping.map_to_frame(zone.outline))
        visible = [target for target in self._targets if target[1].coverage[frame] <= Coverage.SKIPPED]
        for trajectory, path, _ in visible:
            if self._measurement.draws_masks and (mask := path.track.get_mask(frame, *image.size)):
                _draw_mask(image, mask, trajectory.colour)
            if self._measurement.draws_rotated_boxes and (box := path.track.get_rotated_box(frame)):
                _draw_polylines(image, [get_corners(box)], trajectory.colour, thickness)
        shapes = [
            shape
            for measure, series in self._series.items()
            if (shape := self._create_measure_shape(measure, series, frame))
        ]
        for shape in shapes:
            _draw_polylines(image, shape.polylines, MEASURE_COLOUR, thickness, is_closed=False)
        for trajectory, path, locator in visible:
            trail = self._locate_trail(path, locator, mapping)
            if len(trail) > 1:
                _draw_polylines(image, [trail], trajectory.colour, thickness, is_closed=False)
            bounds = path.interpolate_bounds(frame)
            _draw_polylines(image, [bounds[[[0, 1], [2, 1], [2, 3], [0, 3]]]], trajectory.colour, thickness)
            is_uncertain = path.coverage[find_neighbours(path.frames, frame)[0]] == Coverage.UNCERTAIN
            _draw_label(
                image, labels, trajectory.name + (" ?" if is_uncertain else ""), bounds[:2], trajectory.colour
            )
        for shape in shapes:
            _draw_label(image, labels, shape.text, shape.label_centre, MEASURE_COLOUR, is_centred=True)
        return image

    def _create_measure_shape(self, measure: Measure, series: Series, frame: int) -> MeasureShape | None:
        """A frame that the frame step skipped gets the shape of the row before it."""
        measurement = self._measurement
        targets = [self._targets[index] for index in measure.targets]
        if not len(series.frames) or any(path.coverage[frame] > Coverage.SKIPPED for _, path, _ in targets):
            return None
        row_frames = find_neighbours(series.frames, [frame])[0]
        return create_measure_shape(
            measure.kind,
            np.vstack([locator.locate_points(row_frames) for *_, locator in targets]),
            FrameMapping(measurement.camera_motion, int(row_frames[0])),
            measurement.effective_calibration,
            _ARC_RADIUS_FRACTION * min(measurement.size),
            series,
        )

    def _locate_trail(self, path: TargetPath, locator: PointLocator, mapping: FrameMapping) -> np.ndarray:
        """Return the (rows, 2) points since the last loss, within the last `trail_frames` frames."""
        frame = mapping.frame
        first_frame = max(frame + 1 - self._trail_frames, 0)
        rows = path.track.rows[first_frame : frame + 1]
        filled = np.flatnonzero(rows["status"] != RowState.EMPTY)
        if not len(filled):
            return np.zeros((0, 2))
        frames = first_frame + filled
        points = mapping.map_trail(frames, locator.locate_points(frames))
        span_ids = label_spans(filled, ~np.isnan(points[:, 0]))
        return points[(span_ids == span_ids[-1]) & (span_ids >= 0)]


def _get_thickness(image: PlanarImage) -> int:
    return max(round(min(image.size) / 360), 1)


def _draw_polylines(
    image: PlanarImage, lines: list[np.ndarray], colour: str, thickness: int, is_closed: bool = True
) -> None:
    for plane, factor, value in zip(image.planes, SUBSAMPLING, image.convert_colour(colour), strict=True):
        fixed_point = [
            np.rint((points / factor - 0.5) * (1 << _FRACTION_BITS)).astype(np.int32) for points in lines
        ]
        plane_thickness = max(thickness // factor, 1)
        cv2.polylines(plane, fixed_point, is_closed, (value,), plane_thickness, cv2.LINE_AA, _FRACTION_BITS)


def _draw_zone(image: PlanarImage, labels: list[np.ndarray], name: str, outline: np.ndarray) -> None:
    # Both comparisons are false for NaN.
    if (outline.max(axis=0) > 0).all() and (outline.min(axis=0) < image.size).all():
        _draw_polylines(image, [outline], ZONE_COLOUR, _get_thickness(image))
        _draw_label(image, labels, name, find_label_vertex(outline), ZONE_COLOUR)


def _draw_mask(image: PlanarImage, mask: Mask, colour: str) -> None:
    region = Region.from_bounds(get_mask_bounds(mask), image)
    assert region
    selection = region.crop_mask(mask)
    values = image.convert_colour(colour)
    for view, factor, value in zip(region.crop_planes(image), SUBSAMPLING, values, strict=True):
        tinted = cv2.convertScaleAbs(view, alpha=1 - MASK_OPACITY, beta=MASK_OPACITY * value)
        cv2.copyTo(tinted, np.ascontiguousarray(selection[::factor, ::factor]), view)
    _draw_polylines(image, find_mask_outlines(mask), colour, max(_get_thickness(image) // 2, 1))


def _draw_label(
    image: PlanarImage,
    labels: list[np.ndarray],
    text: str,
    anchor: np.ndarray,
    colour: str,
    is_centred: bool = False,
) -> None:
    """`anchor` is the label's bottom-left corner, or with `is_centred` its centre.

    It moves above any of the bounds in `labels` that it would overlap, and its own are appended.
    """
    thickness = _get_thickness(image)
    font = cv2.FONT_HERSHEY_SIMPLEX, 0.2 + 0.2 * thickness
    (width, height), _ = cv2.getTextSize(text, *font, 1)
    margin = 2 + thickness
    corner = anchor + is_centred * np.array([-width / 2 - margin, height / 2 + margin])
    left = max(round(corner[0]) - thickness // 2, 0)
    top = max(round(corner[1]) - height - 2 * margin, 0)
    bounds = np.array([left, top, left + width + 2 * margin, top + height + 2 * margin])
    for other in sorted(labels, key=lambda other: -other[1]):
        if (bounds[:2] < other[2:]).all() and (other[:2] < bounds[2:]).all():
            bounds[1::2] -= min(bounds[3] - other[1] + 2, bounds[1])
    labels.append(bounds)
    if region := Region.from_bounds(bounds, image):
        for view, value in zip(region.crop_planes(image), image.convert_colour(colour), strict=True):
            view[:] = value
        origin = left + margin, int(bounds[1]) + margin + height - 1
        luma = image.convert_colour(_TEXT_COLOUR)[:1]
        cv2.putText(image.planes[0], text, origin, *font, luma, 1, cv2.LINE_AA)
