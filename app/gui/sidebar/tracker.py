"""The choice of tracker, and a form made from its parameters."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QWidget

from ....trackers import Parameter, describe, names, summary
from ....trackers.parameters import Value
from ...formats import parse_number
from ...model.target import MASKS_PARAMETER, TrackerChoice
from ..notifications import NotificationCenter
from ..session_bridge import SessionBridge
from ..state import AppState
from ..tasks import Task
from ..widgets import ComboBox, TextField, create_button, create_label, format_tooltip
from .form import CollapsibleRows, FormRows, ScrollingForm

MAX_EDITOR_WIDTH_PX = 180
BASIC_PARAMETERS = (MASKS_PARAMETER, "lock_size", "redetect")
"""They choose what is tracked. The others tune the tracker, and are collapsed."""


class TrackerForm(ScrollingForm):
    """Edits the tracker of the selected target and of new targets."""

    def __init__(self, state: AppState, bridge: SessionBridge, notifications: NotificationCenter) -> None:
        super().__init__()
        self._state = state
        self._bridge = bridge
        self._notifications = notifications
        self._displayed_choice: TrackerChoice | None = None
        self._form_tracker_name: str | None = None
        self._setters: dict[Parameter, Callable[[Value], None]] = {}
        self.editors: dict[str, QWidget] = {}
        self.choice = ComboBox()
        self.choice.setAccessibleName("Tracker")
        for index, name in enumerate(names()):
            self.choice.addItem(name)
            self.choice.setItemData(index, format_tooltip(summary(name)), Qt.ItemDataRole.ToolTipRole)
        self.choice.textActivated.connect(self._choose_tracker)
        self._summary = create_label(role="muted", wrap=True)
        self._rows = FormRows()
        self.advanced = CollapsibleRows("Advanced")
        self._reset = create_button(
            "Reset to defaults",
            lambda: self._bridge.choose_tracker(TrackerChoice(self.choice.currentText())),
            "link",
        )
        self.column.addWidget(self.choice)
        self.column.addWidget(self._summary)
        self.column.addLayout(self._rows)
        self.column.addWidget(self.advanced)
        self.column.addWidget(self._reset)
        self.column.addStretch()
        for signal in (state.settings_changed, state.selection_changed, state.tool_changed):
            signal.connect(self._refresh)

    def _refresh(self) -> None:
        choice = self._state.displayed_tracker
        if choice == self._displayed_choice or self._state.session is None:
            return
        self._displayed_choice = choice
        self.choice.setCurrentIndex(self.choice.findText(choice.name))
        self._summary.setText(
            summary(choice.name) if choice.name in names() else f"{choice.name} is not in this release"
        )
        self._reset.setVisible(bool(choice.parameters))
        changed_count = sum(name not in BASIC_PARAMETERS for name, _ in choice.parameters)
        self.advanced.toggle.setText(f"Advanced ({changed_count} changed)" if changed_count else "Advanced")
        if choice.name != self._form_tracker_name:
            self._build_form(self._form_tracker_name, ())
            self._form_tracker_name = choice.name
            if choice.name in names():
                # Describing a tracker imports it, which is slow the first time.
                self._state.tasks.start_task(
                    Task(None), partial(describe, choice.name), partial(self._build_form, choice.name)
                )
        self._show_values()

    def _build_form(self, name: str | None, parameters: tuple[Parameter, ...]) -> None:
        if name != self._form_tracker_name:
            return
        for rows in (self._rows, self.advanced.rows):
            while rows.rowCount():
                rows.removeRow(0)
        self._setters = {}
        self.editors = {}
        # Masks come first, since they add a kind of result where the others tune the tracker.
        for parameter in sorted(parameters, key=lambda parameter: parameter.name != MASKS_PARAMETER):
            self.editors[parameter.name] = editor = self._create_editor(parameter)
            # A long value gets a line of its own.
            texts = (str(parameter.default), *parameter.choices) if parameter.value_type is str else ()
            text_width = max(map(self.fontMetrics().horizontalAdvance, texts), default=0)
            editor.setMinimumWidth(min(max(text_width + 36, 56), MAX_EDITOR_WIDTH_PX))
            limits = (
                "" if parameter.minimum is None else f" From {parameter.minimum:g} to {parameter.maximum:g}."
            )
            rows = self._rows if parameter.name in BASIC_PARAMETERS else self.advanced.rows
            rows.add_row(
                parameter.name.replace("_", " ").capitalize(),
                editor,
                f"{parameter.help.rstrip('.')}.{limits}",
            )
        self._show_values()

    def _create_editor(self, parameter: Parameter) -> QWidget:
        if parameter.value_type is bool:
            box = QCheckBox()
            box.clicked.connect(lambda checked: self._set_parameter(parameter, checked))
            self._setters[parameter] = lambda value: box.setChecked(bool(value))
            return box
        if parameter.choices:
            choices = ComboBox()
            choices.addItems(parameter.choices)
            choices.textActivated.connect(partial(self._set_parameter, parameter))
            self._setters[parameter] = lambda value: choices.setCurrentText(str(value))
            return choices
        field = TextField()
        field.submitted.connect(partial(self._parse_parameter, parameter))
        self._setters[parameter] = lambda value: field.show_value(
            f"{value:.10g}" if isinstance(value, float) else str(value)
        )
        return field

    def _show_values(self) -> None:
        changed = dict(self._state.displayed_tracker.parameters)
        for parameter, show in self._setters.items():
            show(changed.get(parameter.name, parameter.default))

    def _choose_tracker(self, name: str) -> None:
        if name != self._state.displayed_tracker.name:
            self._bridge.choose_tracker(TrackerChoice(name))

    def _parse_parameter(self, parameter: Parameter, text: str) -> None:
        try:
            value = parse_number(text) if text and parameter.value_type is float else None
            self._set_parameter(
                parameter,
                parameter.parse_value(text if value is None else repr(value)) if text else parameter.default,
            )
        except ValueError as error:
            self._notifications.show_error(error)
        self._show_values()

    def _set_parameter(self, parameter: Parameter, value: Value) -> None:
        choice = self._state.displayed_tracker
        changed = {**dict(choice.parameters), parameter.name: value}
        if value == parameter.default:
            del changed[parameter.name]
        self._bridge.choose_tracker(TrackerChoice(choice.name, tuple(sorted(changed.items()))))
