"""Charts of the targets' motion, and of the angles and distances between them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from itertools import cycle
from typing import NamedTuple

import numpy as np

from ..analysis.kinematics import Motion, label_spans
from ..analysis.measures import MeasureKind
from ..analysis.statistics import compute_statistics, fit_polynomial, select_rows
from ..formats import Measurement
from ..model.target import COLOURS
from .content import (
    BLUE,
    GREY,
    ORANGE,
    Chart,
    LineStyle,
    Outline,
    Series,
    Table,
    format_estimate,
    format_number,
)

FIT_POINT_COUNT = 100
_TIME_SUFFIXES = ("", "/s", "/s²", "/s³", "/s⁴")
_DERIVATIVE_NAMES = ("velocity", "acceleration", "jerk", "snap")


class Quantity(Enum):
    POSITION = "Position", 0
    VELOCITY = "Velocity", 1
    SPEED = "Speed", 1
    ACCELERATION = "Acceleration", 2
    ANGLE = "Angle", 0, MeasureKind.ANGLE
    ANGULAR_VELOCITY = "Angular velocity", 1, MeasureKind.ANGLE
    DISTANCE = "Distance", 0, MeasureKind.DISTANCE
    DISTANCE_RATE = "Distance rate", 1, MeasureKind.DISTANCE

    def __init__(self, label: str, order: int, measure_kind: MeasureKind | None = None) -> None:
        """`order` is that of the derivative with respect to time."""
        self.label = label
        self.order = order
        self.measure_kind = measure_kind

    @property
    def has_components(self) -> bool:
        return self.measure_kind is None and self is not Quantity.SPEED


@dataclass(frozen=True)
class PlotOptions:
    components: str = "xy"
    fit_degree: int = 0
    """1 for a line, 2 for a parabola, or 0 for no fit."""
    marked: range | None = None
    """The frames of the statistics and the fit. None is all."""


class _Curve(NamedTuple):
    series: Series
    unsmoothed: tuple[np.ndarray, np.ndarray, np.ndarray] | None
    """The frames, the times and the values that `series` is, or is a derivative of."""


class MotionCharts:
    """The charts of some trajectories of a measurement. Angles and distances are all of its own."""

    def __init__(self, measurement: Measurement, trajectory_indices: Sequence[int]) -> None:
        self._measurement = measurement
        names = measurement.names
        trajectories = {names[index]: measurement.trajectories[index] for index in trajectory_indices}
        self._colours = {name: trajectory.colour for name, trajectory in trajectories.items()}
        self.motions: dict[str, Motion] = {
            name: measurement.compute_motion(trajectory) for name, trajectory in trajectories.items()
        }

    def create_time_chart(self, quantity: Quantity, options: PlotOptions) -> Chart:
        kind, marked = quantity.measure_kind, options.marked
        curves = list(self._iter_measure_curves(quantity) if kind else self._iter_curves(quantity, options))
        unit = "°" if kind is MeasureKind.ANGLE else self._measurement.unit
        series = [curve.series for curve in curves]
        fits = [_fit_curve(curve, quantity, unit, options) for curve in curves if options.fit_degree]
        times = self._measurement.corrected_times
        return Chart(
            "Time (s)",
            f"{quantity.label} ({unit}{_TIME_SUFFIXES[quantity.order]})",
            series + [line for line, _ in fits if line],
            (float(times[0]), float(max(times[-1], times[0] + 1e-3))),
            frame_x=times,
            marked_x_range=(float(times[marked[0]]), float(times[marked[-1]])) if marked else None,
            statistics=_create_statistics_table(series, marked),
            notes=[*dict.fromkeys(note for _, note in fits), *self._measurement.notes],
        )

    def create_path_chart(self, options: PlotOptions) -> Chart:
        measurement = self._measurement
        series, fits = [], []
        for name, motion in self.motions.items():
            x, y = motion.position.T
            series.append(Series.from_spans(motion.frames, x, y, motion.span, self._colours[name], name))
            if options.fit_degree:
                rows = select_rows(motion.frames, options.marked)
                fits.append(_fit_path(name, x[rows], y[rows], options.fit_degree))
        transform_points = measurement.effective_calibration.transform_points
        return Chart(
            f"x ({measurement.unit})",
            f"y ({measurement.unit})",
            series + [line for line, _ in fits if line],
            is_spatial=True,
            outlines=[Outline(transform_points(zone.outline), GREY, zone.name) for zone in measurement.zones],
            notes=[note for _, note in fits],
        )

    def _iter_curves(self, quantity: Quantity, options: PlotOptions) -> Iterator[_Curve]:
        is_single = len(self.motions) == 1
        for name, motion in self.motions.items():
            frames, times, span = motion.frames, motion.times, motion.span
            if quantity is Quantity.SPEED:
                speeds = np.hypot(*motion.velocity.T)
                yield _Curve(Series.from_spans(frames, times, speeds, span, self._colours[name], name), None)
                continue
            vectors = (motion.position, motion.velocity, motion.acceleration)[quantity.order]
            for component in options.components:
                axis = "xy".index(component)
                colour = (BLUE, ORANGE)[axis] if is_single else self._colours[name]
                style: LineStyle = "solid" if is_single or component == options.components[-1] else "dotted"
                label = component if is_single else f"{name} {component}"
                series = Series.from_spans(frames, times, vectors[:, axis], span, colour, label, style)
                yield _Curve(series, (frames, times, motion.position[:, axis]))

    def _iter_measure_curves(self, quantity: Quantity) -> Iterator[_Curve]:
        measurement = self._measurement
        measures = [measure for measure in measurement.measures if measure.kind is quantity.measure_kind]
        for measure, colour in zip(measures, cycle((BLUE, ORANGE, *COLOURS[2:]))):
            measured = measurement.compute_series(measure)
            frames, times = measured.frames, measured.times
            span = label_spans(frames, np.isfinite(measured.values), times)
            name = " – ".join(measurement.names[index] for index in measure.targets)
            values = measured.rates if quantity.order else measured.values
            series = Series.from_spans(frames, times, values, span, colour, name)
            yield _Curve(series, (frames, times, measured.values))


def _create_statistics_table(series: Sequence[Series], marked: range | None) -> Table:
    rows = []
    for line in series:
        assert line.frames is not None
        cells = [format_number(math.nan)] * 3
        if statistics := compute_statistics(line.frames, line.y, marked):
            extent = f"{format_number(statistics.minimum)} to {format_number(statistics.maximum)}"
            cells = [format_number(statistics.peak), format_number(statistics.mean), extent]
        rows.append([line.name, *cells])
    return Table(
        [f"Frames {marked[0]}–{marked[-1]}" if marked else "All frames", "Peak", "Mean", "Range"], rows
    )


def _fit_curve(
    curve: _Curve, quantity: Quantity, unit: str, options: PlotOptions
) -> tuple[Series | None, str]:
    """Return the fitted line, and its parameters as text.

    A derivative is smoothed, which correlates its errors, so the fit is of a higher degree to the raw values.
    """
    if curve.unsmoothed is None:
        return None, "Speed has no fit: choose Velocity."
    frames, times, values = curve.unsmoothed
    rows = select_rows(frames, options.marked)
    name = curve.series.name
    fit = fit_polynomial(times[rows], values[rows], options.fit_degree + quantity.order)
    if fit is None:
        return None, f"{name}: too few points to fit."
    terms = quantity.measure_kind or "position", *_DERIVATIVE_NAMES
    estimates = []
    for order in range(quantity.order, len(fit.coefficients)):
        factor = math.factorial(order)
        estimate = format_estimate(factor * fit.coefficients[order], factor * fit.standard_errors[order])
        estimates.append(f"{terms[order]} {estimate}\N{NO-BREAK SPACE}{unit}{_TIME_SUFFIXES[order]}")
    x = _sample_fit_range(times[rows], values[rows])
    y = np.polynomial.Polynomial(fit.coefficients).deriv(quantity.order)(x - fit.x_origin)
    note = f"{name} fit: {estimates.pop()}. At {format_number(fit.x_origin, 4)} s: {', '.join(estimates)}."
    return Series(x, y, "", style="dashed"), note


def _fit_path(name: str, x: np.ndarray, y: np.ndarray, degree: int) -> tuple[Series | None, str]:
    fit = fit_polynomial(x, y, degree)
    if fit is None:
        return None, f"{name}: too few distinct values of x to fit."
    estimates = map(format_estimate, fit.coefficients, fit.standard_errors, strict=True)
    terms = (f"({estimate}){power}" for estimate, power in zip(estimates, ("", " u", " u²"), strict=False))
    offset = f"{'−' if fit.x_origin >= 0 else '+'} {format_number(abs(fit.x_origin), 5)}"
    samples = _sample_fit_range(x, y)
    note = f"{name} fit: y = {' + '.join(terms)}, where u = x {offset}."
    return Series(samples, fit.evaluate(samples), "", style="dashed"), note


def _sample_fit_range(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    x = x[np.isfinite(y)]
    return np.linspace(x.min(), x.max(), FIT_POINT_COUNT)
