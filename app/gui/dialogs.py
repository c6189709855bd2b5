"""Modal dialogs. Each returns None if the user cancels."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QMessageBox,
    QPlainTextEdit,
    QVBoxLayout,
    QWidget,
)

from ..effects.options import VideoOptions
from ..formats import Measurement, parse_number
from ..formats.datasets.selection import DatasetOptions
from .banner import format_sentence
from .dataset_dialog import DatasetDialog
from .video_export_dialog import VideoExportDialog
from .widgets import ComboBox, create_label, escape_ampersands

UNITS = ("m", "cm", "mm", "µm", "km", "in", "ft")
_Button = QDialogButtonBox.StandardButton


def ask_question(
    parent: QWidget, question: str, detail: str, answers: Sequence[str], discard: str | None = None
) -> str | None:
    """The first answer is the default. `discard` labels an additional, destructive button."""
    box = QMessageBox(QMessageBox.Icon.NoIcon, "dcftrack", "", QMessageBox.StandardButton.Cancel, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(f"{question}\n\n{detail}")
    buttons = {
        answer: box.addButton(escape_ampersands(answer), QMessageBox.ButtonRole.AcceptRole)
        for answer in answers
    }
    box.setDefaultButton(buttons[answers[0]])
    if discard:
        buttons[discard] = box.addButton(discard, QMessageBox.ButtonRole.DestructiveRole)
    box.exec()
    box.deleteLater()
    return next((answer for answer, button in buttons.items() if button is box.clickedButton()), None)


def choose_file_to_open(parent: QWidget, title: str, directory: Path, filters: str) -> Path | None:
    name, _ = QFileDialog.getOpenFileName(parent, title, str(directory), f"{filters};;All files (*)")
    return Path(name) if name else None


def choose_directory(parent: QWidget, title: str, directory: Path) -> Path | None:
    name = QFileDialog.getExistingDirectory(parent, title, str(directory))
    return Path(name) if name else None


def choose_file_to_save(
    parent: QWidget, title: str, suggestion: Path, other_suffixes: Sequence[str] = ()
) -> Path | None:
    """Return a path with the suffix of `suggestion`, or one of `other_suffixes`."""
    suffix = suggestion.suffix
    suffixes = tuple(dict.fromkeys([suffix, *other_suffixes]))
    types = ", ".join(allowed[1:].upper() for allowed in suffixes)
    patterns = " ".join(f"*{allowed}" for allowed in suffixes)
    name, _ = QFileDialog.getSaveFileName(parent, title, str(suggestion), f"{types} files ({patterns})")
    if not name or name.lower().endswith(suffixes):
        return Path(name) if name else None
    path = Path(name + suffix)
    if path.exists() and not ask_question(
        parent, f"Replace {path.name}?", "A file of that name already exists.", ["Replace"]
    ):
        return None
    return path


def ask_stream_url(parent: QWidget, suggestion: str = "") -> str | None:
    url_field = QLineEdit(suggestion, placeholderText="rtsp://user:password@camera.local/stream")
    url_field.setMinimumWidth(420)
    form = _Form(
        parent, "Open Network Stream", "The stream's URL. A password in it is never stored.", url_field
    )
    return url_field.text().strip() or None if form.exec() else None


def ask_ruler_length(parent: QWidget, length_px: float, unit: str) -> tuple[float, str] | None:
    length = QLineEdit()
    units = ComboBox()
    error_label = create_label(role="muted", wrap=True)
    row = QHBoxLayout()
    units.addItems(list(dict.fromkeys([*UNITS, unit])))
    units.setCurrentText(unit)
    error_label.hide()
    row.addWidget(length)
    row.addWidget(units)
    form = _Form(
        parent,
        "Calibrate",
        f"The line is {length_px:.1f} pixels long. What is its real length?",
        row,
        error_label,
    )
    while form.exec():
        try:
            if (number := parse_number(length.text())) <= 0:
                raise ValueError(f"the length must be greater than 0, got {length.text()}")
            return number, units.currentText()
        except ValueError as error:
            error_label.setText(format_sentence(str(error)))
            error_label.show()
    return None


def choose_options(parent: QWidget, title: str, prompt: str, options: dict[str, str]) -> list[str] | None:
    """`options` maps each name to its description."""
    grid = QGridLayout()
    check_boxes = {name: QCheckBox(name) for name in options}
    grid.setHorizontalSpacing(16)
    for row, (name, description) in enumerate(options.items()):
        grid.addWidget(check_boxes[name], row, 0)
        grid.addWidget(create_label(description, "muted"), row, 1)
    form = _Form(parent, title, prompt, grid)
    return [name for name, box in check_boxes.items() if box.isChecked()] if form.exec() else None


def choose_video_options(
    parent: QWidget, measurement: Measurement, options: VideoOptions, frame: int
) -> VideoOptions | None:
    """`options` are the initial values, and the preview starts on `frame`."""
    dialog = VideoExportDialog(parent, measurement, options, frame)
    is_accepted = dialog.exec()
    dialog.deleteLater()
    return dialog.form.get_options() if is_accepted else None


def choose_dataset_options(
    parent: QWidget, measurement: Measurement, format: str, options: DatasetOptions
) -> tuple[str, DatasetOptions] | None:
    """`format` and `options` are the initial values."""
    dialog = DatasetDialog(parent, measurement, format, options)
    is_accepted = dialog.exec()
    dialog.deleteLater()
    return dialog.get_choice() if is_accepted else None


def show_plain_text(parent: QWidget, title: str, prompt: str, text: str) -> None:
    """For a text of any length, which can be scrolled and copied."""
    view = QPlainTextEdit(readOnly=True, plainText=text)
    view.setMinimumWidth(520)
    _Form(parent, title, prompt, view, buttons=_Button.Close).exec()


def show_text(parent: QWidget, title: str, html: str) -> None:
    dialog = QDialog(parent)
    text = QLabel(html)
    dialog.setWindowTitle(title)
    text.setMargin(12)
    QVBoxLayout(dialog).addWidget(text)
    dialog.exec()


class _Form(QDialog):
    def __init__(
        self,
        parent: QWidget,
        title: str,
        prompt: str,
        *parts: QWidget | QLayout,
        buttons: _Button = _Button.Ok | _Button.Cancel,
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        button_box = QDialogButtonBox(buttons)
        button_box.accepted.connect(self.accept)
        button_box.rejected.connect(self.reject)
        column = QVBoxLayout(self)
        column.setContentsMargins(16, 16, 16, 14)
        column.setSpacing(10)
        for part in (create_label(prompt), *parts, button_box):
            if isinstance(part, QLayout):
                column.addLayout(part)
            else:
                column.addWidget(part)
