"""One target's lane in the timeline. States differ in height as well as in colour."""

from enum import IntEnum

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainter

from ...model.target import Target
from ...model.track import RowSource, RowState, is_outdated
from .. import images, theme

SWATCH_HEIGHT_PX = 14
MIN_KEYFRAME_SPACING_PX = 5


class LaneStyle(IntEnum):
    """Where frames map to one pixel, the highest value is drawn, so that one lost frame is never hidden."""

    EMPTY = 0
    TRACKED = 1
    INTERPOLATED = 2
    OUTDATED = 3
    """Tracked before the target's tracker was changed."""
    ABSENT = 4
    UNCERTAIN = 5
    LOST = 6


_STYLES = np.zeros((len(RowSource), len(RowState)), np.uint8)
_STYLES[RowSource.TRACKER] = LaneStyle.EMPTY, LaneStyle.TRACKED, LaneStyle.UNCERTAIN, LaneStyle.LOST
_STYLES[RowSource.KEYFRAME] = LaneStyle.TRACKED
_STYLES[RowSource.INTERPOLATED] = LaneStyle.INTERPOLATED
_STYLES[RowSource.ABSENT] = LaneStyle.ABSENT


def compute_lane_styles(target: Target, frames: range, column_count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the style of at most `column_count` equal columns, and the keyframes' offsets in `frames`."""
    rows = target.track.rows[frames.start : frames.stop]
    origin = rows["origin"].copy()
    styles = np.zeros(len(frames), np.uint8)
    styles[: len(rows)] = _STYLES.take(origin * np.uint8(len(RowState)) + rows["status"])
    if target.tracker_sequence_number:
        is_tracked = styles[: len(rows)] == LaneStyle.TRACKED.value
        styles[: len(rows)][is_tracked & is_outdated(rows, target.tracker_sequence_number)] = (
            LaneStyle.OUTDATED
        )
    if len(frames) > column_count:
        styles = np.maximum.reduceat(styles, np.arange(column_count) * len(frames) // column_count)
    return styles, np.flatnonzero(origin == np.uint8(RowSource.KEYFRAME))


class LanePainter:
    """Paints lanes, and caches the styles of each target's rows."""

    def __init__(self) -> None:
        self._cache: dict[int, tuple[tuple, tuple[np.ndarray, np.ndarray]]] = {}

    def paint(self, painter: QPainter, target: Target, frames: range, rect: QRectF) -> None:
        column_count = max(int(rect.width()), 1)
        colours = theme.get_colours()
        cache_key = target.track.version, target.tracker_sequence_number, frames, column_count
        if target.id not in self._cache or self._cache[target.id][0] != cache_key:
            self._cache[target.id] = cache_key, compute_lane_styles(target, frames, column_count)
        styles, keyframes = self._cache[target.id][1]

        frame_width = rect.width() / len(frames)
        last = frames.stop if target.last is None else target.last + 1
        start, stop = ((frame - frames.start) * frame_width for frame in (target.first, last))
        painter.fillRect(
            QRectF(rect.x() + start, rect.y(), stop - start, rect.height()) & rect, QColor(colours.field)
        )
        painter.drawImage(rect, images.to_qimage(_create_swatches(target.colour).take(styles, axis=1)))

        positions = (keyframes + 0.5) * frame_width
        positions = (
            positions[np.unique(positions // MIN_KEYFRAME_SPACING_PX, return_index=True)[1]] + rect.x()
        )
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(colours.panel)
        painter.setBrush(QColor(colours.text))
        y = rect.center().y()
        radius = rect.height() / 2.4
        for x in positions.tolist():
            painter.drawConvexPolygon(
                [
                    QPointF(x - radius, y),
                    QPointF(x, y - radius),
                    QPointF(x + radius, y),
                    QPointF(x, y + radius),
                ]
            )
        painter.restore()


def _create_swatches(colour: str) -> np.ndarray:
    """Return (SWATCH_HEIGHT_PX, styles, 4): a BGRA column for each style."""
    colours = theme.get_colours()
    swatches = np.zeros((SWATCH_HEIGHT_PX, len(LaneStyle), 4), np.uint8)
    for style, shade, opacity, inset in (
        (LaneStyle.TRACKED, colour, 255, 3),
        (LaneStyle.INTERPOLATED, colour, 120, 3),
        (LaneStyle.OUTDATED, colours.muted, 150, 3),
        (LaneStyle.ABSENT, colours.muted, 255, 6),
        (LaneStyle.UNCERTAIN, colours.uncertain, 255, 1),
        (LaneStyle.LOST, colours.lost, 255, 0),
    ):
        swatches[inset : SWATCH_HEIGHT_PX - inset, style] = (*bytes.fromhex(shade[1:])[::-1], opacity)
    return swatches
