"""Drives the window with mouse and key events."""

import time

from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QKeySequence, QMouseEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QPushButton

from dcftrack.app.gui.window import Window
from support.sessions import TIMEOUT_S

LEFT = Qt.MouseButton.LeftButton
NO_BUTTON = Qt.MouseButton.NoButton
PLAIN = Qt.KeyboardModifier.NoModifier
SHIFT = Qt.KeyboardModifier.ShiftModifier


class Driver:
    def __init__(self, directory, tracker=None, size=(1200, 800)):
        self.window = Window(directory)
        self.state = self.window.state
        self.dock_layout = self.window.dock_layout
        self.canvas = self.window.canvas
        self.state.tracker = tracker or self.state.tracker
        self.capture_directory = directory / "captures"
        self.state.preferences.capture_directory = str(self.capture_directory)
        self.notifications = []
        self.window.notifications.posted.connect(self.notifications.append)
        self.window.resize(*size)
        self.window.show()
        self.window.activateWindow()
        QApplication.processEvents()

    @property
    def session(self):
        return self.state.session

    @property
    def targets(self):
        return self.session.document.targets

    @property
    def errors(self):
        return [notification.text for notification in self.notifications if notification.is_error]

    def wait_until(self, condition):
        deadline = time.monotonic() + TIMEOUT_S
        QApplication.processEvents()
        while not condition():
            assert time.monotonic() < deadline, f"timed out; the notifications are {self.notifications}"
            time.sleep(0.002)
            QApplication.processEvents()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def wait_until_idle(self, panels=False):
        """Wait until playback, the session's workers and all tasks have finished."""

        def is_idle():
            is_busy = self.session and (self.session.direction or not self.session.is_idle)
            return (
                not is_busy
                and self.state.tasks.is_idle
                and (not panels or self.dock_layout.panel_host.is_idle)
            )

        self.wait_until(lambda: is_idle() and (QApplication.processEvents(), is_idle())[1])

    def open(self, location):
        before = self.session
        self.window.files.open(str(location))
        self.wait_until(
            lambda: (
                (self.session is not before and self.session and self.session.displayed_frame) or self.errors
            )
        )

    def press(self, keys):
        QTest.keySequence(self.window.focusWidget() or self.window, QKeySequence(keys))
        QApplication.processEvents()

    def type(self, field, text):
        field.setFocus()
        field.selectAll()
        QTest.keyClick(field, Qt.Key.Key_Delete)
        QTest.keyClicks(field, text)
        QTest.keyClick(field, Qt.Key.Key_Return)
        QApplication.processEvents()

    def go_to(self, frame):
        self.type(self.dock_layout.transport.frame, str(frame))
        self.wait_until_idle()

    def track(self, keys="Space"):
        self.dock_layout.transport.speed.setCurrentText("Fastest")
        self.press(keys)
        self.wait_until_idle()

    def drag(self, start, end, modifiers=PLAIN):
        """Between two points of the image."""
        drag_in_widget(
            self.canvas, *(self.canvas.viewport.to_widget(*point) for point in (start, end)), modifiers
        )

    def draw(self, box, modifiers=PLAIN):
        x, y, w, h = box
        self.drag((x, y), (x + w, y + h), modifiers)

    def click(self, point):
        self.drag(point, point)

    def drag_on_timeline(self, first, last, modifiers=PLAIN):
        timeline = self.dock_layout.timeline
        drag_in_widget(
            timeline, *(QPointF(timeline.get_frame_x(frame + 0.5), 8) for frame in (first, last)), modifiers
        )

    def click_banner_button(self, text):
        buttons = [
            button for banner in self.window.banners.shown for button in banner.findChildren(QPushButton)
        ]
        QTest.mouseClick(next(button for button in buttons if button.text() == text), LEFT)

    def close(self):
        """Close without saving."""
        self.state.save_state.is_sample = True
        self.window.close()
        self.wait_until(lambda: not self.window.isVisible() and self.state.tasks.is_idle)
        self.window.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def drag_in_widget(widget, start, end, modifiers=PLAIN):
    for event_type, position, button, held_buttons in (
        (QEvent.Type.MouseButtonPress, start, LEFT, LEFT),
        (QEvent.Type.MouseMove, (start + end) / 2, NO_BUTTON, LEFT),
        (QEvent.Type.MouseMove, end, NO_BUTTON, LEFT),
        (QEvent.Type.MouseButtonRelease, end, LEFT, NO_BUTTON),
    ):
        event = QMouseEvent(
            event_type, position, widget.mapToGlobal(position), button, held_buttons, modifiers
        )
        QApplication.sendEvent(widget, event)
    QApplication.processEvents()
