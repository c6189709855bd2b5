"""Lines, outlines and labels that are legible on any background, in widget coordinates."""

from bisect import insort
from collections.abc import Iterable
from itertools import pairwise

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen, QPolygonF

from ...formats.overlay import MEASURE_COLOUR
from .. import theme

_LABEL_PADDING_PX = 12
_DARK_COLOUR = "#101216"


class OverlayPainter:
    def __init__(self, painter: QPainter, bounds: QRectF) -> None:
        """Labels stay inside `bounds`."""
        self._painter = painter
        self._bounds = bounds
        self._labels: list[QRectF] = []
        """Sorted from the lowest to the highest."""

    def draw_instruction(self, text: str) -> None:
        painter = self._painter
        window = self._painter.window()
        width = painter.fontMetrics().horizontalAdvance(text) + 36
        height = painter.fontMetrics().height() + 18
        rect = QRectF((window.width() - width) / 2, window.height() - height - 18, width, height)
        painter.setPen(QPen(theme.with_opacity("white", 0.25), 1))
        painter.setBrush(theme.with_opacity(_DARK_COLOUR, 0.85))
        painter.drawRoundedRect(rect, height / 2, height / 2)
        painter.setPen("white")
        painter.drawText(rect, Qt.AlignmentFlag.AlignCenter, text)

    def draw_ruler(self, line: QLineF, text: str) -> None:
        if line.length() > 0:
            normal = QPointF(line.dy(), -line.dx()) * (6 / line.length())
            self.draw_lines(
                [line, *(QLineF(end - normal, end + normal) for end in (line.p1(), line.p2()))],
                MEASURE_COLOUR,
            )
            if self._bounds.contains(line.center()):
                self.draw_label(text, MEASURE_COLOUR, line.center() + QPointF(8, -6))

    def draw_cross(self, centre: QPointF, colour: str) -> None:
        self.draw_lines(
            [QLineF(centre - offset, centre + offset) for offset in (QPointF(6, 0), QPointF(0, 6))], colour
        )

    def draw_handles(self, centres: Iterable[QPointF], colour: str, size: float = 6) -> None:
        self._painter.setPen(QPen(QColor(colour), 1.5))
        self._painter.setBrush(QColor("white"))
        for centre in centres:
            self._painter.drawRect(QRectF(centre.x() - size / 2, centre.y() - size / 2, size, size))
        self._painter.setBrush(Qt.BrushStyle.NoBrush)

    def draw_polyline(self, vertices: list[QPointF], colour: str) -> None:
        self.draw_lines([QLineF(*ends) for ends in pairwise(vertices)], colour)

    def draw_lines(self, lines: list[QLineF], colour: str, width: float = 1.5) -> None:
        if not lines:
            return
        for pen in (QPen(theme.with_opacity("black", 0.45), width + 2), QPen(QColor(colour), width)):
            self._painter.setPen(pen)
            self._painter.drawLines(lines)

    def draw_outline(
        self, rect: QRectF, colour: str, width: float, style: Qt.PenStyle = Qt.PenStyle.SolidLine
    ) -> None:
        for pen in (QPen(theme.with_opacity("black", 0.3), width + 2), QPen(QColor(colour), width, style)):
            pen.setJoinStyle(Qt.PenJoinStyle.MiterJoin)
            self._painter.setPen(pen)
            self._painter.drawRect(rect)

    def draw_polygons(self, polygons: list[QPolygonF], colour: str, fill_opacity: float) -> None:
        """Fill and outline `polygons`. A polygon inside another is a hole."""
        path = QPainterPath()
        for polygon in polygons:
            path.addPolygon(polygon)
            path.closeSubpath()
        self._painter.fillPath(path, theme.with_opacity(colour, fill_opacity))
        # Qt strokes long paths much faster with a width of 1.
        self._painter.strokePath(path, QPen(QColor(colour), 1))

    def draw_centred_label(self, text: str, colour: str, centre: QPointF) -> None:
        if self._bounds.contains(centre):
            metrics = self._painter.fontMetrics()
            offset = QPointF(-metrics.horizontalAdvance(text) - _LABEL_PADDING_PX, metrics.height()) / 2
            self.draw_label(text, colour, centre + offset)

    def draw_label(self, text: str, colour: str, bottom_left: QPointF) -> None:
        """Draw a label inside the bounds, above any earlier label that it would overlap."""
        painter = self._painter
        metrics = self._painter.fontMetrics()
        bounds = self._bounds
        text = metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, 280)
        width = metrics.horizontalAdvance(text) + _LABEL_PADDING_PX
        height = metrics.height() + 3
        left = max(min(bottom_left.x(), bounds.right() - width), bounds.left())
        rect = QRectF(left, min(bottom_left.y(), bounds.bottom()) - height, width, height)
        for other in self._labels:
            if rect.intersects(other):
                rect.moveBottom(other.top() - 1)
        rect.moveTop(max(rect.top(), bounds.top()))
        insort(self._labels, rect, key=lambda other: -other.top())
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colour))
        painter.drawRoundedRect(rect, 3, 3)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.setPen(_DARK_COLOUR)
        painter.drawText(rect, Qt.AlignmentFlag.AlignCenter, text)
