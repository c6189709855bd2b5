"""The figure of one panel."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from matplotlib.figure import Figure

from .content import Bars, Chart, FigureData, MapGroup, Table
from .drawing import draw_bars, draw_chart, draw_table, estimate_table_width, wrap_lines
from .map_sheets import WIDTH_INCHES, MapSheet
from .output import open_figure

CHART_HEIGHT_INCHES = 3.8
LINE_HEIGHT_INCHES = 0.19
MIN_TABLE_WIDTH_INCHES = 4.0


class _Drawing(NamedTuple):
    size_inches: tuple[float, float]
    texts: Sequence[str]
    """Those that may have characters that a user typed."""
    draw: Callable[[Figure], object]


def write_figure(data: FigureData, title: str, source_name: str, path: Path) -> None:
    """Write a PNG, SVG or PDF file, by the suffix of `path`. Any thread may call it."""
    match content := data.content:
        case Chart():
            drawing = _prepare_chart(content, data.subject)
        case Table():
            drawing = _prepare_table(content)
        case Bars():
            size = WIDTH_INCHES, 0.7 + 0.3 * len(content.values)
            drawing = _Drawing(size, (), lambda figure: draw_bars(figure.subplots(), content))
        case _:
            drawing = _prepare_maps(content)
    width, height = drawing.size_inches
    heading = wrap_lines([f"{title}: {data.subject}", source_name], 0.75 * width)
    height += LINE_HEIGHT_INCHES * (len(heading) + 1)
    with open_figure(path, (width, height), [*heading, *drawing.texts]) as figure:
        figure.suptitle("\n".join(heading), fontsize=10)
        drawing.draw(figure)


def _prepare_chart(chart: Chart, subject: str) -> _Drawing:
    """The statistics and the notes are below the plot."""
    notes = wrap_lines(chart.notes, WIDTH_INCHES - 0.5)
    line_counts = len(chart.statistics.rows) + 1 if chart.statistics else 0, len(notes)
    heights = [CHART_HEIGHT_INCHES, *(LINE_HEIGHT_INCHES * count for count in line_counts if count)]

    def draw(figure: Figure) -> None:
        parts = figure.subfigures(len(heights), 1, False, height_ratios=heights).flat
        draw_chart(next(parts).subplots(), chart, WIDTH_INCHES, subject)
        if chart.statistics:
            draw_table(next(parts).add_axes((0.04, 0, 0.92, 1)), chart.statistics, 0.9 * WIDTH_INCHES)
        if notes:
            next(parts).text(0.06, 0.5, "\n".join(notes), va="center")

    names = [each.name for parts in (chart.series, chart.outlines) for each in parts]
    return _Drawing((WIDTH_INCHES, sum(heights)), [chart.y_label, *notes, *names], draw)


def _prepare_table(table: Table) -> _Drawing:
    width = max(1.1 * estimate_table_width(table), MIN_TABLE_WIDTH_INCHES)
    texts = [*table.headings, *(row[0] for row in table.rows)]
    size = width, LINE_HEIGHT_INCHES * (len(table.rows) + 1)
    return _Drawing(size, texts, lambda figure: draw_table(figure.subplots(), table, width))


def _prepare_maps(groups: Sequence[MapGroup]) -> _Drawing:
    sheet = MapSheet(groups)
    names = [outline.name for group in groups for each in group.maps for outline in each.outlines]
    return _Drawing(sheet.size_inches, [*names, *(group.title for group in groups)], sheet.draw)
