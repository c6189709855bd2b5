"""Groups of maps on a figure: stacked, or side by side if each group has a title."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from matplotlib.figure import Figure, SubFigure

from .content import MapGroup, format_number
from .drawing import add_colour_bar, create_mappable, draw_map, wrap_lines

WIDTH_INCHES = 7.0
COLUMN_WIDTH_INCHES = 2.6
MAX_GROUP_COLUMNS = 4
MOSAIC_CELL_INCHES = 0.87
MAP_MARGINS_INCHES = (1.3, 0.8)
"""The width and the height of a map's title, ticks and colour bar."""
TITLE_HEIGHT_INCHES = 0.3
COLOUR_BAR_HEIGHT_INCHES = 0.6


@dataclass(frozen=True)
class MapSheet:
    groups: Sequence[MapGroup]

    @property
    def size_inches(self) -> tuple[float, float]:
        return self._column_count * self._group_width, sum(self._compute_row_heights())

    def draw(self, figure: Figure) -> None:
        heights = self._compute_row_heights()
        subfigures = figure.subfigures(len(heights), self._column_count, False, height_ratios=heights)
        for subfigure, group in zip(subfigures.flat, self.groups, strict=False):
            if group.title:
                subfigure.suptitle("\n".join(wrap_lines([group.title], 0.85 * self._group_width)), fontsize=9)
            if group.maps:
                self._draw_maps(subfigure, group)

    @property
    def _column_count(self) -> int:
        return min(len(self.groups), MAX_GROUP_COLUMNS) if self.groups[0].title else 1

    @property
    def _group_width(self) -> float:
        return max(WIDTH_INCHES / self._column_count, COLUMN_WIDTH_INCHES)

    def _get_grid_shape(self, group: MapGroup) -> tuple[int, int]:
        cell_width = MOSAIC_CELL_INCHES if group.is_mosaic else WIDTH_INCHES / 3.1
        row_count = math.ceil(len(group.maps) / int(self._group_width / cell_width))
        return row_count, math.ceil(len(group.maps) / row_count)

    def _compute_row_heights(self) -> list[float]:
        heights = [TITLE_HEIGHT_INCHES * bool(g.title) + self._compute_maps_height(g) for g in self.groups]
        step = self._column_count
        return [max(heights[start : start + step]) for start in range(0, len(heights), step)]

    def _compute_maps_height(self, group: MapGroup) -> float:
        if not group.maps:
            return TITLE_HEIGHT_INCHES
        row_count, column_count = self._get_grid_shape(group)
        cell_width, first_map = self._group_width / column_count, group.maps[0]
        if group.is_mosaic:
            cell_height = min(0.85 * cell_width / first_map.aspect_ratio, 1.3) + TITLE_HEIGHT_INCHES
            return row_count * cell_height + COLOUR_BAR_HEIGHT_INCHES * bool(first_map.scale)
        image_height = min((cell_width - MAP_MARGINS_INCHES[0]) / first_map.aspect_ratio, 4 / row_count)
        return row_count * (image_height + MAP_MARGINS_INCHES[1])

    def _draw_maps(self, subfigure: SubFigure, group: MapGroup) -> None:
        """The maps of a mosaic share their colour bars, which are below it."""
        scales = list(dict.fromkeys(each.scale for each in group.maps if each.scale and group.is_mosaic))
        if scales:
            ratios = self._compute_maps_height(group) - COLOUR_BAR_HEIGHT_INCHES, COLOUR_BAR_HEIGHT_INCHES
            subfigure, bar_figure = subfigure.subfigures(2, 1, False, height_ratios=ratios).flat
            for axes, scale in zip(
                bar_figure.subplots(1, len(scales), squeeze=False).flat, scales, strict=True
            ):
                bar = bar_figure.colorbar(
                    create_mappable(scale), axes, orientation="horizontal", label=scale.label
                )
                ticks = [scale.low, 0, scale.high]
                bar.set_ticks(ticks, labels=[format_number(tick, 2) for tick in ticks])
        grid = subfigure.add_gridspec(*self._get_grid_shape(group))
        for index, each in enumerate(group.maps):
            axes = subfigure.add_subplot(grid[index])
            draw_map(axes, each, has_ticks=not group.is_mosaic)
            if group.is_mosaic:
                axes.set_title(each.title.replace(", ", "\n"), fontsize=6, pad=2)
            elif each.scale:
                add_colour_bar(axes, each.scale)
