"""The list of targets."""

from functools import partial

from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtGui import QColor, QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QColorDialog, QHeaderView, QMenu, QTreeWidget, QTreeWidgetItem

from ...model import edits
from ...model.labels import share_label
from ...model.target import Target
from .. import theme
from ..commands.action import Action
from ..commands.actions import Actions
from ..session_bridge import SessionBridge
from ..state import AppState
from ..widgets import format_tooltip, set_style_role

NAME_COLUMN, LABEL_COLUMN, TRACKER_COLUMN = range(3)


class TargetList(QTreeWidget):
    def __init__(self, state: AppState, bridge: SessionBridge, actions: Actions) -> None:
        super().__init__()
        set_style_role(self, "surface")
        self._state = state
        self._bridge = bridge
        self._cache_key: tuple = ()
        self.setColumnCount(3)
        self.setHeaderHidden(True)
        self.setIndentation(0)
        self.setMinimumHeight(56)
        self.setAccessibleName("Targets")
        self.setEditTriggers(QTreeWidget.EditTrigger.NoEditTriggers)
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.header().setSectionResizeMode(TRACKER_COLUMN, QHeaderView.ResizeMode.ResizeToContents)

        rename, set_label = (
            Action(
                state,
                text,
                partial(self._start_editing, column),
                keys,
                is_enabled=lambda: state.selected_target,
            )
            for text, column, keys in (
                ("Rename Target", NAME_COLUMN, "F2"),
                ("Set Class", LABEL_COLUMN, "Shift+F2"),
            )
        )
        share = Action(
            state,
            "Give This Class to Targets Without One",
            self._share_label,
            is_enabled=self._can_share_label,
        )
        recolour = Action(
            state, "Change Colour…", self._choose_colour, is_enabled=lambda: state.selected_target
        )
        self.addActions([rename, set_label])
        self._menu = QMenu(self)
        self._menu.addActions(
            [
                rename,
                set_label,
                share,
                recolour,
                actions.set_measured_point,
                actions.compare,
                actions.new_target,
                actions.delete_target,
            ]
        )
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.customContextMenuRequested.connect(self._show_menu)
        self.currentItemChanged.connect(self._select_target)
        self.itemDoubleClicked.connect(lambda _, column: self._start_editing(column))
        self.itemChanged.connect(self._apply_text)
        self.itemDelegate().closeEditor.connect(self._update_visible_columns)
        for signal in (state.settings_changed, state.selection_changed, state.options_changed):
            signal.connect(self._refresh)

    def _refresh(self) -> None:
        session = self._state.session
        colours = theme.get_colours()
        targets = session.document.targets if session else ()
        cache_key = targets, self._state.selected_target, colours
        if cache_key == self._cache_key:
            return
        self.blockSignals(True)
        if self._cache_key[::2] != cache_key[::2]:
            self.clear()
            for target in targets:
                item = QTreeWidgetItem(self, [target.name, target.label, f"{target.tracker.name} "])
                item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
                item.setIcon(NAME_COLUMN, _create_dot_icon(target.colour))
                item.setToolTip(LABEL_COLUMN, format_tooltip(f"Class: {target.label or target.name}"))
                item.setForeground(TRACKER_COLUMN, QColor(colours.muted))
                item.setTextAlignment(
                    TRACKER_COLUMN, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
                )
            self._update_visible_columns()
        if (selected := self._state.selected_target) and (
            current := self.topLevelItem(targets.index(selected))
        ):
            self.setCurrentItem(current)
        self.blockSignals(False)
        self._cache_key = cache_key

    def _get_item_target(self, item: QTreeWidgetItem | None) -> Target | None:
        session = self._state.session
        return (
            session.document.get_target(self._cache_key[0][self.indexOfTopLevelItem(item)].id)
            if session and item
            else None
        )

    def _select_target(self, item: QTreeWidgetItem | None) -> None:
        if (target := self._get_item_target(item)) and self._state.session:
            self._state.session.select_target(target)

    def _show_menu(self, position: QPoint) -> None:
        self._menu.popup(self.viewport().mapToGlobal(position))

    def _update_visible_columns(self) -> None:
        """Three columns would elide the names, so classes replace a tracker that all targets share."""
        targets = self._state.session.document.targets if self._state.session else ()
        has_labels = any(target.label for target in targets)
        self.setColumnHidden(LABEL_COLUMN, not has_labels)
        self.setColumnHidden(
            TRACKER_COLUMN, has_labels and len({target.tracker.name for target in targets}) == 1
        )

    def _start_editing(self, column: int) -> None:
        if item := self.currentItem():
            column = LABEL_COLUMN if column == LABEL_COLUMN else NAME_COLUMN
            self.showColumn(column)
            self.editItem(item, column)

    def _apply_text(self, item: QTreeWidgetItem, column: int) -> None:
        if target := self._get_item_target(item):
            with self._bridge.edit_session() as session:
                # Forces a rebuild, which restores the previous name if the new one is rejected.
                self._cache_key = (*self._cache_key[:2], None)
                edit = edits.set_label if column == LABEL_COLUMN else edits.rename_target
                session.edit(edit, target, item.text(column))
            # Deferred, since it deletes `item`, which Qt is still using.
            QTimer.singleShot(0, self, self._refresh)

    def _can_share_label(self) -> bool:
        target, session = self._state.selected_target, self._state.session
        return bool(
            target and target.label and session and not all(other.label for other in session.document.targets)
        )

    def _share_label(self) -> None:
        if target := self._state.selected_target:
            with self._bridge.edit_session() as session:
                session.edit(share_label, target)

    def _choose_colour(self) -> None:
        if target := self._state.selected_target:
            colour = QColorDialog.getColor(QColor(target.colour), self, "Target Colour")
            if colour.isValid():
                with self._bridge.edit_session() as session:
                    session.edit(edits.change_target, target, "Change Colour", colour=colour.name())


def _create_dot_icon(colour: str) -> QIcon:
    pixmap = QPixmap(48, 48)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colour))
        painter.drawEllipse(16, 9, 30, 30)
    icon = QIcon(pixmap)
    icon.addPixmap(pixmap, QIcon.Mode.Selected)
    return icon
