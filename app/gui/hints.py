"""The texts that describe the running task, the pointer's position and the user's next step."""

import math

from ...trackers import State, is_point_tracker
from ..analysis.calibration import Point
from ..model.track import RowSource, is_outdated
from ..session.session import Session
from ..session.status import Progress
from .state import MEASURE_TOOLS, AppState, Tool, get_frame_mapping

_TOOL_HINTS = {
    Tool.RULER: "Drag along an object of known length. Esc cancels.",
    Tool.ORIGIN: "Click where x and y are zero. Esc leaves the origin where it is.",
    Tool.POINT: "Click the point of the selected target to measure. Esc cancels.",
    Tool.PLANE: "Click a rectangle's corners in order: the origin, along x, then the other two.",
    Tool.ANGLE: "Click three targets: one end, the vertex, then the other end.",
    Tool.VERTICAL_ANGLE: "Click two targets: the moving end, then the pivot.",
    Tool.DISTANCE: "Click two targets.",
    Tool.RECTANGLE_ZONE: "Drag between two opposite corners. Esc cancels.",
    Tool.CIRCLE_ZONE: "Drag from the centre to the border. Esc cancels.",
    Tool.POLYGON_ZONE: "Click each vertex, then the first again. Backspace removes the last.",
    Tool.EDIT_ZONES: "Drag a zone or its handles. Enter renames it. Esc finishes.",
}
_PLANE_HINTS = {
    Tool.PLANE: "Drag the corners until the grid fits. Esc finishes.",
    Tool.RULER: "Drag along a known length to check the plane. Esc finishes.",
}
"""They replace `_TOOL_HINTS` while there is a plane."""


def format_position(session: Session, point: Point) -> str:
    """Return `point` of the displayed frame in calibrated coordinates, or without any in its pixels."""
    calibration = session.document.settings.calibration
    if calibration is None:
        return "x {:.1f}   y {:.1f}".format(*point)
    x, y = calibration.transform_points(get_frame_mapping(session).map_to_scene(point))
    if math.isnan(x):
        return "no position"
    decimal_count = max(math.ceil(-math.log10(calibration.units_per_pixel / 2)), 0)
    return f"x {x:z.{decimal_count}f}   y {y:z.{decimal_count}f} {calibration.unit}"


def get_instruction(state: AppState) -> str | None:
    """Return the text to display on the canvas, if any."""
    session = state.session
    assert session
    if session.status.is_stalled:
        return "No frames are arriving. Waiting…"
    if (
        session.direction
        and session.status.progress
        and not session.snapshot
        and (progress := get_progress(state))
    ):
        return f"{progress.text}…"
    if state.tool is Tool.BOX and not session.direction and session.history.undo_label == "Add Target":
        return "Press Space to track"
    if state.edited_target is None and state.tool in (Tool.BOX, Tool.NEW_TARGET):
        uses_point = is_point_tracker(state.tracker.name)
        return "Click the point to track" if uses_point else "Drag a box around the object to track"
    if state.tool in MEASURE_TOOLS and len(session.document.targets) < (
        count := MEASURE_TOOLS[state.tool][1]
    ):
        return f"This needs {count} targets. Press Esc, then Shift+drag to add one."
    if state.tool in _PLANE_HINTS and state.get_plane():
        return _PLANE_HINTS[state.tool]
    return _TOOL_HINTS.get(state.tool)


def get_hint(state: AppState) -> str:
    session = state.session
    target = state.selected_target
    if session is None:
        return ""
    if target is None or state.tool is not Tool.BOX:
        return "The wheel zooms, and dragging with the right button pans."
    add_target_hint = "Shift+drag adds another target."
    if session.is_live:
        return f"Drag a new box to start {target.name} again. {add_target_hint}"
    if session.direction:
        return "Space pauses."
    if marked_range := session.marked_range:
        frames = f"Frames {marked_range[0]} to {marked_range[-1]}"
        return f"{frames}: A marks {target.name} absent, L interpolates, Esc unmarks."
    result = target.track.get_result(session.frame_index)
    if result is None or target.track.origin[session.frame_index] == RowSource.ABSENT:
        return f"{target.name} has no box on this frame: drag one to track it from here. {add_target_hint}"
    if target.track.origin[session.frame_index] == RowSource.KEYFRAME:
        return f"Space tracks forward, Shift+Space backward, R to the next keyframe. {add_target_hint}"
    if is_outdated(target.track.rows[session.frame_index], target.tracker_sequence_number):
        return "This box is from before the tracker was changed. R tracks again from the last keyframe."
    if result.state is not State.TRACKED:
        return "Drag the box to correct it. A marks this low-confidence span absent, and L interpolates it."
    if session.frame_index == session.document.frame_count - 1 and state.needs_close_confirmation:
        return "Export CSV writes the track. D jumps to the next low-confidence frame."
    return f"Drag the box to correct it. D jumps to the next low-confidence frame. {add_target_hint}"


def get_progress(state: AppState) -> Progress | None:
    """A task has priority, since the session's worker may be waiting for it."""
    for task in reversed(state.tasks.running):
        if task.label:
            return Progress(task.label, task.fraction)
    session = state.session
    return (session.status.progress or session.status.correction_progress) if session else None
