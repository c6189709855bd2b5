"""Opening a directory of videos as a batch, and opening its results in the main window."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtWidgets import QWidget

from ...formats import FormatError
from ...jobs.batch.setup import BatchSetup
from ...jobs.batch.setup_file import LIST_NAME, load_setup
from ...session.opening import get_modified_time_ns
from .. import dialogs
from ..banner import format_sentence
from ..commands.actions import Actions, Section
from ..commands.base import CommandContext, Commands
from ..commands.files import FileCommands
from ..notifications import Notification
from ..tasks import Task
from ..welcome import WelcomePage
from .setup_store import SetupStore
from .window import BatchWindow


class _HideFilter(QObject):
    """Calls `on_hidden` when `window` has closed."""

    def __init__(self, window: QWidget, on_hidden: Callable[[], object]) -> None:
        super().__init__(window)
        self._on_hidden = on_hidden
        window.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        # Minimising causes a spontaneous event.
        if event.type() == QEvent.Type.Hide and not event.spontaneous():
            self._on_hidden()
        return False


class BatchCommands(Commands):
    def __init__(self, context: CommandContext, files: FileCommands, welcome: WelcomePage) -> None:
        self.window: BatchWindow | None = None
        self._files = files
        self._requested_project: Path | None = None
        super().__init__(context)
        self.card = welcome.add_card("Track many videos", "open", self.choose_directory)
        self._hide_filter = _HideFilter(context.window, self._close_window)
        context.state.session_replaced.connect(self._offer_return)

    def _add_actions(self, actions: Actions) -> None:
        add_action = partial(actions.add_action, Section.FILE_OPEN)
        actions.open_batch = add_action("Open Directory of Videos as a &Batch…", self.choose_directory)
        self._show_action = add_action(
            "Show Batch", self.show_window, "Ctrl+B", is_enabled=lambda: self.window
        )

    def choose_directory(self) -> None:
        start = self.window.store.setup.list_path.parent if self.window else self._state.dialog_directory
        if directory := dialogs.choose_directory(self._parent, "Open Directory of Videos", start):
            self.open_directory(directory)

    def open_directory(self, directory: Path) -> None:
        modified_time_ns = get_modified_time_ns(directory / LIST_NAME)
        self._state.tasks.start_task(
            Task(f"Opening {directory.name}"),
            partial(load_setup, directory, self._state.tracker.name),
            lambda setup: self._replace_window(setup, modified_time_ns),
        )

    def show_window(self) -> None:
        if self.window:
            _activate_window(self.window)

    def _replace_window(self, setup: BatchSetup, modified_time_ns: int | None) -> None:
        try:
            if self.window and self.window.results.run_task:
                raise ValueError("a batch is running: wait for it, or cancel it")
            store = SetupStore(setup, modified_time_ns)
        except (ValueError, FormatError) as error:
            self._notifications.show_error(error, *[("Show Batch", self.show_window)] * bool(self.window))
            return
        if self.window and not self.window.store.is_saved and not self._confirm_discarding():
            return
        self._close_window()
        self.window = BatchWindow(self._state, store)
        self.window.project_requested.connect(self._open_project)
        self.window.resize(self._parent.size())
        self._show_action.refresh_state()
        self.show_window()

    def _confirm_discarding(self) -> bool:
        assert self.window
        detail = format_sentence(self.window.store.error_message)
        return bool(
            dialogs.ask_question(self._parent, "Discard the open batch's edits?", detail, ["Discard"])
        )

    def _close_window(self) -> None:
        if window := self.window:
            self.window = None
            window.results.close()
            window.close()
            window.deleteLater()

    def _open_project(self, path: Path) -> None:
        _activate_window(self._parent)
        if path != self._state.save_state.project or not self._state.has_unsaved_changes:
            self._requested_project = path
            self._files.open(str(path))

    def _offer_return(self) -> None:
        if self._requested_project and self._requested_project == self._state.save_state.project:
            self._requested_project = None
            text = "correct the tracks and save the project, and the batch's summary follows"
            notification = Notification(text, buttons=(("Show Batch", self.show_window),))
            # After the other slots, which clear the previous document's banners.
            QTimer.singleShot(0, self._parent, partial(self._notifications.show_notification, notification))


def _activate_window(window: QWidget) -> None:
    window.setWindowState(window.windowState() & ~Qt.WindowState.WindowMinimized)
    window.show()
    window.raise_()
    window.activateWindow()
