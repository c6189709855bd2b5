"""The controls for the options of a video export."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QDoubleSpinBox,
    QFormLayout,
    QHBoxLayout,
    QListWidget,
    QListWidgetItem,
    QSpinBox,
    QWidget,
)

from ..effects.options import EFFECTS_BY_OPTION, LIMITS, Effect, VideoOptions
from .widgets import ComboBox, create_label

EFFECTS = {
    "Boxes and trails": Effect.OVERLAY,
    "Blur": Effect.BLUR,
    "Pixelate": Effect.PIXELATE,
    "Cut out": Effect.CUTOUT,
    "Follow": Effect.FOLLOW,
    "Stabilise": Effect.STABILISE,
}
ASPECT_RATIOS = {"9:16": 9 / 16, "4:5": 4 / 5, "1:1": 1.0, "4:3": 4 / 3, "16:9": 16 / 9, "2.39:1": 2.39}
BACKGROUNDS = {"Black": "#000000", "White": "#ffffff", "Green": "#00b140", "Blue": "#0047bb"}
ZOOMS = {"Automatic": None} | {f"{zoom:g}×": zoom for zoom in (1.0, 1.1, 1.25, 1.5, 2.0, 3.0, 4.0, 6.0)}

_ROWS = {
    "uses_masks": ("", "Where a row has a mask, use it instead of the box"),
    "strength": ("Strength", "Relative to the target's size"),
    "margin": ("Margin", "The border on each side, as a multiple of the target's size"),
    "max_gap_s": ("Bridge losses up to", "Longer losses are listed"),
    "aspect_ratio": ("Aspect ratio", "Width to height"),
    "zoom": ("Zoom", "Magnification of the crop"),
    "smoothing_s": ("Smoothing", "Higher values move the crop more slowly"),
    "background": ("Background", "The colour of empty areas"),
}
"""By field of VideoOptions: the label and the tooltip."""


class VideoOptionsForm(QWidget):
    changed = Signal()

    def __init__(
        self, options: VideoOptions, names: Sequence[str], frame_count: int, has_masks: bool
    ) -> None:
        super().__init__()
        self._initial_options = options
        self._has_masks = has_masks
        self._choices: dict[ComboBox, list[object]] = {}
        self.effect = self._create_combo_box(EFFECTS, options.effect)
        uses_masks = QCheckBox("Use masks")
        uses_masks.setChecked(options.uses_masks)
        uses_masks.toggled.connect(self._handle_change)
        self.fields: dict[str, QCheckBox | ComboBox | QDoubleSpinBox] = {
            "uses_masks": uses_masks,
            "strength": self._create_spin_box("strength", 0.25, "×"),
            "margin": self._create_spin_box("margin", 0.05, "×"),
            "max_gap_s": self._create_spin_box("max_gap_s", 0.5, " s"),
            "aspect_ratio": self._create_combo_box(ASPECT_RATIOS, options.aspect_ratio),
            "zoom": self._create_combo_box(ZOOMS, options.zoom),
            "smoothing_s": self._create_spin_box("smoothing_s", 0.1, " s"),
            "background": self._create_combo_box(BACKGROUNDS, options.background),
        }
        frames = options.frames or range(frame_count)
        self.first_frame = self._create_frame_box("First frame", frames[0], frame_count)
        self.last_frame = self._create_frame_box("Last frame", frames[-1], frame_count)
        frame_row = QHBoxLayout()
        frame_row.addWidget(self.first_frame, 1)
        frame_row.addWidget(create_label("to"))
        frame_row.addWidget(self.last_frame, 1)
        self.targets = QListWidget()
        for name in names:
            QListWidgetItem(name, self.targets).setCheckState(Qt.CheckState.Checked)
        self.targets.itemChanged.connect(self._handle_change)

        self._form = QFormLayout(self)
        self._form.setContentsMargins(0, 0, 0, 0)
        self._form.addRow("Effect", self.effect)
        for name, (label, tooltip) in _ROWS.items():
            self.fields[name].setToolTip(tooltip)
            self._form.addRow(label, self.fields[name])
        self._form.addRow("Frames", frame_row)
        self._form.addRow("Targets", self.targets)
        self._handle_change()

    def get_options(self) -> VideoOptions:
        first, last = sorted((self.first_frame.value(), self.last_frame.value()))
        target_indices = tuple(
            index
            for index in range(self.targets.count())
            if self.targets.item(index).checkState() == Qt.CheckState.Checked
        )
        return replace(
            self._initial_options,
            frames=range(first, last + 1),
            target_indices=target_indices,
            **{
                name: self._get_value(field)
                for name, field in (self.fields | {"effect": self.effect}).items()
            },
        )

    def _get_value(self, field: QCheckBox | ComboBox | QDoubleSpinBox) -> Any:
        if isinstance(field, ComboBox):
            return self._choices[field][field.currentIndex()]
        return field.isChecked() if isinstance(field, QCheckBox) else field.value()

    def _create_combo_box(self, choices: Mapping[str, object], value: object) -> ComboBox:
        box = ComboBox()
        self._choices[box] = list(choices.values())
        box.addItems(list(choices))
        box.setCurrentIndex(self._choices[box].index(value))
        box.currentIndexChanged.connect(self._handle_change)
        return box

    def _create_spin_box(self, name: str, step: float, suffix: str) -> QDoubleSpinBox:
        box = QDoubleSpinBox(singleStep=step, suffix=suffix)
        box.setRange(*LIMITS[name])
        box.setValue(getattr(self._initial_options, name))
        box.valueChanged.connect(self._handle_change)
        return box

    def _create_frame_box(self, name: str, frame: int, frame_count: int) -> QSpinBox:
        box = QSpinBox(maximum=frame_count - 1)
        box.setAccessibleName(name)
        box.setValue(frame)
        box.valueChanged.connect(self._handle_change)
        return box

    def _handle_change(self) -> None:
        effect = self._get_value(self.effect)
        for name in _ROWS:
            is_relevant = effect in EFFECTS_BY_OPTION[name] and (self._has_masks or name != "uses_masks")
            self._form.setRowVisible(self.fields[name], is_relevant)
        self.changed.emit()
