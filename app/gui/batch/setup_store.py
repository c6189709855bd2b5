"""A batch's set-up with its undo history. Each change is written to the job list."""

from PySide6.QtCore import QObject, Signal

from ...formats import FormatError
from ...jobs.batch.setup import BatchSetup, VideoSetup
from ...jobs.batch.setup_file import create_job_rows, load_setup, save_setup
from ...jobs.errors import format_error
from ...session.opening import get_modified_time_ns


class SetupStore(QObject):
    changed = Signal()
    """The set-up, the current video or `error_message`."""

    def __init__(self, setup: BatchSetup, modified_time_ns: int | None) -> None:
        """`modified_time_ns` is that of the job list before it was read."""
        super().__init__()
        self.setup = setup
        self.job_rows = create_job_rows(setup)
        self.video_index = 0
        self.error_message = ""
        """About the last edit."""
        self.is_saved = True
        self.undo_stack: list[BatchSetup] = []
        self.redo_stack: list[BatchSetup] = []
        self._modified_time_ns = modified_time_ns

    @property
    def video(self) -> VideoSetup:
        return self.setup.videos[self.video_index]

    @property
    def previous_videos(self) -> tuple[VideoSetup, ...]:
        """The videos before the current one, the nearest first."""
        return self.setup.videos[: self.video_index][::-1]

    def select_video(self, index: int) -> None:
        if index != self.video_index and 0 <= index < len(self.setup.videos):
            self.video_index = index
            self.error_message = self.error_message if not self.is_saved else ""
            self.changed.emit()

    def report_error(self, error: Exception) -> None:
        self.error_message = format_error(error)
        self.changed.emit()

    def edit_setup(self, setup: BatchSetup) -> None:
        previous = self.setup
        if setup != previous and self._replace_setup(setup):
            self.undo_stack.append(previous)
            self.redo_stack.clear()
        self.changed.emit()

    def undo(self) -> None:
        self._apply_step(self.undo_stack, self.redo_stack)

    def redo(self) -> None:
        self._apply_step(self.redo_stack, self.undo_stack)

    def synchronise_file(self) -> bool:
        """Retry a failed save, or reload a list that another program has changed and return True."""
        is_reloaded = False
        if not self.is_saved:
            self._save_setup()
        elif is_reloaded := self._has_external_changes():
            self._reload_setup()
        self.changed.emit()
        return is_reloaded

    def _apply_step(self, source: list[BatchSetup], destination: list[BatchSetup]) -> None:
        previous = self.setup
        if source and self._replace_setup(source[-1]):
            source.pop()
            destination.append(previous)
            pairs = enumerate(zip(previous.videos, self.setup.videos, strict=True))
            self.video_index = next((index for index, (old, new) in pairs if old != new), self.video_index)
        self.changed.emit()

    def _replace_setup(self, setup: BatchSetup) -> bool:
        """Return False, with an `error_message`, if `setup` is rejected."""
        if self.is_saved and self.synchronise_file():
            cause = f"another program has changed {setup.list_path.name}, so it was read again"
            self.error_message = self.error_message or f"{cause}: repeat the edit"
            return False
        try:
            self.job_rows = create_job_rows(setup)
        except (ValueError, FormatError) as error:
            self.error_message = str(error)
            return False
        self.setup = setup
        self._save_setup()
        return True

    def _has_external_changes(self) -> bool:
        return get_modified_time_ns(self.setup.list_path) not in (self._modified_time_ns, None)

    def _save_setup(self) -> None:
        try:
            if self._has_external_changes():  # Possible only after a failed save.
                raise FormatError(
                    f"another program has changed {self.setup.list_path.name}. Open the directory again "
                    "to use that file, or rename the file to keep this set-up"
                )
            save_setup(self.setup)
        except FormatError as error:
            self.is_saved = False
            self.error_message = f"the set-up is not saved: {error}"
        else:
            self.is_saved = True
            self.error_message = ""
            self._modified_time_ns = get_modified_time_ns(self.setup.list_path)

    def _reload_setup(self) -> None:
        """An invalid list stays marked as changed, so that no edit replaces it."""
        list_path = self.setup.list_path
        modified_time_ns = get_modified_time_ns(list_path)
        try:
            setup = load_setup(list_path.parent, self.setup.tracker_name)
            self.job_rows = create_job_rows(setup)
        except (ValueError, FormatError) as error:
            self.error_message = str(error)
            return
        self.setup = setup
        self.video_index = min(self.video_index, len(setup.videos) - 1)
        self.error_message = ""
        self.undo_stack.clear()
        self.redo_stack.clear()
        self._modified_time_ns = modified_time_ns
