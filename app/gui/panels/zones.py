"""Panels of totals over the whole run: the occupancy map and the summary table."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QWidget

from ...figures.content import FigureData, MapGroup, Table
from ...figures.totals import create_occupancy_map, create_summary_table
from ...formats import Measurement
from ...model.document import Document
from ...session.session import Session
from ..state import AppState
from .computed import Computation, ComputedPanel, Job
from .gallery import Gallery
from .history import describe_targets
from .table import TableView
from .target_picker import TargetPicker


class OccupancyPanel(ComputedPanel):
    title = "Occupancy"
    explanation = "Where the time was spent."

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.picker = TargetPicker(state)
        self.picker.changed.connect(self.invalidated)
        self.add_control(self.picker)

    def create_body(self) -> QWidget:
        self.gallery = Gallery()
        return self.gallery

    def get_inputs(self, session: Session) -> tuple:
        return *super().get_inputs(session), self.picker.get_indices(session)

    def create_job(self, session: Session) -> Job:
        return partial(
            _compute_occupancy, session.document.create_snapshot(), self.picker.get_indices(session)
        )

    def show_figure(self, figure: FigureData, session: Session) -> None:
        assert isinstance(figure.content, list)
        self.gallery.show_groups(figure.content)


class SummaryPanel(ComputedPanel):
    title = "Summary"
    explanation = "Each target's totals over the whole run."

    def create_body(self) -> QWidget:
        self.table = TableView()
        return self.table

    def create_job(self, session: Session) -> Job:
        return partial(_compute_summary, session.document.create_snapshot())

    def show_figure(self, figure: FigureData, session: Session) -> None:
        assert isinstance(figure.content, Table)
        self.table.show_table(figure.content)


def _compute_occupancy(document: Document, indices: list[int]) -> Computation:
    occupancy = create_occupancy_map(Measurement.from_document(document), indices)
    subject = describe_targets([document.targets[index] for index in indices])
    arrays = {"seconds": occupancy.values, "area": np.array(occupancy.area)}
    return Computation(FigureData([MapGroup([occupancy])], subject), arrays)


def _compute_summary(document: Document) -> Computation:
    measurement = Measurement.from_document(document)
    table = create_summary_table(
        measurement, list(map(measurement.compute_summary, measurement.trajectories))
    )
    return Computation(FigureData(table, describe_targets(document.targets)), {})
