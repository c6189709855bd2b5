"""Connects each tool's editor to the commands on the open document."""

import math
from functools import partial

from ...analysis.zones import ZoneShape
from ...model.track import has_box
from ..commands.calibration import CalibrationCommands
from ..commands.measures import MeasureCommands
from ..commands.zones import ZoneCommands
from ..state import MEASURE_TOOLS, AppState, Tool, get_frame_mapping
from .editor import Editor
from .measure_editor import MeasureEditor, TargetDisc
from .plane_editor import PlaneEditor
from .zone_editors import DragZoneEditor, PolygonEditor, ZoneEditor


def create_editors(
    state: AppState, calibration: CalibrationCommands, measures: MeasureCommands, zones: ZoneCommands
) -> dict[Tool, Editor]:
    editors: dict[Tool, Editor] = {
        Tool.PLANE: PlaneEditor(state.get_calibration, calibration.add_plane, calibration.move_plane),
        Tool.RECTANGLE_ZONE: DragZoneEditor(ZoneShape.RECTANGLE, zones.add_zone),
        Tool.CIRCLE_ZONE: DragZoneEditor(ZoneShape.CIRCLE, zones.add_zone),
        Tool.POLYGON_ZONE: PolygonEditor(zones.add_zone),
        Tool.EDIT_ZONES: ZoneEditor(zones),
    }
    for tool, (kind, target_count) in MEASURE_TOOLS.items():
        editors[tool] = MeasureEditor(
            target_count, partial(_get_target_discs, state), partial(measures.add_measure, kind)
        )
    return editors


def _get_target_discs(state: AppState) -> dict[int, TargetDisc]:
    session = state.session
    assert session
    mapping = get_frame_mapping(session)
    discs = {}
    for target in session.document.targets:
        if has_box(target.track.rows[session.frame_index]):
            box = target.track.get_box(session.frame_index)
            centre, corner = mapping.map_to_scene([box.centre, (box.x, box.y)]).tolist()
            discs[target.id] = TargetDisc(centre, math.dist(centre, corner))
    return discs
