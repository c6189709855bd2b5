"""The tool that places a plane's four corners, and moves them."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from PySide6.QtCore import Qt

from ...analysis.calibration import Calibration, Point
from ...formats.overlay import MEASURE_COLOUR
from ...model.scene_edits import replace_plane
from .editor import PointsEditor
from .scene_painter import ScenePainter

CORNER_COUNT = 4


class PlaneEditor(PointsEditor):
    """A drag of an existing corner stops at the last valid plane. Clicks elsewhere start a new plane."""

    def __init__(
        self,
        get_calibration: Callable[[], Calibration | None],
        add_plane: Callable[[tuple[Point, ...]], bool],
        move_plane: Callable[[Calibration], object],
    ) -> None:
        """`add_plane` takes the corners, and returns False if they are invalid."""
        super().__init__()
        self._get_calibration = get_calibration
        self._add_plane = add_plane
        self._move_plane = move_plane
        self._corner_index: int | None = None
        self._draft: Calibration | None = None

    def reset(self) -> None:
        super().reset()
        self._corner_index = self._draft = None

    def get_cursor(self) -> Qt.CursorShape:
        return Qt.CursorShape.CrossCursor if self._find_corner() is None else Qt.CursorShape.SizeAllCursor

    def preview_calibration(self, calibration: Calibration | None) -> Calibration | None:
        return None if self.points else self._draft or calibration

    def handle_press(self) -> None:
        self._corner_index = self._find_corner()

    def handle_drag(self, start: Point) -> None:
        calibration = self._get_calibration()
        if self._corner_index is not None and calibration and calibration.plane:
            corners = list(calibration.plane.corners)
            corners[self._corner_index] = self.pointer.position
            with suppress(ValueError):
                plane = replace(calibration.plane, corners=tuple(corners))
                self._draft = replace_plane(calibration, plane, calibration.unit)

    def handle_release(self, start: Point) -> None:
        if draft := self._draft:
            self.reset()
            self._move_plane(draft)
        elif self._corner_index is None and self.pointer.find_handle(self.points) is None:
            self.points.append(self.pointer.position)
            if len(self.points) == CORNER_COUNT:
                # After an error the other corners are kept, so that the last one can be placed again.
                self.points = [] if self._add_plane(tuple(self.points)) else self.points[:-1]

    def paint(self, painter: ScenePainter) -> None:
        self.paint_points(painter, MEASURE_COLOUR)
        for number, corner in enumerate(self.points, 1):
            painter.draw_label(str(number), MEASURE_COLOUR, corner)
        painter.draw_handles(self._get_corners(), MEASURE_COLOUR)

    def _get_corners(self) -> tuple[Point, ...]:
        calibration = self.preview_calibration(self._get_calibration())
        return calibration.plane.corners if calibration and calibration.plane else ()

    def _find_corner(self) -> int | None:
        return self.pointer.find_handle(self._get_corners())
