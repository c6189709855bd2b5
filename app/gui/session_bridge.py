"""Applies the user's edits to the session, and the session's events to the application state."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from PySide6.QtCore import QObject, Qt, Signal, Slot

from ..jobs.errors import EXPECTED_ERRORS
from ..model import edits
from ..model.target import TrackerChoice
from ..session.session import Session
from ..tracking.starting import TrackerUnavailable
from .notifications import NotificationCenter
from .state import AppState, SaveState

FALLBACK_TRACKER = "eco-hc"
"""It needs no network weights."""


class SessionBridge(QObject):
    _refresh_requested = Signal()

    def __init__(self, state: AppState, notifications: NotificationCenter) -> None:
        super().__init__(state)
        self._state = state
        self._notifications = notifications
        self._is_refresh_scheduled = False
        self._refresh_requested.connect(self._poll_session, Qt.ConnectionType.QueuedConnection)

    def set_session(self, session: Session | None, save_state: SaveState) -> None:
        """The caller closes the previous session."""
        self._state.set_session(session, save_state)
        self.schedule_refresh()

    def schedule_refresh(self) -> None:
        """Poll the session on the GUI thread, and emit the state's changes. Any thread may call it."""
        if not self._is_refresh_scheduled:
            self._is_refresh_scheduled = True
            self._refresh_requested.emit()

    @contextmanager
    def edit_session(self) -> Iterator[Session]:
        """Yield the session for a user's edit. An expected error is displayed, not raised."""
        assert self._state.session
        try:
            yield self._state.session
            self._state.save_state.is_sample = False
        except EXPECTED_ERRORS as error:
            self.report_error(error)
        self.schedule_refresh()

    def choose_tracker(self, choice: TrackerChoice) -> None:
        """Set the tracker of the edited target and of new targets."""
        self._state.tracker = choice
        if target := self._state.edited_target:
            with self.edit_session() as session:
                session.edit(edits.choose_tracker, target, choice)
        self.schedule_refresh()

    def report_error(self, error: Exception, is_logged: bool = False) -> None:
        """Display `error`, with a button for the fallback tracker if a tracker's weights are missing."""
        if isinstance(error, TrackerUnavailable):
            use_fallback = partial(self._use_fallback_tracker, error.choice)
            self._notifications.show_error(
                error, (f"Use {FALLBACK_TRACKER}", use_fallback), is_logged=is_logged
            )
        else:
            self._notifications.show_error(error, is_logged=is_logged)

    def _use_fallback_tracker(self, unavailable: TrackerChoice) -> None:
        choice = TrackerChoice(FALLBACK_TRACKER)
        if self._state.tracker == unavailable:
            self._state.tracker = choice
        if session := self._state.session:
            for target in session.document.targets:
                if target.tracker == unavailable:
                    session.edit(edits.choose_tracker, target, choice)
        self.schedule_refresh()

    @Slot()
    def _poll_session(self) -> None:
        self._is_refresh_scheduled = False
        if session := self._state.session:
            session.poll()
            while session.errors:
                self.report_error(session.errors.popleft(), is_logged=True)
            while session.messages:
                self._notifications.show_message(session.messages.popleft())
        self._state.emit_changes()
