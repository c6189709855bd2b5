"""Undo and redo."""

from functools import partial

from PySide6.QtGui import QKeySequence

from ..widgets import escape_ampersands
from .actions import Actions, Section
from .base import Commands


class HistoryCommands(Commands):
    def _add_actions(self, actions: Actions) -> None:
        add_action = partial(actions.add_action, Section.EDIT_HISTORY)
        actions.undo = add_action(
            "&Undo",
            self._undo,
            QKeySequence.StandardKey.Undo,
            icon="undo",
            is_enabled=self._get_undo_label,
            get_text=lambda: f"&Undo {escape_ampersands(self._get_undo_label())}",
        )
        actions.redo = add_action(
            "&Redo",
            self._redo,
            QKeySequence.StandardKey.Redo,
            "Ctrl+Shift+Z",
            "Ctrl+Y",
            icon="redo",
            is_enabled=self._get_redo_label,
            get_text=lambda: f"&Redo {escape_ampersands(self._get_redo_label())}",
        )

    def _get_undo_label(self) -> str:
        session = self._state.session
        return (session.history.undo_label or "") if session else ""

    def _get_redo_label(self) -> str:
        session = self._state.session
        return (session.history.redo_label or "") if session else ""

    def _undo(self) -> None:
        with self._bridge.edit_session() as session:
            session.undo()

    def _redo(self) -> None:
        with self._bridge.edit_session() as session:
            session.redo()
