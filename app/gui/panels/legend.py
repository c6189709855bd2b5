"""A plot's legend, above it, where it hides no data."""

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from .. import theme

MAX_LINES = 3
PEN_STYLES = {"solid": Qt.PenStyle.SolidLine, "dashed": Qt.PenStyle.DashLine, "dotted": Qt.PenStyle.DotLine}


class Legend(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.entries: list[tuple[str, str]] = []
        self.hide()

    def show_entries(self, entries: list[tuple[str, str]]) -> None:
        """Each entry is a name and a colour."""
        if entries != self.entries:
            self.entries = entries
            self.setVisible(bool(entries))
            self._update_height()
            self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._update_height()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setPen(theme.get_colours().text)
            for (name, colour), rect in zip(self.entries, self._compute_entry_rects(), strict=True):
                painter.fillRect(rect.x(), rect.center().y(), 10, 3, QColor(colour))
                painter.drawText(rect.adjusted(14, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, name)

    def _update_height(self) -> None:
        bottom = max((rect.bottom() + 1 for rect in self._compute_entry_rects()), default=0)
        self.setFixedHeight(min(bottom, MAX_LINES * self.fontMetrics().height()))

    def _compute_entry_rects(self) -> list[QRect]:
        metrics = self.fontMetrics()
        rects = []
        left = 0
        top = 0
        for name, _ in self.entries:
            width = metrics.horizontalAdvance(name) + 16
            if left and left + width > self.width():
                left = 0
                top = top + metrics.height()
            rects.append(QRect(left, top, width, metrics.height()))
            left += width + 10
        return rects
