"""The Help menu and its dialogs."""

from functools import partial
from importlib.metadata import PackageNotFoundError, version

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontDatabase, QGuiApplication, QKeySequence, QTextCursor
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QMainWindow, QPlainTextEdit, QVBoxLayout

from ..logs import get_log_path
from . import dialogs
from .commands.action import Action
from .commands.actions import Actions, Section
from .commands.base import Commands
from .widgets import create_button, create_label

_MOUSE_GESTURES = {
    "Drag": "draw, move or resize the selected target's box",
    "Shift+drag": "add a target; on the timeline, mark frames",
    "Wheel or pinch": "zoom the image, the timeline or a plot",
    "Right drag": "pan",
}


class HelpCommands(Commands):
    def _add_actions(self, actions: Actions) -> None:
        add_action = partial(actions.add_action, Section.HELP)
        add_action("&Keyboard and Mouse", partial(show_shortcuts, self._parent), "F1")
        add_action("Show &Log", partial(show_log, self._parent))
        add_action("&About dcftrack", partial(show_about, self._parent))


def show_shortcuts(window: QMainWindow) -> None:
    native = QKeySequence.SequenceFormat.NativeText
    shortcut_actions = [action for action in window.findChildren(Action) if action.shortcuts()]
    cells = [f"<td><b>{keys}</b></td><td>{text}</td>" for keys, text in _MOUSE_GESTURES.items()]
    cells += [
        f"<td><b>{action.shortcut().toString(native)}</b></td><td>{action.toolTip().partition('  (')[0]}</td>"
        for action in shortcut_actions
    ]
    row_count = (len(cells) + 1) // 2
    rows = "".join(
        f"<tr>{'<td width=20></td>'.join(cells[index::row_count])}</tr>" for index in range(row_count)
    )
    dialogs.show_text(window, "Keyboard and Mouse", f"<table cellpadding=3>{rows}</table>")


def show_log(window: QMainWindow) -> None:
    """Show the log file, scrolled to its end, in a dialog that does not block the window."""
    path = get_log_path()
    try:
        text = path.read_text("utf-8", errors="replace")
    except OSError as error:
        text = f"The log file cannot be read: {error.strerror}."
    dialog = QDialog(window)
    dialog.setWindowTitle("Log")
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    path_label = create_label(str(path), "muted", wrap=True)
    path_label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    text_view = QPlainTextEdit(readOnly=True)
    text_view.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
    text_view.setPlainText(text)
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
    copy_button = create_button("Copy All", lambda: QGuiApplication.clipboard().setText(text))
    buttons.addButton(copy_button, QDialogButtonBox.ButtonRole.ActionRole)
    buttons.rejected.connect(dialog.reject)
    column = QVBoxLayout(dialog)
    for widget in (path_label, text_view, buttons):
        column.addWidget(widget)
    dialog.resize(900, 560)
    dialog.show()
    text_view.moveCursor(QTextCursor.MoveOperation.End)


def show_about(window: QMainWindow) -> None:
    try:
        release = version("dcftrack")
    except PackageNotFoundError:
        release = "(from a checkout)"
    dialogs.show_text(
        window,
        "About dcftrack",
        f"<h3>dcftrack {release}</h3>Real-time tracking with discriminative correlation filters.",
    )
