"""The base of the tools that edit shapes in the scene. They know no session, and report by callbacks."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import Qt

from ...analysis.calibration import Calibration, Point
from ...analysis.zones import Zone
from .scene_painter import ScenePainter

DELETE_KEYS = Qt.Key.Key_Delete, Qt.Key.Key_Backspace
ENTER_KEYS = Qt.Key.Key_Return, Qt.Key.Key_Enter


class Pointer(NamedTuple):
    """In scene pixels."""

    position: Point
    tolerance: float
    """The maximum distance to a handle."""

    def find_handle(self, handles: Sequence[Point]) -> int | None:
        """Return the index of the nearest of `handles` within `tolerance`."""
        distances = [math.dist(self.position, handle) for handle in handles]
        nearest = min(distances, default=math.inf)
        return distances.index(nearest) if nearest <= self.tolerance else None


class Editor:
    """An `ImageView` sets `pointer`, then calls the method for the event. An edit is reported once."""

    def __init__(self) -> None:
        self.pointer = Pointer((0.0, 0.0), 0.0)
        self.drag_start: Point | None = None
        """Where the button was pressed, while it is held."""
        self.has_moved = False
        """Whether the pointer went far enough from `drag_start` for a drag rather than a click."""

    def reset(self) -> None:
        """Discard the edit in progress."""
        self.drag_start = None

    def get_cursor(self) -> Qt.CursorShape:
        return Qt.CursorShape.CrossCursor

    def preview_zones(self, zones: Sequence[Zone]) -> Sequence[Zone]:
        """Return `zones` with the edit in progress."""
        return zones

    def preview_calibration(self, calibration: Calibration | None) -> Calibration | None:
        """Return `calibration` with the edit in progress."""
        return calibration

    def handle_press(self) -> None: ...

    def handle_drag(self, start: Point) -> None: ...

    def handle_release(self, start: Point) -> None: ...

    def handle_double_click(self) -> bool:
        """Return False to have it handled as a press."""
        return False

    def handle_key(self, key: int) -> None:
        """`key` is in DELETE_KEYS or ENTER_KEYS."""

    def paint(self, painter: ScenePainter) -> None: ...


class PointsEditor(Editor):
    """Collects points. Delete and Backspace remove the last one."""

    def __init__(self) -> None:
        super().__init__()
        self.points: list[Point] = []

    def reset(self) -> None:
        super().reset()
        self.points = []

    def handle_key(self, key: int) -> None:
        if key in DELETE_KEYS:
            del self.points[-1:]

    def paint_points(self, painter: ScenePainter, colour: str) -> None:
        if self.points:
            painter.draw_polyline([*self.points, self.pointer.position], colour)
            painter.draw_handles(self.points, colour)
