"""Commands on several targets: finding those like the selected one, and swapping two identities."""

from functools import partial

from PySide6.QtWidgets import QInputDialog

from ....trackers import Box
from ...model import groups
from ...model.target import Target
from ...model.track import has_box
from ...session.session import Session
from ..tasks import Task
from .actions import Actions, Section
from .base import Commands


class GroupCommands(Commands):
    def _add_actions(self, actions: Actions) -> None:
        add_action = partial(actions.add_action, Section.EDIT_TARGETS, is_enabled=self._state.has_clip_target)
        add_action("&Find Similar", self.find_similar, "Ctrl+F")
        add_action("S&wap Identities from Here", self.swap_identities, "W")

    def find_similar(self) -> None:
        with self._bridge.edit_session() as session:
            session.pause()
            model, frame = session.selected_target, session.displayed_frame
            if not (model and frame and has_box(model.track.rows[frame.index])):
                raise ValueError("the selected target has no box on this frame: draw one first")
            box = model.track.get_box(frame.index)
            tracks = [target.track for target in session.document.targets]
            existing_boxes = [
                track.get_box(frame.index) for track in tracks if has_box(track.rows[frame.index])
            ]
            task = Task("Finding similar objects", cancellable=True)

            def find_boxes() -> list[Box]:
                # Imported here, so that the window opens before Numba is loaded.
                from ....trackers.scene.similar import find_similar_boxes

                return find_similar_boxes(frame.image, box, existing_boxes, task.report_progress)

            self._state.tasks.start_task(
                task, find_boxes, partial(self._add_targets, session, model, frame.index)
            )

    def swap_identities(self) -> None:
        with self._bridge.edit_session() as session:
            session.pause()
            target, frame = session.selected_target, session.frame_index
            assert target
            if partner := self._choose_partner(groups.list_swap_partners(session.document, target, frame)):
                frames = session.edit(groups.swap_identities, target, partner, frame)
                self._notifications.show_message(
                    f"swapped {target.name} and {partner.name} on frames {frames[0]} to {frames[-1]}"
                )

    def _choose_partner(self, partners: list[Target]) -> Target | None:
        if len(partners) == 1:
            return partners[0]
        names = [partner.name for partner in partners]
        prompt = "Swap the selected target with (nearest first):"
        name, is_accepted = QInputDialog.getItem(
            self._parent, "Swap Identities", prompt, names, editable=False
        )
        return partners[names.index(name)] if is_accepted else None

    def _add_targets(self, session: Session, model: Target, frame_index: int, boxes: list[Box]) -> None:
        if session is not self._state.session:
            return
        if not boxes:
            self._notifications.show_message(f"nothing else on frame {frame_index} looks like {model.name}")
            return
        with self._bridge.edit_session():
            session.edit(groups.add_similar_targets, model, frame_index, boxes)
            self._notifications.show_message(f"found {len(boxes)} more: delete any that is wrong, or undo")
