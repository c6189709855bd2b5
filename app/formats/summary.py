"""The summary table, with one row of totals for each target and video."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..analysis.summary import Summary
from .cells import COMMA, Dialect, round_significant
from .files import write_file
from .measurement import Measurement

TOTAL_COLUMNS = (
    *("duration_s", "tracked_s", "lost_s", "distance", "mean_speed", "peak_speed"),
    *("immobile_s", "immobility_threshold"),
)
"""The fields of `Summary` with these names."""
COLUMNS = ("video", "target", "unit", *TOTAL_COLUMNS)
Cell = str | float
"""A missing number is NaN."""
ZONE_SUFFIXES = ("_time_s", "_entries", "_latency_s")


@dataclass(frozen=True)
class SummaryRow:
    video: str
    target: str
    unit: str
    summary: Summary | None
    """None if the video has no result."""


def compute_summary_rows(measurement: Measurement) -> list[SummaryRow]:
    with ThreadPoolExecutor(2) as pool:
        summaries = list(pool.map(measurement.compute_summary, measurement.trajectories))
    return [
        SummaryRow(measurement.source_name, name, measurement.unit, summary)
        for name, summary in zip(measurement.names, summaries, strict=True)
    ]


def write_summary(rows: Sequence[SummaryRow], path: Path, dialect: Dialect = COMMA) -> None:
    """Write atomically. Raises FormatError."""
    write_file(path, format_summary(rows, dialect))


def format_summary(rows: Sequence[SummaryRow], dialect: Dialect = COMMA) -> bytes:
    return format_table(*tabulate_summary(rows), dialect)


def tabulate_summary(rows: Sequence[SummaryRow]) -> tuple[list[str], list[list[Cell]]]:
    """Return the headings and each row's cells. A zone's cells are NaN in a row without that zone."""
    zone_names = dict.fromkeys(zone.name for row in rows if row.summary for zone in row.summary.zones)
    headings = [*COLUMNS, *(name + suffix for name in zone_names for suffix in ZONE_SUFFIXES)]
    table = []
    for row in rows:
        cells: dict[str, Cell] = {"video": row.video, "target": row.target, "unit": row.unit}
        if row.summary:
            cells.update((name, getattr(row.summary, name)) for name in TOTAL_COLUMNS)
            for zone in row.summary.zones:
                values = zone.time_s, zone.entry_count, zone.latency_s
                cells.update(zip((zone.name + suffix for suffix in ZONE_SUFFIXES), values, strict=True))
        table.append([cells.get(heading, np.nan) for heading in headings])
    return headings, table


def format_table(headings: Sequence[str], rows: Iterable[Sequence[Cell]], dialect: Dialect) -> bytes:
    def format_cell(cell: Cell) -> bytes:
        if isinstance(cell, str):
            return dialect.format_text(cell)
        values = np.array([cell])
        return dialect.format_numbers(values if isinstance(cell, int) else round_significant(values), None)[0]

    lines = (dialect.separator.join(map(format_cell, cells)) + b"\n" for cells in rows)
    return b"".join([dialect.preamble, dialect.format_line(headings), *lines])


def is_summary_header(cells: Sequence[str]) -> bool:
    zone_cells = cells[len(COLUMNS) :]
    names = [cell.removesuffix(ZONE_SUFFIXES[0]) for cell in zone_cells[:: len(ZONE_SUFFIXES)]]
    return list(cells) == [*COLUMNS, *(name + suffix for name in names for suffix in ZONE_SUFFIXES)]
