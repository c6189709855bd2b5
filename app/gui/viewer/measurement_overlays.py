"""The zones, calibration, angles, distances and occupancy map that are drawn over the frame."""

import numpy as np
from PySide6.QtCore import QPointF

from ...model.measure_shapes import MeasureShape, create_measure_shape
from ...model.scene_edits import PIXEL_CALIBRATION
from ...session.session import Session
from .. import theme
from ..preferences import Preferences
from ..state import get_frame_mapping
from .editor import Editor
from .point_cache import PointCache
from .run_totals import RunTotals
from .scene_painter import ScenePainter
from .viewport import Viewport

ARC_RADIUS_PX = 34
"""In widget coordinates."""


def draw_scene(
    painter: ScenePainter,
    session: Session,
    preferences: Preferences,
    totals: RunTotals,
    editor: Editor | None,
) -> None:
    """Draw what lies under the targets, with any edit in progress in `editor`."""
    settings = session.document.settings
    corner = painter.visible_rect.topLeft()
    if not get_frame_mapping(session).is_registered:
        colour = theme.get_colours().lost
        painter.overlay_painter.draw_outline(painter.visible_rect.adjusted(2, 2, -2, -2), colour, 3)
        text = "Camera motion unknown: no positions"
        painter.overlay_painter.draw_label(text, colour, corner + QPointF(8, 28))
        return
    if preferences.occupancy and (occupancy := totals.occupancy):
        painter.draw_image(occupancy.image, occupancy.cell_size)
        painter.overlay_painter.draw_label(occupancy.caption, "white", corner + QPointF(8, 28))
    calibration = editor.preview_calibration(settings.calibration) if editor else settings.calibration
    if calibration:
        if calibration.plane and preferences.plane_grid:
            painter.draw_grid(calibration.plane, calibration.unit)
        painter.draw_axes(calibration)
        if settings.ruler:
            painter.draw_ruler(settings.ruler, calibration)
    painter.draw_zones(editor.preview_zones(settings.zones) if editor else settings.zones)


def list_measure_shapes(
    viewport: Viewport, session: Session, points: PointCache, totals: RunTotals
) -> list[MeasureShape]:
    """Return the angles and distances that have a value on the displayed frame."""
    shapes = []
    settings = session.document.settings
    frames = np.array([session.frame_index])
    for measure in settings.measures:
        targets = filter(None, map(session.document.get_target, measure.targets))
        shape = create_measure_shape(
            measure.kind,
            np.vstack([points.locate_points(t, frames, is_playing=bool(session.direction)) for t in targets]),
            get_frame_mapping(session),
            settings.calibration or PIXEL_CALIBRATION,
            ARC_RADIUS_PX / viewport.scale,
            totals.series_by_measure.get(measure),
        )
        if shape:
            shapes.append(shape)
    return shapes
