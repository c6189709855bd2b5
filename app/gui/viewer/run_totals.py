"""The overlay values that depend on a whole run, which are computed in the background."""

from functools import partial
from time import perf_counter
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QImage

from ...analysis.measures import Measure, MeasureKind, Series
from ...formats.measurement import OCCUPANCY_CELLS, Measurement, Trajectory
from ...model.document import Document
from ...session.session import Session
from .. import images
from ..state import AppState
from ..tasks import Task

MAX_COMPUTE_TIME_FRACTION = 0.1
MAX_COMPUTE_INTERVAL_S = 2.0
MIN_COMPUTE_INTERVAL_S = 0.3
"""These apply while playing."""


class Occupancy(NamedTuple):
    image: QImage
    cell_size: float
    """In scene pixels."""
    caption: str


class RunTotals(NamedTuple):
    series_by_measure: dict[Measure, Series]
    """Only of the angles against the vertical, whose values count full turns."""
    occupancy: Occupancy | None


NO_TOTALS = RunTotals({}, None)


class RunTotalsUpdater(QObject):
    """Keeps `totals` up to date, with at most one task at a time."""

    updated = Signal()

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.totals = NO_TOTALS
        self._state = state
        self._computed_inputs: tuple = ()
        self._is_computing = False
        self._cooldown_timer = QTimer(self, singleShot=True)
        state.session_replaced.connect(self._reset)
        for signal in (
            state.rows_changed,
            state.selection_changed,
            state.options_changed,
            state.playback_changed,
            self._cooldown_timer.timeout,
        ):
            signal.connect(self._start_computation)

    def _reset(self) -> None:
        self.totals = NO_TOTALS
        self._computed_inputs = ()

    def _start_computation(self) -> None:
        session = self._state.session
        if session is None or self._is_computing or (session.direction and self._cooldown_timer.isActive()):
            return
        document = session.document
        target_id = session.selected_target_id if self._state.preferences.occupancy else None
        inputs = document.revision, target_id
        if target_id is None and not any(map(_counts_turns, document.settings.measures)):
            self._reset()
        elif inputs != self._computed_inputs and document.frame_count:
            self._computed_inputs = inputs
            self._is_computing = True
            self._state.tasks.start_task(
                Task(None, on_finished=partial(self._handle_finished, perf_counter())),
                partial(_compute_totals, document.create_snapshot(), target_id),
                partial(self._store_totals, session),
            )

    def _store_totals(self, session: Session, totals: RunTotals) -> None:
        if session is self._state.session:
            self.totals = totals

    def _handle_finished(self, start_time: float, succeeded: bool) -> None:
        self._is_computing = False
        interval_s = (perf_counter() - start_time) / MAX_COMPUTE_TIME_FRACTION
        self._cooldown_timer.start(
            round(1000 * min(max(interval_s, MIN_COMPUTE_INTERVAL_S), MAX_COMPUTE_INTERVAL_S))
        )
        self._start_computation()
        self.updated.emit()


def _counts_turns(measure: Measure) -> bool:
    return measure.kind is MeasureKind.ANGLE and len(measure.targets) == 2


def _compute_totals(document: Document, occupancy_target_id: int | None) -> RunTotals:
    measurement = Measurement.from_document(document)
    series_by_measure = {
        measure: measurement.compute_series(indexed_measure)
        for measure, indexed_measure in zip(document.settings.measures, measurement.measures, strict=True)
        if _counts_turns(measure)
    }
    occupancy = None
    if target := document.get_target(occupancy_target_id):
        cell_size = max(measurement.size) / OCCUPANCY_CELLS
        seconds = measurement.compute_occupancy(Trajectory.from_target(target), cell_size)
        if peak := seconds.max():
            # On a linear scale, one resting position would leave the rest of the map transparent.
            image = images.to_qimage(images.render_translucent_heat_map(np.sqrt(seconds / peak)))
            occupancy = Occupancy(image, cell_size, f"{target.name}: up to {peak:.3g} s per cell")
    return RunTotals(series_by_measure, occupancy)
