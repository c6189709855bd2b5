"""An evaluation's table, files and plots."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from natsort import natsorted

from ..formats import make_directory, write_atomically, write_file
from ..formats.cells import COMMA
from ..formats.tables import format_otb_lines
from .metrics import CENTRE_ERROR_THRESHOLDS_PX, IOU_THRESHOLDS, Score, aggregate_scores

type Scores = Mapping[str, Mapping[str, Sequence[Score]]]
"""By tracker name, then by clip name, then by start."""

type _Row = dict[str, str]
"""Cells by column name."""

_PLOT_COLOUR_COUNT = 10


def format_summary_table(scores: Scores) -> str:
    lines = _prepend_header(_build_summary_rows(scores))
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join([cells[0].ljust(widths[0]), *map(str.rjust, cells[1:], widths[1:], strict=True)]).rstrip()
        for cells in lines
    )


def save_boxes(
    output_directory: Path, tracker_name: str, clip_name: str, boxes_by_start: Sequence[np.ndarray]
) -> None:
    for start_number, boxes in enumerate(boxes_by_start, 1):
        directory = output_directory / tracker_name
        if start_number > 1:
            directory /= f"start-{start_number}"
        make_directory(directory)
        write_file(directory / f"{clip_name}.txt", format_otb_lines(boxes))


def save_report(output_directory: Path, scores: Scores) -> None:
    _write_csv(output_directory / "scores.csv", _build_clip_rows(scores))
    _write_csv(output_directory / "summary.csv", _build_summary_rows(scores))
    means = {name: aggregate_scores(by_start) for name, by_start in _rank_trackers(scores).items()}
    _plot_curves(
        output_directory / "success.png",
        IOU_THRESHOLDS,
        {f"{name}  {100 * mean.auc:.1f}": mean.success for name, mean in means.items()},
        title="Success",
        x_label="Overlap threshold",
        legend_title="AUC",
    )
    _plot_curves(
        output_directory / "precision.png",
        CENTRE_ERROR_THRESHOLDS_PX,
        {f"{name}  {100 * mean.precision_20:.1f}": mean.precision for name, mean in means.items()},
        title="Precision",
        x_label="Centre error (px)",
        legend_title="At 20 px",
    )


def _rank_trackers(scores: Scores) -> dict[str, list[Score]]:
    """Return each tracker's aggregate over clips for each start, in descending order of mean AUC."""
    aggregates = {
        name: [aggregate_scores(start_scores) for start_scores in zip(*by_clip.values(), strict=True)]
        for name, by_clip in scores.items()
    }
    return dict(sorted(aggregates.items(), key=lambda item: (-aggregate_scores(item[1]).auc, item[0])))


def _build_clip_rows(scores: Scores) -> list[_Row]:
    return [
        {"tracker": tracker_name, "clip": clip_name, **_format_metrics(by_clip[clip_name])}
        for tracker_name, by_clip in sorted(scores.items())
        for clip_name in natsorted(by_clip)
    ]


def _build_summary_rows(scores: Scores) -> list[_Row]:
    return [
        {"tracker": name, "clips": str(len(scores[name])), **_format_metrics(by_start)}
        for name, by_start in _rank_trackers(scores).items()
    ]


def _format_metrics(scores_by_start: Sequence[Score]) -> _Row:
    mean = aggregate_scores(scores_by_start)
    row = {
        "frames": str(scores_by_start[0].frame_count),
        "auc": _format_percentage(mean.auc),
        "success_50": _format_percentage(mean.success_50),
        "precision_20": _format_percentage(mean.precision_20),
        "fps": f"{mean.fps:.1f}",
        "starts": str(len(scores_by_start)),
        "auc_min": _format_percentage(min(score.auc for score in scores_by_start)),
        "auc_max": _format_percentage(max(score.auc for score in scores_by_start)),
    }
    for name, ratio in mean.state_metrics.items():
        row[name] = _format_percentage(ratio.numerator / ratio.denominator) if ratio.denominator else ""
    return row


def _format_percentage(fraction: float) -> str:
    return f"{100 * fraction:.2f}"


def _prepend_header(rows: Sequence[_Row]) -> list[list[str]]:
    return [list(rows[0]), *(list(row.values()) for row in rows)]


def _write_csv(path: Path, rows: Sequence[_Row]) -> None:
    write_file(path, b"".join(map(COMMA.format_line, _prepend_header(rows))))


def _plot_curves(
    path: Path,
    thresholds: np.ndarray,
    curves_by_label: Mapping[str, np.ndarray],
    *,
    title: str,
    x_label: str,
    legend_title: str,
) -> None:
    from matplotlib.figure import Figure

    figure = Figure((6.4, 4.8), dpi=150, layout="constrained")
    axes = figure.subplots()
    for index, (label, curve) in enumerate(curves_by_label.items()):
        line_style = "-" if index < _PLOT_COLOUR_COUNT else "--"
        axes.plot(thresholds, 100 * curve, line_style, label=label)
    axes.set(title=title, xlabel=x_label, ylabel="Frames (%)", xlim=(0, thresholds[-1]), ylim=(0, 101))
    axes.grid(alpha=0.3)
    axes.legend(title=legend_title)
    with write_atomically(path) as temporary_path:
        figure.savefig(temporary_path)
