"""Commands on the selected target and the current frame."""

from collections.abc import Callable
from functools import partial

from ....trackers import Box, State
from ...model import edits, spans
from ...model.history import History
from ...model.target import Target
from ..state import Tool
from .actions import Actions, Section
from .base import Commands

NUDGE_PX = 0.5


class TargetCommands(Commands):
    def _add_actions(self, actions: Actions) -> None:
        state = self._state
        actions.new_target = actions.add_tool(
            Section.EDIT_TARGETS, "&New Target", Tool.NEW_TARGET, "N", icon="target"
        )
        add_action = partial(actions.add_action, Section.EDIT_TARGETS, is_enabled=state.has_target)
        actions.delete_target = add_action(
            "&Delete Target", self.remove_target, "Ctrl+Del", "Ctrl+Backspace", icon="delete"
        )
        add_action("Select Previous Target", partial(self.select_next, -1), "Up")
        add_action("Select Next Target", partial(self.select_next, 1), "Down")

        menu = actions.add_submenu(Section.EDIT_TARGETS, "Nudge Box")
        add_action = partial(actions.add_action, menu, is_enabled=state.has_clip_target)
        actions.nudges = [
            add_action(
                f"Nudge {direction}", partial(self.nudge, NUDGE_PX * dx, NUDGE_PX * dy), f"Alt+{direction}"
            )
            for direction, dx, dy in (("Left", -1, 0), ("Right", 1, 0), ("Up", 0, -1), ("Down", 0, 1))
        ]

        add_action = partial(actions.add_action, Section.EDIT_SPANS, is_enabled=state.has_clip_target)
        actions.mark_absent = add_action("Mark &Absent", partial(self.edit_span, edits.mark_absent), "A")
        actions.interpolate = add_action("Interpo&late", partial(self.edit_span, edits.interpolate), "L")
        actions.clear = add_action(
            "&Clear Frames", partial(self.edit_span, edits.clear_rows), "Del", "Backspace"
        )

        add_action = partial(actions.add_action, Section.EDIT_LIMITS, is_enabled=state.has_clip_target)
        actions.start_here = add_action("Start Target Here", self.start_here, "[")
        actions.end_here = add_action("End Target Here", self.end_here, "]")
        add_action("Allow Target on All Frames", self.use_all_frames)

        add_action = partial(actions.add_action, Section.TRACK_AGAIN, is_enabled=state.has_clip_target)
        actions.retrack_forward = add_action(
            "Track This Span Again", partial(self.retrack_span, 1), "R", icon="retrack"
        )
        actions.retrack_backward = add_action(
            "Track This Span Again, Backward", partial(self.retrack_span, -1), "Shift+R"
        )

        add_action = partial(actions.add_action, Section.TRACK_JUMPS, is_enabled=state.has_clip_target)
        actions.next_low_confidence = add_action(
            "Next Low-Confidence Frame", partial(self.go_to_low_confidence, 1), "D", icon="low-confidence"
        )
        add_action("Previous Low-Confidence Frame", partial(self.go_to_low_confidence, -1), "Shift+D")
        add_action("Next Keyframe", partial(self.go_to_keyframe, 1), "K")
        add_action("Previous Keyframe", partial(self.go_to_keyframe, -1), "Shift+K")

    def set_box(self, target: Target | None, box: Box) -> None:
        """Set `box` on the displayed frame for `target`, or for a new target if it is None."""
        with self._bridge.edit_session() as session:
            if target is None:
                session.select_target(
                    session.edit(edits.add_target, session.frame_index, box, self._state.tracker)
                )
                self._state.set_tool(Tool.BOX)
            elif current := session.document.get_target(target.id):
                session.edit(edits.set_box, current, session.frame_index, box)

    def nudge(self, dx: float, dy: float) -> None:
        with self._bridge.edit_session() as session:
            result = self._target.track.get_result(session.position)
            if result and result.state is not State.LOST:
                session.edit(
                    edits.set_box, self._target, session.position, result.box.translate_by(dx, dy), nudge=True
                )

    def remove_target(self) -> None:
        with self._bridge.edit_session() as session:
            session.edit(edits.remove_target, self._target)

    def edit_span(self, edit: Callable[[History, Target, range], None]) -> None:
        with self._bridge.edit_session() as session:
            session.pause()
            session.edit(edit, self._target, session.get_edit_range(self._target))
            session.marked_range = None

    def start_here(self) -> None:
        with self._bridge.edit_session() as session:
            session.edit(edits.set_range, self._target, session.position, self._target.last)

    def end_here(self) -> None:
        with self._bridge.edit_session() as session:
            session.edit(edits.set_range, self._target, self._target.first, session.position)

    def use_all_frames(self) -> None:
        with self._bridge.edit_session() as session:
            session.edit(edits.set_range, self._target, 0, None)

    def retrack_span(self, direction: int) -> None:
        with self._bridge.edit_session():
            if session := self._state.clip_session:
                session.retrack_span(self._target, direction)

    def select_next(self, direction: int) -> None:
        if session := self._state.session:
            targets = session.document.targets
            session.select_target(targets[(targets.index(self._target) + direction) % len(targets)])

    def go_to_keyframe(self, direction: int) -> None:
        if session := self._state.clip_session:
            frame = spans.find_next_frame(self._target.track.keyframes, session.position, direction)
            if frame is not None:
                session.seek(frame)

    def go_to_low_confidence(self, direction: int) -> None:
        if session := self._state.clip_session:
            targets = session.document.targets
            position = session.position
            wrap_position = -1 if direction > 0 else session.document.frame_count
            match = spans.find_next_low_confidence(
                targets, position, direction
            ) or spans.find_next_low_confidence(targets, wrap_position, direction)
            if match is None:
                self._notifications.show_message("no frame is uncertain or lost")
            else:
                session.seek(match[0])
                session.select_target(match[1])

    @property
    def _target(self) -> Target:
        assert self._state.selected_target
        return self._state.selected_target
