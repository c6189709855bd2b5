"""A dock with the window's title bar, and the arrangement of docks in a main window."""

from collections.abc import Iterable
from dataclasses import dataclass

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtWidgets import QDockWidget, QHBoxLayout, QMainWindow, QWidget

from .widgets import create_icon_button, create_label, set_style_role

Area = Qt.DockWidgetArea
Orientation = Qt.Orientation


class Dock(QDockWidget):
    title_double_clicked = Signal()

    def __init__(self, title: str, content: QWidget, *extras: QWidget) -> None:
        super().__init__(title)
        self.setObjectName(title)  # Stored layouts identify the dock by it.
        self.setWidget(content)
        bar = set_style_role(QWidget(), "surface")
        row = QHBoxLayout(bar)
        row.setContentsMargins(10, 3, 3, 1)
        row.setSpacing(0)
        row.addWidget(create_label(title, "heading"))
        row.addStretch()
        for widget in (*extras, create_icon_button("close", f"Hide {title}", self.close)):
            row.addWidget(widget)
        self.setTitleBarWidget(bar)
        bar.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() != QEvent.Type.MouseButtonDblClick:
            return False
        self.title_double_clicked.emit()
        return True


@dataclass(frozen=True)
class TabGroup:
    """Docks, by title, that share a position. The first is on top."""

    weight: int
    """Its share of the area's length."""
    visible: tuple[str, ...]
    hidden: tuple[str, ...] = ()
    """They appear in this group when they are shown."""


@dataclass(frozen=True)
class AreaLayout:
    area: Area
    min_size_px: int
    size_fraction: float
    """The width of a side area, or the height of the bottom one, as a fraction of the window's."""
    groups: tuple[TabGroup, ...]


def arrange_docks(window: QMainWindow, docks: Iterable[Dock], areas: Iterable[AreaLayout]) -> None:
    docks_by_title = {dock.objectName(): dock for dock in docks}
    for dock in docks_by_title.values():
        dock.setFloating(False)
        window.removeDockWidget(dock)
    for layout in areas:
        first_docks = []
        for group in layout.groups:
            first, *others = (docks_by_title[title] for title in group.visible + group.hidden)
            window.addDockWidget(layout.area, first)
            for dock in others:
                window.tabifyDockWidget(first, dock)
            for title in group.visible:
                docks_by_title[title].show()
            first.raise_()
            first_docks.append(first)
        width, height = window.window().size().toTuple()
        across, along = Orientation.Horizontal, Orientation.Vertical
        if layout.area is Area.BottomDockWidgetArea:
            width, height, across, along = height, width, along, across
        total_weight = sum(group.weight for group in layout.groups)
        size = max(layout.min_size_px, round(layout.size_fraction * width))
        window.resizeDocks(first_docks, [size] * len(first_docks), across)
        window.resizeDocks(first_docks, [height * g.weight // total_weight for g in layout.groups], along)
