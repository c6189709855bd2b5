"""Notifications at the bottom edge of the window. They are not modal, so tracking continues."""

from collections.abc import Callable
from functools import partial
from time import perf_counter

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QCursor
from PySide6.QtWidgets import QFrame, QHBoxLayout, QWidget

from ...trackers import names
from .notifications import Notification, NotificationCenter
from .state import AppState
from .widgets import create_button, create_icon_button, create_label, set_style_role

MESSAGE_TIMEOUT_MS = 5000
LONG_TIMEOUT_MS = 15000
"""For errors, and for messages with buttons."""
TIMEOUT_MS_PER_CHARACTER = 30
MIN_DISPLAY_DURATION_S = 2.0
"""A banner that another replaces sooner is displayed again afterwards."""
MAX_BANNER_COUNT = 3
MAX_WIDTH_PX = 900
MARGIN_PX = 3


class Banner(QFrame):
    def __init__(self, notification: Notification, dismiss: Callable[[Banner], None]) -> None:
        super().__init__()
        self.notification = notification
        self.created_at = perf_counter()
        set_style_role(self, "error" if notification.is_error else "notice")
        self._text = create_label(format_sentence(notification.text))
        self._text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._row = QHBoxLayout(self)
        self._row.setContentsMargins(14, 4, 6, 4)
        self._row.addWidget(self._text, 1)
        for text, callback in notification.buttons:
            button = create_button(text, partial(dismiss, self))
            button.clicked.connect(lambda _, callback=callback: callback())
            self._row.addWidget(button)
        self._row.addWidget(create_icon_button("close", "Dismiss", partial(dismiss, self)))

    def fit_to_width(self, max_width: int) -> None:
        self._text.setWordWrap(False)
        self._row.invalidate()
        width = min(self.sizeHint().width() + 8, max_width)
        self._text.setWordWrap(True)
        self._text.setMinimumWidth(1)
        self.resize(width, self.heightForWidth(width))


class BannerStack(QObject):
    """Only the top banner is visible. It is centred under the host, over the status bar."""

    def __init__(self, state: AppState, notifications: NotificationCenter, host: QWidget) -> None:
        super().__init__(host)
        self.shown: list[Banner] = []
        """The stack, with its top last."""
        self._state = state
        self._notifications = notifications
        self._host = host
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._handle_timeout)
        host.installEventFilter(self)
        notifications.posted.connect(self._add_banner)
        state.session_replaced.connect(self.clear)

    def move_to(self, host: QWidget) -> None:
        self._host.removeEventFilter(self)
        self._host = host
        host.installEventFilter(self)
        self._show_top_banner()

    def clear(self) -> None:
        for banner in [banner for banner in self.shown if not banner.notification.is_persistent]:
            self._dismiss_banner(banner)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._position_top_banner()
        return False

    def _add_banner(self, notification: Notification) -> None:
        for banner in self.shown[:]:
            has_been_read = banner.isVisible() and perf_counter() - banner.created_at > MIN_DISPLAY_DURATION_S
            if banner.notification.text == notification.text:
                self._dismiss_banner(banner)
            elif has_been_read and not banner.notification.buttons:
                self._expire_banner(banner)
        if len(self.shown) == MAX_BANNER_COUNT:
            self._expire_banner(min(self.shown, key=lambda banner: bool(banner.notification.buttons)))
        self.shown.append(Banner(notification, self._dismiss_banner))
        self._show_top_banner()

    def _handle_timeout(self) -> None:
        banner = self.shown[-1]
        if banner.rect().contains(banner.mapFromGlobal(QCursor.pos())):
            self._timer.start()
        else:
            self._expire_banner(banner)

    def _expire_banner(self, banner: Banner) -> None:
        if banner.notification.is_error:
            self._notifications.set_unread_error_count(self._notifications.unread_error_count + 1)
        self._dismiss_banner(banner)

    def _dismiss_banner(self, banner: Banner) -> None:
        if banner in self.shown:
            self.shown.remove(banner)
            banner.hide()
            banner.deleteLater()
            self._show_top_banner()

    def _show_top_banner(self) -> None:
        self._timer.stop()
        for banner in self.shown:
            banner.setParent(self._host.window())
            banner.setVisible(banner is self.shown[-1])
            banner.raise_()
        self._position_top_banner()
        if self.shown and (timeout_ms := self._get_timeout_ms(self.shown[-1].notification)):
            self._timer.start(timeout_ms)

    def _get_timeout_ms(self, notification: Notification) -> int | None:
        """Return None for a banner that must be answered, or an error that no error count would recall."""
        is_error, has_buttons = notification.is_error, bool(notification.buttons)
        if notification.is_persistent or (is_error and (has_buttons or self._state.session is None)):
            return None
        timeout_ms = LONG_TIMEOUT_MS if is_error or has_buttons else MESSAGE_TIMEOUT_MS
        return timeout_ms + TIMEOUT_MS_PER_CHARACTER * len(notification.text)

    def _position_top_banner(self) -> None:
        if not self.shown:
            return
        banner, window = self.shown[-1], self._host.window()
        banner.fit_to_width(min(window.width() - 2 * MARGIN_PX, MAX_WIDTH_PX))
        left = self._host.mapTo(window, self._host.rect().center()).x() - banner.width() // 2
        banner.move(
            min(max(left, MARGIN_PX), window.width() - banner.width() - MARGIN_PX),
            window.height() - banner.height() - MARGIN_PX,
        )


def format_sentence(text: str) -> str:
    """Capitalise `text` and add a full stop. A leading file name or tracker name keeps its case."""
    first = text.partition(" ")[0]
    if first.isalpha() and first != "dcftrack" and first not in names():
        text = text[0].upper() + text[1:]
    return text if text.endswith((".", "?")) else f"{text}."
