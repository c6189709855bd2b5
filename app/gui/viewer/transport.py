"""The row of playback controls under the canvas."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QMenu, QToolButton, QWidget

from ...formats.numbers import parse_integer
from ...session.live_session import LiveSession
from ..commands.actions import Actions
from ..notifications import NotificationCenter
from ..state import AppState
from ..widgets import ComboBox, StatusLabel, TextField, create_tool_button, set_style_role

SPEEDS = {"0.1×": 0.1, "0.25×": 0.25, "0.5×": 0.5, "Real time": 1.0, "2×": 2.0, "4×": 4.0, "Fastest": None}


class Transport(QWidget):
    def __init__(self, state: AppState, notifications: NotificationCenter, actions: Actions) -> None:
        super().__init__()
        set_style_role(self, "surface")
        self._state = state
        self._notifications = notifications
        self.frame = TextField()
        self.frame.setAccessibleName("Frame")
        self.frame.setToolTip("Type a frame number to go there")
        self.frame.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.frame.setFixedWidth(self.fontMetrics().horizontalAdvance("0000000") + 14)
        self.frame.submitted.connect(self._seek_to_text)
        self._clock = StatusLabel()
        self.speed = ComboBox()
        self.speed.setToolTip("Playback speed. No frame is skipped at any speed")
        self.speed.addItems(list(SPEEDS))
        self.speed.setCurrentIndex(list(SPEEDS.values()).index(state.controls.speed))
        self.speed.currentTextChanged.connect(self._set_speed)

        record = create_tool_button(actions.record)
        record.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        play = create_tool_button(actions.play, 24)
        before = [
            create_tool_button(action) for action in (actions.first, actions.back, actions.play_backward)
        ]
        after = [create_tool_button(action) for action in (actions.forward, actions.last)]
        corrections = [
            create_tool_button(action) for action in (actions.next_low_confidence, actions.retrack_forward)
        ]
        self._clip_widgets: list[QWidget] = [*before, *after, *corrections, self.frame, self.speed]
        self.camera_mode = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        self.camera_mode.setToolTip("The resolution and frame rate that the source delivers")
        self.camera_mode.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        mode_menu = QMenu(self.camera_mode)
        mode_menu.addActions(actions.camera_modes)
        self.camera_mode.setMenu(mode_menu)
        snapshot, mirror = map(create_tool_button, (actions.snapshot, actions.mirror))
        self._live_widgets: list[QWidget] = [record, snapshot, self.camera_mode, mirror]

        row = QHBoxLayout(self)
        row.setContentsMargins(6, 3, 10, 1)
        row.setSpacing(0)
        for widget in (*before, play, *after, record, snapshot):
            row.addWidget(widget)
        row.addSpacing(10)
        row.addWidget(self.frame)
        row.addSpacing(6)
        row.addWidget(self._clock, 1)
        for widget in (
            *corrections,
            self.camera_mode,
            mirror,
            *map(create_tool_button, (actions.fit, actions.full_screen)),
        ):
            row.addWidget(widget)
        row.addSpacing(6)
        row.addWidget(self.speed)
        state.session_replaced.connect(self._update_visibility)
        for signal in (state.frame_changed, state.settings_changed, state.playback_changed):
            signal.connect(self._refresh)

    def _update_visibility(self) -> None:
        is_live = self._state.live_session is not None
        for widget in self._clip_widgets:
            widget.setVisible(not is_live)
        for widget in self._live_widgets:
            widget.setVisible(is_live)

    def _refresh(self) -> None:
        session = self._state.session
        live = self._state.live_session
        if session is None or session.document.frame_count == 0:
            return
        minutes, milliseconds = divmod(round(1000 * session.document.real_times[session.position]), 60_000)
        clock = f"{minutes}:{milliseconds / 1000:06.3f}"
        if live:
            self.camera_mode.setText(f"{live.source.width} × {live.source.height}, {live.source.fps:.0f} fps")
            self._clock.set_text(f"{_get_live_status(live)}  ·  frame {session.position}  ·  {clock[:-2]}")
        else:
            self.frame.show_value(str(session.position))
            self._clock.set_text(f"/ {session.document.frame_count - 1}    {clock}")

    def _seek_to_text(self, text: str) -> None:
        try:
            if session := self._state.clip_session:
                session.seek(parse_integer(text))
        except ValueError as error:
            self._notifications.show_error(error)
        self._refresh()

    def _set_speed(self, text: str) -> None:
        self._state.controls.speed = SPEEDS[text]


def _get_live_status(session: LiveSession) -> str:
    if session.has_ended:
        return "Ended"
    if not session.direction:
        return "Paused"
    if session.status.is_stalled:
        return "Waiting"
    return "Recording" if session.recorder else "Live"
