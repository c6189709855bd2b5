"""The timeline: a ruler, and for each target a lane with its states and keyframes."""

import math
from time import perf_counter

import numpy as np
from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt, QTimer
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QPixmap, QWheelEvent
from PySide6.QtWidgets import QWidget

from ...model.camera import CameraMotion
from ...session.session import Session
from .. import theme
from ..state import AppState
from ..widgets import shrink_font
from .lanes import LanePainter

RULER_HEIGHT_PX = 22
LANE_HEIGHT_PX = 18
MAX_LANES_HEIGHT_PX = 126
NAME_WIDTH_PX = 96
MARGIN_PX = 12
REDRAW_INTERVAL_S = 0.15
MIN_VISIBLE_FRAMES = 10
LIVE_VISIBLE_FRAMES = 900


class Timeline(QWidget):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state = state
        self._zoom_range: range | None = None
        self._mark_anchor: int | None = None
        self._lanes = LanePainter()
        self._background = QPixmap()
        self._drawn_key: tuple = ()
        self._drawn_rows = (0, 0)
        self._drawn_at = 0.0
        self._redraw_timer = QTimer(self, singleShot=True, interval=round(1000 * REDRAW_INTERVAL_S))
        self._redraw_timer.timeout.connect(self.update)
        self.setFixedHeight(RULER_HEIGHT_PX + LANE_HEIGHT_PX + 6)
        self.setAccessibleName("Timeline")
        self.setToolTip("Drag to scrub, Shift+drag to mark frames, and turn the wheel to zoom")
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        state.session_replaced.connect(self._reset)
        for signal in (
            state.frame_changed,
            state.rows_changed,
            state.settings_changed,
            state.selection_changed,
            state.options_changed,
        ):
            signal.connect(self._refresh)

    @property
    def frames(self) -> range:
        """The visible frames."""
        session = self._state.session
        if session is None:
            return range(1)
        if session.is_live:
            return range(
                max(session.document.frame_count - LIVE_VISIBLE_FRAMES, 0),
                max(session.document.frame_count, LIVE_VISIBLE_FRAMES),
            )
        return self._zoom_range or range(session.document.frame_count)

    def get_frame_x(self, frame: float) -> float:
        """Return the left edge of the cell of `frame`, in widget coordinates."""
        return NAME_WIDTH_PX + (frame - self.frames.start) * self._lane_width / len(self.frames)

    def paintEvent(self, event: QPaintEvent) -> None:
        session = self._state.session
        colours = theme.get_colours()
        with QPainter(self) as painter:
            if session is None:
                painter.fillRect(self.rect(), QColor(colours.panel))
                return
            self._update_background(session)
            painter.drawPixmap(0, 0, self._background)
            painter.setClipRect(QRectF(NAME_WIDTH_PX - 6, 0, self.width(), self.height()))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if span := session.marked_range:
                marked = QRectF(
                    QPointF(self.get_frame_x(span.start), 1),
                    QPointF(self.get_frame_x(span.stop), self.height() - 1),
                )
                painter.setPen(colours.accent)
                painter.setBrush(theme.with_opacity(colours.accent, 0.25))
                painter.drawRect(marked)
            x = self.get_frame_x(session.position + 0.5)
            painter.setPen(QPen(QColor(colours.text), 1.5))
            painter.setBrush(QColor(colours.text))
            painter.drawLine(QLineF(x, RULER_HEIGHT_PX - 4, x, self.height() - 3))
            painter.drawPolygon(
                [
                    QPointF(x - 4, RULER_HEIGHT_PX - 8),
                    QPointF(x + 4, RULER_HEIGHT_PX - 8),
                    QPointF(x, RULER_HEIGHT_PX - 3),
                ]
            )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        session = self._state.session
        if session is None:
            return
        targets = session.document.targets
        lane = math.floor((event.position().y() - RULER_HEIGHT_PX) / _get_lane_height(len(targets)))
        if 0 <= lane < len(targets):
            session.select_target(targets[lane])
        if event.button() == Qt.MouseButton.LeftButton and event.position().x() >= NAME_WIDTH_PX - 6:
            is_marking = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            self._mark_anchor = self._get_frame_at(event.position().x()) if is_marking else None
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        session = self._state.clip_session
        if session and event.buttons() & Qt.MouseButton.LeftButton:
            frame = self._get_frame_at(event.position().x())
            if self._mark_anchor is not None:
                session.marked_range = range(min(frame, self._mark_anchor), max(frame, self._mark_anchor) + 1)
            session.seek(frame - frame % session.document.settings.frame_step)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self._state.clip_session:
            frames = self.frames
            fraction = min(max((event.position().x() - NAME_WIDTH_PX) / self._lane_width, 0), 1)
            count = max(round(len(frames) * 2 ** (-event.angleDelta().y() / 240)), MIN_VISIBLE_FRAMES)
            start = frames.start + fraction * (len(frames) - count) - event.angleDelta().x() * count / 1200
            self._set_visible_range(round(start), count)

    def changeEvent(self, event: QEvent) -> None:
        self._drawn_key = ()

    @property
    def _lane_width(self) -> int:
        return max(self.width() - NAME_WIDTH_PX - MARGIN_PX, 1)

    def _get_frame_at(self, x: float) -> int:
        frames = self.frames
        return frames[
            min(max(math.floor((x - NAME_WIDTH_PX) * len(frames) / self._lane_width), 0), len(frames) - 1)
        ]

    def _set_visible_range(self, start: int, count: int) -> None:
        assert self._state.session
        total = self._state.session.document.frame_count
        start = min(max(start, 0), total - count)
        self._zoom_range = range(start, start + count) if count < total else None
        self.update()

    def _reset(self) -> None:
        self._zoom_range = None
        self._drawn_key = ()
        self._lanes = LanePainter()

    def _refresh(self) -> None:
        if session := self._state.session:
            count = max(len(session.document.targets), 1)
            self.setFixedHeight(RULER_HEIGHT_PX + math.ceil(count * _get_lane_height(count)) + 6)
            if self._zoom_range and session.position not in self._zoom_range:
                self._set_visible_range(session.position - len(self._zoom_range) // 2, len(self._zoom_range))
            self.update()

    def _update_background(self, session: Session) -> None:
        """Redraw the ruler and the lanes if they have changed; throttled if only rows changed."""
        cache_key = (
            self.size(),
            self.devicePixelRatioF(),
            self._zoom_range,
            session.selected_target_id,
            session.document.settings,
        )
        rows = session.document.revision, session.document.frame_count
        if cache_key == self._drawn_key and rows == self._drawn_rows:
            return
        if cache_key == self._drawn_key and perf_counter() - self._drawn_at < REDRAW_INTERVAL_S:
            self._redraw_timer.start()
            return
        self._drawn_key = cache_key
        self._drawn_rows = rows
        self._drawn_at = perf_counter()
        self._background = QPixmap(self.size() * self.devicePixelRatioF())
        self._background.setDevicePixelRatio(self.devicePixelRatioF())
        self._background.fill(QColor(theme.get_colours().panel))
        with QPainter(self._background) as painter:
            painter.setFont(shrink_font(self.font()))
            self._paint_ruler(painter)
            self._paint_lanes(painter, session)
            if camera_motion := session.document.settings.camera_motion:
                self._paint_camera_failures(painter, camera_motion)

    def _paint_camera_failures(self, painter: QPainter, camera_motion: CameraMotion) -> None:
        """Mark on the ruler each run of frames that have no camera transform."""
        frames = np.arange(self.frames.start, self.frames.stop)
        has_failed = np.isnan(camera_motion.get_transforms(frames)[:, 0, 0])
        edges = frames[0] + np.flatnonzero(np.diff(has_failed, prepend=False, append=False))
        colour = QColor(theme.get_colours().lost)
        for start, stop in edges.reshape(-1, 2).tolist():
            left = self.get_frame_x(start)
            painter.fillRect(
                QRectF(left, RULER_HEIGHT_PX - 6, max(self.get_frame_x(stop) - left, 2), 5), colour
            )
        if len(edges):
            painter.setPen(colour)
            painter.drawText(10, RULER_HEIGHT_PX - 6, "Camera failed")

    def _paint_ruler(self, painter: QPainter) -> None:
        frames = self.frames
        colours = theme.get_colours()
        min_step = 70 * len(frames) / self._lane_width
        round_steps = np.array([1, 2, 5, 10]) * 10 ** max(math.floor(math.log10(min_step)), 0)
        step = int(round_steps[round_steps >= min_step][0])
        for frame in range(-(-frames.start // step) * step, frames.stop, step):
            x = round(self.get_frame_x(frame + 0.5))
            painter.setPen(colours.faint)
            painter.drawLine(x, 5, x, RULER_HEIGHT_PX - 3)
            if x + 4 + painter.fontMetrics().horizontalAdvance(str(frame)) < self.width():
                painter.setPen(colours.muted)
                painter.drawText(x + 4, RULER_HEIGHT_PX - 8, str(frame))

    def _paint_lanes(self, painter: QPainter, session: Session) -> None:
        targets = session.document.targets
        colours = theme.get_colours()
        height = _get_lane_height(len(targets))
        if not targets:
            painter.fillRect(
                QRectF(NAME_WIDTH_PX, RULER_HEIGHT_PX + 2, self._lane_width, height - 4),
                QColor(colours.field),
            )
        for index, target in enumerate(targets):
            row = QRectF(0, RULER_HEIGHT_PX + index * height, self.width(), height)
            is_selected = target.id == session.selected_target_id
            if is_selected and len(targets) > 1:
                painter.fillRect(row, QColor(colours.selection))
            if height >= painter.fontMetrics().ascent():
                painter.setPen(colours.text if is_selected else colours.muted)
                name = painter.fontMetrics().elidedText(
                    target.name, Qt.TextElideMode.ElideRight, NAME_WIDTH_PX - 20
                )
                painter.drawText(row.adjusted(10, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, name)
            gap = height / 9
            self._lanes.paint(
                painter, target, self.frames, row.adjusted(NAME_WIDTH_PX, gap, -MARGIN_PX, -gap)
            )


def _get_lane_height(count: int) -> float:
    return min(LANE_HEIGHT_PX, MAX_LANES_HEIGHT_PX / max(count, 1))
