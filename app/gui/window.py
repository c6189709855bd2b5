"""The main window, which creates and connects the state, the commands and the widgets."""

import gc
from functools import partial
from pathlib import Path

from PySide6.QtCore import QByteArray, QSize, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication
from PySide6.QtWidgets import QMainWindow, QStackedWidget

from ..tracking.starting import warm_up_tracker
from . import theme
from .autosave import Autosave
from .banner import BannerStack
from .batch.commands import BatchCommands
from .closed_documents import ClosedDocuments
from .commands.actions import Actions, Section
from .commands.base import CommandContext
from .commands.calibration import CalibrationCommands
from .commands.camera import CameraCommands
from .commands.camera_motion import CameraMotionCommands
from .commands.comparison import ComparisonCommands
from .commands.files import FileCommands
from .commands.groups import GroupCommands
from .commands.history import HistoryCommands
from .commands.measures import MeasureCommands
from .commands.playback import PlaybackCommands
from .commands.recording import RecordingCommands
from .commands.save_actions import add_save_actions
from .commands.saving import SaveCommands
from .commands.sending import SendingCommands
from .commands.summary import SummaryCommands
from .commands.targets import TargetCommands
from .commands.zones import ZoneCommands
from .dock_layout import DockLayout
from .help import HelpCommands, show_log
from .notifications import NotificationCenter
from .preferences import Preferences
from .session_bridge import SessionBridge
from .source_menus import CameraMenu, ClosedDocumentsMenu, RecentMenu
from .state import AppState
from .status import StatusBar
from .tasks import Task, TaskRunner
from .tool_bar import create_tool_bar
from .viewer.canvas import Canvas
from .viewer.commands import ViewCommands
from .viewer.full_screen import FullScreenMode
from .viewer.selection import SelectionCommands
from .viewer.snapshots import SnapshotCommands
from .viewer.tools import create_editors
from .welcome import WelcomePage

DEFAULT_SIZE = QSize(1500, 940)


class Window(QMainWindow):
    def __init__(self, state_directory: Path) -> None:
        """`state_directory` holds the preferences, autosaves and closed documents."""
        super().__init__()
        self._directory = state_directory
        self._is_closing = self._may_close = self._is_layout_restored = False
        preferences = Preferences.load(state_directory)
        theme.apply_theme(preferences.theme, self)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._apply_system_theme)

        self.notifications = notifications = NotificationCenter(self)
        self.state = state = AppState(self, preferences, TaskRunner(self, notifications.show_error))
        self.bridge = bridge = SessionBridge(state, notifications)
        self.commands = actions = Actions(state, self)
        context = CommandContext(state, bridge, notifications, self, actions)
        closed_documents = ClosedDocuments(state_directory / "closed")
        self.save_commands = save_commands = SaveCommands(state, notifications, self, closed_documents)
        add_save_actions(context, save_commands)
        self.files = files = FileCommands(context, save_commands)
        self.autosave = Autosave(state, notifications, state_directory / "autosave", files, save_commands)
        calibration = CalibrationCommands(context)
        editors = create_editors(state, calibration, MeasureCommands(context), ZoneCommands(context))
        self.canvas = canvas = Canvas(state, calibration, TargetCommands(context), editors)
        self._pages = QStackedWidget()
        self._full_screen = FullScreenMode(state, self, self._pages, canvas)
        # Each feature adds its own actions to the menus, in this order.
        self._features = (
            HistoryCommands(context),
            PlaybackCommands(context),
            SelectionCommands(context, canvas),
            GroupCommands(context),
            ComparisonCommands(context),
            CameraCommands(context, files),
            CameraMotionCommands(context),
            SummaryCommands(context, save_commands),
            SnapshotCommands(context, canvas.totals_updater),
            RecordingCommands(context, files, save_commands),
            SendingCommands(context),
            ViewCommands(context, canvas, self._full_screen),
            HelpCommands(context),
        )
        self.dock_layout = DockLayout(
            state, bridge, notifications, self.canvas, self.commands, self.save_commands
        )
        self.cameras = CameraMenu(self, state, self.files)
        self.welcome = WelcomePage(state, self.files, self.cameras)
        self.batch = BatchCommands(context, files, self.welcome)
        self.status = StatusBar(state, actions)
        self.banners = BannerStack(state, notifications, self.welcome)

        self._tool_bar = create_tool_bar(self.commands, self.cameras)
        self._tool_bar.insertActions(actions.save, self.dock_layout.layout_actions)
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(self.dock_layout)
        self.setCentralWidget(self._pages)
        self.addToolBar(self._tool_bar)
        self.setStatusBar(self.status)
        actions.add_items(
            Section.FILE_OPEN,
            (
                self.cameras,
                RecentMenu(self, state, files),
                ClosedDocumentsMenu(self, closed_documents, files),
            ),
        )
        actions.add_items(Section.PANELS, self.dock_layout.create_menu_items())
        self.setAcceptDrops(True)
        if not self.restoreGeometry(QByteArray(preferences.geometry)):
            self.resize(DEFAULT_SIZE.boundedTo(self.screen().availableSize() * 0.94))
        self.canvas.pointer_moved.connect(self.status.pointer.set_text)
        notifications.log_requested.connect(partial(show_log, self))
        state.session_replaced.connect(self._update_page)
        state.save_state_changed.connect(self._update_title)
        self._update_page()
        self._update_title()

    def start(self, location: str | None) -> None:
        """Show the window, then open `location` and warm up the tracker in the background."""
        self.show()
        self.autosave.offer_recovery()
        if location:
            QTimer.singleShot(0, self, partial(self.files.open, location))
        QTimer.singleShot(100, self, self._prepare_tracker)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(event.mimeData().hasUrls())

    def dropEvent(self, event: QDropEvent) -> None:
        url = event.mimeData().urls()[0]
        self.files.open(url.toLocalFile() or url.toString())

    def closeEvent(self, event: QCloseEvent) -> None:
        event.setAccepted(self._may_close)
        if not self._may_close and not self._is_closing:
            self._is_closing = True
            self.save_commands.request_close(self._shut_down, self._abort_close)
            event.setAccepted(self._may_close)

    def _abort_close(self) -> None:
        self._is_closing = False

    def _shut_down(self) -> None:
        """Close once no task is writing a file."""
        state = self.state
        for task in state.tasks.running:
            if not task.writes_files:
                task.cancel.set()
        if self._is_layout_restored:
            state.preferences.layout = self.dock_layout.persistent_layout
        if state.session:
            self.files.replace_session(None)
        if any(task.writes_files for task in state.tasks.running):
            QTimer.singleShot(20, self, self._shut_down)
            return
        state.preferences.geometry = bytes(self.saveGeometry().data())
        state.preferences.save(self._directory)
        self.autosave.close()
        self._may_close = True
        QTimer.singleShot(0, self, self.close)

    def _prepare_tracker(self) -> None:
        name = self.state.tracker.name
        task = Task(f"Preparing {name}")

        def report_progress(text: str, fraction: float | None) -> None:
            task.label = text
            task.fraction = fraction
            self.bridge.schedule_refresh()

        # A full collection over the compiler's objects would stall every thread for a tenth of a second.
        self.state.tasks.start_task(
            task,
            partial(warm_up_tracker, name, report_progress),
            lambda _: gc.freeze(),
            partial(self.bridge.report_error, is_logged=True),
        )

    def _update_page(self) -> None:
        is_open = self.state.session is not None
        if not is_open:
            self._full_screen.leave()
        if not self.state.is_full_screen:
            self._tool_bar.setVisible(is_open)
            self._pages.setCurrentWidget(self.dock_layout if is_open else self.welcome)
        self.banners.move_to(self.canvas if is_open else self.welcome)
        self.status.pointer.set_text("")
        if is_open:
            self.canvas.setFocus()
            self.state.preferences.save(self._directory)
        if is_open and not self._is_layout_restored:
            self._is_layout_restored = True
            self.dock_layout.restore_layout(self.state.preferences.layout)

    def _update_title(self) -> None:
        state = self.state
        title = "dcftrack"
        if session := state.session:
            project = state.save_state.project
            name = project.name if project else session.document.video.name
            title = f"{name}{' •' * state.needs_close_confirmation} – {title}"
        self.setWindowTitle(title)

    def _apply_system_theme(self) -> None:
        theme.apply_theme(self.state.preferences.theme, self)
        self.state.emit_changes()
