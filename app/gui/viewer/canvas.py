"""The widget that displays the frame, with its overlays and mouse gestures."""

from collections.abc import Mapping

from PySide6.QtCore import QEvent, QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QResizeEvent

from ...model.scene import FrameMapping
from .. import theme
from ..commands.calibration import CalibrationCommands
from ..commands.targets import TargetCommands
from ..hints import format_position, get_instruction
from ..state import AppState, Tool, get_frame_mapping
from .editor import Editor
from .gestures import Gesture, create_gesture
from .image_view import ImageView
from .overlays import Overlays
from .point_cache import PointCache
from .run_totals import RunTotalsUpdater


class Canvas(ImageView):
    pointer_moved = Signal(str)
    """The coordinates under the pointer, as text."""

    def __init__(
        self,
        state: AppState,
        calibration_commands: CalibrationCommands,
        targets: TargetCommands,
        editors: Mapping[Tool, Editor],
    ) -> None:
        """A tool that has none of the `editors` starts a `Gesture` on each press."""
        super().__init__()
        self.totals_updater = RunTotalsUpdater(state)
        self._state = state
        self._calibration_commands = calibration_commands
        self._targets = targets
        self._gesture: Gesture | None = None
        self._resume_direction = 0
        self._followed_key: tuple[int, int | None] | None = None
        self._hover_position: QPointF | None = None
        self._points = PointCache()
        state.tool_changed.connect(lambda: self.set_editor(editors.get(state.tool)))
        state.session_replaced.connect(self._reset)
        state.options_changed.connect(lambda: self.viewport.set_mirrored(state.is_mirrored))
        for signal in (state.frame_changed, state.selection_changed):
            signal.connect(self._follow_target)
        # Qt merges the update requests of one poll into one paint event.
        for signal in (
            state.rows_changed,
            state.settings_changed,
            state.history_changed,
            state.playback_changed,
            state.snapshot_changed,
            state.progress_changed,
            state.options_changed,
            self.totals_updater.updated,
        ):
            signal.connect(self.update)
        for signal in (state.frame_changed, state.settings_changed):
            signal.connect(self._report_pointer)

    @property
    def has_gesture(self) -> bool:
        return self._gesture is not None

    def get_mapping(self) -> FrameMapping:
        return get_frame_mapping(self._state.session) if self._state.session else FrameMapping()

    def zoom(self, factor: float) -> None:
        """Zoom around the selected target if it is visible, else around the widget's centre."""
        centre = self._get_selected_centre()
        view = QRectF(self.rect())
        self.viewport.zoom(factor, centre if centre is not None and view.contains(centre) else view.center())
        self.update()

    def zoom_to_actual_size(self) -> None:
        self.zoom(1 / (self.viewport.scale * self.devicePixelRatioF()))

    def cancel_gesture(self) -> None:
        self._gesture = None
        if self._resume_direction and self._state.session:
            self._state.session.play(self._resume_direction)
        self._resume_direction = 0
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        session = self._state.session
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.get_colours().stage))
            if session and session.displayed_frame:
                self._paint_frame(painter, session.displayed_frame)
                preferences, totals = self._state.preferences, self.totals_updater.totals
                overlays = Overlays(painter, self.viewport, session, preferences, self._points, totals)
                overlays.paint(self._gesture, self.editor, get_instruction(self._state))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._update_viewport_sizes()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        session = self._state.session
        if session is None or session.displayed_frame is None:
            return
        super().mousePressEvent(event)
        if self.editor or event.button() != Qt.MouseButton.LeftButton:
            return
        self._gesture = self._create_gesture(event)
        # A clip pauses during a gesture. A live source does not, so the box applies to the frame at release.
        if not session.is_live:
            self._resume_direction = session.direction
            session.pause()
        if self._gesture.target:
            session.select_target(self._gesture.target)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._state.session is None:
            return
        super().mouseMoveEvent(event)
        if self._pan_position is None and self._gesture:
            self._update_gesture(self._gesture, event)
        elif self._pan_position is None and self.editor is None:
            self.setCursor(self._create_gesture(event).cursor)
        self._hover_position = event.position()
        self._report_pointer()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        if event.button() == Qt.MouseButton.LeftButton and (gesture := self._gesture):
            self._update_gesture(gesture, event)
            gesture.finish()
            self.cancel_gesture()

    def leaveEvent(self, event: QEvent) -> None:
        self._hover_position = None
        self._report_pointer()

    def _report_pointer(self) -> None:
        session, position = self._state.session, self._hover_position
        text = ""
        if session and position is not None and self.viewport.image_rect.contains(position):
            point = self.viewport.to_image(position)
            text = format_position(session, (point.x(), point.y()))
        self.pointer_moved.emit(text)

    def _create_gesture(self, event: QMouseEvent) -> Gesture:
        adds_target = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
        return create_gesture(
            event.position(),
            adds_target,
            self._state,
            self.viewport,
            self._calibration_commands,
            self._targets,
        )

    def _update_gesture(self, gesture: Gesture, event: QMouseEvent) -> None:
        gesture.end = self.viewport.to_image(event.position())
        gesture.has_moved |= self._is_drag(event)
        self.update()

    def _get_selected_centre(self) -> QPointF | None:
        session = self._state.session
        target = self._state.selected_target
        result = target.track.get_result(session.frame_index) if session and target else None
        return self.viewport.to_widget(*result.box.centre) if result and result.box.w > 0 else None

    def _follow_target(self) -> None:
        """When zoomed in, keep the selected target in view from frame to frame."""
        session = self._state.session
        cache_key = (session.frame_index, session.selected_target_id) if session else None
        if cache_key != self._followed_key and self._gesture is None and self._pan_position is None:
            centre = self._get_selected_centre()
            view = QRectF(self.rect())
            if centre is not None and not view.contains(centre):
                self.viewport.pan(view.center() - centre)
        self._followed_key = cache_key
        self.update()

    def _reset(self) -> None:
        self._gesture = None
        self._resume_direction = 0
        self._cached_image = None
        self._points = PointCache()
        self._update_viewport_sizes()
        self.fit()

    def _update_viewport_sizes(self) -> None:
        if session := self._state.session:
            video = session.document.video
            self.viewport.set_sizes(QSizeF(video.width, video.height), QSizeF(self.size()))
