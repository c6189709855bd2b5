"""Plots of motion: a quantity against time with its statistics, and the path."""

from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QScrollArea, QVBoxLayout, QWidget

from ...analysis.measures import MeasureKind
from ...figures.content import Chart, FigureData, format_number
from ...figures.motion import MotionCharts, PlotOptions, Quantity
from ...formats import Measurement
from ...model.document import Document
from ...session.session import Session
from ..state import AppState
from ..widgets import create_label, set_style_role, shrink_font
from .computed import Computation, Job
from .history import HistoryPanel, describe_targets
from .table import StatisticsView
from .target_picker import TargetPicker

FIT_DEGREES = {"No fit": 0, "Line": 1, "Parabola": 2}
COMPONENTS = {"x, y": "xy", "x": "x", "y": "y"}
QUANTITIES = {quantity.label: quantity for quantity in Quantity}
MAX_NOTE_LINE_COUNT = 4
"""Further lines scroll."""


class FittedPlotPanel(HistoryPanel):
    """A plot of the picked targets, with the parameters of its fits below it."""

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.fit = self.add_combo_box("Fit to the marked frames", FIT_DEGREES)
        self.picker = TargetPicker(state)
        self.picker.changed.connect(self.invalidated)
        self.add_control(self.picker)

    def create_body(self) -> QWidget:
        body = QWidget()
        self.notes = create_label(wrap=True)
        self.notes.setFont(shrink_font(self.font()))
        self.notes.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._notes_area = set_style_role(QScrollArea(widgetResizable=True), "surface")
        self._notes_area.setWidget(set_style_role(self.notes, "surface"))
        self._notes_area.hide()
        self.column = QVBoxLayout(body)
        self.column.setContentsMargins(0, 0, 0, 0)
        self.column.setSpacing(2)
        self.column.addWidget(super().create_body(), 1)
        self.column.addWidget(self._notes_area)
        return body

    def get_options(self, session: Session) -> PlotOptions:
        return PlotOptions(fit_degree=FIT_DEGREES[self.fit.currentText()], marked=session.marked_range)

    def get_inputs(self, session: Session) -> tuple:
        return *super().get_inputs(session), self.picker.get_indices(session), self.get_options(session)

    def show_figure(self, figure: FigureData, session: Session) -> None:
        super().show_figure(figure, session)
        notes = self.chart.notes
        self.notes.setText("\n".join(notes))
        self._notes_area.setVisible(bool(notes))
        line_count = min(2 * len(notes), MAX_NOTE_LINE_COUNT)
        self._notes_area.setFixedHeight(line_count * self.notes.fontMetrics().lineSpacing() + 2)


class MotionPanel(FittedPlotPanel):
    title = "Motion"
    explanation = "Mark frames to limit the numbers."

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.components = self.add_combo_box("Components", COMPONENTS, index=0)
        self.quantity = self.add_combo_box("Quantity", QUANTITIES, index=0)
        self.quantity.currentTextChanged.connect(self._enable_controls)
        self.note.width_in_digits = 36

    def create_body(self) -> QWidget:
        body = super().create_body()
        self.statistics = StatisticsView()
        self.column.insertWidget(1, self.statistics)
        return body

    def choose_measure_kind(self, kind: MeasureKind) -> None:
        self.quantity.setCurrentText(next(each.label for each in Quantity if each.measure_kind is kind))

    def get_explanation(self, session: Session) -> str:
        return "Against time." if session.is_live else super().get_explanation(session)

    def get_options(self, session: Session) -> PlotOptions:
        fit_degree = FIT_DEGREES[self.fit.currentText()] * (self._quantity is not Quantity.SPEED)
        return PlotOptions(COMPONENTS[self.components.currentText()], fit_degree, session.marked_range)

    def get_inputs(self, session: Session) -> tuple:
        return *super().get_inputs(session), self._quantity

    def get_empty_reason(self, session: Session) -> str | None:
        kind = self._quantity.measure_kind
        if kind and all(measure.kind is not kind for measure in session.document.settings.measures):
            return f"No {kind} is measured yet. Add one in the Measure menu"
        return super().get_empty_reason(session)

    def create_job(self, session: Session) -> Job:
        snapshot, indices = session.document.create_snapshot(), self.picker.get_indices(session)
        return partial(_compute_motion, snapshot, indices, self._quantity, self.get_options(session))

    def show_figure(self, figure: FigureData, session: Session) -> None:
        super().show_figure(figure, session)
        assert self.chart.statistics
        self.statistics.show_statistics(self.chart.statistics, self.chart.series)

    def show_position(self, frame_index: int, value_frame_index: int) -> None:
        super().show_position(frame_index, value_frame_index)
        points = (line.get_point(value_frame_index) for line in self.chart.series)
        self.statistics.show_current_values([point[1] if point else np.nan for point in points])

    @property
    def _quantity(self) -> Quantity:
        return QUANTITIES[self.quantity.currentText()]

    def _enable_controls(self) -> None:
        self.components.setEnabled(self._quantity.has_components)
        self.fit.setEnabled(self._quantity is not Quantity.SPEED)
        self.picker.setEnabled(self._quantity.measure_kind is None)


class PathPanel(FittedPlotPanel):
    title = "Path"
    explanation = "y against x."
    is_zoomable = False

    def create_job(self, session: Session) -> Job:
        snapshot = session.document.create_snapshot()
        return partial(_compute_path, snapshot, self.picker.get_indices(session), self.get_options(session))

    def find_frame(self, x: float, y: float, frame_step: int) -> int | None:
        candidates = []
        for line in self.chart.series:
            distances = np.hypot(line.x - x, line.y - y)
            if line.frames is not None and np.isfinite(distances).any():
                candidates.append((np.nanmin(distances), int(line.frames[np.nanargmin(distances)])))
        return min(candidates)[1] if candidates else None


def _compute_motion(
    document: Document, indices: list[int], quantity: Quantity, options: PlotOptions
) -> Computation:
    measurement = Measurement.from_document(document)
    if kind := quantity.measure_kind:
        chart = MotionCharts(measurement, []).create_time_chart(quantity, options)
        indices = sorted(
            {i for measure in measurement.measures if measure.kind is kind for i in measure.targets}
        )
        return Computation(_create_figure(chart, document, indices), _get_series_arrays(chart))
    charts = MotionCharts(measurement, indices)
    figure = _create_figure(charts.create_time_chart(quantity, options), document, indices)
    note = ""
    if len(indices) == 1:
        note = f"smoothed over {next(iter(charts.motions.values())).smoothing:.2g} s"
    return Computation(figure, _get_motion_arrays(charts), note)


def _compute_path(document: Document, indices: list[int], options: PlotOptions) -> Computation:
    measurement = Measurement.from_document(document)
    charts = MotionCharts(measurement, indices)
    note = ""
    if len(indices) == 1:
        note = (
            f"travelled {format_number(next(iter(charts.motions.values())).distance, 4)} {measurement.unit}"
        )
    figure = _create_figure(charts.create_path_chart(options), document, indices)
    return Computation(figure, _get_motion_arrays(charts), note)


def _create_figure(chart: Chart, document: Document, indices: list[int]) -> FigureData:
    return FigureData(chart, describe_targets([document.targets[index] for index in indices]))


def _get_motion_arrays(charts: MotionCharts) -> dict[str, np.ndarray]:
    """With several targets, each array's name starts with its target's."""
    return {
        f"{name} {field}" if len(charts.motions) > 1 else field: getattr(motion, field)
        for name, motion in charts.motions.items()
        for field in ("frames", "times", "position", "velocity", "acceleration")
    }


def _get_series_arrays(chart: Chart) -> dict[str, np.ndarray]:
    return {
        f"{line.name} {field}": values
        for line in chart.series
        if line.frames is not None
        for field, values in (("frames", line.frames), ("times", line.x), ("values", line.y))
    }
