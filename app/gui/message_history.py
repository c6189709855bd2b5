"""The list of past notifications, and the button that counts the unread errors."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QPlainTextEdit, QToolButton, QVBoxLayout, QWidget

from . import theme
from .banner import format_sentence
from .notifications import NotificationCenter


class UnreadErrorsButton(QToolButton):
    """Hidden while the count is 0."""

    def __init__(self, notifications: NotificationCenter) -> None:
        super().__init__()
        self._notifications = notifications
        theme.set_icon(self, "error")
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.setToolTip("Show the messages")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.clicked.connect(lambda: show_message_history(self.window(), notifications))
        notifications.unread_count_changed.connect(self._refresh)
        self.hide()

    def _refresh(self) -> None:
        count = self._notifications.unread_error_count
        self.setText(f"{count} error{'s' * (count != 1)}")
        self.setVisible(count > 0)


def show_message_history(parent: QWidget, notifications: NotificationCenter) -> None:
    """Show the notifications, newest first, in a dialog that does not block the window."""
    notifications.set_unread_error_count(0)
    text_view = QPlainTextEdit(readOnly=True, placeholderText="There have been no messages.")
    text_view.setPlainText(
        "\n\n".join(
            f"{entry.posted_at:%H:%M:%S}  {'Error: ' * entry.is_error}{format_sentence(entry.text)}"
            for entry in reversed(notifications.history)
        )
    )
    dialog = QDialog(parent)
    dialog.setWindowTitle("Messages")
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
    buttons.rejected.connect(dialog.reject)
    column = QVBoxLayout(dialog)
    column.addWidget(text_view)
    column.addWidget(buttons)
    dialog.resize(700, 400)
    dialog.show()
