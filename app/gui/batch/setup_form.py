"""The sidebar of the set-up: the current video's targets, and its zones and calibration."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QCheckBox, QHBoxLayout, QPushButton, QWidget

from ...analysis.calibration import PIXEL_UNIT
from ...formats.typed_values import parse_positive
from ...jobs.batch.scene import Scene
from ..sidebar.form import FormRows, ScrollingForm
from ..sidebar.item_list import ItemList
from ..widgets import TextField, create_button, create_label, format_tooltip
from .setup_store import SetupStore
from .setup_view import TOOL_HINTS, SetupTool, SetupView

SECTION_SPACING_PX = 10
THRESHOLD_COLUMN = "immobility_threshold"


class SetupForm(ScrollingForm):
    def __init__(self, store: SetupStore, view: SetupView) -> None:
        super().__init__()
        self._store = store
        self._view = view
        editor, commands = view.target_editor, view.scene_commands
        self.tool_buttons = {tool: self._create_tool_button(tool) for tool in SetupTool}
        self.copy_boxes = create_button("Copy Previous", editor.copy_previous_targets)
        self.copy_boxes.setToolTip("Copy the previous video's boxes  (C)")
        self.target_list = ItemList("Targets")
        self.target_list.clicked.connect(lambda index: self._select_target(index.row()))
        self.target_list.delete_requested.connect(editor.remove_target)
        self.name = TextField()
        self.name.submitted.connect(editor.rename_target)
        self.adjusted = QCheckBox("Adjust for this video only")
        self.adjusted.clicked.connect(commands.set_adjusted)
        self.copy_scene = create_button("Copy the previous adjustment", commands.copy_previous_scene, "link")
        self.zone_list = ItemList("Zones")
        self.zone_list.clicked.connect(lambda index: self._select_zone(index.row()))
        self.zone_list.delete_requested.connect(
            lambda index: commands.remove_zone(commands.get_zones()[index].name)
        )
        self._scope = create_label(role="muted", wrap=True)
        self._calibration = create_label(role="muted", wrap=True)
        self.remove_calibration = create_button("Remove", commands.remove_calibration)
        self.threshold = TextField("automatic")
        self.threshold.submitted.connect(self._set_threshold)
        for field in (self.name, self.threshold):
            field.returnPressed.connect(view.setFocus, Qt.ConnectionType.QueuedConnection)
        self._speed_unit = create_label(role="muted")

        buttons = self.tool_buttons
        name_row = FormRows()
        name_row.add_row("Name", self.name, "The selected target's name. The next videos start with it too.")
        self._add_heading("Targets")
        self._add_row(buttons[SetupTool.BOXES], self.copy_boxes)
        self._add_row(self.target_list)
        self.column.addLayout(name_row)
        self._add_heading("Zones and calibration")
        for widget in (self._scope, self.adjusted, self.copy_scene):
            self._add_row(widget)
        self._add_row(buttons[SetupTool.RECTANGLE], buttons[SetupTool.CIRCLE], buttons[SetupTool.POLYGON])
        self._add_row(buttons[SetupTool.EDIT_ZONES])
        self._add_row(self.zone_list)
        self.column.addSpacing(SECTION_SPACING_PX)
        self._add_row(buttons[SetupTool.RULER], buttons[SetupTool.PLANE], self.remove_calibration)
        self._add_row(self._calibration)
        self._add_heading("All videos")
        self._add_row(create_label("Immobile below"), self.threshold, self._speed_unit)
        self.column.addStretch()
        # The keys stay with the image.
        for focusable in (self, *self.findChildren(QAbstractButton)):
            focusable.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        for signal in (store.changed, view.tool_changed):
            signal.connect(self._refresh)
        self._refresh()

    def _create_tool_button(self, tool: SetupTool) -> QPushButton:
        button = create_button(tool, partial(self._view.set_tool, tool))
        button.setCheckable(True)
        button.setToolTip(format_tooltip(TOOL_HINTS[tool]))
        return button

    def _add_heading(self, text: str) -> None:
        self.column.addSpacing(SECTION_SPACING_PX)
        self.column.addWidget(create_label(text, "heading"))

    def _add_row(self, *widgets: QWidget) -> None:
        row = QHBoxLayout()
        row.setSpacing(4)
        for widget in widgets:
            row.addWidget(widget)
        self.column.addLayout(row)

    def _select_target(self, index: int) -> None:
        self._view.target_editor.select_target(index)
        self._view.set_tool(SetupTool.BOXES)

    def _select_zone(self, index: int) -> None:
        commands = self._view.scene_commands
        commands.select_zone(commands.get_zones()[index].name)
        self._view.set_tool(SetupTool.EDIT_ZONES)

    def _set_threshold(self, text: str) -> None:
        try:
            cell = f"{parse_positive(text):.10g}" if text else ""
        except ValueError as error:
            self._store.report_error(error)
        else:
            self._store.edit_setup(self._store.setup.replace_cell(THRESHOLD_COLUMN, cell))

    def _refresh(self) -> None:
        editor, commands = self._view.target_editor, self._view.scene_commands
        video, scene = self._store.video, commands.scene
        for tool, button in self.tool_buttons.items():
            button.setChecked(tool is self._view.tool)
        self.copy_boxes.setEnabled(bool(editor.get_previous_targets()))
        names = [target.name for target in video.targets]
        index = editor.selected_index
        self.target_list.show_items(names, index)
        self.name.setEnabled(index is not None)
        self.name.show_value("" if index is None else names[index])
        self.adjusted.setChecked(video.scene is not None)
        self.copy_scene.setEnabled(commands.get_previous_scene() not in (None, video.scene))
        videos = self._store.setup.videos
        shared_count = sum(other.scene is None for other in videos)
        self._scope.setText(
            "Only this video has these."
            if video.scene
            else f"Shared by {shared_count} of {len(videos)} videos."
        )
        zone = commands.get_selected_zone() if self._view.tool is SetupTool.EDIT_ZONES else None
        zone_index = scene.zones.index(zone) if zone else None
        self.zone_list.show_items([zone.name for zone in scene.zones], zone_index)
        self.remove_calibration.setEnabled(scene.is_calibrated)
        self._calibration.setText(_describe_calibration(scene))
        self.threshold.show_value(self._store.setup.cells.get(THRESHOLD_COLUMN, ""))
        self._speed_unit.setText(f"{scene.unit if scene.is_calibrated else PIXEL_UNIT}/s")


def _describe_calibration(scene: Scene) -> str:
    if scene.plane:
        return "A plane of {:g} × {:g} {unit}.".format(*scene.plane.size, unit=scene.unit)
    if scene.units_per_pixel:
        return f"One pixel is {scene.units_per_pixel:.4g} {scene.unit}."
    return "Not calibrated: lengths are in pixels."
