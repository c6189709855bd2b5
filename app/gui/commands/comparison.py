"""Commands for comparing trackers with each other and with ground truth."""

from functools import partial

import numpy as np

from ....trackers import State, names, summary
from ...formats import read_boxes
from ...model import edits
from ...model.ground_truth import create_ground_truth_track
from ...session.live_session import LiveSession
from ...session.session import Session
from ...tracking.starting import warm_up_tracker
from .. import dialogs
from ..tasks import Task
from .actions import Actions, Section
from .base import Commands


class ComparisonCommands(Commands):
    def _add_actions(self, actions: Actions) -> None:
        state = self._state
        add_action = partial(actions.add_action, Section.MEASURE_COMPARISON)
        actions.compare = add_action(
            "Compare &Trackers…", self.compare_trackers, icon="compare", is_enabled=state.has_target
        )
        actions.load_ground_truth = add_action(
            "Load &Ground Truth…", self.load_ground_truth, is_enabled=state.has_clip
        )
        add_action(
            "Remove Ground Truth",
            self.remove_ground_truth,
            is_enabled=lambda: state.session and state.session.document.settings.ground_truth,
        )

    def compare_trackers(self) -> None:
        with self._bridge.edit_session() as session:
            if not session.is_live:
                session.pause()
            target = session.selected_target
            if target is None or not len(target.track.keyframes):
                raise ValueError("draw a box first: the trackers all start from it")
            options = {name: summary(name) for name in names()}
            prompt = f"Run these trackers too, from the same box as {target.name}:"
            tracker_names = dialogs.choose_options(self._parent, "Compare Trackers", prompt, options)
            if tracker_names and (clip_session := self._state.clip_session):
                session.edit(edits.compare_trackers, target, tracker_names)
                clip_session.seek(int(target.track.keyframes[0]))
                session.play()
            elif tracker_names and (live_session := self._state.live_session):
                self._prepare_live_comparison(live_session, target.id, tracker_names)

    def load_ground_truth(self) -> None:
        session = self._state.session
        directory = self._state.dialog_directory
        path = dialogs.choose_file_to_open(
            self._parent, "Load Ground Truth", directory, "Box files (*.txt *.csv)"
        )
        if path and session:
            task = Task(f"Reading {path.name}")
            self._state.tasks.start_task(
                task, partial(read_boxes, path), partial(self._set_ground_truth, session)
            )

    def remove_ground_truth(self) -> None:
        with self._bridge.edit_session() as session:
            session.edit(edits.change_settings, "Remove Ground Truth", ground_truth=None)

    def _prepare_live_comparison(
        self, session: LiveSession, target_id: int, tracker_names: list[str]
    ) -> None:
        """Load the trackers first, since the target would move away during a download or a compilation."""
        task = Task("Preparing the trackers", cancellable=True)

        def warm_up_trackers() -> None:
            for name in tracker_names:
                warm_up_tracker(name, lambda _, fraction: task.report_progress(fraction or 0.0))

        def start_comparison(_: None) -> None:
            if session is self._state.session and (target := session.document.get_target(target_id)):
                with self._bridge.edit_session():
                    session.compare_trackers(target, tracker_names)

        self._state.tasks.start_task(task, warm_up_trackers, start_comparison)

    def _set_ground_truth(self, session: Session, boxes: np.ndarray) -> None:
        if session is not self._state.session:
            return
        frames = session.document.frame_count
        first = 0
        if session.frame_index > 0 and len(boxes) + session.frame_index <= frames:
            current_frame_label = f"Frame {session.frame_index}"
            detail = f"The file has {len(boxes)} boxes, and the video has {frames} frames."
            answer = dialogs.ask_question(
                self._parent, "Which frame is the first box for?", detail, ["Frame 0", current_frame_label]
            )
            if answer is None:
                return
            first = session.frame_index if answer == current_frame_label else 0
        elif len(boxes) < frames:
            self._notifications.show_message(
                f"the boxes are for frames 0 to {len(boxes) - 1}. If not, load them at their first frame"
            )
        with self._bridge.edit_session():
            ground_truth = create_ground_truth_track(boxes, first, frames)
            session.edit(edits.change_settings, "Load Ground Truth", ground_truth=ground_truth)
            result = ground_truth.get_result(first)
            if not session.document.targets and result and result.state is not State.LOST:
                session.edit(edits.add_target, first, result.box, self._state.tracker)
