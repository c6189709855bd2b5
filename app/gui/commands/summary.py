"""Exporting the summary table."""

from concurrent.futures import wait
from functools import partial

from ...formats import FormatError, Measurement
from ...formats.cells import COMMA, SEMICOLON, Dialect
from ...formats.exports import FORMATS
from ...formats.summary import compute_summary_rows, write_summary
from .. import dialogs
from ..tasks import Task
from .actions import Actions, Section
from .base import CommandContext, Commands
from .saving import CANCEL_INTERVAL_S, SaveCommands


class SummaryCommands(Commands):
    def __init__(self, context: CommandContext, save_commands: SaveCommands) -> None:
        self._save_commands = save_commands
        super().__init__(context)

    def _add_actions(self, actions: Actions) -> None:
        menu = actions.add_submenu(Section.FILE_EXPORT, "Export Su&mmary")
        actions.export_summary, _ = (
            actions.add_action(
                menu,
                f"{FORMATS[key].label}…",
                partial(self._export_summary, dialect),
                is_enabled=self._state.has_target,
            )
            for key, dialect in (("csv", COMMA), ("csv-semicolon", SEMICOLON))
        )

    def _export_summary(self, dialect: Dialect) -> None:
        suggestion = self._save_commands.suggest_path("-summary.csv")
        path = dialogs.choose_file_to_save(self._parent, "Export Summary", suggestion)
        if path is None or self._state.session is None:
            return
        final_document = self._state.session.request_final_document()
        task = Task(f"Exporting {path.name}", cancellable=True, writes_files=True)

        def write_file() -> str:
            while not wait([final_document], CANCEL_INTERVAL_S).done:
                task.report_progress(0.0)
            if not final_document.result().has_rows:
                raise FormatError("there is nothing to export yet: no frame has been tracked")
            measurement = Measurement.from_document(final_document.result())
            rows = compute_summary_rows(measurement)
            task.report_progress(1.0)
            write_summary(rows, path, dialect)
            return ". ".join([f"exported {path.name} to {path.parent}", *measurement.notes])

        self._state.tasks.start_task(task, write_file, self._notifications.show_message)
