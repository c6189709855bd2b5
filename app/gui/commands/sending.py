"""Sending rows over UDP or OSC as they are tracked."""

from functools import partial

from PySide6.QtWidgets import QInputDialog

from ...media import Source
from ...streaming import DatagramSink, parse_address
from ..tasks import Task
from .actions import Actions, Section
from .base import CommandContext, Commands

PROMPT = "Send each row, as it is tracked, to udp://HOST:PORT as JSON or to osc://HOST:PORT as OSC:"


class SendingCommands(Commands):
    """Sending ends with its source, so that a reader never gets the rows of another."""

    def __init__(self, context: CommandContext) -> None:
        self._sending_source: Source | None = None
        super().__init__(context)
        self._state.session_replaced.connect(self._stop_if_source_changed)

    def _add_actions(self, actions: Actions) -> None:
        controls = self._state.controls
        actions.send_rows = actions.add_action(
            Section.FILE_EXPORT,
            "Send Rows…",
            self.toggle_sending,
            "Ctrl+Shift+E",
            is_enabled=self._get_source,
            is_checked=lambda: controls.row_sink is not None,
            get_text=lambda: "Stop Sending Rows" if controls.row_sink else "Send Rows…",
        )

    def toggle_sending(self) -> None:
        if self._state.controls.row_sink:
            self._stop_sending()
        else:
            self._choose_address(self._state.preferences.send_address)

    def _get_source(self) -> Source | None:
        if session := self._state.live_session:
            return session.source
        return self._state.clip_session.clip if self._state.clip_session else None

    def _choose_address(self, suggestion: str) -> None:
        source = self._get_source()
        text, is_accepted = QInputDialog.getText(self._parent, "Send Rows", PROMPT, text=suggestion)
        if is_accepted and source:
            self._state.tasks.start_task(
                Task("Resolving the address"),
                lambda: DatagramSink(parse_address(text)),
                partial(self._start_sending, source),
                lambda error: self._notifications.show_error(
                    error, ("Edit Address…", partial(self._choose_address, text)), is_logged=True
                ),
            )

    def _start_sending(self, source: Source, sink: DatagramSink) -> None:
        if source is not self._get_source():
            sink.close()
            return
        self._stop_sending()
        self._sending_source = source
        self._state.controls.row_sink = sink
        self._state.preferences.send_address = str(sink.address)
        self._state.emit_changes()

    def _stop_sending(self) -> None:
        controls = self._state.controls
        if sink := controls.row_sink:
            controls.row_sink = self._sending_source = None
            sink.close()

    def _stop_if_source_changed(self) -> None:
        if self._get_source() is not self._sending_source:
            self._stop_sending()
