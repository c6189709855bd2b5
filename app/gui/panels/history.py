"""Plots over the whole run, in which a click seeks: confidence, and overlap with the ground truth."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtWidgets import QWidget

from ...figures.content import Chart, FigureData, format_subject
from ...figures.quality import compute_overlaps, create_confidence_chart, create_overlap_chart
from ...model.document import Document
from ...model.target import Target
from ...session.session import Session
from .computed import Computation, ComputedPanel, Job
from .plot import Plot

LIVE_FRAMES = 600
LIVE_SCROLL = 60
"""A live plot scrolls in steps of this many frames, so that its axis is seldom redrawn."""


class HistoryPanel(ComputedPanel):
    is_zoomable = True

    def create_body(self) -> QWidget:
        self.plot = Plot(zoomable=self.is_zoomable)
        self.plot.clicked.connect(self._seek)
        return self.plot

    def get_explanation(self, session: Session) -> str:
        return self.explanation if session.is_live else f"{self.explanation} Click to seek."

    @property
    def chart(self) -> Chart:
        assert self.figure and isinstance(self.figure.content, Chart)
        return self.figure.content

    def show_figure(self, figure: FigureData, session: Session) -> None:
        self.plot.show_chart(_crop_to_recent_frames(self.chart) if session.is_live else self.chart)

    def show_position(self, frame_index: int, value_frame_index: int) -> None:
        self.plot.show_playhead(value_frame_index if self.chart.is_spatial else frame_index)

    def find_frame(self, x: float, y: float, frame_step: int) -> int | None:
        """Return the frame that is nearest to a point of the chart."""
        assert self.chart.frame_x is not None
        return frame_step * int(np.abs(self.chart.frame_x[::frame_step] - x).argmin())

    def _seek(self, x: float, y: float) -> None:
        if (session := self.state.clip_session) and self.figure:
            frame_index = self.find_frame(x, y, session.document.settings.frame_step)
            if frame_index is not None:
                session.seek(frame_index)


class ConfidencePanel(HistoryPanel):
    title = "Confidence"
    explanation = "From 0 to 1."

    def get_inputs(self, session: Session) -> tuple:
        target = session.selected_target
        return target, target and target.track.version

    def create_job(self, session: Session) -> Job:
        target = session.selected_target
        assert target
        return partial(_compute_confidence, replace(target, track=target.track.copy()))


class OverlapPanel(HistoryPanel):
    title = "Overlap"
    explanation = "IoU with the ground truth, and its mean."

    def get_empty_reason(self, session: Session) -> str | None:
        return (
            super().get_empty_reason(session)
            if session.document.settings.ground_truth
            else "Choose Measure > Load Ground Truth"
        )

    def create_job(self, session: Session) -> Job:
        return partial(_compute_overlaps, session.document.create_snapshot())


def describe_targets(targets: Sequence[Target]) -> str:
    return format_subject([target.name for target in targets], [target.tracker.name for target in targets])


def _compute_confidence(target: Target) -> Computation:
    frames = np.flatnonzero(target.track.filled)
    figure = FigureData(create_confidence_chart(target), describe_targets([target]))
    return Computation(figure, {"frames": frames, "confidence": target.track.confidence[frames]})


def _compute_overlaps(document: Document) -> Computation:
    targets, ground_truth = document.targets, document.settings.ground_truth
    assert ground_truth
    overlaps = [compute_overlaps(target.track, ground_truth) for target in targets]
    arrays = {f"{target.name} overlap": values for target, values in zip(targets, overlaps, strict=True)}
    return Computation(FigureData(create_overlap_chart(targets, overlaps), describe_targets(targets)), arrays)


def _crop_to_recent_frames(chart: Chart) -> Chart:
    axis = chart.frame_x
    if axis is None or len(axis) < 2:
        return chart
    last = (len(axis) - 1) // LIVE_SCROLL * LIVE_SCROLL
    first = max(last + LIVE_SCROLL - LIVE_FRAMES, 0)
    period = (axis[last] - axis[first]) / (last - first) if last else axis[1] - axis[0]
    recent = [
        replace(line, x=line.x[(is_visible := line.x >= axis[first])], y=line.y[is_visible], frames=None)
        for line in chart.series
    ]
    return replace(
        chart, series=recent, x_range=(float(axis[first]), float(axis[first] + LIVE_FRAMES * period))
    )
