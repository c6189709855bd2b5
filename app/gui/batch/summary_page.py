"""The page with the summary table, which is sorted, copied and saved, and from which a result is opened."""

from collections.abc import Iterable, Sequence

from PySide6.QtCore import QLocale, Qt, Signal
from PySide6.QtGui import QGuiApplication, QKeyEvent, QKeySequence, QShowEvent
from PySide6.QtWidgets import QCheckBox, QHBoxLayout, QHeaderView, QTableView, QVBoxLayout, QWidget

from ...formats import FormatError, write_file
from ...formats.cells import COMMA, SEMICOLON, Dialect
from ...formats.files import check_not_input
from ...formats.summary import format_table
from .. import dialogs
from ..banner import format_sentence
from ..viewer.editor import ENTER_KEYS
from ..widgets import create_button, create_label, set_style_role
from .result_store import ResultStore
from .setup_store import SetupStore
from .summary_model import MESSAGE_COLUMN, STATUS_COLUMN, VIDEO_COLUMN, SortedSummaryModel, SummaryModel
from .video_list import ProgressDelegate, get_status_width

SUMMARY_NAME = "summary.csv"
MAX_COLUMN_WIDTH_PX = 220
CELL_PADDING_PX = 20


class _TableView(QTableView):
    copy_requested = Signal()
    open_requested = Signal()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy_requested.emit()
        elif event.key() in ENTER_KEYS:
            self.open_requested.emit()
        else:
            super().keyPressEvent(event)


class SummaryPage(QWidget):
    open_requested = Signal(int)
    """The video's index."""

    def __init__(self, store: SetupStore, results: ResultStore) -> None:
        super().__init__()
        self._store = store
        self._results = results
        self.model = SummaryModel(store, results)
        self.sorted_model = SortedSummaryModel(self.model)
        self.table = table = set_style_role(_TableView(), "surface")
        table.setAccessibleName("Summary")
        table.setModel(self.sorted_model)
        table.setItemDelegateForColumn(STATUS_COLUMN, ProgressDelegate(table))
        table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        table.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        table.setShowGrid(False)
        table.setAlternatingRowColors(True)
        table.setWordWrap(False)
        table.setTabKeyNavigation(False)
        table.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        table.verticalHeader().sectionDoubleClicked.connect(self._request_opening)
        table.setStyleSheet("QTableCornerButton::section { background: transparent; border: none; }")
        table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        header = table.horizontalHeader()
        header.setHighlightSections(False)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.setSortIndicatorClearable(True)
        table.setSortingEnabled(True)
        table.copy_requested.connect(self._copy_selection)
        table.open_requested.connect(self._request_opening)
        table.doubleClicked.connect(self._request_opening)
        table.selectionModel().currentChanged.connect(self._show_current_row)

        self.open_button = create_button("Open to Correct", self._request_opening)
        self.copy_button = create_button("Copy Table", self._copy_rows)
        self.copy_button.setToolTip("Copy the whole table. In the table, Ctrl+C copies the selected rows")
        self.save_button = create_button("Save as CSV…", lambda: results.call_after_refresh(self._save_table))
        self.decimal_commas = QCheckBox("Decimal commas")
        self.decimal_commas.setToolTip("For copying, and for the CSV, which then has semicolons")
        self.decimal_commas.setChecked(QLocale.system().decimalPoint() == ",")
        self.message = create_label(wrap=True)
        controls = QHBoxLayout()
        controls.addWidget(self.open_button)
        controls.addWidget(self.message, 1)
        for widget in (self.decimal_commas, self.copy_button, self.save_button):
            controls.addWidget(widget)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.addWidget(table, 1)
        column.addLayout(controls)
        for signal in (store.changed, results.changed):
            signal.connect(self._refresh)
        results.progress_changed.connect(self._refresh_progress)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()
        self.table.setFocus()

    def _refresh(self) -> None:
        if self.isVisible():
            self.model.refresh()
            self.table.hideColumn(VIDEO_COLUMN)  # The row headers have it, and stay in view.
            self._resize_columns()
            self._show_current_row()

    def _resize_columns(self) -> None:
        """Qt's own method would call the model several times for each cell, which stalls the window."""
        for column in range(len(self.model.headings)):
            text_width = max(map(self.fontMetrics().horizontalAdvance, self.model.list_widest_texts(column)))
            width = get_status_width(self) if column == STATUS_COLUMN else text_width + CELL_PADDING_PX
            self.table.setColumnWidth(column, min(width, MAX_COLUMN_WIDTH_PX))

    def _refresh_progress(self) -> None:
        if self.isVisible():
            self.model.refresh()

    def _get_current_row(self) -> int | None:
        """Return its index in `model`."""
        index = self.table.currentIndex()
        return self.sorted_model.get_source_row(index.row()) if index.isValid() else None

    def _show_current_row(self) -> None:
        row = self._get_current_row()
        message = "" if row is None else str(self.model.rows[row][MESSAGE_COLUMN])
        self.message.setText(message and format_sentence(message))
        self.open_button.setEnabled(self._get_openable_video() is not None)

    def _get_openable_video(self) -> int | None:
        """Return the index of the current row's video if that has a result, and is not being tracked."""
        if (row := self._get_current_row()) is None:
            return None
        setup, index = self._store.setup, self.model.video_indices[row]
        video = setup.videos[index]
        is_openable = video.location not in self._results.fractions and setup.get_project_path(video).exists()
        return index if is_openable else None

    def _request_opening(self) -> None:
        if (index := self._get_openable_video()) is not None:
            self.open_requested.emit(index)

    def _get_dialect(self) -> Dialect:
        return SEMICOLON if self.decimal_commas.isChecked() else COMMA

    def _format_rows(self, rows: Iterable[int], dialect: Dialect) -> bytes:
        """`rows` are indices in `sorted_model`."""
        cells = (self.model.rows[self.sorted_model.get_source_row(row)] for row in rows)
        return format_table(self.model.headings, cells, dialect)

    def _copy_selection(self) -> None:
        self._copy_rows(sorted({index.row() for index in self.table.selectedIndexes()}))

    def _copy_rows(self, rows: Sequence[int] = ()) -> None:
        """Without `rows`, copy all."""
        dialect = Dialect(b"\t", self._get_dialect().decimal_mark)
        copied_rows = rows or range(len(self.model.rows))
        QGuiApplication.clipboard().setText(self._format_rows(copied_rows, dialect).decode())
        self.message.setText(f"Copied {len(copied_rows)} of {len(self.model.rows)} rows.")

    def _save_table(self) -> None:
        list_path = self._store.setup.list_path
        if path := dialogs.choose_file_to_save(self, "Save Summary", list_path.with_name(SUMMARY_NAME)):
            self.model.refresh()
            try:
                check_not_input(path, list_path)
                write_file(path, self._format_rows(range(len(self.model.rows)), self._get_dialect()))
            except FormatError as error:
                self._store.report_error(error)
            else:
                self.message.setText(f"Saved {path}.")
