"""Refreshes the visible panels one at a time, and requests only the details that they display."""

from dataclasses import dataclass
from functools import reduce
from operator import or_
from time import perf_counter

from PySide6.QtCore import QObject, QTimer

from ....trackers import Detail
from .. import theme
from ..state import AppState
from .panel import Panel

PAUSED_INTERVAL_S = 0.05
MIN_REFRESH_GAP_MS = 8
"""Between the refreshes of two panels, so that one paint event does not include them all."""


@dataclass
class PanelEntry:
    panel: Panel
    is_visible: bool = False
    current_key: tuple = ()
    drawn_key: tuple = ()
    drawn_at: float = 0.0


class PanelHost(QObject):
    def __init__(self, state: AppState, panels: list[Panel]) -> None:
        super().__init__(state)
        self._state = state
        self._entries = {panel: PanelEntry(panel) for panel in panels}
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._refresh_oldest_panel)
        state.session_replaced.connect(self._reset)
        for signal in (
            state.frame_changed,
            state.rows_changed,
            state.settings_changed,
            state.selection_changed,
            state.playback_changed,
            state.snapshot_changed,
            state.progress_changed,
            state.options_changed,
        ):
            signal.connect(self._update_panels)
        for panel in panels:
            panel.invalidated.connect(self._update_panels)

    @property
    def is_idle(self) -> bool:
        return not self._get_stale_entries()

    def set_visible(self, panel: Panel, is_visible: bool) -> None:
        self._entries[panel].is_visible = is_visible
        # Deferred, since one change of the layout shows and hides several docks.
        QTimer.singleShot(0, self, self._update_panels)

    def _reset(self) -> None:
        for entry in self._entries.values():
            entry.panel.reset()
            entry.current_key = entry.drawn_key = ()

    def _update_panels(self) -> None:
        session = self._state.session
        preferences = self._state.preferences
        visible = [entry for entry in self._entries.values() if entry.is_visible]
        required_details = [entry.panel.details for entry in visible if entry.panel.details is not None]
        required_details += [Detail.RESPONSE] * preferences.heat_map + [Detail.NONE] * preferences.search_area
        details = reduce(or_, required_details) if required_details else None
        if details != self._state.controls.details:
            self._state.controls.details = details
            if session:
                session.update_snapshot()
        if session is None:
            return
        for entry in visible:
            entry.current_key = theme.get_colours(), *entry.panel.get_render_key(session)
            is_instant = entry.panel.refreshes_every_frame and not (
                session.direction and session.status.is_overloaded
            )
            if is_instant and entry.current_key != entry.drawn_key:
                self._refresh_panel(entry)
        if not self._timer.isActive():
            self._schedule_refresh()

    def _schedule_refresh(self) -> None:
        session = self._state.session
        stale = self._get_stale_entries()
        if session and stale:
            interval = session.status.panel_interval_s if session.direction else PAUSED_INTERVAL_S
            due = min(entry.drawn_at for entry in stale) + interval
            self._timer.start(max(round(1000 * (due - perf_counter())), MIN_REFRESH_GAP_MS))

    def _refresh_oldest_panel(self) -> None:
        if stale := self._get_stale_entries():
            self._refresh_panel(min(stale, key=lambda entry: entry.drawn_at))
            self._schedule_refresh()

    def _get_stale_entries(self) -> list[PanelEntry]:
        return [
            entry
            for entry in self._entries.values()
            if entry.is_visible and entry.current_key != entry.drawn_key
        ]

    def _refresh_panel(self, entry: PanelEntry) -> None:
        entry.drawn_key = entry.current_key
        entry.drawn_at = perf_counter()
        if session := self._state.session:
            entry.panel.get_render_key(session)
            entry.panel.refresh(session)
