"""Autosaving unsaved work, and offering it again after a crash.

Each window autosaves to a file of its own, beside a lock that it holds. One whose lock is free is an orphan.
"""

import secrets
from contextlib import suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from time import perf_counter

from PySide6.QtCore import QLockFile, QObject, QTimer

from ..formats import FormatError
from ..formats.files import make_directory
from ..formats.project import SUFFIX, save_project
from ..model.document import Document
from ..session.opening import OpenedDocument, open_project
from .closed_documents import delete_project
from .commands.files import FileCommands
from .commands.saving import SaveCommands
from .notifications import Notification, NotificationCenter
from .state import AppState, SaveState
from .tasks import Task

AUTOSAVE_MS = 3000
MAX_AUTOSAVE_TIME_FRACTION = 0.03
"""A fraction of wall-clock time, so that a large project is autosaved less often."""


class Autosave(QObject):
    def __init__(
        self,
        state: AppState,
        notifications: NotificationCenter,
        directory: Path,
        files: FileCommands,
        save_commands: SaveCommands,
    ) -> None:
        super().__init__(state)
        self._state = state
        self._notifications = notifications
        self._directory = directory
        self._files = files
        self._save_commands = save_commands
        self.path = directory / f"{secrets.token_hex(8)}{SUFFIX}"
        self._lock = _create_lock(self.path)
        self._orphans: dict[Path, QLockFile] = {}
        self._recovered: Path | None = None
        self._written: tuple[Document, int] | None = None
        self._is_writing = self._has_warned = False
        self._timer = QTimer(self, interval=AUTOSAVE_MS)
        self._timer.timeout.connect(self.save_changes)
        self._timer.start()

    def offer_recovery(self) -> None:
        """Offer the newest orphan. The others stay, and are offered after it."""
        with suppress(OSError):
            for path in sorted(
                self._directory.glob(f"[!.]*{SUFFIX}"), key=lambda path: -path.stat().st_mtime
            ):
                lock = self._orphans.get(path) or _create_lock(path)
                if path not in (self.path, self._recovered) and _acquire_lock(lock):
                    self._orphans[path] = lock
                    modified_at = datetime.fromtimestamp(path.stat().st_mtime)
                    date = f"{modified_at:%d %B at %H:%M}"
                    text = f"dcftrack did not exit normally. Its work from {date} was autosaved"
                    buttons = (
                        ("Recover", partial(self._recover_orphan, path)),
                        ("Discard", partial(self._discard_orphan, path)),
                    )
                    self._notifications.show_notification(
                        Notification(text, buttons=buttons, is_persistent=True)
                    )
                    return

    def save_changes(self) -> None:
        session = self._state.session
        if self._is_writing:
            return
        if session is None or not self._state.has_unsaved_changes:
            self._delete_autosave()
        elif self._written != (session.document, session.document.revision):
            self._written = (session.document, session.document.revision)
            self._is_writing = True
            function = partial(self._write_document, session.document.create_snapshot())
            self._state.tasks.start_task(
                Task(None, writes_files=True), function, self._handle_success, self._handle_failure
            )

    def close(self) -> None:
        """The window is closing normally, and no task is writing a file."""
        self._timer.stop()
        self._delete_autosave()
        for lock in (self._lock, *self._orphans.values()):
            lock.unlock()

    def _write_document(self, document: Document) -> float:
        start_time = perf_counter()
        make_directory(self._directory)
        _acquire_lock(self._lock)
        save_project(document, self.path)
        return perf_counter() - start_time

    def _handle_success(self, seconds: float) -> None:
        self._is_writing = self._has_warned = False
        self._timer.setInterval(max(AUTOSAVE_MS, round(1000 * seconds / MAX_AUTOSAVE_TIME_FRACTION)))
        session = self._state.session
        if session and self._written and self._written[0] is session.document:
            self._delete_recovered()

    def _handle_failure(self, error: Exception) -> None:
        self._is_writing = False
        self._written = None
        if not self._has_warned:
            self._has_warned = True
            self._notifications.show_error(
                FormatError(f"autosave is not working, so save your work yourself: {error}")
            )

    def _delete_autosave(self) -> None:
        self._written = None
        delete_project(self.path)
        self._delete_recovered()

    def _delete_recovered(self) -> None:
        recovered = self._recovered
        self._recovered = None
        if recovered:
            self._delete_orphan(recovered)

    def _recover_orphan(self, path: Path) -> None:
        def show(opened: OpenedDocument) -> None:
            self._files.show_document(opened, SaveState(saved=-1, exported=-1))
            self._recovered = path
            self.offer_recovery()

        task = Task("Recovering", cancellable=True)
        function = partial(open_project, path, task.cancel)
        self._state.tasks.start_task(
            task,
            function,
            lambda opened: self._save_commands.request_close(partial(show, opened), self.offer_recovery),
        )

    def _discard_orphan(self, path: Path) -> None:
        self._delete_orphan(path)
        self.offer_recovery()

    def _delete_orphan(self, path: Path) -> None:
        delete_project(path)
        self._orphans.pop(path).unlock()


def _create_lock(path: Path) -> QLockFile:
    lock = QLockFile(f"{path}.lock")
    lock.setStaleLockTime(0)  # Stale only when its process has exited, whatever its age.
    return lock


def _acquire_lock(lock: QLockFile) -> bool:
    """Qt tests a lock by its process id and host name, and so may treat a stale lock as held.

    The operating system refuses to remove a lock that is held.
    """
    return lock.isLocked() or lock.tryLock(0) or (lock.removeStaleLockFile() and lock.tryLock(0))
