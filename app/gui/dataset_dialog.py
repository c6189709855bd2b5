"""The dialog that chooses a training set's format and frames, and counts them."""

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QHBoxLayout, QLayout, QSpinBox, QWidget

from ..formats import FormatError, Measurement
from ..formats.datasets.export import DATASET_FORMATS
from ..formats.datasets.selection import DatasetOptions
from .banner import format_sentence
from .widgets import ComboBox, create_label

MAX_LISTED_CLASSES = 12


class DatasetDialog(QDialog):
    def __init__(
        self, parent: QWidget, measurement: Measurement, format: str, options: DatasetOptions
    ) -> None:
        super().__init__(parent)
        assert measurement.clip
        self.setWindowTitle("Export Training Set")
        self._measurement = measurement
        self.format_box = ComboBox()
        for name, dataset_format in DATASET_FORMATS.items():
            self.format_box.addItem(dataset_format.label, name)
        self.format_box.setCurrentIndex(self.format_box.findData(format))
        self.format_box.currentIndexChanged.connect(self._update_counts)
        frames = options.frames or range(len(measurement.clip))
        last_frame = len(measurement.clip) - 1
        self.first_frame = self._create_spin_box("First frame", frames[0], 0, last_frame)
        self.last_frame = self._create_spin_box("Last frame", frames[-1], 0, last_frame)
        self.frame_interval = self._create_spin_box(
            "Frame interval", options.frame_interval, 1, last_frame + 1
        )
        self.frame_interval.setToolTip(
            "Take every Nth tracked frame. Neighbouring frames teach a detector little"
        )
        self.counts = create_label(wrap=True)
        self.counts.setMinimumWidth(self.fontMetrics().horizontalAdvance("0") * 52)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.export_button = buttons.addButton("Export…", QDialogButtonBox.ButtonRole.AcceptRole)
        self.export_button.setDefault(True)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)

        frame_row = QHBoxLayout()
        frame_row.addWidget(self.first_frame, 1)
        frame_row.addWidget(create_label("to"))
        frame_row.addWidget(self.last_frame, 1)
        form = QFormLayout(self)
        form.setContentsMargins(16, 16, 16, 14)
        form.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
        form.addRow("Format", self.format_box)
        form.addRow("Frames", frame_row)
        form.addRow("Every Nth frame", self.frame_interval)
        form.addRow("Classes", create_label(_describe_classes(measurement), wrap=True))
        form.addRow(self.counts)
        form.addRow(buttons)
        self._update_counts()

    def get_choice(self) -> tuple[str, DatasetOptions]:
        """Return the format's name and the options."""
        first, last = sorted((self.first_frame.value(), self.last_frame.value()))
        options = DatasetOptions(frames=range(first, last + 1), frame_interval=self.frame_interval.value())
        return self.format_box.currentData(), options

    def _create_spin_box(self, name: str, value: int, minimum: int, maximum: int) -> QSpinBox:
        box = QSpinBox(minimum=minimum, maximum=maximum)
        box.setAccessibleName(name)
        box.setValue(value)
        box.valueChanged.connect(self._update_counts)
        return box

    def _update_counts(self) -> None:
        format, options = self.get_choice()
        try:
            self.counts.setText(DATASET_FORMATS[format].select_frames(self._measurement, options).description)
            self.export_button.setEnabled(True)
        except FormatError as error:
            self.counts.setText(format_sentence(str(error)))
            self.export_button.setEnabled(False)


def _describe_classes(measurement: Measurement) -> str:
    names = measurement.class_names
    text = ", ".join(names[:MAX_LISTED_CLASSES]) + ", …" * (len(names) > MAX_LISTED_CLASSES)
    if all(trajectory.label for trajectory in measurement.trajectories):
        return text
    return f"{text}\nA target without a class uses its name. Set one in the list of targets."
