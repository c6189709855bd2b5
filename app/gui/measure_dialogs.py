"""The modal dialogs of the measuring tools. Each returns None if the user cancels."""

from collections.abc import Callable, Collection, Mapping

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QLineEdit, QWidget

from ..formats import parse_number
from .banner import format_sentence
from .dialogs import UNITS
from .widgets import ComboBox, create_label

_Button = QDialogButtonBox.StandardButton


def ask_plane_size(
    parent: QWidget, size: tuple[float, float] | None, unit: str
) -> tuple[tuple[float, float], str] | None:
    """`size` and `unit` are the initial values."""
    width, height = (QLineEdit(f"{size[axis]:.10g}" if size else "") for axis in (0, 1))
    units = ComboBox()
    units.addItems(list(dict.fromkeys([*UNITS, unit])))
    units.setCurrentText(unit)
    width.selectAll()

    def parse_length(name: str, field: QLineEdit) -> float:
        if (length := parse_number(field.text())) <= 0:
            raise ValueError(f"the {name} must be greater than 0, got {field.text()}")
        return length

    return _ask_value(
        parent,
        "Size of the Plane",
        {"Width (x), corner 1 to 2": width, "Height (y), corner 2 to 3": height, "Unit": units},
        lambda: ((parse_length("width", width), parse_length("height", height)), units.currentText()),
    )


def ask_zone_name(parent: QWidget, suggestion: str, other_names: Collection[str]) -> str | None:
    field = QLineEdit(suggestion)
    field.selectAll()

    def parse_name() -> str:
        name = " ".join(field.text().split())
        if not name:
            raise ValueError("a zone needs a name")
        if name in other_names:
            raise ValueError(f"another zone is already called {name}")
        return name

    return _ask_value(parent, "Zone", {"Name": field}, parse_name)


def _ask_value[Value](
    parent: QWidget, title: str, fields_by_label: Mapping[str, QWidget], parse_fields: Callable[[], Value]
) -> Value | None:
    """The dialog stays open, and displays the error, while `parse_fields` raises ValueError."""
    dialog = QDialog(parent)
    dialog.setWindowTitle(title)
    form = QFormLayout(dialog)
    error_label = create_label(role="muted", wrap=True)
    buttons = QDialogButtonBox(_Button.Ok | _Button.Cancel)
    for label, field in fields_by_label.items():
        form.addRow(label, field)
    form.addRow(error_label)
    form.addRow(buttons)
    form.setRowVisible(error_label, False)

    def accept_if_valid() -> None:
        try:
            parse_fields()
            dialog.accept()
        except ValueError as error:
            error_label.setText(format_sentence(str(error)))
            form.setRowVisible(error_label, True)
            dialog.adjustSize()

    buttons.accepted.connect(accept_if_valid)
    buttons.rejected.connect(dialog.reject)
    value = parse_fields() if dialog.exec() else None
    dialog.deleteLater()
    return value
