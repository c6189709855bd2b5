"""Saving the project, exporting, and storing unsaved changes before a document closes."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from copy import copy
from dataclasses import replace
from functools import partial
from pathlib import Path
from textwrap import shorten

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QWidget

from ...effects.options import DEFAULT_VIDEO_OPTIONS, Effect, VideoOptions
from ...formats import FORMATS, Measurement, export
from ...formats.datasets.selection import DEFAULT_DATASET_OPTIONS, DatasetOptions
from ...formats.project import SUFFIX, save_project
from ...media import Clip, VideoWriter
from ...model.document import Document
from ...session.opening import get_modified_time_ns
from .. import dialogs
from ..closed_documents import ClosedDocuments
from ..notifications import Notification, NotificationCenter
from ..preferences import Preferences
from ..state import AppState
from ..tasks import Task

Callback = Callable[[], object]
SAVE = "Save Project"
EXPORT = "Export CSV"
DISCARD = "Discard"
SAVE_AS = "Save As…"
REPLACE = "Replace"
RETRY_INTERVAL_MS = 100
MAX_BANNER_NOTE_LENGTH = 240
CANCEL_INTERVAL_S = 0.1
"""An export that waits for pending spans checks this often whether it is cancelled."""


def _do_nothing() -> None:
    pass


def _create_measurement(document: Document, clip: Clip | None, preferences: Preferences) -> Measurement:
    return replace(
        Measurement.from_document(document, clip),
        draws_masks=preferences.masks,
        draws_rotated_boxes=preferences.rotated_boxes,
    )


class SaveCommands:
    """Files are written in the background, from a snapshot."""

    def __init__(
        self,
        state: AppState,
        notifications: NotificationCenter,
        parent: QWidget,
        closed_documents: ClosedDocuments,
    ) -> None:
        self.closed_documents = closed_documents
        self._state = state
        self._notifications = notifications
        self._parent = parent
        # One at a time, so that an earlier save never completes after a later one.
        self._writer = ThreadPoolExecutor(1, "saver")
        self._last_save: Task | None = None
        self._video_options = DEFAULT_VIDEO_OPTIONS

    def suggest_path(self, name_suffix: str) -> Path:
        """Return a path whose name is that of the open project or video, followed by `name_suffix`."""
        state = self._state
        assert state.session
        video = state.session.document.video
        project = state.save_state.project
        stem = project.stem if project else Path(video.name).stem if video.location else "camera"
        return state.dialog_directory / f"{stem}{name_suffix}"

    def request_close(
        self,
        on_proceed: Callback,
        on_abort: Callback = _do_nothing,
        warning: str = "They will be lost otherwise.",
    ) -> None:
        """Call `on_proceed` once the changes are saved, discarded or stored, else `on_abort`."""
        state = self._state
        if QApplication.activeModalWidget() or not self._parent.isEnabled():
            # A dialog runs the event loop, so a file can finish opening during a dialog about another.
            QTimer.singleShot(
                RETRY_INTERVAL_MS, self._parent, partial(self.request_close, on_proceed, on_abort, warning)
            )
            return
        if not state.needs_close_confirmation or state.session is None:
            self._store_closed_copy(on_proceed, on_abort)
            return
        if project := state.save_state.project:
            question = f"Save the changes to {project.name}?"
            answers = [SAVE]
        else:
            question = f"Keep the tracks of {state.session.document.video.name}?"
            answers = [SAVE, EXPORT]
        self._confirm_closing(question, warning, answers, on_proceed, on_abort)

    def _store_closed_copy(self, on_proceed: Callback, on_abort: Callback) -> None:
        """Store unsaved changes as a closed document, then proceed. On failure, prompt the user."""
        state = self._state
        save_state = self._state.save_state
        if not state.has_unsaved_changes:
            on_proceed()
            return
        document = self.take_snapshot()

        def handle_success(path: Path) -> None:
            save_state.closed_copy = path
            self._enable_and_call(on_proceed)

        def handle_failure(error: Exception) -> None:
            question = f"Save the work on {document.video.name} as a project?"
            detail = f"Its keyframes, calibration and settings cannot be stored automatically: {error}."
            self._enable_and_call(
                partial(self._confirm_closing, question, detail, [SAVE], on_proceed, on_abort)
            )

        self._parent.setEnabled(False)
        write = partial(self.closed_documents.add_document, document, save_state.closed_copy)
        state.tasks.start_task(Task("Closing", writes_files=True), write, handle_success, handle_failure)

    def _confirm_closing(
        self, question: str, detail: str, answers: list[str], on_proceed: Callback, on_abort: Callback
    ) -> None:
        answer = dialogs.ask_question(self._parent, question, detail, answers, DISCARD)
        if answer is None:
            on_abort()
        elif answer == DISCARD:
            on_proceed()
        else:
            task = self.save() if answer == SAVE else self.export("csv")
            if task is None:
                on_abort()
                return
            # An edit made while the file is being written would be lost.
            self._parent.setEnabled(False)
            proceed = on_proceed if answer == SAVE else partial(self._store_closed_copy, on_proceed, on_abort)
            task.on_finished = lambda succeeded: self._enable_and_call(proceed if succeeded else on_abort)

    def save(self) -> Task | None:
        save_state = self._state.save_state
        if save_state.project is None:
            return self.save_as()
        is_saving = self._last_save in self._state.tasks.running
        if is_saving or get_modified_time_ns(save_state.project) in (save_state.modified, None):
            return self._save_to(save_state.project)
        question = f"{save_state.project.name} has been changed by another window or program."
        answer = dialogs.ask_question(
            self._parent, question, "Replacing it loses those changes.", [SAVE_AS], REPLACE
        )
        if answer == REPLACE:
            return self._save_to(save_state.project)
        return self.save_as() if answer else None

    def save_as(self) -> Task | None:
        path = dialogs.choose_file_to_save(self._parent, "Save Project", self.suggest_path(SUFFIX))
        return self._save_to(path) if path else None

    def export(self, key: str) -> Task | None:
        state = self._state
        export_format = FORMATS[key]
        assert state.session
        # A plain name would often be that of the video itself, or of its ground truth.
        name_suffix = "" if key.startswith("csv") else f"-{key}"
        options = DEFAULT_VIDEO_OPTIONS
        if key == "video":
            state.session.pause()
            if not (chosen := self._choose_video_options(self._bind_measurement()(self.take_snapshot()))):
                return None
            options = self._video_options = chosen
            name_suffix = name_suffix if options.effect is Effect.OVERLAY else f"-{options.effect}"
        path = dialogs.choose_file_to_save(
            self._parent,
            f"Export {export_format.label}",
            self.suggest_path(name_suffix + export_format.suffix),
            VideoWriter.SUFFIXES if key == "video" else (),
        )
        return self.start_export(key, path, options) if path else None

    def start_export(
        self,
        key: str,
        path: Path,
        options: VideoOptions = DEFAULT_VIDEO_OPTIONS,
        dataset_options: DatasetOptions = DEFAULT_DATASET_OPTIONS,
    ) -> Task:
        state = self._state
        export_format = FORMATS[key]
        assert state.session
        create_measurement = self._bind_measurement()
        save_state = state.save_state
        status = state.session.status
        final_document = state.session.request_final_document()
        export_notes: list[str] = []

        def report_progress(description: str, fraction: float | None) -> None:
            task.report_progress(fraction or 0.0)

        def write() -> tuple[list[Path], tuple[str, ...], int]:
            while not wait([final_document], CANCEL_INTERVAL_S).done:
                progress = status.correction_progress
                report_progress("", progress and progress.fraction)
            document = final_document.result()
            measurement = create_measurement(document)
            paths = export(
                measurement, path, key, report_progress, options, export_notes.append, dataset_options
            )
            return paths, () if export_format.needs_clip else measurement.notes, document.revision

        def handle_success(result: tuple[list[Path], tuple[str, ...], int]) -> None:
            paths, notes, revision = result
            if not export_format.needs_clip:
                save_state.exported = revision
            names = ", ".join(path.name for path in paths)
            self._show_export_message(". ".join([f"exported {names} to {path.parent}", *notes]), export_notes)
            state.emit_changes()

        task = Task(f"Exporting {path.name}", cancellable=True, writes_files=True)
        state.tasks.start_task(task, write, handle_success)
        return task

    def _bind_measurement(self) -> Callable[[Document], Measurement]:
        """Return a function that any thread may call, with the current clip and preferences."""
        session = self._state.clip_session
        return partial(
            _create_measurement,
            clip=session.clip if session else None,
            preferences=copy(self._state.preferences),
        )

    def _choose_video_options(self, measurement: Measurement) -> VideoOptions | None:
        """The dialog starts with the last export's effect, all targets, and any marked range."""
        session = self._state.session
        assert session
        options = replace(
            self._video_options,
            frames=session.marked_range,
            target_indices=None,
            trail_frames=self._state.preferences.trail_frames,
        )
        return dialogs.choose_video_options(self._parent, measurement, options, session.position)

    def _show_export_message(self, message: str, export_notes: list[str]) -> None:
        if not export_notes:
            self._notifications.show_message(message)
            return
        # With a button, the banner stays until it is dismissed.
        text = "\n\n".join(export_notes)
        show_details = partial(dialogs.show_plain_text, self._parent, "Export", "Notes on the export", text)
        summary = shorten(text, MAX_BANNER_NOTE_LENGTH, placeholder=" ...")
        self._notifications.show_notification(
            Notification(f"{message}. {summary}", buttons=(("Details…", show_details),))
        )

    def _enable_and_call(self, on_proceed: Callback) -> None:
        self._parent.setEnabled(True)
        on_proceed()

    def _save_to(self, path: Path) -> Task:
        state = self._state
        document = self.take_snapshot()
        save_state = self._state.save_state

        def write() -> int | None:
            save_project(document, path)
            return get_modified_time_ns(path)

        def handle_success(modified: int | None) -> None:
            save_state.modified = modified
            save_state.project = path
            save_state.saved = document.revision
            save_state.is_sample = False
            self.closed_documents.delete_document(save_state.closed_copy)
            state.preferences.add_recent(str(path))
            state.emit_changes()

        self._last_save = task = Task(f"Saving {path.name}", writes_files=True)
        state.tasks.start_task(task, self._writer.submit(write).result, handle_success)
        return task

    def take_snapshot(self) -> Document:
        assert self._state.session
        self._state.session.poll()
        return self._state.session.document.create_snapshot()
