"""Groups of maps, each at its true aspect ratio. A click enlarges one, and another restores the rest."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from PySide6.QtCore import QEvent, QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import (
    QColor,
    QHelpEvent,
    QImage,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPolygonF,
    QResizeEvent,
)
from PySide6.QtWidgets import QToolTip, QWidget

from ...figures.colour_scales import ColourMapName, ColourScale, get_colour_table
from ...figures.content import Map, MapGroup, format_number
from .. import images, theme
from ..widgets import format_tooltip, shrink_font
from .gallery_layout import BAR_HEIGHT_PX, Cell, GroupLayout, GroupMetrics, compute_layout

MIN_SMOOTHED_SIZE = 64
"""A map of values with fewer cells along each side is drawn as cells."""
MIN_OUTLINED_SIZE_PX = 48
_TITLE_FLAGS = Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignBottom | Qt.TextFlag.TextWordWrap


class Gallery(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.groups: Sequence[MapGroup] = ()
        """The displayed ones: a single map while one is enlarged."""
        self._all_groups: Sequence[MapGroup] = ()
        self._enlarged: tuple[int, str] | None = None
        """The index of the enlarged map's group, and the map's name."""
        self._layouts: list[GroupLayout] | None = None
        self._images: dict[Map, QImage] = {}
        self._text_widths: dict[str, tuple[int, int]] = {}
        self.setFont(shrink_font(self.font()))
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def show_groups(self, groups: Sequence[MapGroup]) -> None:
        self.groups = self._all_groups = groups
        self._layouts = None
        self._images = {}
        enlarged_groups = [
            MapGroup([each], group.title)
            for index, group in enumerate(groups)
            for each in (*group.maps, *group.omitted_maps)
            if (index, each.name) == self._enlarged
        ]
        if enlarged_groups:
            self.groups = enlarged_groups[:1]
        else:
            self._enlarged = None
        self.update()

    def iter_cells(self) -> Iterator[tuple[int, Map, Cell]]:
        """Yield the index of each displayed map's group, the map and its position."""
        for index, (group, layout) in enumerate(zip(self.groups, self._get_layouts(), strict=True)):
            for each, cell in zip(group.maps, layout.cells, strict=False):
                size = QSizeF(each.aspect_ratio, 1).scaled(
                    cell.image.size(), Qt.AspectRatioMode.KeepAspectRatio
                )
                image = QRectF(QPointF(), size)
                image.moveCenter(cell.image.center())
                yield index, each, cell._replace(image=image)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._layouts = None

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setPen(theme.get_colours().text)
            for group, layout in zip(self.groups, self._get_layouts(), strict=True):
                painter.drawText(layout.heading, _TITLE_FLAGS, group.title)
            for _, each, cell in self.iter_cells():
                self._draw_image(painter, each, cell.image)
                self._draw_labels(painter, each, cell)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            match = self._find_map(event.position())
            self._enlarged = (match[0], match[1].name) if match and not self._enlarged else None
            self.show_groups(self._all_groups)

    def event(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent):
            return super().event(event)
        text = ""
        if match := self._find_map(QPointF(event.pos())):
            action = "Click to show all" if self._enlarged else "Click to enlarge"
            text = "".join(map(format_tooltip, filter(None, (match[1].title, match[1].description, action))))
        QToolTip.showText(event.globalPos(), text, self)
        return True

    def _find_map(self, position: QPointF) -> tuple[int, Map] | None:
        return next(((i, each) for i, each, cell in self.iter_cells() if cell.image.contains(position)), None)

    def _draw_image(self, painter: QPainter, each: Map, rect: QRectF) -> None:
        if each not in self._images:
            self._images[each] = images.to_qimage(
                each.scale.render(each.values) if each.scale else each.values
            )
        is_smoothed = each.scale is None or min(each.values.shape) >= MIN_SMOOTHED_SIZE
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, is_smoothed)
        painter.drawImage(rect, self._images[each])
        if not each.area or not each.outlines or max(rect.width(), rect.height()) < MIN_OUTLINED_SIZE_PX:
            return
        painter.save()
        painter.setClipRect(rect)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for outline in each.outlines:
            fractions = (outline.points - each.area[:2]) / each.area[2:]
            points = fractions * (rect.width(), rect.height()) + (rect.x(), rect.y())
            polygon = QPolygonF([QPointF(*point) for point in points.tolist()])
            painter.setPen(outline.colour)
            painter.drawPolygon(polygon)
            flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip
            painter.drawText(polygon.boundingRect() & rect, flags, outline.name)
        painter.restore()

    def _draw_labels(self, painter: QPainter, each: Map, cell: Cell) -> None:
        colours = theme.get_colours()
        bar = QRectF(cell.image.x(), cell.image.bottom() + 1, cell.image.width(), BAR_HEIGHT_PX)
        if each.bar is not None:
            painter.fillRect(bar, QColor(colours.border))
            painter.fillRect(bar.adjusted(0, 0, (each.bar - 1) * bar.width(), 0), QColor(colours.accent))
        if cell.title is None:
            return
        painter.setPen(colours.text)
        painter.drawText(cell.title.adjusted(-1, 0, 1, 0), _TITLE_FLAGS, each.title)
        if each.scale:
            low, high = _format_limits(each.scale)
            if self._measure_text(f"{low}  {high}")[0] > bar.width():
                bar = QRectF(cell.title.x(), bar.y(), cell.title.width(), BAR_HEIGHT_PX)
            painter.drawImage(bar, _create_colour_bar(each.scale.colour_map))
            if each.scale.ends_at_peak and self._measure_text(f"{low}  peak {high}")[0] <= bar.width():
                high = f"peak {high}"
            numbers = QRectF(bar.x(), bar.bottom(), bar.width(), self.fontMetrics().height())
            painter.drawText(numbers, Qt.AlignmentFlag.AlignRight, high)
            painter.setPen(colours.muted)
            painter.drawText(numbers, Qt.AlignmentFlag.AlignLeft, low)

    def _get_layouts(self) -> list[GroupLayout]:
        if self._layouts is None:
            metrics = tuple(map(self._measure_group, self.groups))
            self._layouts = compute_layout(metrics, self.width(), self.height())
        return self._layouts

    def _measure_group(self, group: MapGroup) -> GroupMetrics:
        title_widths = [self._measure_text(each.title) for each in group.maps] or [(0, 0)]
        scales = {each.scale for each in group.maps if each.scale}
        # At least the width of a usual label, so that the layout does not follow the digits of a peak.
        scale_texts = (
            ["0  0.0000", *("  ".join(_format_limits(scale)) for scale in scales)] if scales else [""]
        )
        return GroupMetrics(
            max(len(group.maps), group.capacity),
            float(f"{group.maps[0].aspect_ratio:.2g}") if group.maps else 1,
            group.weight,
            group.is_mosaic,
            any(each.bar is not None for each in group.maps),
            self.fontMetrics().height(),
            self._measure_text(group.title)[0],
            max(width for width, _ in title_widths),
            max(wrapped_width for _, wrapped_width in title_widths),
            max(self._measure_text(text)[0] for text in scale_texts),
        )

    def _measure_text(self, text: str) -> tuple[int, int]:
        """Return the width of `text` on one line, and its minimum width on two."""
        text = re.sub(r"\d", "0", text)  # It bounds the size of the cache.
        if text not in self._text_widths:
            measure = self.fontMetrics().horizontalAdvance
            words = text.split(" ")
            self._text_widths[text] = (
                measure(text),
                min(
                    max(measure(" ".join(words[:i])), measure(" ".join(words[i:]))) for i in range(len(words))
                ),
            )
        return self._text_widths[text]


def _format_limits(scale: ColourScale) -> tuple[str, str]:
    return format_number(scale.low, 2), format_number(scale.high, 2)


@cache
def _create_colour_bar(colour_map: ColourMapName) -> QImage:
    return images.to_qimage(get_colour_table(colour_map)[None])
