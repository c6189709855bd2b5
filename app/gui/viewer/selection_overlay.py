"""A layer over the canvas that shows a proposed mask, and takes the clicks and keys that change it."""

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QVBoxLayout, QWidget

from ....trackers import Click, Mask
from ...analysis.outlines import find_mask_outlines
from .canvas import Canvas
from .overlay_painter import OverlayPainter

PROPOSAL_COLOUR = "#ff3df2"
"""Rare in footage, and no target's or state's."""
PROPOSAL_OPACITY = 0.4
CLICK_RADIUS_PX = 7


class SelectionOverlay(QWidget):
    """The canvas still receives the wheel and the other buttons, so zooming and panning work."""

    clicked = Signal(QPointF)
    """In image coordinates."""
    accepted = Signal()
    click_undone = Signal()

    def __init__(self, canvas: Canvas) -> None:
        super().__init__(canvas)
        self._viewport = canvas.viewport
        self._image: QImage | None = None
        self._mask: Mask | None = None
        self._clicks: tuple[Click, ...] = ()
        self._instruction = ""
        self._signals_by_key = {
            Qt.Key.Key_Return: self.accepted,
            Qt.Key.Key_Enter: self.accepted,
            Qt.Key.Key_Backspace: self.click_undone,
        }
        layout = QVBoxLayout(canvas)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Object selection")
        self.hide()

    def set_content(
        self, image: QImage | None, mask: Mask | None, clicks: tuple[Click, ...], instruction: str
    ) -> None:
        """An `image` covers the canvas's frame, which may have advanced since the first click."""
        self._image = image
        self._mask = mask
        self._clicks = clicks
        self._instruction = instruction
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        viewport = self._viewport
        with QPainter(self) as painter:
            painter.setRenderHints(
                QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
            )
            overlay_painter = OverlayPainter(painter, QRectF(self.rect()))
            if self._image:
                viewport.draw_image(painter, viewport.image_rect, self._image)
            if self._mask:
                outlines = map(viewport.to_widget_points, find_mask_outlines(self._mask))
                polygons = [
                    QPolygonF([QPointF(*point) for point in outline.tolist()]) for outline in outlines
                ]
                overlay_painter.draw_polygons(polygons, PROPOSAL_COLOUR, PROPOSAL_OPACITY)
                overlay_painter.draw_outline(viewport.to_widget_rect(self._mask.box), PROPOSAL_COLOUR, 1.5)
            for click in self._clicks:
                _draw_click(painter, viewport.to_widget(click.x, click.y), click.is_inside)
            overlay_painter.draw_instruction(self._instruction)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        event.setAccepted(event.button() == Qt.MouseButton.LeftButton)
        if event.isAccepted() and self._viewport.image_rect.contains(event.position()):
            self.clicked.emit(self._viewport.to_image(event.position()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if signal := self._signals_by_key.get(Qt.Key(event.key())):
            signal.emit()
        else:
            event.ignore()

    def event(self, event: QEvent) -> bool:
        # Otherwise Backspace would clear the selected target's frames.
        is_override = event.type() == QEvent.Type.ShortcutOverride
        if is_override and isinstance(event, QKeyEvent) and event.key() in self._signals_by_key:
            event.accept()
            return True
        return super().event(event)


def _draw_click(painter: QPainter, centre: QPointF, is_inside: bool) -> None:
    painter.setPen(QPen(QColor("white"), 1.5))
    painter.setBrush(QColor(PROPOSAL_COLOUR if is_inside else "black"))
    painter.drawEllipse(centre, CLICK_RADIUS_PX, CLICK_RADIUS_PX)
    for offset in (QPointF(4, 0), QPointF(0, 4))[: 1 + is_inside]:
        painter.drawLine(centre - offset, centre + offset)
