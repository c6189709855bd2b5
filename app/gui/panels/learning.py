"""Panels of the tracker's sample memory, scale scores and stage timings."""

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from ....trackers import Detail, Inspection
from ...figures.content import Bars, Content
from ...figures.internals import Internals
from ...model.target import Run
from ...session.events import TrackerSnapshot
from ...session.session import Session
from .. import theme
from ..widgets import shrink_font
from .gallery import Gallery
from .panel import SnapshotPanel
from .plot import Plot


class SamplesPanel(SnapshotPanel):
    title = "Samples"
    explanation = "The filter's training samples, by weight."
    missing_part_text = "has no sample memory"
    details = Detail.SAMPLES

    def create_body(self) -> QWidget:
        self.pages = QStackedWidget()
        self.gallery = Gallery()
        self.plot: Plot | None = None
        self.pages.addWidget(self.gallery)
        return self.pages

    def has_part(self, inspection: Inspection) -> bool:
        return inspection.sample_weights is not None and len(inspection.sample_weights) > 0

    def show_snapshot(self, snapshot: TrackerSnapshot, internals: Internals, session: Session) -> Content:
        inspection = snapshot.inspection
        frames = get_sample_frames(snapshot)
        parts = {
            "weights": inspection.sample_weights,
            "frames": frames,
            "priors": inspection.sample_priors,
            "thumbnails": inspection.sample_thumbnails,
        }
        self.arrays = {name: part for name, part in parts.items() if part is not None}
        if inspection.sample_thumbnails is not None:
            self.gallery.show_groups(groups := internals.create_sample_maps(frames))
            self.pages.setCurrentWidget(self.gallery)
            return groups
        if self.plot is None:
            self.plot = Plot()
            self.plot.clicked.connect(self._seek)
            self.pages.addWidget(self.plot)
        self.plot.show_chart(chart := internals.create_sample_chart(frames))
        self.pages.setCurrentWidget(self.plot)
        return chart

    def _seek(self, frame: float, weight: float) -> None:
        if session := self.state.clip_session:
            session.seek(round(frame))


class ScalePanel(SnapshotPanel):
    title = "Scale"
    explanation = "Score by change of size."
    missing_part_text = "does not estimate scale"

    def create_body(self) -> QWidget:
        self.plot = Plot()
        return self.plot

    def has_part(self, inspection: Inspection) -> bool:
        return inspection.scale_scores is not None

    def show_snapshot(self, snapshot: TrackerSnapshot, internals: Internals, session: Session) -> Content:
        factors = snapshot.inspection.scale_factors
        scores = snapshot.inspection.scale_scores
        assert factors is not None and scores is not None
        self.arrays = {"factors": factors, "scores": scores}
        self.plot.show_chart(chart := internals.create_scale_chart())
        return chart


class TimingPanel(SnapshotPanel):
    title = "Timing"
    explanation = "Milliseconds by stage."

    def create_body(self) -> QWidget:
        self.bars = BarChart()
        self._run: Run | None = None
        self._averages: dict[str, float] = {}
        return self.bars

    def get_render_key(self, session: Session) -> tuple:
        return *super().get_render_key(session), session.direction

    def show_snapshot(self, snapshot: TrackerSnapshot, internals: Internals, session: Session) -> Content:
        latest = {stage: 1000 * seconds for stage, seconds in snapshot.inspection.timings.items()}
        if snapshot.run != self._run or not session.direction or not self._averages:
            self._run = snapshot.run
            self._averages = latest
        # Some stages run only every few frames.
        self._averages = {
            stage: 0.9 * self._averages.get(stage, 0) + 0.1 * latest.get(stage, 0)
            for stage in self._averages | latest
        }
        self.arrays = {
            "stages": np.array(list(self._averages)),
            "milliseconds": np.array(list(self._averages.values())),
        }
        total = sum(self._averages.values())
        heading = (
            f"{total:.1f} ms on {snapshot.device.upper()}"
            if total
            else f"Started on {snapshot.device.upper()}"
        )
        headings = [f"{session.fps:.1f} fps  ·  {heading}" if session.direction else heading]
        if (latency_s := session.status.latency_s) is not None:
            headings.append(f"{1000 * latency_s:.0f} ms from capture to box")
        self.bars.show_values(headings, self._averages)
        return Bars(f"Time on {snapshot.device.upper()} (ms)", self._averages)


def get_sample_frames(snapshot: TrackerSnapshot) -> np.ndarray:
    """Return the frame on which each sample last changed."""
    weights, updates = snapshot.inspection.sample_weights, snapshot.inspection.sample_frames
    assert weights is not None
    indices = range(len(weights)) if updates is None else updates.tolist()
    return np.array([snapshot.run.get_update_frame(update) for update in indices])


class BarChart(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.headings: list[str] = []
        self.values: dict[str, float] = {}
        self.setFont(shrink_font(self.font()))

    def show_values(self, headings: list[str], values: dict[str, float]) -> None:
        self.headings = headings
        self.values = values
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.get_colours()
        metrics = self.fontMetrics()
        vertical_centre = Qt.AlignmentFlag.AlignVCenter
        height = min(self.height() / max(len(self.values) + len(self.headings), 1), 1.5 * metrics.height())
        left = max(map(metrics.horizontalAdvance, self.values), default=0) + 10
        length = self.width() - left - metrics.horizontalAdvance("000.00")
        with QPainter(self) as painter:
            painter.setPen(colours.text)
            for index, heading in enumerate(self.headings):
                painter.drawText(QRectF(0, index * height, self.width(), height), vertical_centre, heading)
            painter.setPen(colours.muted)
            for index, (name, value) in enumerate(self.values.items(), len(self.headings)):
                row = QRectF(0, index * height, self.width(), height)
                painter.drawText(row, vertical_centre, name)
                painter.drawText(row, vertical_centre | Qt.AlignmentFlag.AlignRight, f"{value:.2f}")
                fraction = value / (sum(self.values.values()) or 1)
                for part, colour in ((1, colours.border), (fraction, colours.accent)):
                    painter.fillRect(QRectF(left, row.center().y() - 3, length * part, 6), QColor(colour))
