"""The centre of the window: the canvas, the playback controls and the timeline."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QScrollArea, QSplitter, QVBoxLayout, QWidget

from .viewer.timeline import LANE_HEIGHT_PX, RULER_HEIGHT_PX
from .widgets import set_style_role

TIMELINE_HEIGHT_PX = RULER_HEIGHT_PX + 3 * LANE_HEIGHT_PX + 6
UNLIMITED_HEIGHT_PX = 2**24 - 1
"""Qt's QWIDGETSIZE_MAX."""


class ViewerColumn(QSplitter):
    """The timeline scrolls in an area that only the user resizes, so a new lane never moves the image."""

    def __init__(self, canvas: QWidget, controls: list[QWidget], timeline: QWidget) -> None:
        super().__init__(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=3)
        self._canvas = canvas
        self._controls = set_style_role(QWidget(), "surface")
        row = QHBoxLayout(self._controls)
        row.setContentsMargins(0, 0, 0, 0)
        for index, widget in enumerate(controls):
            row.addWidget(widget, int(index == 0))
        top = QWidget()
        column = QVBoxLayout(top)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(canvas, 1)
        column.addWidget(self._controls)
        lanes = set_style_role(QScrollArea(widgetResizable=True), "surface")
        lanes.setWidget(timeline)
        lanes.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        lanes.setMinimumHeight(TIMELINE_HEIGHT_PX)
        self.addWidget(top)
        self.addWidget(lanes)
        self.setStretchFactor(0, 1)
        self.setSizes([1, TIMELINE_HEIGHT_PX])

    def set_canvas_visible(self, is_visible: bool) -> None:
        """Without the canvas, the column takes only the height of the controls and the timeline."""
        height = self._controls.height() + self.handleWidth() + self.sizes()[1]
        self._canvas.setVisible(is_visible)
        self.setMaximumHeight(UNLIMITED_HEIGHT_PX if is_visible else height)
