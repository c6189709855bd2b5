"""Commands that add angles and distances."""

from functools import partial

from ...analysis.measures import MeasureKind
from ...model import measurement_edits
from ..state import Tool
from .actions import Actions, Section
from .base import Commands


class MeasureCommands(Commands):
    def _add_actions(self, actions: Actions) -> None:
        add_tool = partial(actions.add_tool, Section.MEASURE_ANGLES)
        actions.add_angle = add_tool("Add &Angle", Tool.ANGLE, "G")
        actions.add_vertical_angle = add_tool("Add Angle to the &Vertical", Tool.VERTICAL_ANGLE, "Shift+G")
        actions.add_distance = add_tool("Add &Distance", Tool.DISTANCE, "Shift+L")

    def add_measure(self, kind: MeasureKind, target_ids: list[int]) -> None:
        with self._bridge.edit_session() as session:
            targets = [target for target in map(session.document.get_target, target_ids) if target]
            if len(targets) < len(target_ids):
                raise ValueError(f"a target of this {kind} has been deleted")
            session.edit(measurement_edits.add_measure, kind, targets)
        self._state.set_tool(Tool.BOX)
