"""The base class of the panels whose content is computed in the background."""

from collections.abc import Callable
from functools import partial
from time import perf_counter
from typing import NamedTuple

import numpy as np

from ...figures.content import FigureData
from ...session.session import Session
from .. import theme
from ..state import AppState
from ..tasks import Task
from .panel import Panel

MAX_COMPUTE_TIME_FRACTION = 0.1
MAX_COMPUTE_INTERVAL_S = 2.0


class Computation(NamedTuple):
    figure: FigureData
    arrays: dict[str, np.ndarray]
    note: str = ""


Job = Callable[[], Computation]


class ComputedPanel(Panel):
    """Its content is computed from copies and, while playing, less often the longer that takes."""

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self._computation: Computation | None = None
        self._result_inputs: tuple = ()
        self._result_position = 0
        """Both as they were when the job of `_computation` was created."""
        self._result_count = 0
        self._displayed_key: tuple = ()
        self._computed_inputs: tuple = ()
        self._is_computing = False
        self._next_compute_time = 0.0

    def reset(self) -> None:
        super().reset()
        self._computation = None
        self._computed_inputs = ()

    def get_inputs(self, session: Session) -> tuple:
        """Return the values that the content depends on."""
        return session.document, session.document.revision, session.document.frame_count

    def get_empty_reason(self, session: Session) -> str | None:
        return super().get_empty_reason(session) if session.document.frame_count else " "

    def create_job(self, session: Session) -> Job:
        raise NotImplementedError

    def show_figure(self, figure: FigureData, session: Session) -> None:
        raise NotImplementedError

    def show_position(self, frame_index: int, value_frame_index: int) -> None:
        """Update what follows the playhead. While tracking, the content only reaches `value_frame_index`."""

    def get_render_key(self, session: Session) -> tuple:
        return self.get_inputs(session), session.position, self._result_count, self._may_compute(session)

    def draw(self, session: Session) -> None:
        if self._may_compute(session):
            self._computed_inputs = self.get_inputs(session)
            self._is_computing = True
            store_result = partial(self._store_result, session, session.position, perf_counter())
            task = Task(None, on_finished=self._handle_finished)
            self.state.tasks.start_task(task, self.create_job(session), store_result)
        if self._computation is None:
            self.show_message("")
            return
        self.figure, self.arrays, note = self._computation
        self.note.set_text(note)
        if self._displayed_key != (key := (self._result_count, theme.get_colours())):
            self._displayed_key = key
            self.show_figure(self.figure, session)
        is_current = self.get_inputs(session) == self._result_inputs
        self.show_position(session.position, session.position if is_current else self._result_position)

    def _may_compute(self, session: Session) -> bool:
        is_due = perf_counter() >= self._next_compute_time or not session.direction
        return is_due and not self._is_computing and self.get_inputs(session) != self._computed_inputs

    def _store_result(
        self, session: Session, position: int, start_time: float, computation: Computation
    ) -> None:
        if session is self.state.session:
            self._computation = computation
            self._result_inputs, self._result_position = self._computed_inputs, position
            self._result_count += 1
            interval_s = (perf_counter() - start_time) / MAX_COMPUTE_TIME_FRACTION
            self._next_compute_time = start_time + min(interval_s, MAX_COMPUTE_INTERVAL_S)

    def _handle_finished(self, succeeded: bool) -> None:
        self._is_computing = False
        if not succeeded:  # The previous content would be taken for that of the new inputs.
            self._computation = None
        self.invalidated.emit()
