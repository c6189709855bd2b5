"""A menu that adds other targets to a panel."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QMenu, QToolButton

from ...session.session import Session
from ..state import AppState
from ..widgets import escape_ampersands, set_style_role


class TargetPicker(QToolButton):
    """The selected target is always included."""

    changed = Signal()

    def __init__(self, state: AppState) -> None:
        super().__init__(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        set_style_role(self, "framed")
        self._state = state
        self._includes_all = False
        self._added_ids: set[int] = set()
        self.setText("Targets…")
        self.setToolTip("Add other targets")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setMenu(QMenu(self))
        self.menu().aboutToShow.connect(self._fill_menu)
        state.session_replaced.connect(self._added_ids.clear)

    def get_indices(self, session: Session) -> list[int]:
        """Return the indices of the included targets in the document."""
        return [
            index
            for index, target in enumerate(session.document.targets)
            if self._includes_all or target.id in self._added_ids or target.id == session.selected_target_id
        ]

    def set_includes_all(self, includes_all: bool) -> None:
        self._includes_all = includes_all
        self.changed.emit()

    def _toggle_target(self, target_id: int, is_checked: bool) -> None:
        (self._added_ids.add if is_checked else self._added_ids.discard)(target_id)
        self.changed.emit()

    def _fill_menu(self) -> None:
        menu, session = self.menu(), self._state.session
        menu.clear()
        if session is None:
            return
        action = menu.addAction("All Targets")
        action.setCheckable(True)
        action.setChecked(self._includes_all)
        action.toggled.connect(self.set_includes_all)
        menu.addSeparator()
        indices = self.get_indices(session)
        for index, target in enumerate(session.document.targets):
            action = menu.addAction(escape_ampersands(target.name))
            action.setCheckable(True)
            action.setChecked(index in indices)
            action.setEnabled(not self._includes_all and target.id != session.selected_target_id)
            action.toggled.connect(partial(self._toggle_target, target.id))
