"""A line plot in the window's style."""

from dataclasses import replace
from html import escape

import numpy as np
import pyqtgraph as pg
from pyqtgraph.GraphicsScene.mouseEvents import MouseClickEvent
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor, QFontMetrics, QResizeEvent
from PySide6.QtWidgets import QVBoxLayout, QWidget

from ...figures.content import Chart, Series
from .. import theme
from ..widgets import shrink_font
from .legend import PEN_STYLES, Legend

MAX_ANTIALIASED_POINTS = 1200
"""Points in a plot. Antialiasing more than this would block the GUI thread."""
MAX_ANTIALIASED_VARIATION = 25
"""The total variation of all lines, in plot heights: noise is very slow to antialias."""
MAX_PATH_POINTS = 20_000
MIN_LABELLED_HEIGHT_PX = 150


class Plot(QWidget):
    clicked = Signal(float, float)
    """The x and y coordinates, in data units."""

    def __init__(self, *, zoomable: bool = False) -> None:
        super().__init__()
        self.view = pg.PlotWidget(enableMenu=False)
        self.legend = Legend()
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(2)
        column.addWidget(self.legend)
        column.addWidget(self.view, 1)

        self._item = self.view.getPlotItem()
        self._chart: Chart | None = None
        self._curves: list[pg.PlotDataItem] = []
        self._outline_items: list[pg.GraphicsObject] = []
        self._colours: theme.Colours | None = None
        self._cursor = pg.InfiniteLine()
        self._markers = pg.ScatterPlotItem(size=7, pen=None)
        self._markers.setZValue(1)
        self._marked_region = pg.LinearRegionItem(movable=False, pen=pg.mkPen(None))
        for item in (self._marked_region, self._cursor, self._markers):
            self._item.addItem(item, ignoreBounds=True)
        self._item.hideButtons()
        self._item.setMouseEnabled(x=zoomable, y=False)
        self._item.layout.setContentsMargins(0, 6, 10, 0)
        font = shrink_font(self.font())
        for side in ("left", "bottom"):
            axis = self._item.getAxis(side)
            axis.setStyle(tickFont=font, tickLength=3, maxTickLevel=0, maxTextLevel=0)
            axis.setTickDensity(1.4)
            axis.enableAutoSIPrefix(False)
            axis.label.setFont(font)
        self.view.setMinimumSize(1, 1)
        self.view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.view.scene().sigMouseClicked.connect(self._handle_click)

    def show_chart(self, chart: Chart) -> None:
        """The user's zoom is kept while `chart.x_range` stays the same."""
        previous, self._chart = self._chart, chart
        self._apply_theme()
        if previous is None or (previous.x_range, previous.y_range) != (chart.x_range, chart.y_range):
            self._set_ranges(chart)
        if previous is None or (previous.x_label, previous.y_label) != (chart.x_label, chart.y_label):
            self._update_axis_labels()
        self._show_series(chart)
        self._show_outlines(chart)
        self._cursor.setVisible(chart.frame_x is not None)
        self._marked_region.setVisible(chart.marked_x_range is not None)
        if chart.marked_x_range:
            self._marked_region.setRegion(chart.marked_x_range)
        # A table of statistics serves as the legend.
        named_series = [] if chart.statistics else [line for line in chart.series if line.name]
        self.legend.show_entries([(line.name, line.colour) for line in named_series])

    def show_playhead(self, frame_index: int) -> None:
        assert self._chart
        if (frame_x := self._chart.frame_x) is not None:
            self._cursor.setValue(float(frame_x[min(frame_index, len(frame_x) - 1)]))
        else:
            points = [(line.get_point(frame_index), line.colour) for line in self._chart.series]
            self._markers.setData([{"pos": point, "brush": colour} for point, colour in points if point])

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._update_axis_labels()

    def _set_ranges(self, chart: Chart) -> None:
        view_box = self._item.getViewBox()
        view_box.setAspectLocked(chart.is_spatial)
        view_box.setAutoVisible(y=not chart.is_spatial)
        if chart.x_range:
            view_box.setLimits(xMin=chart.x_range[0], xMax=chart.x_range[1])
            view_box.setXRange(*chart.x_range, padding=0)
        if chart.y_range:
            view_box.setYRange(*chart.y_range, padding=0.04)
        else:
            view_box.enableAutoRange(axis="y")

    def _update_axis_labels(self) -> None:
        """A low plot omits the label of x, and shortens that of y to its unit rather than cut it."""
        if self._chart is None:
            return
        metrics = QFontMetrics(shrink_font(self.font()))
        is_high = self.height() >= MIN_LABELLED_HEIGHT_PX
        y_label = self._chart.y_label
        if metrics.horizontalAdvance(y_label) + 2 * metrics.height() > self.height():
            y_label = y_label.partition("(")[2].removesuffix(")")
        for side, text in (("bottom", self._chart.x_label * is_high), ("left", y_label)):
            self._item.setLabel(side, escape(text), color=theme.get_colours().muted)
            self._item.showLabel(side, bool(text))
        self._item.getAxis("bottom").setHeight((1 + is_high) * metrics.height() + 8)

    def _show_series(self, chart: Chart) -> None:
        series = chart.series
        if chart.is_spatial:
            series = [_decimate_series(line, MAX_PATH_POINTS // len(series)) for line in series]
        while len(self._curves) < len(series):
            curve = self._item.plot(connect="finite")
            if not chart.is_spatial:  # Both need an ascending x.
                curve.setDownsampling(auto=True, method="peak")
                curve.setClipToView(True)
            self._curves.append(curve)
        for curve in self._curves[len(series) :]:
            curve.clear()
        point_count = sum(len(line.x) for line in series)
        is_antialiased = (
            point_count <= MAX_ANTIALIASED_POINTS
            and sum(_compute_total_variation(line, chart.y_range) for line in series)
            <= MAX_ANTIALIASED_VARIATION
        )
        for curve, line in zip(self._curves, series, strict=False):
            width = self.devicePixelRatioF() * (1.5 if is_antialiased else 1)
            curve.opts["autoDownsampleFactor"] = 1.0 if point_count > 5 * MAX_ANTIALIASED_POINTS else 5.0
            pen = pg.mkPen(line.colour or theme.get_colours().text, width=width, style=PEN_STYLES[line.style])
            # Pyqtgraph warns when it computes the bounds of values that are all NaN.
            x, y = (line.x, line.y) if np.isfinite(line.y).any() else ([], [])
            curve.setData(x, y, pen=pen, antialias=is_antialiased, connect="finite")

    def _show_outlines(self, chart: Chart) -> None:
        while self._outline_items:
            self._item.removeItem(self._outline_items.pop())
        for points, colour, name in chart.outlines:
            if np.isfinite(points).all():
                label = pg.TextItem(name, colour, anchor=(0.5, 0.5))
                label.setFont(shrink_font(self.font()))
                label.setPos(*(points.min(axis=0) + points.max(axis=0)) / 2)
                self._outline_items += [
                    pg.PlotCurveItem(*np.vstack([points, points[0]]).T, pen=colour),
                    label,
                ]
        for item in self._outline_items:
            self._item.addItem(item, ignoreBounds=isinstance(item, pg.TextItem))

    def _apply_theme(self) -> None:
        if self._colours is not (colours := theme.get_colours()):
            self._colours = colours
            self.view.setBackground(QColor(colours.panel))
            self._cursor.setPen(pg.mkPen(colours.faint, width=self.devicePixelRatioF()))
            self._marked_region.setBrush(theme.with_opacity(colours.accent, 0.15))
            for side in ("left", "bottom"):
                self._item.getAxis(side).setPen(colours.faint)
                self._item.getAxis(side).setTextPen(colours.muted)

    def _handle_click(self, event: MouseClickEvent) -> None:
        self.clicked.emit(*self._item.getViewBox().mapSceneToView(event.scenePos()).toTuple())


def _decimate_series(line: Series, max_count: int) -> Series:
    """Keep about `max_count` points of `line`, and every break."""
    if len(line.x) <= max_count:
        return line
    is_break = np.isnan(line.y)
    is_kept = is_break & ~np.roll(is_break, 1)
    is_kept[:: -(-len(line.x) // max_count)] = True
    return replace(line, x=line.x[is_kept], y=line.y[is_kept], frames=None)


def _compute_total_variation(line: Series, y_range: tuple[float, float] | None) -> float:
    finite_values = line.y[np.isfinite(line.y)]
    if len(finite_values) < 2:
        return 0.0
    return float(np.abs(np.diff(finite_values)).sum() / (np.ptp(y_range or finite_values) or 1))
