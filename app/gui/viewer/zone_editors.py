"""The tools that draw, move and reshape zones."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Protocol

import cv2
import numpy as np
from PySide6.QtCore import Qt

from ...analysis.calibration import Point
from ...analysis.zones import Zone, ZoneShape
from ...formats.overlay import ZONE_COLOUR
from ...model.scene import to_point_tuple
from .editor import DELETE_KEYS, ENTER_KEYS, Editor, PointsEditor
from .scene_painter import ScenePainter

MIN_POLYGON_VERTICES = 3
AddZone = Callable[[tuple[Point, ...], float | None], bool]
"""Takes the `points` and `radius` of a new `Zone`, and returns False if they are invalid."""


class ZoneStore(Protocol):
    def get_zones(self) -> Sequence[Zone]: ...

    def get_selected_zone(self) -> Zone | None: ...

    def select_zone(self, name: str | None) -> None: ...

    def replace_zone(self, zone: Zone) -> None:
        """Replace the zone that has the same name."""

    def rename_zone(self, name: str) -> None:
        """Ask for the new name."""

    def remove_zone(self, name: str) -> None: ...


class DragZoneEditor(Editor):
    """Draws a rectangle between opposite corners, or a circle from its centre."""

    def __init__(self, shape: ZoneShape, add_zone: AddZone) -> None:
        super().__init__()
        self._shape = shape
        self._add_zone = add_zone

    def handle_release(self, start: Point) -> None:
        if zone := self._create_zone(start):
            self._add_zone(zone.points, zone.radius)

    def paint(self, painter: ScenePainter) -> None:
        if self.drag_start and (zone := self._create_zone(self.drag_start)):
            painter.fill_zone(zone)

    def _create_zone(self, start: Point) -> Zone | None:
        """Return None for a click, or for a rectangle without an area."""
        end = self.pointer.position
        if self.has_moved:
            with suppress(ValueError):
                if self._shape is ZoneShape.CIRCLE:
                    return Zone(self._shape, (start,), math.dist(start, end))
                return Zone(self._shape, (start, end))
        return None


class PolygonEditor(PointsEditor):
    """Enter, or a click on the first or the last vertex, closes the polygon."""

    def __init__(self, add_zone: AddZone) -> None:
        super().__init__()
        self._add_zone = add_zone

    def handle_release(self, start: Point) -> None:
        if self.pointer.find_handle(self.points[:1] + self.points[-1:]) is None:
            self.points.append(self.pointer.position)
        else:
            self._close_polygon()

    def handle_key(self, key: int) -> None:
        super().handle_key(key)
        if key in ENTER_KEYS:
            self._close_polygon()

    def paint(self, painter: ScenePainter) -> None:
        self.paint_points(painter, ZONE_COLOUR)

    def _close_polygon(self) -> None:
        """Invalid vertices are kept, so that they can be corrected."""
        if len(self.points) >= MIN_POLYGON_VERTICES and self._add_zone(tuple(self.points), None):
            self.reset()


class ZoneEditor(Editor):
    """Selects, moves, reshapes, renames and deletes zones. A drag stops at the last valid shape."""

    def __init__(self, store: ZoneStore) -> None:
        super().__init__()
        self._store = store
        self._original: Zone | None = None
        self._draft: Zone | None = None
        self._handle_index: int | None = None

    def reset(self) -> None:
        super().reset()
        self._original = self._draft = None

    def get_cursor(self) -> Qt.CursorShape:
        if self._find_handle() is not None:
            return Qt.CursorShape.CrossCursor
        return Qt.CursorShape.SizeAllCursor if self._find_zone() else Qt.CursorShape.ArrowCursor

    def preview_zones(self, zones: Sequence[Zone]) -> Sequence[Zone]:
        return [self._draft if self._draft and zone == self._original else zone for zone in zones]

    def handle_press(self) -> None:
        self._handle_index = self._find_handle()
        self._original = self._find_zone() if self._handle_index is None else self._store.get_selected_zone()
        self._store.select_zone(self._original.name if self._original else None)

    def handle_drag(self, start: Point) -> None:
        if zone := self._original:
            with suppress(ValueError):
                if self._handle_index is None:
                    points = np.add(zone.points, np.subtract(self.pointer.position, start))
                    self._draft = replace(zone, points=to_point_tuple(points))
                else:
                    self._draft = _move_handle(zone, self._handle_index, self.pointer.position)

    def handle_release(self, start: Point) -> None:
        draft = self._draft
        self.reset()
        if draft:
            self._store.replace_zone(draft)

    def handle_double_click(self) -> bool:
        """On a polygon's vertex, delete it. Elsewhere in the selected zone, rename the zone."""
        zone = self._store.get_selected_zone()
        if zone is None:
            return False
        index = self.pointer.find_handle(zone.points) if zone.shape is ZoneShape.POLYGON else None
        if index is None:
            self._store.rename_zone(zone.name)
        elif len(zone.points) > MIN_POLYGON_VERTICES:
            with suppress(ValueError):  # The remaining sides would cross.
                self._store.replace_zone(replace(zone, points=zone.points[:index] + zone.points[index + 1 :]))
        return True

    def handle_key(self, key: int) -> None:
        if zone := self._store.get_selected_zone():
            (self._store.remove_zone if key in DELETE_KEYS else self._store.rename_zone)(zone.name)

    def paint(self, painter: ScenePainter) -> None:
        if zone := self._draft or self._store.get_selected_zone():
            handles = _list_handles(zone)
            vertex_count = len(zone.points) if zone.shape is ZoneShape.POLYGON else len(handles)
            painter.fill_zone(zone)
            painter.draw_handles(handles[:vertex_count], ZONE_COLOUR)
            painter.draw_handles(handles[vertex_count:], ZONE_COLOUR, 4)

    def _find_handle(self) -> int | None:
        zone = self._store.get_selected_zone()
        return self.pointer.find_handle(_list_handles(zone)) if zone else None

    def _find_zone(self) -> Zone | None:
        """Return the smallest zone under the pointer, so that one inside another can be selected."""
        position, tolerance = self.pointer
        zones = (
            zone
            for zone in self._store.get_zones()
            if cv2.pointPolygonTest(zone.outline.astype(np.float32), position, True) >= -tolerance
        )
        return min(zones, key=lambda zone: zone.area, default=None)


def _list_handles(zone: Zone) -> tuple[Point, ...]:
    """Return four points on a circle, a rectangle's corners, or a polygon's vertices and then midpoints."""
    outline = zone.outline
    if zone.shape is ZoneShape.POLYGON:
        return to_point_tuple(np.vstack([outline, (outline + np.roll(outline, -1, axis=0)) / 2]))
    return to_point_tuple(outline[:: len(outline) // 4])


def _move_handle(zone: Zone, index: int, position: Point) -> Zone:
    """`index` is into `_list_handles`. A moved midpoint becomes a vertex."""
    if zone.shape is ZoneShape.CIRCLE:
        return replace(zone, radius=math.dist(zone.points[0], position))
    if zone.shape is ZoneShape.RECTANGLE:
        return replace(zone, points=(_list_handles(zone)[index - 2], position))
    points = list(zone.points)
    if index < len(points):
        points[index] = position
    else:
        points.insert(index - len(points) + 1, position)
    return replace(zone, points=tuple(points))
