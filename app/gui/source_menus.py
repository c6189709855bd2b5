"""The menus that are populated when they open: cameras, recent locations and closed documents."""

from functools import partial

from PySide6.QtWidgets import QMenu, QWidget

from ..media import Camera, list_cameras
from .closed_documents import ClosedDocuments
from .commands.files import FileCommands
from .state import AppState
from .tasks import Task
from .widgets import escape_ampersands


class CameraMenu(QMenu):
    """Lists the cameras whenever it opens, off the GUI thread."""

    def __init__(self, parent: QWidget, state: AppState, files: FileCommands) -> None:
        super().__init__("Open Ca&mera", parent)
        self._state = state
        self._files = files
        self._add_actions([], "Searching for cameras…")
        self.aboutToShow.connect(self._start_camera_search)

    def _start_camera_search(self) -> None:
        self._state.tasks.start_task(
            Task(None), list_cameras, partial(self._add_actions, empty_text="No camera found")
        )

    def _add_actions(self, cameras: list[Camera], empty_text: str) -> None:
        self.clear()
        for camera in cameras:
            self.addAction(escape_ampersands(camera.name), partial(self._files.open, camera.location))
        if not cameras:
            self.addAction(empty_text).setEnabled(False)
        self.addSeparator()
        self.addAction("Network Stream…", partial(self._files.choose_stream, ""))


class RecentMenu(QMenu):
    def __init__(self, parent: QWidget, state: AppState, files: FileCommands) -> None:
        super().__init__("Open &Recent", parent)
        self._preferences = state.preferences
        self._files = files
        self.aboutToShow.connect(self._add_actions)

    def _add_actions(self) -> None:
        self.clear()
        for location in self._preferences.recent:
            self.addAction(escape_ampersands(location), partial(self._files.reopen, location))
        self.addSeparator()
        self.addAction("Clear List", lambda: self._preferences.recent.clear()).setEnabled(
            bool(self._preferences.recent)
        )


class ClosedDocumentsMenu(QMenu):
    def __init__(self, parent: QWidget, closed_documents: ClosedDocuments, files: FileCommands) -> None:
        super().__init__("Restore Closed &Work", parent)
        self._closed_documents = closed_documents
        self._files = files
        self.aboutToShow.connect(self._add_actions)

    def _add_actions(self) -> None:
        self.clear()
        for closed in self._closed_documents.list_documents():
            text = f"{closed.source_name}, {closed.closed_at:%d %B at %H:%M}"
            self.addAction(escape_ampersands(text), partial(self._files.restore_document, closed, None))
        if self.isEmpty():
            self.addAction("No closed work").setEnabled(False)
