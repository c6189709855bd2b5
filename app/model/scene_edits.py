"""Changes to the calibration, and moving shapes into scene coordinates."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ..analysis.calibration import PIXEL_UNIT, Calibration, Point
from ..analysis.plane import Plane
from ..analysis.zones import Zone
from .camera import CAMERA_COLUMN, CameraMotion
from .document import ProjectSettings
from .history import History
from .measurement_edits import set_camera_motion
from .scene import FrameMapping

Points = tuple[Point, ...]
PIXEL_CALIBRATION = Calibration(1.0, PIXEL_UNIT)


def set_calibration(
    history: History, label: str, calibration: Calibration | None, ruler: tuple[Point, Point] | None = None
) -> None:
    """If the unit changes, the immobility threshold is converted to the same speed in the image."""
    settings = history.document.settings
    old, new = settings.calibration or PIXEL_CALIBRATION, calibration or PIXEL_CALIBRATION
    threshold = settings.immobility_threshold
    if threshold is not None and old.unit != new.unit:
        threshold *= new.units_per_pixel / old.units_per_pixel
    changed = replace(settings, calibration=calibration, ruler=ruler, immobility_threshold=threshold)
    if changed != settings:
        history.begin(label)
        history.set_settings(changed)


def replace_plane(calibration: Calibration, plane: Plane, unit: str) -> Calibration:
    """An origin on the first corner moves with that corner. Any other keeps its pixel."""
    assert calibration.plane
    is_on_corner = calibration.origin == calibration.plane.corners[0]
    return Calibration.from_plane(plane, unit, None if is_on_corner else calibration.origin)


def list_shape_points(settings: ProjectSettings) -> list[Points]:
    """Return the points of each zone, and of the ruler, the origin and the plane."""
    shapes = [zone.points for zone in settings.zones]
    if settings.ruler:
        shapes.append(settings.ruler)
    if calibration := settings.calibration:
        shapes.append((calibration.origin,))
        if calibration.plane:
            shapes.append(calibration.plane.corners)
    return shapes


def compensate_camera_motion(
    history: History, camera_motion: CameraMotion, frames_by_points: Mapping[Points, int]
) -> None:
    """Set `camera_motion`, and convert each shape from the frame that it was drawn on to scene pixels.

    The keys of `frames_by_points` are from `list_shape_points`. Other shapes are in scene pixels already,
    and a shape from a frame without a transform keeps its coordinates.
    """

    def get_mapping(points: Points) -> FrameMapping:
        frame = frames_by_points.get(points, 0)
        transform = camera_motion.get_transform(frame)
        is_unchanged = transform is None or np.array_equal(transform, np.eye(3))
        return FrameMapping(None if is_unchanged else camera_motion, frame)

    def map_points(points: Points) -> Points:
        return get_mapping(points).get_scene_points(points)

    settings = history.document.settings
    zones = tuple(_map_zone(zone, get_mapping(zone.points)) for zone in settings.zones)
    calibration, ruler = settings.calibration, settings.ruler
    if calibration and (plane := calibration.plane):
        origin = None if calibration.origin == plane.corners[0] else map_points((calibration.origin,))[0]
        plane = replace(plane, corners=map_points(plane.corners))
        calibration = Calibration.from_plane(plane, calibration.unit, origin)
    elif calibration:
        scale = calibration.units_per_pixel
        if ruler:
            start, end = map_points(ruler)
            scale *= math.dist(*ruler) / math.dist(start, end)
            ruler = start, end
        calibration = Calibration(scale, calibration.unit, map_points((calibration.origin,))[0])
    set_camera_motion(history, camera_motion)
    history.amend_settings(
        replace(history.document.settings, zones=zones, calibration=calibration, ruler=ruler)
    )


def refine_camera_motion(history: History, camera_motion: CameraMotion) -> None:
    """Replace the estimate as a part of the latest undo step."""
    settings = history.document.settings
    columns = {**settings.frame_columns, CAMERA_COLUMN: camera_motion.column}
    history.set_settings(replace(settings, frame_columns=columns))


def _map_zone(zone: Zone, mapping: FrameMapping) -> Zone:
    """A rectangle becomes a polygon, since its sides need not stay parallel to the axes."""
    if mapping.camera_motion is None:
        return zone
    outline = mapping.get_scene_points(zone.outline)
    if zone.radius is None:
        return Zone(zone.name, outline)
    (centre,) = mapping.get_scene_points(zone.points)
    return Zone(zone.name, (centre,), float(np.linalg.norm(np.subtract(outline, centre), axis=1).mean()))
