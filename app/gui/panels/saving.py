"""Saving a panel as a figure or as arrays, and saving the report. Files are drawn in the background."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtWidgets import QMenu, QToolButton, QWidget

from ...figures.suffixes import FIGURE_SUFFIXES
from ...formats import FormatError, Measurement, write_atomically
from .. import dialogs
from ..commands.saving import SaveCommands
from ..notifications import NotificationCenter
from ..state import AppState
from ..tasks import Task
from ..widgets import create_icon_button
from .panel import Panel


class PanelSaver:
    """It imports matplotlib on the task's thread, and only when a figure is saved."""

    def __init__(
        self, state: AppState, save_commands: SaveCommands, notifications: NotificationCenter, parent: QWidget
    ) -> None:
        self._state = state
        self._save_commands = save_commands
        self._notifications = notifications
        self._parent = parent

    def create_button(self, panel: Panel) -> QToolButton:
        button = create_icon_button("export", f"Save {panel.title}", lambda: None)
        menu = QMenu(button)
        for suffix in FIGURE_SUFFIXES:
            menu.addAction(f"Save Figure as {suffix[1:].upper()}…", partial(self.save_figure, panel, suffix))
        arrays_action = menu.addAction("Save as NumPy Arrays…", partial(self.save_arrays, panel))
        menu.aboutToShow.connect(lambda: arrays_action.setEnabled(bool(panel.arrays)))
        button.setMenu(menu)
        button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        return button

    def save_figure(self, panel: Panel, suffix: str) -> None:
        figure, title, session = panel.get_saved_figure(), panel.title, self._state.session
        if figure is None or session is None:
            self._notifications.show_error(FormatError(f"the {title} panel has nothing to save yet"))
            return
        source_name = session.document.video.name

        def write(path: Path) -> None:
            from ...figures.single import write_figure

            write_figure(figure, title, source_name, path)

        self._save_file(title, suffix, write, FIGURE_SUFFIXES)

    def save_arrays(self, panel: Panel) -> None:
        # The names become file names inside the archive.
        arrays: dict = {
            name.replace("/", "_").replace("\\", "_"): values for name, values in panel.arrays.items()
        }

        def write(path: Path) -> None:
            with write_atomically(path) as temporary_path, temporary_path.open("wb") as file:
                np.savez_compressed(file, **arrays)

        self._save_file(panel.title, ".npz", write)

    def save_report(self) -> None:
        session, clip_session = self._state.session, self._state.clip_session
        assert session
        has_image = clip_session is None or session.frame_index < len(clip_session.clip or ())
        frame, marked = session.displayed_frame if has_image else None, session.marked_range
        final_document = session.request_final_document()

        def write(path: Path) -> None:
            from ...figures.report import write_report

            document = final_document.result()
            tracker_names = [target.tracker.name for target in document.targets]
            write_report(Measurement.from_document(document), path, tracker_names, frame, marked)

        self._save_file("Report", ".pdf", write, FIGURE_SUFFIXES)

    def _save_file(
        self, title: str, suffix: str, write: Callable[[Path], None], other_suffixes: tuple[str, ...] = ()
    ) -> None:
        assert self._state.session
        name_suffix = f"-{title.lower().replace(' ', '-')}-{self._state.session.frame_index}{suffix}"
        path = dialogs.choose_file_to_save(
            self._parent, f"Save {title}", self._save_commands.suggest_path(name_suffix), other_suffixes
        )
        if path:
            self._state.tasks.start_task(
                Task(f"Saving {path.name}", writes_files=True),
                partial(write, path),
                lambda _: self._notifications.show_message(f"saved {path.name} to {path.parent}"),
            )
