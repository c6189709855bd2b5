"""The tool that draws, moves, resizes, renames and deletes the boxes of the current video."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from PySide6.QtCore import Qt

from ....trackers import Box
from ....trackers.geometry import MIN_INITIAL_BOX_SIZE, validate_box
from ...analysis.calibration import Point
from ...jobs.batch.setup import TargetSetup
from ...model.document import MAX_TARGETS
from ...model.target import COLOURS
from ...naming import make_unique_name
from ..viewer.editor import DELETE_KEYS, Editor
from ..viewer.scene_painter import ScenePainter
from .setup_store import SetupStore


class TargetEditor(Editor):
    """A drag outside the boxes adds a target."""

    def __init__(self, store: SetupStore, get_image_size: Callable[[], tuple[int, int]]) -> None:
        super().__init__()
        self._store = store
        self._get_image_size = get_image_size
        self._selected_index = -1
        self._fixed_corner: Point | None = None
        """While a box is drawn or resized."""
        self._dragged_index: int | None = None
        self._draft: Box | None = None

    @property
    def selected_index(self) -> int | None:
        """None only if the video has no targets."""
        target_count = len(self._store.video.targets)
        return min(self._selected_index, target_count - 1) % target_count if target_count else None

    def select_target(self, index: int) -> None:
        self._selected_index = index
        self._store.changed.emit()

    def rename_target(self, name: str) -> None:
        targets, index = self._store.video.targets, self.selected_index
        name = " ".join(name.split())
        if index is None or name == targets[index].name:
            return
        if not name:
            self._store.report_error(ValueError("a target needs a name"))
        elif any(target.name == name for target in targets):
            self._store.report_error(ValueError(f"another target is already called {name}"))
        else:
            self._replace_target(index, replace(targets[index], name=name))

    def remove_target(self, index: int) -> None:
        targets = self._store.video.targets
        self._set_targets(targets[:index] + targets[index + 1 :])

    def get_previous_targets(self) -> Sequence[TargetSetup]:
        """Return those of the nearest earlier video that has any."""
        return next((video.targets for video in self._store.previous_videos if video.targets), ())

    def copy_previous_targets(self) -> None:
        own_cells = {target.name: target.ignored_cells for target in self._store.video.targets}
        if targets := self.get_previous_targets():
            copies = [replace(target, ignored_cells=own_cells.get(target.name, {})) for target in targets]
            self._set_targets(copies)

    def reset(self) -> None:
        super().reset()
        self._fixed_corner = self._dragged_index = self._draft = None

    def get_cursor(self) -> Qt.CursorShape:
        index, fixed_corner = self._hit_test()
        if index is None:
            return Qt.CursorShape.CrossCursor
        if fixed_corner is None:
            return Qt.CursorShape.SizeAllCursor
        is_falling = np.subtract(self.pointer.position, fixed_corner).prod() > 0
        return Qt.CursorShape.SizeFDiagCursor if is_falling else Qt.CursorShape.SizeBDiagCursor

    def handle_press(self) -> None:
        self._dragged_index, self._fixed_corner = self._hit_test()
        if self._dragged_index is not None:
            self.select_target(self._dragged_index)

    def handle_drag(self, start: Point) -> None:
        if self._fixed_corner:
            corners = np.clip([self._fixed_corner, self.pointer.position], 0, self._get_image_size())
            self._draft = Box(*corners.min(axis=0).tolist(), *np.ptp(corners, axis=0).tolist())
        elif self._dragged_index is not None:
            box = self._store.video.targets[self._dragged_index].box
            self._draft = box.translate_by(*np.subtract(self.pointer.position, start).tolist())

    def handle_release(self, start: Point) -> None:
        box, index = self._draft, self._dragged_index
        self.reset()
        targets = self._store.video.targets
        # An accidental drag is ignored without an error.
        if box is None or min(box.w, box.h) < MIN_INITIAL_BOX_SIZE:
            return
        try:
            validate_box(box, *self._get_image_size())
        except ValueError as error:
            self._store.report_error(error)
            return
        if index is not None:
            self._replace_target(index, replace(targets[index], box=box))
        elif len(targets) >= MAX_TARGETS:
            self._store.report_error(ValueError(f"a project holds at most {MAX_TARGETS} targets"))
        else:
            self._selected_index = len(targets)
            self._set_targets([*targets, TargetSetup(self._suggest_name(), box)])

    def handle_key(self, key: int) -> None:
        if key in DELETE_KEYS and (index := self.selected_index) is not None:
            self.remove_target(index)

    def paint_targets(self, painter: ScenePainter, has_handles: bool) -> None:
        boxes = [(target.name, target.box) for target in self._store.video.targets]
        if self._draft and self._dragged_index is None:
            boxes.append((self._suggest_name(), self._draft))
        for index, (name, box) in enumerate(boxes):
            colour = COLOURS[index % len(COLOURS)]
            corners = _list_corners(self._draft if self._draft and index == self._dragged_index else box)
            painter.draw_polyline(corners, colour, is_closed=True)
            painter.draw_label(name, colour, corners[0])
            if has_handles and index == self.selected_index:
                painter.draw_handles(corners, colour)

    def _suggest_name(self) -> str:
        """Return the previous video's first name that this video lacks."""
        names = [target.name for target in self._store.video.targets]
        unused_names = (target.name for target in self.get_previous_targets() if target.name not in names)
        return next(unused_names, make_unique_name(f"Target {len(names) + 1}", names, "Target {number}"))

    def _hit_test(self) -> tuple[int | None, Point | None]:
        """Return the index of the target that a drag would change, and the corner that would stay fixed."""
        targets, selected_index = self._store.video.targets, self.selected_index
        x, y = self.pointer.position
        for index in sorted(range(len(targets)), key=lambda index: index != selected_index):
            box = targets[index].box
            corners = _list_corners(box)
            corner_index = self.pointer.find_handle([*corners, box.centre])
            if index == selected_index and corner_index is not None and corner_index < len(corners):
                return index, corners[corner_index - 2]
            if 0 <= x - box.x <= box.w and 0 <= y - box.y <= box.h:
                return index, None
        return None, (x, y)

    def _replace_target(self, index: int, target: TargetSetup) -> None:
        targets = list(self._store.video.targets)
        targets[index] = target
        self._set_targets(targets)

    def _set_targets(self, targets: Sequence[TargetSetup]) -> None:
        store = self._store
        store.edit_setup(store.setup.replace_video(replace(store.video, targets=tuple(targets))))


def _list_corners(box: Box) -> list[Point]:
    """Clockwise from the top-left corner."""
    return [(box.x, box.y), (box.x + box.w, box.y), (box.x + box.w, box.y + box.h), (box.x, box.y + box.h)]
