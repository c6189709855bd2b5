"""Drawing charts, maps and tables on matplotlib axes."""

import textwrap
from collections.abc import Sequence
from unicodedata import east_asian_width

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, PowerNorm
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon

from .colour_scales import ColourScale, get_colour_table
from .content import BLUE, Bars, Chart, Map, Outline, Table

FONT_SIZE = 8
CHARACTER_WIDTH_INCHES = 0.064
"""The mean at FONT_SIZE. Text is laid out before a renderer exists that could measure it."""
MAX_LEGEND_ROW_COUNT = 4
_COLUMN_GAP = "   "


def wrap_lines(paragraphs: Sequence[str], width_inches: float) -> list[str]:
    """Matplotlib's own wrapping would parse dollar signs."""
    lines = []
    for text in paragraphs:
        character_width = estimate_width(text) / len(text) if text else 1
        lines += textwrap.wrap(text, max(int(width_inches / character_width), 1))
    return lines


def estimate_width(text: str) -> float:
    """Return the approximate width in inches of `text` at FONT_SIZE."""
    return CHARACTER_WIDTH_INCHES * sum(1 + (east_asian_width(character) in "WF") for character in text)


def estimate_table_width(table: Table) -> float:
    columns = zip(table.headings, *table.rows, strict=True)
    return sum(max(estimate_width(_COLUMN_GAP + text) for text in column) for column in columns)


def draw_chart(axes: Axes, chart: Chart, width_inches: float, default_label: str = "") -> None:
    """`default_label` is for the legend of a chart whose series have no names."""
    has_names = any(series.name for series in chart.series)
    entries: list[tuple[Artist, str]] = []
    for series in chart.series:
        (line,) = axes.plot(series.x, series.y, color=series.colour or "black", linestyle=series.style)
        if label := series.name if has_names else default_label:
            entries.append((line, label))
    if any(series.style == "dashed" for series in chart.series):
        entries.append((Line2D([], [], color="black", linestyle="dashed"), "fit"))
    if chart.marked_x_range:
        entries.append((axes.axvspan(*chart.marked_x_range, color=BLUE, alpha=0.1, linewidth=0), "marked"))
    draw_outlines(axes, chart.outlines)
    axes.set(xlabel=chart.x_label, ylabel=chart.y_label)
    if chart.x_range:
        axes.set_xlim(chart.x_range)
    if chart.y_range:
        low, high = chart.y_range
        axes.set_ylim(low - 0.02 * (high - low), high + 0.02 * (high - low))
    if chart.is_spatial:
        axes.set_aspect("equal", adjustable="datalim")
    axes.grid(alpha=0.25)
    if entries:
        _add_legend(axes, entries, width_inches - 0.6)


def _add_legend(axes: Axes, entries: list[tuple[Artist, str]], width_inches: float) -> None:
    """Put it above the axes, where it hides no data."""
    entry_width = max(estimate_width(label) for _, label in entries) + 0.4
    column_count = max(int(width_inches / entry_width), 1)
    if len(entries) > (capacity := column_count * MAX_LEGEND_ROW_COUNT):
        entries[capacity - 1 :] = [(Line2D([], [], alpha=0), f"{len(entries) - capacity + 1} more")]
    axes.legend(
        [handle for handle, _ in entries],
        ["\n".join(wrap_lines([label], width_inches - 0.4)) for _, label in entries],
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=column_count,
        handlelength=1.5,
        columnspacing=1,
        borderaxespad=0,
    )


def draw_map(axes: Axes, content: Map, *, has_ticks: bool = True) -> None:
    area = content.area
    extent = (area.x, area.x + area.w, area.y + area.h, area.y) if area else None
    if content.scale:
        colours = create_mappable(content.scale)
        axes.imshow(content.values, colours.cmap, extent=extent, interpolation="none").set_norm(colours.norm)
    else:
        axes.imshow(content.values[..., ::-1], extent=extent)
    axes.autoscale(False)
    draw_outlines(axes, content.outlines)
    axes.set_title(content.title)
    axes.spines[:].set_visible(False)
    if area and has_ticks:
        axes.set(xlabel="x (px)", ylabel="y (px)")
    else:
        axes.set(xticks=[], yticks=[])


def add_colour_bar(axes: Axes, scale: ColourScale) -> None:
    label = f"{scale.label}, peak {scale.high:.3g}" if scale.ends_at_peak else scale.label
    axes.figure.colorbar(create_mappable(scale), cax=axes.inset_axes((1.04, 0, 0.05, 1)), label=label)


def create_mappable(scale: ColourScale) -> ScalarMappable:
    norm = PowerNorm(scale.gamma, scale.low, scale.high if scale.high > scale.low else scale.low + 1)
    return ScalarMappable(norm, ListedColormap(get_colour_table(scale.colour_map)[:, ::-1] / 255))


def draw_outlines(axes: Axes, outlines: Sequence[Outline]) -> None:
    for points, colour, name in outlines:
        if np.isfinite(points).all():
            axes.add_patch(Polygon(points, fill=False, edgecolor=colour, linewidth=0.9))
            x, y = (points.min(axis=0) + points.max(axis=0)) / 2
            axes.text(x, y, name, color=colour, ha="center", va="center", clip_on=True)
    axes.autoscale_view()


def draw_table(axes: Axes, table: Table, width_inches: float, row_capacity: int = 0) -> None:
    """The font shrinks to fit `width_inches`. The height is divided into at least `row_capacity` rows."""
    axes.set_axis_off()
    rows = [[name, *(_COLUMN_GAP + text for text in cells)] for name, *cells in (table.headings, *table.rows)]
    cells = axes.table(rows, loc="upper left", edges="open")
    cells.auto_set_font_size(False)
    cells.set_fontsize(FONT_SIZE * min(width_inches / estimate_table_width(table), 1))
    cells.auto_set_column_width(range(len(table.headings)))
    for (row, column), cell in cells.get_celld().items():
        cell.set_height(1 / max(len(rows), row_capacity))
        cell.PAD = 0.01
        cell.set_text_props(ha="right" if column else "left")
        if row == 0:
            cell.visible_edges = "B"
            cell.set_linewidth(0.6)


def draw_bars(axes: Axes, bars: Bars) -> None:
    axes.bar_label(
        axes.barh(list(bars.values), list(bars.values.values()), color=BLUE), fmt="%.2f", padding=3
    )
    axes.invert_yaxis()
    axes.margins(x=0.1)
    axes.set_xlabel(bars.label)
