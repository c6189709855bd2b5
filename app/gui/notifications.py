"""Messages and errors for the user, which the banners display."""

import logging
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime

from PySide6.QtCore import QObject, Signal

from ...trackers import WeightsUnavailable
from ..jobs.errors import EXPECTED_ERRORS, format_error
from ..redaction import redact_credentials

logger = logging.getLogger(__name__)

MAX_HISTORY_LENGTH = 200

NotificationButton = tuple[str, Callable[[], object]]
"""A label and a callback."""


@dataclass(frozen=True)
class Notification:
    text: str
    is_error: bool = False
    buttons: tuple[NotificationButton, ...] = ()
    is_persistent: bool = False
    """Whether it remains when another source opens."""
    posted_at: datetime = field(default_factory=datetime.now, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "text", redact_credentials(self.text))


class NotificationCenter(QObject):
    posted = Signal(Notification)
    log_requested = Signal()
    unread_count_changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.history: deque[Notification] = deque(maxlen=MAX_HISTORY_LENGTH)
        self.unread_error_count = 0
        """The errors whose banners have closed without the user's action, since the history was opened."""

    def set_unread_error_count(self, count: int) -> None:
        self.unread_error_count = count
        self.unread_count_changed.emit()

    def show_notification(self, notification: Notification) -> None:
        self.history.append(notification)
        self.posted.emit(notification)

    def show_message(self, text: str) -> None:
        self.show_notification(Notification(text))

    def show_error(self, error: BaseException, *buttons: NotificationButton, is_logged: bool = False) -> None:
        """Display `error`, and log it with its traceback unless `is_logged` says that its thread did."""
        # For missing weights, `format_error` suggests a command-line option.
        text = str(error) if isinstance(error, WeightsUnavailable) else format_error(error)
        is_expected = isinstance(error, EXPECTED_ERRORS)
        if not is_logged:
            if is_expected:
                logger.warning("displayed an error", exc_info=error)
            else:
                logger.error("unexpected error", exc_info=error)
        if not is_expected:
            text = f"an unexpected error occurred, and the results so far are kept. {text}"
            buttons = (*buttons, ("Show Log", self.log_requested.emit))
        self.show_notification(Notification(text, True, buttons))
