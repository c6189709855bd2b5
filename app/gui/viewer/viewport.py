"""Zoom, pan and mirroring: the transform between image and device-independent widget coordinates."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSizeF
from PySide6.QtGui import QImage, QPainter

from ....trackers import Box

MAX_SCALE = 64.0


class Viewport:
    def __init__(self) -> None:
        self.scale = 1.0
        self.offset = QPointF()
        """Of the top-left corner of `image_rect`."""
        self.x_sign = 1
        """-1 if the view is mirrored."""
        self._image_size = self._widget_size = QSizeF(1, 1)
        self._is_fitted = True

    @property
    def image_rect(self) -> QRectF:
        return QRectF(self.offset, self._image_size * self.scale)

    def set_sizes(self, image_size: QSizeF, widget_size: QSizeF) -> None:
        shift = (widget_size - self._widget_size) / 2
        self._image_size = image_size
        self._widget_size = widget_size
        if self._is_fitted:
            self.fit()
        else:
            self.pan(QPointF(shift.width(), shift.height()))

    def set_mirrored(self, is_mirrored: bool) -> None:
        """Keep the same part of the image in view."""
        if is_mirrored != (self.x_sign < 0):
            self.x_sign = -self.x_sign
            self.offset.setX(self._widget_size.width() - self.image_rect.right())

    def fit(self) -> None:
        self.scale = self._compute_fit_scale()
        self._is_fitted = True
        self.pan(QPointF())

    def zoom(self, factor: float, anchor: QPointF) -> None:
        fixed = (anchor - self.offset) / self.scale
        fit_scale = self._compute_fit_scale()
        self.scale = min(max(self.scale * factor, min(fit_scale, 0.5)), max(MAX_SCALE, fit_scale))
        self.offset = anchor - fixed * self.scale
        self._is_fitted = False
        self.pan(QPointF())

    def pan(self, delta: QPointF) -> None:
        margin = self._widget_size - self._image_size * self.scale
        requested = self.offset + delta
        self.offset = QPointF(
            _clamp_offset(requested.x(), margin.width()), _clamp_offset(requested.y(), margin.height())
        )

    def to_image(self, point: QPointF) -> QPointF:
        unscaled = (point - self._get_origin()) / self.scale
        return QPointF(self.x_sign * unscaled.x(), unscaled.y())

    def to_widget(self, x: float, y: float) -> QPointF:
        return QPointF(self.x_sign * x, y) * self.scale + self._get_origin()

    def to_widget_points(self, points: np.ndarray) -> np.ndarray:
        """Transform (count, 2) points."""
        return points * (self.x_sign * self.scale, self.scale) + self._get_origin().toTuple()

    def to_widget_rect(self, box: Box) -> QRectF:
        return QRectF(self.to_widget(box.x, box.y), self.to_widget(box.x + box.w, box.y + box.h)).normalized()

    def draw_image(self, painter: QPainter, rect: QRectF, image: QImage) -> None:
        """Fill `rect`, in widget coordinates, with an `image` that has the frame's orientation."""
        painter.save()
        painter.translate(rect.center())
        painter.scale(self.x_sign, 1)
        painter.drawImage(rect.translated(-rect.center()), image)
        painter.restore()

    def _get_origin(self) -> QPointF:
        return self.offset if self.x_sign > 0 else self.image_rect.topRight()

    def _compute_fit_scale(self) -> float:
        scale_x = self._widget_size.width() / self._image_size.width()
        scale_y = self._widget_size.height() / self._image_size.height()
        return max(min(scale_x, scale_y), 1e-4)


def _clamp_offset(offset: float, margin: float) -> float:
    """An image that fits is centred; one that does not leaves no gap at its edges."""
    return margin / 2 if margin >= 0 else min(max(offset, margin), 0)
