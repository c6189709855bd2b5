"""Small widgets. Their text is always plain, since it may contain user-defined names."""

from collections.abc import Callable
from html import escape

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtGui import QAction, QFocusEvent, QFont, QFontInfo, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QComboBox, QLabel, QLineEdit, QPushButton, QToolButton, QWidget

from . import theme


def set_style_role[Widget: QWidget](widget: Widget, role: str) -> Widget:
    """Give a widget one of the style sheet's roles."""
    widget.setProperty("role", role)
    widget.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
    return widget


def create_label(text: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    widget = QLabel()
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setProperty("role", role)
    widget.setText(text)
    widget.setWordWrap(wrap)
    return widget


def create_button(text: str, on_click: Callable[[], object], role: str = "") -> QPushButton:
    widget = set_style_role(QPushButton(escape_ampersands(text)), role)
    widget.setCursor(Qt.CursorShape.PointingHandCursor)
    widget.clicked.connect(lambda: on_click())
    return widget


def create_tool_button(action: QAction, icon_size: int = 18) -> QToolButton:
    widget = QToolButton()
    widget.setDefaultAction(action)
    widget.setIconSize(QSize(icon_size, icon_size))
    widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    return widget


def create_icon_button(icon: str, tooltip: str, on_click: Callable[[], object]) -> QToolButton:
    widget = QToolButton()
    theme.set_icon(widget, icon)
    widget.setIconSize(QSize(14, 14))
    widget.setToolTip(tooltip)
    widget.setAccessibleName(tooltip)
    widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    widget.clicked.connect(lambda: on_click())
    return widget


def shrink_font(font: QFont) -> QFont:
    font.setPointSizeF(0.88 * QFontInfo(font).pointSizeF())
    return font


def escape_ampersands(text: str) -> str:
    """Text for a menu or a button, where an ampersand would mark a shortcut."""
    return text.replace("&", "&&")


def format_tooltip(text: str) -> str:
    """Text for a tool tip, which is rich text, and wraps only as such."""
    return f"<p>{escape(text)}</p>"


class StatusLabel(QWidget):
    """One line of text that may change on every frame. It is elided to fit, and never triggers a layout."""

    def __init__(
        self, text: str = "", width: int = 0, align: Qt.AlignmentFlag = Qt.AlignmentFlag.AlignLeft
    ) -> None:
        super().__init__()
        self.text = text
        self.width_in_digits = width
        self._align = align
        self._short_text = ""

    def set_text(self, text: str, short_text: str = "") -> None:
        """`short_text` is shown if the text does not fit."""
        if text != self.text:
            self.text = text
            self._short_text = short_text
            self.update()

    def sizeHint(self) -> QSize:
        return QSize(
            self.width_in_digits * self.fontMetrics().horizontalAdvance("0"), self.fontMetrics().height()
        )

    def minimumSizeHint(self) -> QSize:
        return QSize(0, self.fontMetrics().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setPen(theme.get_colours().muted)
            fits = self.fontMetrics().horizontalAdvance(self.text) <= self.width()
            text = self.text if fits else self._short_text or self.text
            text = self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, self.width())
            painter.drawText(self.rect(), self._align | Qt.AlignmentFlag.AlignVCenter, text)


class ComboBox(QComboBox):
    """A drop-down list that ignores the mouse wheel."""

    def __init__(self) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setMaxVisibleItems(24)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class TextField(QLineEdit):
    """A line of text that is submitted by Enter or on loss of focus, and then releases the keyboard focus."""

    submitted = Signal(str)

    def __init__(self, placeholder: str = "") -> None:
        super().__init__(placeholderText=placeholder)
        self.setMinimumWidth(56)
        self.editingFinished.connect(self._submit_text)

    def show_value(self, text: str) -> None:
        if not self.isModified() and text != self.text():
            self.setText(text)
            self.setCursorPosition(0)

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        if event.reason() == Qt.FocusReason.MouseFocusReason:
            # After the click, which would place the cursor instead.
            QTimer.singleShot(0, self, self.selectAll)

    def _submit_text(self) -> None:
        was_modified = self.isModified()
        self.setModified(False)
        self.clearFocus()
        if was_modified:
            self.submitted.emit(self.text().strip())
