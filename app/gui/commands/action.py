"""A menu item whose state follows the application state."""

from collections.abc import Callable
from typing import TypedDict, Unpack

from PySide6.QtGui import QAction, QKeySequence

from .. import theme
from ..state import AppState

Keys = str | QKeySequence.StandardKey


class ActionOptions(TypedDict, total=False):
    """The functions are called again whenever the state changes."""

    icon: str
    is_enabled: Callable[[], object]
    is_checked: Callable[[], bool]
    get_text: Callable[[], str]
    get_icon: Callable[[], str]


class Action(QAction):
    def __init__(
        self,
        state: AppState,
        text: str,
        callback: Callable[[], object],
        *keys: Keys,
        **options: Unpack[ActionOptions],
    ) -> None:
        super().__init__(text, state)
        self._state = state
        self._callback = callback
        self._is_enabled = options.get("is_enabled", lambda: True)
        self._options = options
        self.setCheckable("is_checked" in options)
        self.setIconVisibleInMenu(False)
        sequences = [
            sequence
            for key in keys
            for sequence in ([QKeySequence(key)] if isinstance(key, str) else QKeySequence.keyBindings(key))
        ]
        self.setShortcuts(list({sequence.toString(): sequence for sequence in sequences}.values()))
        if sequences:
            self.setToolTip(
                f"{self.toolTip()}  ({sequences[0].toString(QKeySequence.SequenceFormat.NativeText)})"
            )
        if icon := options.get("icon"):
            theme.set_icon(self, icon)
        self.triggered.connect(self._run_callback)
        for signal in (
            state.session_replaced,
            state.settings_changed,
            state.history_changed,
            state.selection_changed,
            state.playback_changed,
            state.tool_changed,
            state.options_changed,
        ):
            signal.connect(self.refresh_state)
        self.refresh_state()

    def _run_callback(self) -> None:
        # A shortcut can arrive before the refresh that would disable the action.
        if self._is_enabled():
            self._callback()
        self.refresh_state()
        self._state.emit_changes()

    def refresh_state(self) -> None:
        self.setEnabled(bool(self._is_enabled()))
        if is_checked := self._options.get("is_checked"):
            self.setChecked(is_checked())
        if get_text := self._options.get("get_text"):
            self.setText(get_text())
        if get_icon := self._options.get("get_icon"):
            theme.set_icon(self, get_icon())
