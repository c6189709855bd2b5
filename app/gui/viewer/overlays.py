"""The masks, boxes, trails, response map and measurements that are drawn over the frame."""

import math
from contextlib import suppress
from itertools import pairwise

import numpy as np
from pyqtgraph.functions import create_qpolygonf, ndarray_from_qpolygonf
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen, QPolygonF

from ....trackers import Box, State
from ...analysis.kinematics import CENTRE, get_box_points
from ...analysis.outlines import find_mask_outlines, get_corners
from ...formats.overlay import MASK_OPACITY, MEASURE_COLOUR
from ...model.scene_edits import PIXEL_CALIBRATION
from ...model.target import Target
from ...model.track import RowSource, has_box
from ...session.events import TrackerSnapshot
from ...session.session import Session
from .. import images, theme
from ..preferences import Preferences
from ..state import get_frame_mapping
from .editor import Editor
from .gestures import Gesture, get_handle_points
from .measurement_overlays import draw_scene, list_measure_shapes
from .point_cache import PointCache
from .run_totals import RunTotals
from .scene_painter import ScenePainter
from .viewport import Viewport

MAX_TRAIL_POINTS = 300
MAX_SNAPSHOT_LAG = 3
"""While playing, a replayed tracker may be this many steps behind the displayed frame and still be drawn."""


class Overlays:
    """Paints one frame's overlays."""

    def __init__(
        self,
        painter: QPainter,
        viewport: Viewport,
        session: Session,
        preferences: Preferences,
        points: PointCache,
        totals: RunTotals,
    ) -> None:
        self._painter = painter
        self._viewport = viewport
        self._session = session
        self._preferences = preferences
        self._points = points
        self._totals = totals
        self._mapping = get_frame_mapping(session)
        self._scene_painter = ScenePainter(painter, viewport, self._mapping)
        self._visible_rect = self._scene_painter.visible_rect
        self._overlay_painter = self._scene_painter.overlay_painter
        self._labels: list[tuple[QRectF, str, str]] = []

    def paint(self, gesture: Gesture | None, editor: Editor | None, instruction: str | None) -> None:
        session = self._session
        settings = self._session.document.settings
        snapshot = self._get_snapshot()
        self._painter.setRenderHints(
            QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
        )
        dragged_box = gesture.get_box() if gesture and gesture.has_moved else None
        if snapshot and not dragged_box:
            self._draw_search_region(snapshot)
        draw_scene(self._scene_painter, session, self._preferences, self._totals, editor)
        ground_truth = (
            settings.ground_truth.get_result(session.frame_index) if settings.ground_truth else None
        )
        if ground_truth and ground_truth.state is not State.LOST:
            self._overlay_painter.draw_outline(
                self._viewport.to_widget_rect(ground_truth.box), "white", 1.5, Qt.PenStyle.DashLine
            )
        for target in settings.targets:
            self._draw_mask(target, snapshot)
        for target in settings.targets:
            self._draw_trail(target)
        for target in sorted(settings.targets, key=lambda target: target.id == session.selected_target_id):
            if not (dragged_box and gesture and gesture.target and gesture.target.id == target.id):
                self._draw_target(target, snapshot, has_handles=editor is None)
        measures = list_measure_shapes(self._viewport, session, self._points, self._totals)
        for polyline in (polyline for shape in measures for polyline in shape.polylines):
            self._overlay_painter.draw_polyline(self._to_widget_polygon(polyline).toList(), MEASURE_COLOUR)
        tops = _compute_label_tops([rect for rect, *_ in self._labels])
        for (rect, text, colour), top in zip(reversed(self._labels), reversed(tops), strict=True):
            self._overlay_painter.draw_label(text, colour, QPointF(rect.left() - 1, top - 5))
        for shape in measures:
            centre = self._viewport.to_widget(*shape.label_centre)
            self._overlay_painter.draw_centred_label(shape.text, MEASURE_COLOUR, centre)
        if editor:
            editor.paint(self._scene_painter)
        if gesture:
            self._draw_gesture(gesture, dragged_box)
        elif instruction and not (editor and editor.drag_start):
            self._overlay_painter.draw_instruction(instruction)

    def _get_snapshot(self) -> TrackerSnapshot | None:
        session = self._session
        snapshot = self._session.snapshot
        if snapshot is None:
            return None
        max_lag = MAX_SNAPSHOT_LAG * abs(snapshot.run.step) if session.direction else 0
        return snapshot if abs(snapshot.frame_index - session.frame_index) <= max_lag else None

    def _draw_search_region(self, snapshot: TrackerSnapshot) -> None:
        search_region = self._viewport.to_widget_rect(snapshot.inspection.search_area)
        painter = self._painter
        painter.save()
        painter.setClipRect(self._visible_rect)
        if self._preferences.heat_map and snapshot.inspection.response is not None:
            self._viewport.draw_image(
                painter,
                search_region,
                images.to_qimage(images.render_translucent_heat_map(snapshot.inspection.response)),
            )
        if self._preferences.search_area:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
            painter.setPen(QPen(theme.with_opacity("black", 0.3), 1))
            painter.drawRect(search_region)
            painter.setPen(QPen(theme.with_opacity("white", 0.8), 1, Qt.PenStyle.DashLine))
            painter.drawRect(search_region)
        painter.restore()

    def _draw_trail(self, target: Target) -> None:
        frame = self._session.frame_index
        length = self._preferences.trail_frames
        is_backward = self._session.direction < 0
        first = frame if is_backward else max(frame + 1 - length, 0)
        rows = target.track.rows[first : frame + (length if is_backward else 1)]
        visible_indices = np.flatnonzero(has_box(rows))
        if len(visible_indices) < 2:
            return
        frames = first + visible_indices
        points = self._mapping.map_trail(frames, self._locate_points(target, frames))
        has_position = ~np.isnan(points[:, 0])
        points, visible_indices = points[has_position], visible_indices[has_position]
        breaks = (
            np.flatnonzero(
                visible_indices[1:] - visible_indices[:-1] > self._session.document.settings.frame_step
            )
            + 1
        )
        stride = math.ceil(len(frames) / MAX_TRAIL_POINTS)
        pen = QPen(theme.with_opacity(target.colour, 0.9), 2)
        pen.setJoinStyle(Qt.PenJoinStyle.BevelJoin)
        self._painter.setPen(pen)
        for start, stop in pairwise([0, *breaks.tolist(), len(visible_indices)]):
            segment = points[start:stop][::-stride]
            if len(segment) > 1:
                self._painter.drawPolyline(self._to_widget_polygon(segment))

    def _draw_mask(self, target: Target, snapshot: TrackerSnapshot | None) -> None:
        frame = self._session.frame_index
        video = self._session.document.video
        mask = rotated_box = None
        if (
            snapshot
            and (snapshot.target_id, snapshot.frame_index, snapshot.run.anchor) == (target.id, frame, frame)
            and target.track.origin[frame] == RowSource.KEYFRAME
        ):
            # A keyframe has no stored mask until a run starts from it.
            mask, rotated_box = snapshot.result.mask, snapshot.result.rotated_box
        elif target.track.columns:
            rotated_box = target.track.get_rotated_box(frame)
            if self._preferences.masks:
                with suppress(ValueError):  # A corrupt mask must not prevent painting.
                    mask = target.track.get_mask(frame, video.width, video.height)
        if mask and self._preferences.masks:
            outlines = list(map(self._to_widget_polygon, find_mask_outlines(mask)))
            self._overlay_painter.draw_polygons(outlines, target.colour, MASK_OPACITY)
        if rotated_box and self._preferences.rotated_boxes:
            corners = self._to_widget_polygon(get_corners(rotated_box)).toList()
            self._overlay_painter.draw_polyline([*corners, corners[0]], target.colour)

    def _locate_points(self, target: Target, frames: np.ndarray) -> np.ndarray:
        return self._points.locate_points(target, frames, is_playing=bool(self._session.direction))

    def _to_widget_polygon(self, points: np.ndarray) -> QPolygonF:
        polygon = create_qpolygonf(len(points))
        ndarray_from_qpolygonf(polygon)[:] = self._viewport.to_widget_points(points)
        return polygon

    def _draw_target(self, target: Target, snapshot: TrackerSnapshot | None, *, has_handles: bool) -> None:
        session = self._session
        colours = theme.get_colours()
        result = target.track.get_result(session.frame_index)
        if result is None or target.track.origin[session.frame_index] == RowSource.ABSENT:
            return
        rect = self._viewport.to_widget_rect(result.box)
        is_selected = target.id == session.selected_target_id
        if not rect.intersects(self._visible_rect):
            return
        colour = target.colour
        text = target.name
        style = Qt.PenStyle.SolidLine
        if result.state is State.UNCERTAIN:
            colour = colours.uncertain
            text = f"{text} · uncertain"
        elif result.state is State.LOST:
            is_searching = is_selected and snapshot and snapshot.inspection.searching
            colour = colours.lost
            style = Qt.PenStyle.DashLine
            text += " · lost, searching" if is_searching else " · lost"
        elif target.track.origin[session.frame_index] == RowSource.KEYFRAME:
            text = f"◆ {text}"
        self._overlay_painter.draw_outline(rect, colour, 2 if is_selected else 1.5, style)
        if target.point != CENTRE and result.state is not State.LOST:
            (point,) = self._locate_points(target, np.array([session.frame_index]))
            self._overlay_painter.draw_cross(self._viewport.to_widget(*point), colour)
        self._labels.append((rect, text, colour))
        if is_selected and has_handles and not session.direction:
            self._overlay_painter.draw_handles(get_handle_points(rect).values(), colour)

    def _draw_gesture(self, gesture: Gesture, box: Box | None) -> None:
        if box:
            rect = self._viewport.to_widget_rect(box)
            colour = gesture.target.colour if gesture.target else "white"
            self._overlay_painter.draw_outline(rect, colour, 2)
            self._overlay_painter.draw_label(
                f"{box.w:.0f} × {box.h:.0f}", colour, rect.topLeft() + QPointF(-1, -5)
            )
        if (line := gesture.get_line()) and gesture.has_moved:
            start, end = self._mapping.map_to_scene([line.p1().toTuple(), line.p2().toTuple()]).tolist()
            calibration = self._session.document.settings.calibration or PIXEL_CALIBRATION
            self._scene_painter.draw_ruler((start, end), calibration)


def _compute_label_tops(rects: list[QRectF]) -> list[float]:
    """Return for each box the top of all boxes on the same object, as when trackers are compared.

    Two boxes are on the same object if each contains the other's centre.
    """
    boxes = np.array([rect.getRect() for rect in rects]).reshape(-1, 4)
    centres = get_box_points(boxes)
    sizes = boxes[:, 2:]
    is_same_object = (np.abs(centres[:, None] - centres) <= np.minimum(sizes[:, None], sizes) / 2).all(axis=2)
    return np.where(is_same_object, boxes[:, 1], np.inf).min(axis=1, initial=np.inf).tolist()
