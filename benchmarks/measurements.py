"""Measurements with their baselines, and a ranking by the ratio of the two."""

from dataclasses import dataclass
from typing import NamedTuple

MAX_RANKED_PER_SECTION = 3


class Baseline(NamedTuple):
    """A lower bound for a measurement, or another implementation's value for the same work."""

    name: str
    value: float


DISPLAY_INTERVAL = Baseline("a frame at 60 Hz", 1 / 60)


@dataclass(frozen=True)
class Measurement:
    """Lower is better."""

    description: str
    value: float
    baseline: Baseline | None = None
    note: str = ""
    unit: str = "s"

    @property
    def ratio(self) -> float:
        return self.value / self.baseline.value if self.baseline and self.baseline.value else 0.0

    def __str__(self) -> str:
        comparison = ""
        if self.baseline and self.ratio:
            baseline_text = format_quantity(self.baseline.value, self.unit)
            comparison = f"{self.ratio:6.2f} x {baseline_text:>8} {self.baseline.name}"
        line = f"{self.description:54}{format_quantity(self.value, self.unit):>9}  {comparison}"
        return f"{line:114}  {self.note}".rstrip()


def format_quantity(value: float, unit: str = "s") -> str:
    if unit == "s" and value < 1:
        value, unit = 1000 * value, "ms"
    return f"{value:.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"


def print_largest_ratios(sections: dict[str, list[Measurement]]) -> None:
    """Limited for each section, or the section with the strictest baselines would fill the list."""
    ranked = [
        (name, measurement)
        for name, measurements in sections.items()
        for measurement in sorted(measurements, key=lambda measurement: -measurement.ratio)[
            :MAX_RANKED_PER_SECTION
        ]
        if measurement.ratio > 1
    ]
    print(f"\nThe largest ratios to the baseline, at most {MAX_RANKED_PER_SECTION} of each section")
    for name, measurement in sorted(ranked, key=lambda entry: -entry[1].ratio):
        print(f"  {name:10}{measurement}")
