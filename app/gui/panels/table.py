"""A read-only table whose columns are as wide as their text."""

from collections.abc import Sequence

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPen, QPixmap, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem

from ...figures.content import Series, Table, format_number
from ..widgets import set_style_role, shrink_font
from .legend import PEN_STYLES

SWATCH_SIZE = QSize(14, 8)
MAX_UNWRAPPED_NAME_WIDTH_PX = 100
MAX_VISIBLE_LINE_COUNT = 4
"""Of the statistics. Further lines scroll."""


class TableView(QTableWidget):
    def __init__(self) -> None:
        super().__init__()
        set_style_role(self, "surface")
        self.setFont(shrink_font(self.font()))
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setIconSize(SWATCH_SIZE)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setSelectionMode(QTableWidget.SelectionMode.NoSelection)
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.setHorizontalScrollMode(QTableWidget.ScrollMode.ScrollPerPixel)
        rows, columns = self.verticalHeader(), self.horizontalHeader()
        rows.hide()
        rows.setMinimumSectionSize(1)
        rows.setDefaultSectionSize(self.fontMetrics().height() + 4)
        columns.setFont(self.font())
        columns.setSectionsClickable(False)
        columns.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        columns.setMinimumSectionSize(self.fontMetrics().horizontalAdvance("−0.000") + 12)

    def show_table(self, table: Table) -> None:
        self.setRowCount(len(table.rows))
        self.setColumnCount(len(table.headings))
        for column, cells in enumerate(zip(table.headings, *table.rows, strict=True)):
            side = Qt.AlignmentFlag.AlignRight if column else Qt.AlignmentFlag.AlignLeft
            heading, *items = map(QTableWidgetItem, cells)
            for item in (heading, *items):
                item.setTextAlignment(side | Qt.AlignmentFlag.AlignVCenter)
            self.setHorizontalHeaderItem(column, heading)
            for row, item in enumerate(items):
                self.setItem(row, column, item)


class StatisticsView(TableView):
    """Its names wrap, so that the numbers stay in view, and it takes the height of its first rows."""

    def __init__(self) -> None:
        super().__init__()
        self.setWordWrap(True)
        self.setTextElideMode(Qt.TextElideMode.ElideNone)
        self._name_width = 0

    def show_statistics(self, table: Table, series: Sequence[Series]) -> None:
        """Insert a column for the values at the playhead, and a sample of each row's line."""
        rows = [[name, "", *cells] for name, *cells in table.rows]
        self.show_table(Table([table.headings[0], "Now", *table.headings[1:]], rows))
        self.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Fixed)
        name_width = max((self.fontMetrics().horizontalAdvance(row[0]) for row in rows), default=0)
        self._name_width = min(name_width, MAX_UNWRAPPED_NAME_WIDTH_PX) + 2 * SWATCH_SIZE.width() + 6
        for row, line in enumerate(series):
            if item := self.item(row, 0):
                item.setIcon(_create_swatch(line))
        self._fit_to_content()

    def show_current_values(self, values: Sequence[float]) -> None:
        for row, value in enumerate(values):
            if item := self.item(row, 1):
                item.setText(format_number(value))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_to_content()

    def _fit_to_content(self) -> None:
        columns, scroll_bar_size = self.horizontalHeader(), self.horizontalScrollBar().sizeHint().height()
        free_width = self.width() - scroll_bar_size - (columns.length() - columns.sectionSize(0))
        min_width = max(self._name_width, columns.sectionSizeHint(0))
        columns.resizeSection(0, max(free_width, min_width))
        self.resizeRowsToContents()
        max_height = MAX_VISIBLE_LINE_COUNT * self.verticalHeader().defaultSectionSize()
        height = min(self.verticalHeader().length(), max_height) + columns.sizeHint().height()
        self.setFixedHeight(height + scroll_bar_size * (free_width < min_width))


def _create_swatch(line: Series) -> QIcon:
    pixmap = QPixmap(SWATCH_SIZE)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setPen(QPen(QColor(line.colour), 2, PEN_STYLES[line.style], Qt.PenCapStyle.FlatCap))
        painter.drawLine(0, SWATCH_SIZE.height() // 2, SWATCH_SIZE.width(), SWATCH_SIZE.height() // 2)
    return QIcon(pixmap)
