"""Commands for real units."""

import math
from dataclasses import replace
from functools import partial

from ...analysis.calibration import PIXEL_UNIT, Calibration, Point
from ...analysis.plane import Plane, check_corners
from ...model import edits
from ...model.measure_shapes import format_length
from ...model.scene_edits import PIXEL_CALIBRATION, replace_plane, set_calibration
from .. import dialogs, measure_dialogs
from ..state import Tool, get_frame_mapping
from .actions import Actions, Section
from .base import Commands


class CalibrationCommands(Commands):
    def _add_actions(self, actions: Actions) -> None:
        state = self._state
        add_tool = partial(actions.add_tool, Section.MEASURE_CALIBRATION)
        actions.calibrate = add_tool("&Calibrate", Tool.RULER, "C", icon="ruler")
        actions.calibrate_plane = add_tool("Calibrate a P&lane", Tool.PLANE, "Shift+P")
        actions.set_origin = add_tool("Set &Origin", Tool.ORIGIN, "Shift+C", icon="origin")
        actions.set_measured_point = add_tool("Move Measured &Point", Tool.POINT, "P", icon="point")
        add_action = partial(actions.add_action, Section.MEASURE_CALIBRATION)
        actions.resize_plane = add_action("Set Plane Size…", self._resize_plane, is_enabled=state.get_plane)
        actions.remove_calibration = add_action(
            "Remove Calibration", self.remove_calibration, is_enabled=state.get_calibration
        )

    def calibrate(self, start: Point, end: Point) -> None:
        """The ends are on the displayed frame. With a plane, the line is only measured, as a check."""
        with self._bridge.edit_session() as session:
            start, end = get_frame_mapping(session).get_scene_points([start, end])
            previous = session.document.settings.calibration
            if previous and previous.plane:
                length = math.dist(*previous.plane.transform_points([start, end]))
                if math.isnan(length):
                    raise ValueError("the line reaches beyond the plane's horizon")
                text = f"the line is {format_length(length, previous.unit)} long in the plane"
                self._notifications.show_message(text)
                return
            answer = dialogs.ask_ruler_length(self._parent, math.dist(start, end), self._suggest_unit())
            self._state.set_tool(Tool.ORIGIN if answer and previous is None else Tool.BOX)
            if answer:
                origin = previous.origin if previous else (0, session.document.video.height)
                calibration = Calibration.from_line(start, end, *answer, origin)
                session.edit(set_calibration, "Calibrate", calibration, (start, end))

    def set_origin(self, point: Point) -> None:
        """`point` is on the displayed frame."""
        with self._bridge.edit_session() as session:
            settings = session.document.settings
            (origin,) = get_frame_mapping(session).get_scene_points([point])
            calibration = replace(settings.calibration or PIXEL_CALIBRATION, origin=origin)
            session.edit(set_calibration, "Set Origin", calibration, settings.ruler)
        self._state.set_tool(Tool.BOX)

    def remove_calibration(self) -> None:
        with self._bridge.edit_session() as session:
            session.edit(set_calibration, "Remove Calibration", None)

    def set_measured_point(self, point: Point) -> None:
        with self._bridge.edit_session() as session:
            target = session.selected_target
            if target is None:
                raise ValueError("the measured point is relative to the box: draw a box first")
            session.edit(edits.set_measured_point, target, session.frame_index, point)
        self._state.set_tool(Tool.BOX)

    def _suggest_unit(self) -> str:
        calibration = self._state.get_calibration()
        return calibration.unit if calibration and calibration.unit != PIXEL_UNIT else dialogs.UNITS[0]

    def _ask_plane_size(self) -> tuple[tuple[float, float], str] | None:
        plane = self._state.get_plane()
        return measure_dialogs.ask_plane_size(
            self._parent, plane.size if plane else None, self._suggest_unit()
        )

    def add_plane(self, corners: tuple[Point, ...]) -> bool:
        """Ask for the size. Return False if `corners`, in scene pixels, are invalid."""
        is_valid = False
        with self._bridge.edit_session() as session:
            check_corners(corners)
            is_valid = True
            if answer := self._ask_plane_size():
                size, unit = answer
                calibration = Calibration.from_plane(Plane(corners, size), unit)
                session.edit(set_calibration, "Calibrate Plane", calibration)
                self._state.preferences.plane_grid = True
        return is_valid

    def move_plane(self, calibration: Calibration) -> None:
        with self._bridge.edit_session() as session:
            session.edit(set_calibration, "Move Plane Corner", calibration)

    def _resize_plane(self) -> None:
        with self._bridge.edit_session() as session:
            calibration = session.document.settings.calibration
            if calibration and calibration.plane and (answer := self._ask_plane_size()):
                size, unit = answer
                resized = replace_plane(calibration, replace(calibration.plane, size=size), unit)
                session.edit(set_calibration, "Set Plane Size", resized)
