"""A widget that displays a frame with zoom and pan, and passes the mouse to an `Editor`."""

import math

import cv2
import numpy as np
from PySide6.QtCore import QEvent, QPointF, QSize, Qt
from PySide6.QtGui import QImage, QKeyEvent, QMouseEvent, QNativeGestureEvent, QPainter, QWheelEvent
from PySide6.QtWidgets import QWidget

from ...media import Frame
from ...model.scene import FrameMapping
from .. import images
from .editor import DELETE_KEYS, ENTER_KEYS, Editor, Pointer
from .viewport import Viewport

HANDLE_RADIUS_PX = 7
"""The maximum distance from the pointer to a handle, in widget coordinates."""
MIN_DRAG_DISTANCE_PX = 3
MIN_UNSMOOTHED_SCALE = 6
"""From this zoom on, pixels are shown as squares."""


class ImageView(QWidget):
    """It knows no session. A subclass sets the viewport's sizes, and paints."""

    def __init__(self) -> None:
        super().__init__()
        self.viewport = Viewport()
        self.editor: Editor | None = None
        self._press_position = QPointF()
        self._pan_position: QPointF | None = None
        self._cached_image: tuple[Frame, int, QImage] | None = None
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setAccessibleName("Image")
        self.setMinimumSize(240, 140)

    def get_mapping(self) -> FrameMapping:
        """Return the conversion between the displayed frame and the scene."""
        return FrameMapping()

    def set_editor(self, editor: Editor | None) -> None:
        if editor is not self.editor:
            if self.editor:
                self.editor.reset()
            self.editor = editor
        if editor:
            self.setFocus()
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(960, 540)

    def fit(self) -> None:
        self.viewport.fit()
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            self._pan_position = event.position()
            self.setCursor(Qt.CursorShape.ClosedHandCursor)
            return
        self._press_position = event.position()
        if editor := self._move_editor_pointer(event):
            editor.drag_start = editor.pointer.position
            editor.has_moved = False
            editor.handle_press()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pan_position is not None:
            self.viewport.pan(event.position() - self._pan_position)
            self._pan_position = event.position()
            self.update()
        elif editor := self._move_editor_pointer(event):
            if editor.drag_start is None:
                self.setCursor(editor.get_cursor())
            elif editor.has_moved or self._is_drag(event):
                editor.has_moved = True
                editor.handle_drag(editor.drag_start)
        elif self.editor:
            self.setCursor(Qt.CursorShape.ForbiddenCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            self._pan_position = None
            self.unsetCursor()
        elif (editor := self.editor) and (start := editor.drag_start):
            editor.drag_start = None
            editor.handle_release(start)
            self.update()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        editor = self._move_editor_pointer(event) if event.button() == Qt.MouseButton.LeftButton else None
        if not (editor and editor.handle_double_click()):
            self.mousePressEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.editor and _is_editor_key(event):
            self.editor.handle_key(event.key())
            self.update()
        else:
            super().keyPressEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        # Two fingers on a touch pad pan; they zoom by pinching.
        if event.phase() != Qt.ScrollPhase.NoScrollPhase and not event.modifiers():
            self.viewport.pan(QPointF(event.pixelDelta()))
        else:
            self.viewport.zoom(2 ** (event.angleDelta().y() / 360), event.position())
        self.update()

    def event(self, event: QEvent) -> bool:
        if (
            isinstance(event, QNativeGestureEvent)
            and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture
        ):
            self.viewport.zoom(1 + event.value(), event.position())
            self.update()
            return True
        if event.type() == QEvent.Type.ShortcutOverride and self.editor and _is_editor_key(event):
            event.accept()  # Otherwise Delete would clear the selected target's rows.
            return True
        return super().event(event)

    def _is_drag(self, event: QMouseEvent) -> bool:
        return (event.position() - self._press_position).manhattanLength() >= MIN_DRAG_DISTANCE_PX

    def _move_editor_pointer(self, event: QMouseEvent) -> Editor | None:
        """Return the editor, or None if there is none or the pointer has no position in the scene."""
        if self.editor is None:
            return None
        image_point = self.viewport.to_image(event.position())
        radius = HANDLE_RADIUS_PX / self.viewport.scale
        centre, edge = self.get_mapping().map_to_scene(
            np.add((image_point.x(), image_point.y()), [(0, 0), (radius, 0)])
        )
        if math.isnan(tolerance := math.dist(centre, edge)):
            return None
        self.editor.pointer = Pointer((float(centre[0]), float(centre[1])), tolerance)
        self.update()
        return self.editor

    def _paint_frame(self, painter: QPainter, frame: Frame) -> None:
        # Qt's smooth scaling aliases below half size, so larger images are averaged down first.
        density = self.viewport.scale * self.devicePixelRatioF()
        reduction = min(2 ** max(math.floor(-math.log2(density)), 0), *frame.image.shape[:2])
        if (
            self._cached_image is None
            or self._cached_image[0] is not frame
            or self._cached_image[1] != reduction
        ):
            image = frame.image
            for _ in range(reduction.bit_length() - 1):
                image = cv2.resize(
                    image, (image.shape[1] // 2, image.shape[0] // 2), interpolation=cv2.INTER_LINEAR
                )
            self._cached_image = frame, reduction, images.to_qimage(image)
        painter.setRenderHint(
            QPainter.RenderHint.SmoothPixmapTransform, self.viewport.scale < MIN_UNSMOOTHED_SCALE
        )
        self.viewport.draw_image(painter, self.viewport.image_rect, self._cached_image[2])


def _is_editor_key(event: QEvent) -> bool:
    return (
        isinstance(event, QKeyEvent)
        and event.key() in (*DELETE_KEYS, *ENTER_KEYS)
        and not event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier
    )
