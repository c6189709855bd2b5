"""A session's TrackerPool, and the run that each of its trackers belongs to."""

from dataclasses import dataclass, replace
from time import perf_counter

from ...trackers import Detail, Result, State
from ..media import Frame
from ..tracking.pool import TargetStart, TrackerPool
from ..tracking.runs import RunningTracker, RunState
from .events import TrackedRow, TrackerSnapshot
from .row_output import RowOutput
from .status import Selection


@dataclass
class _TargetRun:
    sequence_number: int
    state: RunState


class TargetRuns:
    """Use it from one thread. The pool decides which targets exist, since an error empties it."""

    def __init__(self, selection: Selection, row_output: RowOutput) -> None:
        self.pool = TrackerPool()
        self._selection = selection
        self._row_output = row_output
        self._runs: dict[int, _TargetRun] = {}
        self._last_full_snapshot: tuple[int, float] | None = None
        """The target id and the time of the latest snapshot that had all requested details."""

    @property
    def selected_target_id(self) -> int | None:
        return self._selection.target_id

    def get_state(self, target_id: int) -> RunState | None:
        return self._runs[target_id].state if target_id in self.pool else None

    def add_run(self, target_id: int, sequence_number: int, running: RunningTracker, frame: Frame) -> None:
        """`frame` is the last that the tracker has seen."""
        start = TargetStart(frame, running.state.result, running.state.run.box)
        self.pool.add_target(target_id, running.tracker, start)
        self._runs[target_id] = _TargetRun(sequence_number, running.state)

    def resume_run(self, target_id: int, sequence_number: int) -> None:
        self.pool.set_active(target_id, True)
        self._runs[target_id].sequence_number = sequence_number

    def set_first_frame(self, frame_index: int) -> None:
        """Record that the runs that have had no update yet get their first on `frame_index`."""
        for target_id in self.pool.active_target_ids:
            target_run = self._runs[target_id]
            if target_run.state.update_count == 0:
                run = replace(target_run.state.run, first=frame_index)
                target_run.state = replace(target_run.state, run=run)

    def find_confidence_drop(self, results: dict[int, Result]) -> int | None:
        """Return the last target that is `tracked` in its recorded state, but not in `results`."""
        for target_id, result in reversed(results.items()):
            was_tracked = self._runs[target_id].state.result.state is State.TRACKED
            if was_tracked and result.state is not State.TRACKED:
                return target_id
        return None

    def record_results(self, frame: Frame, results: dict[int, Result]) -> tuple[TrackedRow, ...]:
        """Send the results of `frame`, advance the runs by one update, and return their rows."""
        self._row_output.send_results(frame, results)
        rows = []
        for target_id, result in results.items():
            target_run = self._runs[target_id]
            target_run.state = state = target_run.state.advance(result)
            rows.append(
                TrackedRow(target_id, target_run.sequence_number, state.run, result, state.initial_result)
            )
        return tuple(rows)

    def inspect_selected(self, details: Detail | None, min_interval_s: float) -> TrackerSnapshot | None:
        """The expensive `details` are omitted if a snapshot had them within the last `min_interval_s`."""
        target_id = self.selected_target_id
        if details is None or target_id is None or target_id not in self.pool.active_target_ids:
            return None
        last = self._last_full_snapshot
        if last and last[0] == target_id and perf_counter() - last[1] < min_interval_s:
            details &= Detail.RESPONSE
        else:
            self._last_full_snapshot = target_id, perf_counter()
        state = self._runs[target_id].state
        inspection = self.pool.inspect_tracker(target_id, details)
        device = self.pool.get_device(target_id)
        return TrackerSnapshot.from_state(target_id, state, device, details, inspection)
