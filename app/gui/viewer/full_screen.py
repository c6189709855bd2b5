"""Showing the canvas alone on the whole screen."""

from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QMainWindow, QStackedWidget, QToolBar, QWidget

from ..state import AppState


class FullScreenMode(QObject):
    """It moves the canvas to its own page of the window, so the layout of the docks never changes."""

    def __init__(self, state: AppState, window: QMainWindow, pages: QStackedWidget, canvas: QWidget) -> None:
        super().__init__(window)
        self._state = state
        self._window = window
        self._pages = pages
        self._canvas = canvas
        self._placeholder = QWidget(window, visible=False)
        """Holds the position of the canvas in its layout."""
        self._hidden_bars: list[QWidget] = []
        self._previous_page_index = 0
        self._previous_window_state = window.windowState()

    def toggle(self) -> None:
        if self._state.is_full_screen:
            self.leave()
        else:
            self._enter()

    def leave(self) -> None:
        if not self._state.is_full_screen:
            return
        self._state.is_full_screen = False
        self._window.removeEventFilter(self)
        self._pages.removeWidget(self._canvas)
        _replace_widget(self._placeholder, self._canvas)
        self._pages.setCurrentIndex(self._previous_page_index)
        for widget in (self._canvas, *self._hidden_bars):
            widget.show()
        self._window.setWindowState(self._previous_window_state)
        self._canvas.setFocus()
        self._state.emit_changes()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        # The window manager can end full screen too.
        if event.type() == QEvent.Type.WindowStateChange and not self._window.isFullScreen():
            self.leave()
        return False

    def _enter(self) -> None:
        window = self._window
        self._state.is_full_screen = True
        self._previous_page_index = self._pages.currentIndex()
        self._previous_window_state = window.windowState()
        bars = window.menuBar(), window.statusBar(), *window.findChildren(QToolBar)
        self._hidden_bars = [bar for bar in bars if bar.isVisible()]
        for bar in self._hidden_bars:
            bar.hide()
        _replace_widget(self._canvas, self._placeholder)
        self._pages.setCurrentIndex(self._pages.addWidget(self._canvas))
        window.showFullScreen()
        window.installEventFilter(self)
        self._canvas.setFocus()


def _replace_widget(widget: QWidget, replacement: QWidget) -> None:
    parent = widget.parentWidget()
    layout = parent and parent.layout()
    assert layout
    layout.replaceWidget(widget, replacement)
