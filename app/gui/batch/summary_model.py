"""The summary of a batch as a table model, with a row for each target and video."""

import math
import os
import re
from typing import Any

from natsort import natsort_keygen, ns
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QSortFilterProxyModel, Qt

from ...figures.content import format_number
from ...formats.summary import Cell, SummaryRow, tabulate_summary
from ..widgets import format_tooltip
from .result_store import ResultStore
from .setup_store import SetupStore
from .video_list import FRACTION_ROLE, get_status_colour

VIDEO_COLUMN = 0
STATUS_COLUMN = 2
MESSAGE_COLUMN = 3
DISPLAYED_DIGIT_COUNT = 5
_Index = QModelIndex | QPersistentModelIndex
_Role = Qt.ItemDataRole
_ROOT = QModelIndex()
_get_text_key = natsort_keygen(alg=ns.IGNORECASE)


class SummaryModel(QAbstractTableModel):
    def __init__(self, store: SetupStore, results: ResultStore) -> None:
        super().__init__()
        self.headings: list[str] = []
        self.rows: list[list[Cell]] = []
        self.video_indices: list[int] = []
        """For each of `rows`."""
        self._store = store
        self._results = results
        self._fractions: list[float | None] = []

    def refresh(self) -> None:
        summary_rows, statuses, video_indices, fractions = [], [], [], []
        directory_prefix = f"{self._store.setup.list_path.parent}{os.sep}"
        for index, video in enumerate(self._store.setup.videos):
            result = self._results.get_result(video)
            names = [target.name for target in video.targets] or [""]
            message = result.message.replace(directory_prefix, "") if result else ""
            if self._results.has_unsaved_changes(video):
                message = f"The main window's changes are not included until they are saved. {message}"
            for row in (result and result.rows) or [SummaryRow("", name, "", None) for name in names]:
                summary_rows.append(SummaryRow(video.name, row.target, row.unit, row.summary))
                statuses.append([self._results.get_status_text(video), message.strip()])
                video_indices.append(index)
                fractions.append(self._results.fractions.get(video.location))
        headings, rows = tabulate_summary(summary_rows)
        headings[STATUS_COLUMN:STATUS_COLUMN] = ["status", "message"]
        for cells, status_cells in zip(rows, statuses, strict=True):
            cells[STATUS_COLUMN:STATUS_COLUMN] = status_cells
        self._fractions = fractions
        if (headings, video_indices) != (self.headings, self.video_indices):
            self.beginResetModel()
            self.headings, self.rows, self.video_indices = headings, rows, video_indices
            self.endResetModel()
            return
        # A reset would clear the selection and the scroll position.
        for row_index, cells in enumerate(rows):
            if cells != self.rows[row_index]:
                self.rows[row_index] = cells
                self.dataChanged.emit(self.index(row_index, 0), self.index(row_index, len(cells) - 1))

    def list_widest_texts(self, column: int) -> list[str]:
        """Return the lines of the heading, and the cell with the most characters."""
        longest_text = max((_format_cell(cells[column]) for cells in self.rows), key=len)
        return [*_wrap_heading(self.headings[column]).splitlines(), longest_text]

    def rowCount(self, parent: _Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: _Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.headings)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        if role != _Role.DisplayRole:
            return None
        if orientation == Qt.Orientation.Vertical:
            return self.rows[section][VIDEO_COLUMN]
        return _wrap_heading(self.headings[section])

    def data(self, index: _Index, role: int = _Role.DisplayRole) -> Any:
        cell = self.rows[index.row()][index.column()]
        is_status = index.column() == STATUS_COLUMN
        match role:
            case _Role.DisplayRole:
                return _format_cell(cell)
            case _Role.ToolTipRole if cell and isinstance(cell, str):
                return format_tooltip(cell)
            case _Role.TextAlignmentRole if not isinstance(cell, str):
                return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
            case _Role.ForegroundRole if is_status:
                return get_status_colour(str(cell))
        return self._fractions[index.row()] if is_status and role == FRACTION_ROLE else None


def _format_cell(cell: Cell) -> str:
    return cell if isinstance(cell, str) else format_number(cell, DISPLAYED_DIGIT_COUNT)


def _wrap_heading(heading: str) -> str:
    """Return "nest" above "time (s)" for nest_time_s, so that more columns fit."""
    name, _, last_word = re.sub(r"_s$", " (s)", heading).rpartition("_")
    return f"{name}\n{last_word}" if name else last_word.replace(" ", "\n")


class SortedSummaryModel(QSortFilterProxyModel):
    """Numbers sort by value, with the missing ones last, and text as a file manager sorts names."""

    def __init__(self, model: SummaryModel) -> None:
        super().__init__()
        self._model = model
        self.setSourceModel(model)

    def get_source_row(self, row: int) -> int:
        return self.mapToSource(self.index(row, 0)).row()

    def lessThan(self, source_left: _Index, source_right: _Index) -> bool:
        def get_sort_key(index: _Index) -> Any:
            cell = self._model.rows[index.row()][index.column()]
            if isinstance(cell, str):
                return _get_text_key(cell)
            last = math.inf if self.sortOrder() == Qt.SortOrder.AscendingOrder else -math.inf
            return last if math.isnan(cell) else cell

        return bool(get_sort_key(source_left) < get_sort_key(source_right))
