"""The list of videos, with each one's status and progress."""

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import (
    QHeaderView,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from ...jobs.batch.video_results import VideoStatus
from .. import theme
from ..widgets import format_tooltip, set_style_role
from .result_store import ResultStore
from .setup_store import SetupStore

FRACTION_ROLE = Qt.ItemDataRole.UserRole
PROGRESS_BAR_HEIGHT_PX = 3
_NAME_COLUMN, _STATUS_COLUMN = range(2)


def get_status_colour(status_text: str) -> QColor:
    colours = theme.get_colours()
    colours_by_status: dict[str, str] = {
        VideoStatus.FAILED: colours.lost,
        **dict.fromkeys((VideoStatus.OUTDATED, VideoStatus.PARTIAL), colours.uncertain),
        **dict.fromkeys((VideoStatus.NO_BOXES, VideoStatus.NOT_TRACKED), colours.muted),
    }
    return QColor(colours_by_status.get(status_text, colours.text))


def get_status_width(widget: QWidget) -> int:
    return widget.fontMetrics().horizontalAdvance("tracking 100%") + 14


class ProgressDelegate(QStyledItemDelegate):
    """Draws a bar under the text of an item that has a FRACTION_ROLE."""

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        super().paint(painter, option, index)
        if (fraction := index.data(FRACTION_ROLE)) is not None:
            rect = option.rect.adjusted(2, option.rect.height() - PROGRESS_BAR_HEIGHT_PX, -4, 0)
            painter.fillRect(rect, QColor(theme.get_colours().border))
            rect.setWidth(round(fraction * rect.width()))
            painter.fillRect(rect, QColor(theme.get_colours().accent))


class VideoList(QTreeWidget):
    def __init__(self, store: SetupStore, results: ResultStore) -> None:
        super().__init__()
        set_style_role(self, "surface")
        self._store = store
        self._results = results
        self.setAccessibleName("Videos")
        self.setColumnCount(2)
        self.setHeaderHidden(True)
        self.setIndentation(0)
        self.setUniformRowHeights(True)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setItemDelegate(ProgressDelegate(self))
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(_NAME_COLUMN, QHeaderView.ResizeMode.Stretch)
        self.setColumnWidth(_STATUS_COLUMN, get_status_width(self))
        self.pressed.connect(lambda index: store.select_video(index.row()))
        for signal in (store.changed, results.changed, results.progress_changed):
            signal.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        videos = self._store.setup.videos
        if self.topLevelItemCount() != len(videos):
            self.clear()
        for index, video in enumerate(videos):
            item = self.topLevelItem(index) or QTreeWidgetItem(self)
            status_text = self._results.get_status_text(video)
            result = self._results.get_result(video)
            item.setText(_NAME_COLUMN, video.name)
            item.setToolTip(_NAME_COLUMN, format_tooltip(video.name))
            item.setText(_STATUS_COLUMN, status_text)
            item.setToolTip(
                _STATUS_COLUMN, format_tooltip(result.message) if result and result.message else ""
            )
            item.setForeground(_STATUS_COLUMN, get_status_colour(status_text))
            item.setData(_STATUS_COLUMN, FRACTION_ROLE, self._results.fractions.get(video.location))
        self.setCurrentIndex(self.model().index(self._store.video_index, _NAME_COLUMN))
