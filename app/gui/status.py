"""The status bar: the hint, the running task's progress, sending, the pointer's position and the speed."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QProgressBar, QStatusBar

from ..session.session import Session
from ..streaming import DatagramSink
from .commands.actions import Actions
from .hints import get_hint, get_progress
from .state import AppState
from .widgets import StatusLabel, create_button, escape_ampersands

REFRESH_INTERVAL_MS = 150


def _format_speed(session: Session) -> str:
    is_playing = session.direction and session.fps and not session.status.is_stalled
    parts = [f"{session.fps:.1f} fps"] if is_playing else []
    if session.dropped_count:
        parts.append(f"{session.dropped_count} dropped")
    if snapshot := session.snapshot:
        parts.append(f"{snapshot.run.tracker.name} on {snapshot.device.upper()}")
    return "  ·  ".join(parts)


def _format_sending(sink: DatagramSink) -> str:
    if sink.error_message:
        return f"● Cannot send to {sink.address}: {sink.error_message}"
    return f"● Sending to {sink.address}: {sink.sent_count:,} rows"


class StatusBar(QStatusBar):
    def __init__(self, state: AppState, actions: Actions) -> None:
        super().__init__()
        self._state = state
        self._was_busy = False
        self.message = StatusLabel()
        self.pointer = StatusLabel(width=26, align=Qt.AlignmentFlag.AlignRight)
        self.speed = StatusLabel(width=36, align=Qt.AlignmentFlag.AlignRight)
        self._bar = QProgressBar(textVisible=False)
        self._bar.setFixedWidth(140)
        self.cancel = create_button("Cancel", self._cancel_task, "link")
        self.sending = create_button("", actions.send_rows.trigger, "link")
        self.sending.setToolTip("Stop sending rows")
        self.sending.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setSizeGripEnabled(False)
        self.setContentsMargins(8, 0, 8, 0)
        self.setFixedHeight(self.fontMetrics().height() + 14)
        for widget, stretch in (
            (self._bar, 0),
            (self.cancel, 0),
            (self.message, 1),
            (self.sending, 0),
            (self.pointer, 0),
            (self.speed, 0),
        ):
            self.addPermanentWidget(widget, stretch)
        timer = QTimer(self, interval=REFRESH_INTERVAL_MS)
        timer.timeout.connect(self._refresh)
        timer.start()
        self._refresh()

    def _refresh(self) -> None:
        session = self._state.session
        progress = get_progress(self._state)
        # A task that ends within one interval is not displayed, to avoid flicker.
        shown = progress if self._was_busy else None
        self._was_busy = progress is not None
        self._bar.setVisible(shown is not None)
        self.cancel.setVisible(bool(shown) and any(task.cancellable for task in self._state.tasks.running))
        if shown:
            self._bar.setRange(0, 0 if shown.fraction is None else 100)
            self._bar.setValue(round(100 * (shown.fraction or 0)))
        self.message.set_text(f"{shown.text}…" if shown else get_hint(self._state))
        self.speed.set_text(_format_speed(session) if session else "")
        sink = self._state.controls.row_sink
        self.sending.setVisible(sink is not None)
        self.sending.setText(escape_ampersands(_format_sending(sink)) if sink else "")

    def _cancel_task(self) -> None:
        cancellable = [task for task in self._state.tasks.running if task.cancellable]
        if cancellable:
            cancellable[-1].cancel.set()
