"""A compact list of names, each with a delete button."""

from collections.abc import Sequence

from PySide6.QtCore import QModelIndex, QSize, Qt, Signal
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from ..widgets import create_icon_button, format_tooltip, set_style_role

MAX_VISIBLE_ROWS = 4


class ItemList(QTreeWidget):
    """It is as tall as its rows, and hidden without any. It never takes the keyboard focus."""

    delete_requested = Signal(int)
    """The row's index."""

    def __init__(self, accessible_name: str) -> None:
        super().__init__()
        set_style_role(self, "surface")
        self._names: Sequence[str] = []
        self._row_height = self.fontMetrics().height() + 5
        self.setAccessibleName(accessible_name)
        self.setColumnCount(2)
        self.setHeaderHidden(True)
        self.setIndentation(0)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setStyleSheet("QTreeView::item { padding: 0 2px; } QToolButton { padding: 0; }")
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.header().setMinimumSectionSize(0)
        self.setColumnWidth(1, 22)
        self.hide()

    def show_items(self, names: Sequence[str], selected_index: int | None = None) -> None:
        if names != self._names:
            self._names = names
            self.clear()
            for index, name in enumerate(names):
                self._add_row(index, name)
            self.setVisible(bool(names))
            self.setFixedHeight(self._row_height * min(len(names), MAX_VISIBLE_ROWS) + 2)
        self.setCurrentIndex(
            QModelIndex() if selected_index is None else self.model().index(selected_index, 0)
        )

    def _add_row(self, index: int, name: str) -> None:
        item = QTreeWidgetItem(self, [name])
        item.setSizeHint(0, QSize(0, self._row_height))
        item.setToolTip(0, format_tooltip(name))
        self.setItemWidget(
            item, 1, create_icon_button("close", "Delete", lambda: self.delete_requested.emit(index))
        )
