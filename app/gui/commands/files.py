"""Opening and closing sources and projects."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from threading import Event

from PySide6.QtGui import QKeySequence

from ...formats.project import SUFFIX
from ...media import (
    DEMO,
    VIDEO_SUFFIXES,
    Camera,
    CameraMode,
    Clip,
    DemoClip,
    LiveSource,
    is_live,
    redact_location,
    request_camera_access,
)
from ...media.streams import is_url
from ...model import edits
from ...model.history import History
from ...session.clip_session import ClipSession
from ...session.live_session import LiveSession
from ...session.opening import (
    OpenedDocument,
    VideoMismatchError,
    get_video_metadata,
    open_location,
    open_matching_clip,
)
from ...session.session import Session
from .. import dialogs
from ..closed_documents import ClosedDocument
from ..notifications import Notification
from ..state import SaveState
from ..tasks import Task
from .actions import Actions, Section
from .base import CommandContext, Commands
from .saving import SaveCommands

_VIDEO_PATTERNS = " ".join(f"*{suffix}" for suffix in VIDEO_SUFFIXES)
CLOSE_TIMEOUT_S = 10


class FileCommands(Commands):
    """The open document is closed only after the next has opened and its own changes are stored."""

    def __init__(self, context: CommandContext, save_commands: SaveCommands) -> None:
        self._save_commands = save_commands
        self._opening_task = Task(None)
        super().__init__(context)

    def _add_actions(self, actions: Actions) -> None:
        state = self._state
        add_action = partial(actions.add_action, Section.FILE_OPEN)
        actions.open = add_action(
            "&Open Video or Project…", self.choose_file, QKeySequence.StandardKey.Open, icon="open"
        )
        add_action("Open &Image Directory…", self.choose_directory, "Ctrl+Shift+O")
        add_action("Open &Network Stream…", self.choose_stream, "Ctrl+U")
        add_action("Open &Demo", partial(self.open, DEMO))
        actions.relink = actions.add_action(
            Section.FILE_SAVE,
            "&Locate Video…",
            self.relink,
            is_enabled=lambda: state.clip_session and state.clip_session.clip is None,
        )
        add_action = partial(actions.add_action, Section.FILE_CLOSE)
        add_action("&Close", self.close, "Ctrl+W", is_enabled=lambda: state.session)
        add_action("&Quit", self._parent.close, "Ctrl+Q")

    def choose_file(self) -> None:
        filters = f"Videos and projects ({_VIDEO_PATTERNS} *{SUFFIX})"
        if path := dialogs.choose_file_to_open(
            self._parent, "Open Video or Project", self._state.dialog_directory, filters
        ):
            self.open(str(path))

    def choose_directory(self) -> None:
        if path := dialogs.choose_directory(
            self._parent, "Open Image Directory", self._state.dialog_directory
        ):
            self.open(str(path))

    def choose_stream(self, suggestion: str = "") -> None:
        if url := dialogs.ask_stream_url(self._parent, suggestion):
            if is_url(url):
                self.open(url)
            else:
                self._notifications.show_error(
                    ValueError("a stream's URL must start with a scheme, such as rtsp:// or http://")
                )

    def reopen(self, location: str) -> None:
        """A stored URL has no password, so the user is prompted to edit it."""
        if is_url(location):
            self.choose_stream(location)
        else:
            self.open(location)

    def open(self, location: str, camera_mode: CameraMode | None = None) -> None:
        """Without `camera_mode`, a camera opens in the mode that it last delivered frames in."""
        start_opening = partial(self._start_opening, location, camera_mode)
        if is_live(location) and not is_url(location):
            request_camera_access()
            if self._state.live_session:
                # It may be the same camera, which only one reader can have.
                self._save_commands.request_close(
                    partial(self.replace_session, None, on_proceed=start_opening)
                )
                return
        start_opening()

    def restore_document(self, closed: ClosedDocument, location: str | None = None) -> None:
        """`location` is that of its video, if known."""

        def show(opened: OpenedDocument) -> None:
            # Until it is edited, it closes without confirmation, as it did before.
            self.show_document(
                opened, SaveState(saved=-1, exported=opened.document.revision, closed_copy=closed.path)
            )

        self._start_opening_task(closed.source_name, partial(closed.open_project, location), show)

    def close(self) -> None:
        self._opening_task.cancel.set()
        self._save_commands.request_close(partial(self.replace_session, None))

    def replace_session(
        self,
        session: Session | None,
        save_state: SaveState | None = None,
        on_proceed: Callable[[], object] = lambda: None,
    ) -> None:
        """`on_proceed` is called once the previous session has released its source."""
        previous_session = self._state.session
        self._bridge.set_session(session, save_state or SaveState())
        if previous_session is None:
            on_proceed()
            return
        previous_session.close()
        recording = (
            previous_session
            if isinstance(previous_session, LiveSession) and previous_session.recorder
            else None
        )

        def handle_closed(_: None) -> None:
            if recording:
                recording.poll()
                if recording.failure:
                    self._notifications.show_error(recording.failure)
            on_proceed()

        self._state.tasks.start_task(
            Task(None, writes_files=bool(recording)),
            partial(previous_session.join, CLOSE_TIMEOUT_S),
            handle_closed,
        )

    def show_document(self, opened: OpenedDocument, save_state: SaveState) -> None:
        state = self._state
        history = History(opened.document)
        source = opened.source
        if isinstance(source, LiveSource):
            self.replace_session(
                LiveSession(history, source, state.controls, self._bridge.schedule_refresh), save_state
            )
            return
        session = ClipSession(history, source, state.controls, self._bridge.schedule_refresh)
        self.replace_session(session, save_state)
        if opened.video_error:
            buttons = (("Locate Video…", self.relink),)
            self._notifications.show_notification(
                Notification(f"the tracks are shown without their video: {opened.video_error}", True, buttons)
            )
        elif source is None:
            self._notifications.show_message(
                "this camera run was not recorded, so its tracks are shown without frames"
            )
        elif source.truncation_message or source.notes:
            self._notifications.show_notification(
                Notification(
                    " ".join([source.truncation_message or "", *source.notes]).strip(),
                    bool(source.truncation_message),
                )
            )
        if isinstance(source, DemoClip) and not opened.document.targets:
            save_state.is_sample = True
            session.edit(edits.add_target, 0, source.start_box, state.tracker, "Balloon")
            session.play()

    def relink(self) -> None:
        session = self._state.clip_session
        if session is None:
            return
        video = session.document.video
        title = f"Locate {video.name}"
        directory = self._state.dialog_directory
        if Path(video.name).suffix:
            path = dialogs.choose_file_to_open(self._parent, title, directory, f"Videos ({_VIDEO_PATTERNS})")
        else:
            path = dialogs.choose_directory(self._parent, title, directory)
        if path:
            self._open_replacement_video(session, str(path), trusted=False)

    def link_clip(self, session: Session, clip: Clip) -> None:
        """Continue with the document of `session` on the frames of `clip`, unless it has been closed."""
        state = self._state
        if state.session is not session:
            clip.close()
            return
        session.poll()
        session.document.link_video(get_video_metadata(clip), clip.times)
        session.document.mark_changed()
        self.replace_session(
            ClipSession(session.history, clip, state.controls, self._bridge.schedule_refresh),
            state.save_state,
        )

    def _open_replacement_video(self, session: ClipSession, location: str, *, trusted: bool) -> None:
        state = self._state
        document = session.document

        def handle_failure(error: Exception) -> None:
            detail = f"{error}. If it is a converted copy with the same frames, the tracks will still fit."
            if not isinstance(error, VideoMismatchError):
                self._notifications.show_notification(
                    Notification(str(error), True, (("Locate Video…", self.relink),))
                )
            elif dialogs.ask_question(self._parent, "Use this video anyway?", detail, ["Use It"]):
                self._open_replacement_video(session, location, trusted=True)

        task = Task(f"Opening {Path(location).name}", cancellable=True)
        work = partial(open_matching_clip, document.video, location, task.cancel, trusted=trusted)
        state.tasks.start_task(task, work, partial(self.link_clip, session), handle_failure)

    def _start_opening(self, location: str, camera_mode: CameraMode | None) -> None:
        def get_camera_mode(camera: Camera) -> CameraMode:
            return camera_mode or self._state.preferences.get_camera(camera).mode

        name = redact_location(location) if is_live(location) else Path(location).name
        self._start_opening_task(
            name, partial(open_location, location, get_camera_mode=get_camera_mode), self._show_location
        )

    def _start_opening_task(
        self,
        name: str,
        open_document: Callable[[Event], OpenedDocument],
        show: Callable[[OpenedDocument], None],
    ) -> None:
        self._opening_task.cancel.set()
        self._opening_task = task = Task(f"Opening {name}", cancellable=True)
        self._state.tasks.start_task(
            task, partial(open_document, task.cancel), partial(self._handle_opened, task, show)
        )

    def _handle_opened(
        self, task: Task, show: Callable[[OpenedDocument], None], opened: OpenedDocument
    ) -> None:
        def close_source() -> None:
            if opened.source:
                self._state.tasks.start_task(Task(None), opened.source.close)

        if task.cancel.is_set():
            close_source()
        else:
            self._save_commands.request_close(partial(show, opened), close_source)

    def _show_location(self, opened: OpenedDocument) -> None:
        source = opened.source
        state = self._state
        location = str(opened.project or (source.location if source else ""))
        if location != DEMO and (is_url(location) or not is_live(location)):
            state.preferences.add_recent(location)
        self.show_document(opened, SaveState(opened.project, opened.modified_time_ns))
        if isinstance(source, LiveSource) and (mode := source.requested_mode):
            self._accept_camera_mode(source, mode)
        if not opened.project and (
            closed := self._save_commands.closed_documents.find_document(opened.document.video)
        ):
            text = f"your work on this video from {closed.closed_at:%d %B at %H:%M} can be restored"
            buttons = (("Restore", partial(self.restore_document, closed, location)),)
            self._notifications.show_notification(Notification(text, buttons=buttons))

    def _accept_camera_mode(self, source: LiveSource, mode: CameraMode) -> None:
        """A mode is remembered only after it has delivered a frame, so that the camera can always reopen."""
        preferences = self._state.preferences
        if mode == preferences.get_camera(source).mode:
            return
        preferences.change_camera(source, mode=mode)
        if (source.width, source.height) != (mode.width, mode.height):
            self._notifications.show_message(
                f"the camera has no {mode.width} × {mode.height} mode, "
                f"and delivers {source.width} × {source.height}"
            )
