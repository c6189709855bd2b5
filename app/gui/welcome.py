"""The page that is displayed while no document is open."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QHBoxLayout, QMenu, QPushButton, QVBoxLayout, QWidget

from ..media import DEMO, is_live
from . import theme
from .commands.files import FileCommands
from .state import AppState
from .widgets import create_button, create_label, format_tooltip

DISPLAYED_RECENT_COUNT = 5
_CENTRE = Qt.AlignmentFlag.AlignHCenter


class WelcomePage(QWidget):
    def __init__(self, state: AppState, files: FileCommands, cameras: QMenu) -> None:
        super().__init__()
        self._state = state
        self._files = files
        logo = create_label()
        title = create_label("dcftrack")
        logo.setPixmap(theme.load_logo().pixmap(QSize(76, 76), self.devicePixelRatioF()))
        font = title.font()
        font.setPointSizeF(2.2 * font.pointSizeF())
        title.setFont(font)

        self._cards = QHBoxLayout()
        self._cards.setSpacing(12)
        self._cards.setAlignment(_CENTRE)
        self.video = self.add_card("Open a video", "film", files.choose_file)
        self.camera: QPushButton = self.add_card(
            "Use a camera",
            "camera",
            lambda: cameras.popup(self.camera.mapToGlobal(self.camera.rect().bottomLeft())),
        )
        self.demo = self.add_card("Try the demo", "balloon", partial(files.open, DEMO))

        self._recent = QVBoxLayout()
        self._recent.setSpacing(0)
        column = QVBoxLayout(self)
        column.addStretch(3)
        for widget in (
            logo,
            title,
            create_label("Draw a box, and watch a correlation filter follow it.", "muted"),
        ):
            column.addWidget(widget, alignment=_CENTRE)
        column.addSpacing(26)
        column.addLayout(self._cards)
        column.addSpacing(10)
        column.addWidget(
            create_label("Or drop a video, a directory of images or a project here.", "muted"),
            alignment=_CENTRE,
        )
        column.addSpacing(26)
        column.addLayout(self._recent)
        column.addStretch(4)
        state.session_replaced.connect(self._list_recent)
        self._list_recent()

    def add_card(self, text: str, icon: str, on_click: Callable[[], object]) -> QPushButton:
        card = create_button(f"  {text}", on_click, "card")
        theme.set_icon(card, icon)
        card.setIconSize(QSize(28, 28))
        self._cards.addWidget(card)
        return card

    def _list_recent(self) -> None:
        while (item := self._recent.takeAt(0)) and (widget := item.widget()):
            widget.deleteLater()
        recent = self._state.preferences.recent[:DISPLAYED_RECENT_COUNT]
        if recent:
            self._recent.addWidget(create_label("Recent", "heading"), alignment=_CENTRE)
        for location in recent:
            link = create_button(
                location if is_live(location) else Path(location).name,
                partial(self._files.reopen, location),
                "link",
            )
            link.setToolTip(format_tooltip(location))
            self._recent.addWidget(link, alignment=_CENTRE)
