"""The tool that picks the targets of an angle or a distance."""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

from PySide6.QtCore import Qt

from ...analysis.calibration import Point
from ...formats.overlay import MEASURE_COLOUR
from .editor import DELETE_KEYS, Editor
from .scene_painter import ScenePainter


class TargetDisc(NamedTuple):
    """The circle around a target's box, in scene pixels."""

    centre: Point
    radius: float


class MeasureEditor(Editor):
    def __init__(
        self,
        target_count: int,
        get_discs: Callable[[], Mapping[int, TargetDisc]],
        add_measure: Callable[[list[int]], object],
    ) -> None:
        """`get_discs` returns the visible targets by id, and `add_measure` takes `target_count` ids."""
        super().__init__()
        self._target_count = target_count
        self._get_discs = get_discs
        self._add_measure = add_measure
        self._target_ids: list[int] = []

    def reset(self) -> None:
        super().reset()
        self._target_ids = []

    def get_cursor(self) -> Qt.CursorShape:
        is_over_target = self._find_target_id() is not None
        return Qt.CursorShape.PointingHandCursor if is_over_target else Qt.CursorShape.ArrowCursor

    def handle_release(self, start: Point) -> None:
        target_id = self._find_target_id()
        if target_id is not None and target_id not in self._target_ids:
            self._target_ids.append(target_id)
        if len(target_ids := self._target_ids) == self._target_count:
            self.reset()
            self._add_measure(target_ids)

    def handle_key(self, key: int) -> None:
        if key in DELETE_KEYS:
            del self._target_ids[-1:]

    def paint(self, painter: ScenePainter) -> None:
        discs = self._get_discs()
        if centres := [discs[target_id].centre for target_id in self._target_ids if target_id in discs]:
            painter.draw_polyline([*centres, self.pointer.position], MEASURE_COLOUR)
            painter.draw_handles(centres, MEASURE_COLOUR)

    def _find_target_id(self) -> int | None:
        position, tolerance = self.pointer
        hits = [
            (distance, target_id)
            for target_id, (centre, radius) in self._get_discs().items()
            if (distance := math.dist(position, centre)) <= radius + tolerance
        ]
        return min(hits)[1] if hits else None
