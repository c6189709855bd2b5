"""Commands on zones."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ...analysis.calibration import Point
from ...analysis.zones import Zone
from ...model import measurement_edits
from ...naming import make_unique_name
from .. import measure_dialogs
from ..state import Tool
from .actions import Actions, Section
from .base import Commands


class ZoneCommands(Commands):
    """The `ZoneStore` of the open document."""

    def _add_actions(self, actions: Actions) -> None:
        add_tool = partial(actions.add_tool, Section.MEASURE_ZONES)
        actions.add_rectangle = add_tool("Add &Rectangular Zone", Tool.RECTANGLE_ZONE)
        actions.add_circle = add_tool("Add C&ircular Zone", Tool.CIRCLE_ZONE)
        actions.add_polygon = add_tool("Add Pol&ygonal Zone", Tool.POLYGON_ZONE)
        actions.edit_zones = add_tool("Edit &Zones", Tool.EDIT_ZONES, "Z")
        add_action = partial(actions.add_action, Section.MEASURE_ZONES, is_enabled=self.get_selected_zone)
        state = self._state
        actions.rename_zone = add_action("Rename Zone…", lambda: self.rename_zone(state.selected_zone_name))
        actions.delete_zone = add_action("Delete Zone", lambda: self.remove_zone(state.selected_zone_name))

    def get_zones(self) -> Sequence[Zone]:
        return self._state.session.document.settings.zones if self._state.session else ()

    def get_selected_zone(self) -> Zone | None:
        return self._find_zone(self._state.selected_zone_name)

    def select_zone(self, name: str | None) -> None:
        self._state.select_zone(name)

    def replace_zone(self, zone: Zone) -> None:
        with self._bridge.edit_session() as session:
            session.edit(measurement_edits.replace_zone, zone.name, zone)

    def rename_zone(self, name: str | None) -> None:
        other_names = [zone.name for zone in self.get_zones() if zone.name != name]
        with self._bridge.edit_session() as session:
            zone = self._find_zone(name)
            if zone and (new_name := measure_dialogs.ask_zone_name(self._parent, zone.name, other_names)):
                session.edit(measurement_edits.replace_zone, zone.name, replace(zone, name=new_name))
                self.select_zone(new_name)

    def remove_zone(self, name: str | None) -> None:
        with self._bridge.edit_session() as session:
            if zone := self._find_zone(name):
                session.edit(measurement_edits.remove_zone, zone.name)

    def _find_zone(self, name: str | None) -> Zone | None:
        return next((zone for zone in self.get_zones() if zone.name == name), None)

    def add_zone(self, points: tuple[Point, ...], radius: float | None) -> bool:
        """Ask for the name. Return False if the shape is invalid."""
        names = [zone.name for zone in self.get_zones()]
        zone = None
        with self._bridge.edit_session() as session:
            zone = Zone(make_unique_name("Zone 1", names, "Zone {number}"), points, radius)
            if name := measure_dialogs.ask_zone_name(self._parent, zone.name, names):
                session.edit(measurement_edits.add_zone, replace(zone, name=name))
                self.select_zone(name)
        return zone is not None
