"""The measuring tools, and the settings that turn pixels and frames into lengths and seconds."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QAbstractButton, QCheckBox, QHBoxLayout, QSizePolicy, QToolButton, QWidget

from ...analysis.calibration import PIXEL_UNIT, Calibration
from ...analysis.measures import Measure, MeasureKind
from ...formats import parse_number
from ...formats.numbers import parse_integer
from ...model import edits, measurement_edits
from ...model.document import Document
from ..commands.actions import Actions
from ..session_bridge import SessionBridge
from ..state import AppState
from ..widgets import StatusLabel, TextField, create_button, create_label, set_style_role
from .form import FormRows, ScrollingForm
from .item_list import ItemList


class MeasureForm(ScrollingForm):
    def __init__(self, state: AppState, bridge: SessionBridge, actions: Actions) -> None:
        super().__init__()
        self._state = state
        self._bridge = bridge

        self.calibration_label = StatusLabel()
        self.camera_motion = _bind_action(QCheckBox("Compensate camera motion"), actions.compensate_camera)
        self.measures = ItemList("Angles and distances")
        self.measures.setSelectionMode(ItemList.SelectionMode.NoSelection)
        self.measures.delete_requested.connect(self._remove_measure)
        self.zones = ItemList("Zones")
        self.zones.delete_requested.connect(self._remove_zone)
        self.zones.itemClicked.connect(lambda item: state.select_zone(item.text(0)))
        self.zones.itemDoubleClicked.connect(actions.rename_zone.trigger)
        self.immobility_threshold = TextField("automatic")
        self.immobility_threshold.submitted.connect(
            partial(self._set_positive_number, "immobility_threshold", "immobility threshold")
        )
        self.capture_rate = TextField("as played")
        self.smoothing = TextField("automatic")
        self.frame_step = TextField()
        self.capture_rate.submitted.connect(partial(self._set_positive_number, "capture_fps", "capture rate"))
        self.smoothing.submitted.connect(self._set_smoothing)
        self.frame_step.submitted.connect(self._set_frame_step)
        self._rows = rows = FormRows()
        rows.setVerticalSpacing(3)
        rows.add_row(
            "Immobile below",
            self.immobility_threshold,
            "The speed below which a target is immobile. By default, a quarter of its length per second.",
        )
        rows.add_row(
            "Capture rate (fps)",
            self.capture_rate,
            "The rate at which slow-motion or time-lapse video was captured.",
        )
        rows.add_row(
            "Smoothing (s)",
            self.smoothing,
            "The time over which velocity and acceleration are fitted. Positions stay raw.",
        )
        rows.add_row("Frame step", self.frame_step, "Play and track only every Nth frame.")
        self.column.setSpacing(3)
        self.column.setContentsMargins(10, 0, 10, 4)
        self._add_tools(
            "Calibration",
            {"Size…": actions.resize_plane, "Remove": actions.remove_calibration},
            {
                "Ruler": actions.calibrate,
                "Plane": actions.calibrate_plane,
                "Origin": actions.set_origin,
                "Point": actions.set_measured_point,
            },
            self.calibration_label,
            self.camera_motion,
        )
        self._add_tools(
            "Angles and distances",
            {},
            {
                "Angle": actions.add_angle,
                "Vertical": actions.add_vertical_angle,
                "Distance": actions.add_distance,
            },
            self.measures,
        )
        self._add_tools(
            "Zones",
            {"Export Summary…": actions.export_summary},
            {
                "Rectangle": actions.add_rectangle,
                "Circle": actions.add_circle,
                "Polygon": actions.add_polygon,
            },
            self.zones,
            _bind_action(QCheckBox("Occupancy map"), actions.show_occupancy),
        )
        self.column.addLayout(rows)
        self.column.addStretch()
        self._clip_widgets: tuple[QWidget, ...] = self.capture_rate, self.frame_step
        state.settings_changed.connect(self._refresh)
        state.tool_changed.connect(self._refresh)

    def _add_tools(
        self, title: str, links: dict[str, QAction], tools: dict[str, QAction], *widgets: QWidget
    ) -> None:
        """Add a heading with `links`, a row of buttons for `tools`, and `widgets`. The keys are the texts."""
        heading, buttons = QHBoxLayout(), QHBoxLayout()
        heading.setSpacing(8)
        heading.setContentsMargins(0, 3, 0, 0)
        heading.addWidget(create_label(title, "heading"), 1)
        for text, action in links.items():
            link = _bind_action(create_button(text, lambda: None, "link"), action)
            link.setStyleSheet("padding: 0")
            heading.addWidget(link)
        for text, action in tools.items():
            button = set_style_role(QToolButton(), "framed")
            button.setText(text)
            button.setStyleSheet("QToolButton { padding: 2px 0; }")
            button.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            buttons.addWidget(_bind_action(button, action), button.fontMetrics().horizontalAdvance(text) + 12)
        self.column.addLayout(heading)
        self.column.addLayout(buttons)
        for widget in widgets:
            self.column.addWidget(widget)

    def _refresh(self) -> None:
        session = self._state.session
        if session is None:
            return
        settings = session.document.settings
        calibration = settings.calibration
        self.calibration_label.set_text(_describe_calibration(calibration))
        self.measures.show_items([_describe_measure(session.document, each) for each in settings.measures])
        names = [zone.name for zone in settings.zones]
        selected_name = self._state.selected_zone_name
        self.zones.show_items(names, names.index(selected_name) if selected_name in names else None)
        caption = self._rows.labelForField(self.immobility_threshold)
        caption.setProperty("text", f"Immobile ({calibration.unit if calibration else PIXEL_UNIT}/s)")
        threshold = settings.immobility_threshold
        self.immobility_threshold.show_value("" if threshold is None else f"{threshold:.6g}")
        self.capture_rate.show_value("" if settings.capture_fps is None else f"{settings.capture_fps:.10g}")
        self.smoothing.show_value("" if settings.smoothing is None else f"{settings.smoothing:.10g}")
        self.frame_step.show_value(str(settings.frame_step))
        for widget in self._clip_widgets:
            widget.setEnabled(not session.is_live)

    def _remove_measure(self, index: int) -> None:
        with self._bridge.edit_session() as session:
            session.edit(measurement_edits.remove_measure, session.document.settings.measures[index])

    def _remove_zone(self, index: int) -> None:
        with self._bridge.edit_session() as session:
            session.edit(measurement_edits.remove_zone, session.document.settings.zones[index].name)

    def _set_positive_number(self, field: str, description: str, text: str) -> None:
        """Set `field` of the project's settings. An empty `text` stands for None."""
        with self._bridge.edit_session() as session:
            number = parse_number(text) if text else None
            if number is not None and number <= 0:
                raise ValueError(f"the {description} must be greater than 0, got {text}")
            session.edit(edits.change_settings, f"Set {description.title()}", **{field: number})
        self._refresh()

    def _set_smoothing(self, text: str) -> None:

        with self._bridge.edit_session() as session:
            seconds = parse_number(text) if text else None
            if seconds is not None and seconds < 0:
                raise ValueError(f"the smoothing must be at least 0 s, got {text}")
            session.edit(edits.change_settings, "Set Smoothing", smoothing=seconds)
        self._refresh()

    def _set_frame_step(self, text: str) -> None:

        with self._bridge.edit_session() as session:
            step = parse_integer(text or "1", minimum=1)
            if step > session.document.frame_count:
                raise ValueError(
                    f"a step of {step} is longer than the video's {session.document.frame_count} frames"
                )
            session.edit(edits.change_settings, "Set Frame Step", frame_step=step)
        self._refresh()


def _bind_action[Button: QAbstractButton](button: Button, action: QAction) -> Button:
    """Make `button` trigger `action` and follow its state, but keep its own text."""

    def copy_state() -> None:
        button.setEnabled(action.isEnabled())
        button.setChecked(action.isChecked())

    button.setCheckable(action.isCheckable())
    button.setToolTip(action.toolTip())
    button.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # Space must keep playing the video.
    button.clicked.connect(action.trigger)
    action.changed.connect(copy_state)
    copy_state()
    return button


def _describe_calibration(calibration: Calibration | None) -> str:
    if calibration is None:
        return "Lengths are in pixels"
    if calibration.plane:
        width, height = calibration.plane.size
        return f"A plane of {width:g} × {height:g} {calibration.unit}"
    return f"1 pixel is {calibration.units_per_pixel:.4g} {calibration.unit}"


def _describe_measure(document: Document, measure: Measure) -> str:
    names = [target.name for target in map(document.get_target, measure.targets) if target]
    if measure.kind is MeasureKind.DISTANCE:
        return " ↔ ".join(names)
    return "∠ " + ", ".join([*names, "vertical"][:3])
