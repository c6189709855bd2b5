"""Edits to the zones and the calibration that the current video uses."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from PySide6.QtWidgets import QWidget

from ...analysis.calibration import Calibration, Point
from ...analysis.plane import Plane, check_corners
from ...analysis.zones import Zone
from ...formats.overlay import MEASURE_COLOUR
from ...jobs.batch.scene import Scene
from ...naming import make_unique_name
from .. import dialogs, measure_dialogs
from ..viewer.editor import Editor
from ..viewer.scene_painter import ScenePainter
from .setup_store import SetupStore


class RulerEditor(Editor):
    def __init__(self, set_scale: Callable[[Point, Point], object]) -> None:
        super().__init__()
        self._set_scale = set_scale

    def handle_release(self, start: Point) -> None:
        if self.has_moved:
            self._set_scale(start, self.pointer.position)

    def paint(self, painter: ScenePainter) -> None:
        if self.drag_start:
            painter.draw_polyline([self.drag_start, self.pointer.position], MEASURE_COLOUR)


class SceneCommands:
    """A `ZoneStore`."""

    def __init__(self, store: SetupStore, parent: QWidget) -> None:
        """`parent` is that of the dialogs."""
        self._store = store
        self._parent = parent
        self._selected_zone_name: str | None = None

    @property
    def scene(self) -> Scene:
        return self._store.setup.get_scene(self._store.video)

    def set_adjusted(self, is_adjusted: bool) -> None:
        """Give the current video a copy of the shared scene, or return it to the shared one."""
        self._set_video_scene(self.scene if is_adjusted else None)

    def get_previous_scene(self) -> Scene | None:
        """Return the scene of the nearest earlier video that has its own."""
        return next((video.scene for video in self._store.previous_videos if video.scene), None)

    def copy_previous_scene(self) -> None:
        if scene := self.get_previous_scene():
            self._set_video_scene(scene)

    def get_zones(self) -> Sequence[Zone]:
        return self.scene.zones

    def get_selected_zone(self) -> Zone | None:
        return next((zone for zone in self.get_zones() if zone.name == self._selected_zone_name), None)

    def select_zone(self, name: str | None) -> None:
        self._selected_zone_name = name
        self._store.changed.emit()

    def add_zone(self, points: tuple[Point, ...], radius: float | None) -> bool:
        names = [zone.name for zone in self.get_zones()]
        try:
            zone = Zone(make_unique_name("Zone 1", names, "Zone {number}"), points, radius)
        except ValueError as error:
            self._store.report_error(error)
            return False
        if name := measure_dialogs.ask_zone_name(self._parent, zone.name, names):
            self._selected_zone_name = name
            self._change_scene(zones=(*self.get_zones(), replace(zone, name=name)))
        return True

    def replace_zone(self, zone: Zone) -> None:
        zones = (zone if other.name == zone.name else other for other in self.get_zones())
        self._change_scene(zones=tuple(zones))

    def rename_zone(self, name: str) -> None:
        other_names = [zone.name for zone in self.get_zones() if zone.name != name]
        if new_name := measure_dialogs.ask_zone_name(self._parent, name, other_names):
            self._selected_zone_name = new_name
            zones = (replace(zone, name=new_name) if zone.name == name else zone for zone in self.get_zones())
            self._change_scene(zones=tuple(zones))

    def remove_zone(self, name: str) -> None:
        self._change_scene(zones=tuple(zone for zone in self.get_zones() if zone.name != name))

    def get_plane_calibration(self) -> Calibration | None:
        scene = self.scene
        return Calibration.from_plane(scene.plane, scene.unit) if scene.plane else None

    def set_scale(self, start: Point, end: Point) -> None:
        if answer := dialogs.ask_ruler_length(self._parent, math.dist(start, end), self.scene.unit):
            try:
                scale = Calibration.from_line(start, end, *answer, origin=(0, 0))
            except ValueError as error:
                self._store.report_error(error)
            else:
                self._change_scene(units_per_pixel=scale.units_per_pixel, unit=scale.unit, plane=None)

    def add_plane(self, corners: tuple[Point, ...]) -> bool:
        try:
            check_corners(corners)
        except ValueError as error:
            self._store.report_error(error)
            return False
        scene = self.scene
        size = scene.plane.size if scene.plane else None
        if answer := measure_dialogs.ask_plane_size(self._parent, size, scene.unit):
            size, unit = answer
            self._change_scene(plane=Plane(corners, size), unit=unit, units_per_pixel=None, origin=None)
        return True

    def move_plane(self, calibration: Calibration) -> None:
        self._change_scene(plane=calibration.plane)

    def remove_calibration(self) -> None:
        self._change_scene(plane=None, units_per_pixel=None, origin=None)

    def _set_video_scene(self, scene: Scene | None) -> None:
        store = self._store
        store.edit_setup(store.setup.replace_video(replace(store.video, scene=scene)))

    def _change_scene(self, **fields: Any) -> None:
        store = self._store
        try:
            scene = replace(self.scene, **fields)
        except ValueError as error:
            store.report_error(error)
        else:
            store.edit_setup(store.setup.replace_scene(store.video, scene))
