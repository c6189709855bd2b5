"""Recording a camera run, so that it can be corrected afterwards like any video."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ....trackers import State
from ...formats import check_writable
from ...media import Clip, Recorder, open_clip
from ...model import edits
from ...model.document import Document, VideoMetadata
from ...model.history import History
from ...model.points import transfer_point
from ...model.target import Target
from ...session.live_session import LiveSession
from .. import dialogs
from ..capture_files import reserve_capture_path
from ..notifications import Notification
from ..state import SaveState
from ..tasks import Task
from .actions import Actions, Section
from .base import CommandContext, Commands
from .files import FileCommands
from .saving import SaveCommands


class RecordingCommands(Commands):
    def __init__(self, context: CommandContext, files: FileCommands, save_commands: SaveCommands) -> None:
        self._files = files
        self._save_commands = save_commands
        self._starting: LiveSession | None = None
        self._finishing: LiveSession | None = None
        super().__init__(context)
        self._state.playback_changed.connect(self._finish_if_ended)

    def _add_actions(self, actions: Actions) -> None:
        state = self._state
        actions.record = actions.add_action(
            Section.CAMERA_CAPTURE,
            "Record",
            self.toggle,
            "Ctrl+R",
            icon="record",
            is_enabled=lambda: state.has_frame() and state.live_session and not state.live_session.has_ended,
            is_checked=self._is_recording,
            get_text=lambda: "Stop Recording" if self._is_recording() else "Record",
        )
        actions.add_action(Section.CAMERA_CAPTURE, "Choose Capture &Directory…", self.choose_directory)

    def _is_recording(self) -> bool:
        return bool(self._state.live_session and self._state.live_session.recorder)

    def toggle(self) -> None:
        if session := self._state.live_session:
            if session.recorder:
                self._finish_recording(session)
            elif session is not self._starting:
                self._start_recording(session)

    def choose_directory(self) -> None:
        preferences = self._state.preferences
        title = "Directory for Recordings and Snapshots"
        if directory := dialogs.choose_directory(self._parent, title, preferences.get_capture_directory()):
            preferences.capture_directory = str(directory)

    def _start_recording(self, previous_session: LiveSession) -> None:
        """A recording is a new run from frame 0. The previous run is stored as a closed document."""
        state = self._state
        save_state = state.save_state
        directory = state.preferences.get_capture_directory()
        previous_session.poll()
        unsaved = previous_session.document.create_snapshot() if state.has_unsaved_changes else None
        self._starting = previous_session

        def create_recorder() -> Recorder:
            with reserve_capture_path(directory, "recording", ".mp4") as path:
                check_writable(path)
                if unsaved:
                    closed_documents = self._save_commands.closed_documents
                    save_state.closed_copy = closed_documents.add_document(unsaved, save_state.closed_copy)
                return Recorder(path)

        def transfer_source(recorder: Recorder) -> None:
            previous_session.release_source()
            state.tasks.start_task(
                Task(None, writes_files=True),
                previous_session.join,
                lambda _: self._create_recording_session(previous_session, recorder),
            )

        def handle_failure(error: Exception) -> None:
            self._starting = None
            self._notifications.show_error(
                error, ("Choose Directory…", self.choose_directory), is_logged=True
            )

        task = Task("Starting the recording", writes_files=True)
        state.tasks.start_task(task, create_recorder, transfer_source, handle_failure)

    def _create_recording_session(self, previous_session: LiveSession, recorder: Recorder) -> None:
        state = self._state
        self._starting = None
        source = previous_session.source
        settings = previous_session.document.settings
        if state.session is not previous_session:
            source.close()
            recorder.close()
            recorder.path.unlink(missing_ok=True)
            return
        previous_session.poll()
        document = Document(
            VideoMetadata(recorder.path.name, source.width, source.height, str(recorder.path))
        )
        session = LiveSession(
            History(document),
            source,
            state.controls,
            self._bridge.schedule_refresh,
            recorder,
            previous_session.displayed_frame,
        )
        session.edit(
            edits.change_settings,
            "Calibrate",
            calibration=settings.calibration,
            ruler=settings.ruler,
            zones=settings.zones,
            immobility_threshold=settings.immobility_threshold,
        )
        new_ids: dict[int, int] = {}
        for target in settings.targets:
            result = target.track.get_result(previous_session.frame_index)
            if result and result.state is not State.LOST:
                with suppress(ValueError):  # Its box is outside the frame.
                    added = session.edit(edits.add_target, 0, result.box, target.tracker, target.name)
                    new_ids[target.id] = added.id
                    if target.id == previous_session.selected_target_id:
                        session.select_target(added)
                    point = transfer_point(
                        target.track, target.point, target.point_frame, previous_session.frame_index
                    )
                    session.edit(
                        edits.replace_target,
                        added,
                        colour=target.colour,
                        label=target.label,
                        point=point,
                        point_frame=0,
                    )
        measures = tuple(
            replace(measure, targets=tuple(new_ids[target_id] for target_id in measure.targets))
            for measure in settings.measures
            if new_ids.keys() >= set(measure.targets)
        )
        session.edit(edits.change_settings, "Add Angles and Distances", measures=measures)
        self._show_recording_session(session, settings.targets)

    def _show_recording_session(self, session: LiveSession, previous_targets: Sequence[Target]) -> None:
        sentences = [f"recording to {session.document.video.location}"]
        if self._state.save_state.closed_copy:
            sentences.append("The earlier tracks are in File > Restore Closed Work")
        self._bridge.set_session(session, SaveState())
        self._notifications.show_message(". ".join(sentences))
        names = {target.name for target in session.document.targets}
        if lost_names := [target.name for target in previous_targets if target.name not in names]:
            text = f"the recording starts without the lost {', '.join(lost_names)}: Shift+drag adds a target"
            self._notifications.show_notification(Notification(text, is_error=True))

    def _finish_if_ended(self) -> None:
        session = self._state.live_session
        if session and session.recorder and session.has_ended:
            self._finish_recording(session)

    def _finish_recording(self, session: LiveSession) -> None:
        if session is self._finishing:
            return
        state = self._state
        path = Path(session.document.video.location)
        self._finishing = session
        session.close()

        def open_recording() -> Clip:
            session.join()
            return open_clip(path)

        def handle_success(clip: Clip) -> None:
            state.preferences.add_recent(clip.location)
            self._files.link_clip(session, clip)
            self._notifications.show_message(f"recorded {len(clip)} frames to {path}")

        state.tasks.start_task(
            Task("Finishing the recording", writes_files=True), open_recording, handle_success
        )
