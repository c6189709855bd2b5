"""Undo and redo. A step holds the values that it replaced, and undoing or redoing it swaps them back in."""

from dataclasses import dataclass

import numpy as np

from .columns import Columns, count_replaced_bytes
from .document import Document, ProjectSettings
from .track import Track, copy_rows

MAX_STEPS = 1000
MAX_BYTES = 256 << 20


@dataclass
class TrackPatch:
    """The version of the rows from frame `start` on, and of the optional columns, that is not in `track`."""

    track: Track
    start: int
    rows: np.ndarray
    columns: Columns

    def count_bytes(self) -> int:
        return self.rows.nbytes + count_replaced_bytes(self.columns, self.track.columns)

    def swap_contents(self) -> None:
        track_rows = self.track.rows[self.start : self.start + len(self.rows)]
        self.rows, track_rows[:] = copy_rows(track_rows), self.rows
        self.columns, self.track.columns = self.track.columns, self.columns
        self.track.version += 1


@dataclass
class UndoStep:
    label: str
    settings: ProjectSettings
    patches: list[TrackPatch]
    byte_count: int = 0

    def include_rows(self, track: Track, start: int, stop: int) -> None:
        """Also swap frames `start` to `stop - 1`. The step did not change those outside its patch."""
        patch = next((patch for patch in self.patches if patch.track is track), None)
        if patch is None:
            self.patches.append(patch := TrackPatch(track, start, track.rows[:0], track.columns))
        patch_stop = patch.start + len(patch.rows)
        if start < patch.start or stop > patch_stop:
            # The margin makes a series of small extensions take linear time.
            first = patch.start if start >= patch.start else max(start - len(patch.rows), 0)
            rows = copy_rows(track.rows[first : patch_stop if stop <= patch_stop else stop + len(patch.rows)])
            rows[patch.start - first : patch_stop - first] = patch.rows
            self.byte_count += rows.nbytes - patch.rows.nbytes
            patch.start, patch.rows = first, rows


@dataclass
class PendingPatch:
    """A copy of a track from before the open step, and the range of frames written since."""

    original: Track
    start: int
    stop: int

    def create_patch(self, track: Track) -> TrackPatch:
        self.original.extend(self.stop)
        rows = copy_rows(self.original.rows[self.start : self.stop])
        return TrackPatch(track, self.start, rows, self.original.columns)


class History:
    """Every change to a document calls `begin`, then `set_settings` or `edit_rows`, or amends a step."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self._undo_stack: list[UndoStep] = []
        self._redo_stack: list[UndoStep] = []
        self._open_step: UndoStep | None = None
        self._pending_patches: dict[Track, PendingPatch] = {}

    @property
    def undo_label(self) -> str | None:
        return self._undo_stack[-1].label if self._undo_stack else None

    @property
    def redo_label(self) -> str | None:
        return self._redo_stack[-1].label if self._redo_stack else None

    def begin(self, label: str, *, merge: bool = False) -> None:
        """Open a step. With `merge`, continue the open step if it has the same `label`."""
        if merge and self._open_step and self._open_step.label == label:
            return
        self.close()
        self._open_step = UndoStep(label, self.document.settings, [])
        self._undo_stack.append(self._open_step)
        self._redo_stack.clear()

    def close(self) -> None:
        """End the open step, and discard the oldest steps beyond `MAX_STEPS` or `MAX_BYTES`."""
        step = self._open_step
        if step is None:
            return
        step.patches = [pending.create_patch(track) for track, pending in self._pending_patches.items()]
        step.byte_count = sum(patch.count_bytes() for patch in step.patches)
        step.byte_count += count_replaced_bytes(
            step.settings.frame_columns, self.document.settings.frame_columns
        )
        self._open_step = None
        self._pending_patches = {}
        total_bytes = np.cumsum([step.byte_count for step in reversed(self._undo_stack)])
        kept_count = min(max(int(total_bytes.searchsorted(MAX_BYTES)), 1), MAX_STEPS)
        del self._undo_stack[:-kept_count]

    def set_settings(self, settings: ProjectSettings) -> None:
        self.document.settings = settings
        self.document.mark_changed()

    def edit_rows(self, track: Track, start: int, stop: int) -> np.ndarray:
        """Record frames `start` to `stop - 1` for undo, and return a writable view of their rows.

        The caller may then also use the track's `put`, `set_rows` and `set_values` on these frames.
        """
        pending = self._pending_patches.get(track)
        if pending is None:
            pending = self._pending_patches[track] = PendingPatch(track.copy(), start, stop)
        pending.start = min(pending.start, start)
        pending.stop = max(pending.stop, stop)
        track.extend(stop)
        track.version += 1
        self.document.revision += 1
        return track.rows[start:stop]

    def get_original_track(self, track: Track) -> Track:
        """Return `track` as it was before the open step."""
        pending = self._pending_patches.get(track)
        return pending.original if pending else track

    def amend_settings(self, settings: ProjectSettings) -> None:
        """Like `set_settings`, as a part of the latest step."""
        self.document.settings = settings

    def amend_rows(self, track: Track, start: int, stop: int) -> None:
        """Like `edit_rows`, as a part of the latest step, even if it is closed. Redo remains possible."""
        if self._open_step:
            self.edit_rows(track, start, stop)
            return
        for step in (*self._undo_stack[-1:], *self._redo_stack[-1:]):
            step.include_rows(track, start, stop)
        track.version += 1
        self.document.revision += 1

    def undo(self) -> None:
        self._apply_step(self._undo_stack, self._redo_stack)

    def redo(self) -> None:
        self._apply_step(self._redo_stack, self._undo_stack)

    def _apply_step(self, source: list[UndoStep], destination: list[UndoStep]) -> None:
        self.close()
        if not source:
            return
        step = source.pop()
        for patch in step.patches:
            patch.swap_contents()
        restored_settings = step.settings
        step.settings = self.document.settings
        self.set_settings(restored_settings)
        destination.append(step)
