"""The geometry of a gallery: the largest images whose labels fit whole."""

import math
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from PySide6.QtCore import QRectF

GAP_PX = 6
MOSAIC_GAP_PX = 2
BAR_HEIGHT_PX = 4
MIN_LABELLED_SIZE_PX = 12
MIN_LABELLED_MOSAIC_SIZE_PX = 52
"""Both are of an image's longer side. Below them, the labels are left to the tool tips."""


class GroupMetrics(NamedTuple):
    """What a group of maps needs, in pixels. A width is the maximum over its maps."""

    cell_count: int
    aspect_ratio: float
    weight: float
    is_mosaic: bool
    has_bars: bool
    line_height: int
    heading_width: int
    title_width: int
    wrapped_title_width: int
    """On two lines."""
    scale_width: int
    """Of the numbers under a colour bar, or 0 without one."""


class Cell(NamedTuple):
    title: QRectF | None
    """None if the cell has no space for its labels."""
    image: QRectF


class GroupLayout(NamedTuple):
    heading: QRectF
    cells: list[Cell]


@lru_cache(maxsize=32)
def compute_layout(groups: tuple[GroupMetrics, ...], width: int, height: int) -> list[GroupLayout]:
    """Return the arrangement of `groups` that labels the most maps, and then has the largest images."""

    def get_score(layouts: list[GroupLayout]) -> tuple[int, float]:
        first_cells = [layout.cells[0] for layout in layouts if layout.cells]
        labelled_count = sum(
            not group.is_mosaic and all(cell.title is not None for cell in layout.cells)
            for group, layout in zip(groups, layouts, strict=True)
        )
        return labelled_count, math.prod(cell.image.width() for cell in first_cells)

    candidates = [
        list(map(_lay_out_group, groups, _divide_area(groups, column_count, width, height), strict=True))
        for column_count in range(1, len(groups) + 1)
    ]
    return max(candidates, key=get_score, default=[])


def _divide_area(
    groups: tuple[GroupMetrics, ...], column_count: int, width: int, height: int
) -> list[QRectF]:
    """Return a rectangle for each group. Weights apply in a single row or column."""
    row_count = math.ceil(len(groups) / column_count)

    def get_edges(count: int, length: int) -> list[float]:
        weights = [group.weight for group in groups] if count == len(groups) else [1.0] * count
        return [edge * (length + GAP_PX) / sum(weights) for edge in accumulate(weights, initial=0)]

    x, y = get_edges(column_count, width), get_edges(row_count, height)
    positions = (divmod(index, column_count) for index in range(len(groups)))
    return [
        QRectF(x[column], y[row], x[column + 1] - x[column] - GAP_PX, y[row + 1] - y[row] - GAP_PX)
        for row, column in positions
    ]


def _lay_out_group(group: GroupMetrics, area: QRectF) -> GroupLayout:
    line_count = math.ceil(1.15 * group.heading_width / max(area.width(), 1))
    heading_height = line_count * group.line_height
    body = area.adjusted(0, heading_height, 0, 0)
    cells: list[Cell] = []
    if group.cell_count:
        cells = _find_best_grid(group, body, is_labelled=True)
        min_size = MIN_LABELLED_MOSAIC_SIZE_PX if group.is_mosaic else MIN_LABELLED_SIZE_PX
        if max(cells[0].image.width(), cells[0].image.height()) < min_size:
            cells = _find_best_grid(group, body, is_labelled=False)
    top = (cells[0].title or cells[0].image).top() if cells else area.center().y() + heading_height / 2
    return GroupLayout(QRectF(area.x(), top - heading_height, area.width(), heading_height), cells)


def _find_best_grid(group: GroupMetrics, area: QRectF, *, is_labelled: bool) -> list[Cell]:
    gap = GAP_PX if is_labelled else MOSAIC_GAP_PX
    has_scale = is_labelled and group.scale_width > 0
    footer_height = (BAR_HEIGHT_PX + 1) * (has_scale or group.has_bars) + group.line_height * has_scale

    def measure_cell(column_count: int) -> tuple[float, float, int]:
        """Return the image's width, the labels' width and the title's height."""
        max_width = (area.width() + gap) // column_count - gap
        is_wrapped = group.title_width > max_width
        label_width = max(group.wrapped_title_width if is_wrapped else group.title_width, group.scale_width)
        title_height = group.line_height * (1 + is_wrapped) * is_labelled
        row_count = math.ceil(group.cell_count / column_count)
        max_height = (area.height() + gap) // row_count - gap - title_height - footer_height
        if is_labelled and label_width > max_width:
            return 1, 0, 0
        return (
            max(min(max_width, max_height * group.aspect_ratio), 1),
            label_width * is_labelled,
            title_height,
        )

    column_count = max(range(1, group.cell_count + 1), key=lambda count: measure_cell(count)[0])
    image_width, label_width, title_height = measure_cell(column_count)
    image_height = image_width / group.aspect_ratio
    cell_width = max(image_width, label_width)
    pitch_x, pitch_y = (
        math.ceil(cell_width) + gap,
        title_height + math.ceil(image_height) + footer_height + gap,
    )
    left = area.x() + (area.width() + gap - column_count * pitch_x) / 2
    top = area.y() + (area.height() + gap - math.ceil(group.cell_count / column_count) * pitch_y) / 2
    cells = []
    for index in range(group.cell_count):
        row, column = divmod(index, column_count)
        title = QRectF(round(left) + column * pitch_x, round(top) + row * pitch_y, cell_width, title_height)
        image = QRectF(round(title.center().x() - image_width / 2), title.bottom(), image_width, image_height)
        cells.append(Cell(title if is_labelled else None, image))
    return cells
