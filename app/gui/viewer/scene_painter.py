"""Draws the shapes that are fixed in the scene: zones, the plane's grid, the ruler, axes and heat maps."""

import math
from collections.abc import Iterable
from itertools import batched

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QImage, QPainter, QPolygonF, QTransform

from ...analysis.calibration import Calibration, Point
from ...analysis.plane import Plane
from ...analysis.zones import Zone
from ...formats.overlay import MEASURE_COLOUR, ZONE_COLOUR
from ...model.measure_shapes import format_length
from ...model.scene import FrameMapping, compute_axis_directions, find_label_vertex
from .overlay_painter import OverlayPainter
from .viewport import Viewport

AXIS_LENGTH_PX = 44
GRID_OPACITY = 0.55
SELECTED_ZONE_OPACITY = 0.18


class ScenePainter:
    """Points are in scene pixels. A shape is omitted if any of its points has no position on the frame."""

    def __init__(self, painter: QPainter, viewport: Viewport, mapping: FrameMapping) -> None:
        self.visible_rect = QRectF(painter.window()) & viewport.image_rect
        self.overlay_painter = OverlayPainter(painter, self.visible_rect)
        self._painter = painter
        self._viewport = viewport
        self._mapping = mapping

    def draw_zones(self, zones: Iterable[Zone]) -> None:
        for zone in zones:
            vertices = self._to_widget(outline := zone.outline)
            if QPolygonF(vertices).boundingRect().intersects(self.visible_rect):
                self.overlay_painter.draw_polyline([*vertices, vertices[0]], ZONE_COLOUR)
                corner = self._viewport.to_widget(*find_label_vertex(self._mapping.map_to_frame(outline)))
                self.overlay_painter.draw_label(zone.name, ZONE_COLOUR, corner + QPointF(0, -5))

    def fill_zone(self, zone: Zone) -> None:
        polygon = QPolygonF(self._to_widget(zone.outline))
        self.overlay_painter.draw_polygons([polygon], ZONE_COLOUR, SELECTED_ZONE_OPACITY)

    def draw_polyline(self, points: ArrayLike, colour: str, *, is_closed: bool = False) -> None:
        vertices = self._to_widget(points)
        self.overlay_painter.draw_polyline(vertices + vertices[:1] * is_closed, colour)

    def draw_handles(self, points: ArrayLike, colour: str, size: float = 7) -> None:
        self.overlay_painter.draw_handles(self._to_widget(points), colour, size)

    def draw_label(self, text: str, colour: str, point: Point) -> None:
        for position in self._to_widget([point]):
            if self.visible_rect.contains(position):
                self.overlay_painter.draw_label(text, colour, position + QPointF(8, -6))

    def draw_grid(self, plane: Plane, unit: str) -> None:
        lines, spacing = plane.compute_grid_lines()
        ends = self._to_widget(lines.reshape(-1, 2))
        self._painter.setOpacity(GRID_OPACITY)
        self.overlay_painter.draw_lines(
            [QLineF(*pair) for pair in batched(ends, 2, strict=True)], MEASURE_COLOUR, 1
        )
        self._painter.setOpacity(1)
        self.draw_polyline(plane.corners, MEASURE_COLOUR, is_closed=True)
        text = "{:g} × {:g} {unit}, grid {:g} {unit}".format(*plane.size, spacing, unit=unit)
        self.draw_label(text, MEASURE_COLOUR, plane.corners[2])

    def draw_axes(self, calibration: Calibration) -> None:
        directions = compute_axis_directions(calibration, calibration.origin, self._mapping)
        for origin in self._to_widget([calibration.origin]):
            for name, (x, y) in zip("xy", directions * (self._viewport.x_sign, 1), strict=True):
                direction, normal = QPointF(x, y), QPointF(-y, x)
                tip = origin + direction * AXIS_LENGTH_PX
                arrowhead = [QLineF(tip, tip - direction * 7 + normal * offset) for offset in (-4, 4)]
                self.overlay_painter.draw_lines([QLineF(origin, tip), *arrowhead], MEASURE_COLOUR)
                self._painter.drawText(tip + QPointF(5, -5), name)

    def draw_ruler(self, ends: tuple[Point, Point], calibration: Calibration) -> None:
        if widget_ends := self._to_widget(ends):
            length = math.dist(*calibration.transform_points(np.array(ends)))
            text = "beyond the horizon" if math.isnan(length) else format_length(length, calibration.unit)
            self.overlay_painter.draw_ruler(QLineF(*widget_ends), text)

    def draw_image(self, image: QImage, cell_size: float) -> None:
        """Each pixel of `image` covers `cell_size` scene pixels, from the scene's top-left corner."""
        width, height = image.width(), image.height()
        corners = np.array([(0, 0), (width, 0), (width, height), (0, height)])
        widget_corners = self._to_widget(corners * cell_size)
        transform = QTransform()
        source = QPolygonF([QPointF(*corner) for corner in corners.tolist()])
        if widget_corners and QTransform.quadToQuad(source, QPolygonF(widget_corners), transform):
            self._painter.save()
            self._painter.setTransform(transform, combine=True)
            self._painter.drawImage(0, 0, image)
            self._painter.restore()

    def _to_widget(self, points: ArrayLike) -> list[QPointF]:
        mapped = self._viewport.to_widget_points(self._mapping.map_to_frame(np.reshape(points, (-1, 2))))
        return [] if np.isnan(mapped).any() else [QPointF(x, y) for x, y in mapped.tolist()]
