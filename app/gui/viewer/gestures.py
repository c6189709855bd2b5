"""Mouse gestures on the canvas. A gesture changes the document once, when it ends."""

from abc import ABC, abstractmethod

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt

from ....trackers import Box, State, is_point_tracker
from ....trackers.geometry import MIN_INITIAL_BOX_SIZE
from ...model.target import Target
from ...session.session import Session
from ..commands.calibration import CalibrationCommands
from ..commands.targets import TargetCommands
from ..state import AppState, Tool
from .image_view import HANDLE_RADIUS_PX
from .viewport import Viewport

POINT_BOX_SIZE_PX = 15

Handle = tuple[int, int]
"""The edges that it moves: -1 for the left or top, 1 for the right or bottom, 0 for neither."""
HANDLES = ((-1, -1), (1, -1), (1, 1), (-1, 1), (0, -1), (1, 0), (0, 1), (-1, 0))


def get_handle_points(rect: QRectF) -> dict[Handle, QPointF]:
    """A small box has only corner handles, so that its interior can be dragged."""
    handles = HANDLES if min(rect.width(), rect.height()) > 5 * HANDLE_RADIUS_PX else HANDLES[:4]
    return {h: rect.center() + QPointF(h[0] * rect.width() / 2, h[1] * rect.height() / 2) for h in handles}


class Gesture(ABC):
    """Points are in image coordinates."""

    cursor = Qt.CursorShape.CrossCursor
    target: Target | None = None

    def __init__(self, start: QPointF) -> None:
        self.start = self.end = start
        self.has_moved = False
        """Whether the pointer went far enough for this to be a drag rather than a click."""

    def get_box(self) -> Box | None:
        return None

    def get_line(self) -> QLineF | None:
        return None

    @abstractmethod
    def finish(self) -> None: ...


class DrawBoxGesture(Gesture):
    def __init__(
        self, start: QPointF, state: AppState, targets: TargetCommands, target: Target | None, bounds: QRectF
    ) -> None:
        super().__init__(start)
        self.target = target
        self._state = state
        self._targets = targets
        self._bounds = bounds

    def get_box(self) -> Box | None:
        if self.has_moved:
            rect = QRectF(self.start, self.end).normalized() & self._bounds
            return Box(rect.x(), rect.y(), rect.width(), rect.height())
        tracker = self.target.tracker if self.target else self._state.tracker
        if is_point_tracker(tracker.name) and self._bounds.contains(self.start):
            return Box.from_centre(self.start.x(), self.start.y(), POINT_BOX_SIZE_PX, POINT_BOX_SIZE_PX)
        return None

    def finish(self) -> None:
        # A click or an accidental drag is ignored without an error.
        box = self.get_box()
        if box and min(box.w, box.h) >= MIN_INITIAL_BOX_SIZE:
            self._targets.set_box(self.target, box)


class AdjustBoxGesture(Gesture):
    """Moves a box, or resizes it by a handle."""

    def __init__(
        self,
        start: QPointF,
        targets: TargetCommands,
        target: Target,
        box: Box,
        handle: Handle | None,
        x_sign: int,
    ) -> None:
        """`handle` is as displayed, and `x_sign` is -1 if the view is mirrored."""
        super().__init__(start)
        self.target = target
        self._targets = targets
        self._box = box
        self._handle = handle and (x_sign * handle[0], handle[1])
        self.cursor = _get_cursor(handle)

    def get_box(self) -> Box:
        box = self._box
        delta = self.end - self.start
        if self._handle is None:
            return box.translate_by(delta.x(), delta.y())
        x, w = _resize_interval(box.x, box.w, self._handle[0], delta.x())
        y, h = _resize_interval(box.y, box.h, self._handle[1], delta.y())
        return Box(x, y, w, h)

    def finish(self) -> None:
        if self.has_moved:
            self._targets.set_box(self.target, self.get_box())


class CalibrationGesture(Gesture):
    """Draws the ruler, or sets the origin or the measured point."""

    def __init__(self, start: QPointF, state: AppState, calibration_commands: CalibrationCommands) -> None:
        super().__init__(start)
        self._tool = state.tool
        self._calibration_commands = calibration_commands

    def get_line(self) -> QLineF | None:
        return QLineF(self.start, self.end) if self._tool is Tool.RULER else None

    def finish(self) -> None:
        start = (self.start.x(), self.start.y())
        end = (self.end.x(), self.end.y())
        if self._tool is Tool.ORIGIN:
            self._calibration_commands.set_origin(end)
        elif self._tool is Tool.POINT:
            self._calibration_commands.set_measured_point(end)
        elif self.has_moved:
            self._calibration_commands.calibrate(start, end)


def create_gesture(
    position: QPointF,
    adds_target: bool,
    state: AppState,
    viewport: Viewport,
    calibration_commands: CalibrationCommands,
    targets: TargetCommands,
) -> Gesture:
    """Return the gesture that a press at `position`, in widget coordinates, would start."""
    session = state.session
    start = viewport.to_image(position)
    assert session
    if state.tool not in (Tool.BOX, Tool.NEW_TARGET):
        return CalibrationGesture(start, state, calibration_commands)
    selected = None if adds_target else state.edited_target
    if selected and (hit := _hit_test(session, selected, position, viewport)):
        return AdjustBoxGesture(start, targets, *hit, viewport.x_sign)
    video = session.document.video
    return DrawBoxGesture(start, state, targets, selected, QRectF(0, 0, video.width, video.height))


def _hit_test(
    session: Session, selected: Target, position: QPointF, viewport: Viewport
) -> tuple[Target, Box, Handle | None] | None:
    for target in sorted(session.document.targets, key=lambda target: target.id != selected.id):
        result = target.track.get_result(session.frame_index)
        if result is None or result.box.w <= 0 or (session.is_live and result.state is State.LOST):
            continue
        rect = viewport.to_widget_rect(result.box)
        inset = min(HANDLE_RADIUS_PX, rect.width() / 4, rect.height() / 4)
        if target.id == selected.id and not rect.adjusted(inset, inset, -inset, -inset).contains(position):
            distances = {
                handle: QLineF(position, point).length() for handle, point in get_handle_points(rect).items()
            }
            nearest = min(distances, key=distances.__getitem__)
            if distances[nearest] <= HANDLE_RADIUS_PX:
                return target, result.box, nearest
        if rect.adjusted(-2, -2, 2, 2).contains(position):
            return target, result.box, None
    return None


def _resize_interval(start: float, length: float, edge: int, delta: float) -> tuple[float, float]:
    new_length = max(length + edge * delta, MIN_INITIAL_BOX_SIZE)
    return start + length - new_length if edge < 0 else start, new_length


def _get_cursor(handle: Handle | None) -> Qt.CursorShape:
    if handle is None:
        return Qt.CursorShape.SizeAllCursor
    if 0 in handle:
        return Qt.CursorShape.SizeHorCursor if handle[0] else Qt.CursorShape.SizeVerCursor
    return Qt.CursorShape.SizeFDiagCursor if handle[0] == handle[1] else Qt.CursorShape.SizeBDiagCursor
