"""The sections by name. Each yields measurements, in its own process so that it cannot affect the others."""

import os
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import NamedTuple

from dcftrack.trackers import DEFAULT_TRACKER

from .measurements import Measurement


class Section(NamedTuple):
    function: str
    summary: str
    is_default: bool = True


SECTIONS = {
    "trackers": Section("api:measure_trackers", "every tracker through the API, on one core"),
    "sizes": Section("api:measure_sizes", "160x120 to 4K, targets of 8 to 1,500 px, and 20 targets at once"),
    "gpu": Section(
        "gpu:measure_gpu", "eco-sam and eco with ResNet-50 on --device, for 1 to 16 targets", False
    ),
    "points": Section("points:measure_points", "the point tracker compared with Lucas-Kanade"),
    "media": Section("files:measure_media", "opening, playing and seeking in long-GOP H.264 and HEVC"),
    "exports": Section("files:measure_exports", "every export, and saving and loading a project"),
    "effects": Section("effects:measure_effects", "the video export with each effect, against re-encoding"),
    "analysis": Section(
        "analysis:measure_analysis", "camera motion at 1080p, and the summary of a million rows"
    ),
    "cold": Section("commands:measure_cold_start", "the first start, with empty caches"),
    "track": Section(
        "commands:measure_track_command", "`dcftrack track`: start-up, speed, and memory against length"
    ),
    "batch": Section(
        "commands:measure_batch_commands", "`dcftrack batch` and `eval`, on one core and on two"
    ),
    "training": Section("training:measure_training", "`dcftrack train`, and a step of each form"),
    "window": Section(
        "window:measure_clips", "starting, opening, seeking, the first result, and tracking both ways"
    ),
    "targets": Section(
        "many_targets:compare_with_command", "20 targets in the window, compared with `track`"
    ),
    "live": Section("window:measure_live", "a stream with every panel open"),
    "sending": Section("sending:measure_sending", "from a result to a UDP reader on loopback"),
    "panels": Section("window:measure_panels", "the cost of each panel"),
    "project": Section("window:measure_project", "working on 100,000 frames of 10 targets"),
    "soak": Section(
        "soak:measure_long_run", "100,000 frames in the window, from a file and a stream (minutes)", False
    ),
}


@dataclass(frozen=True)
class Options:
    trackers: tuple[str, ...] = ()
    """Empty for each section's default trackers."""
    device: str = "cpu"
    pairs: Path | None = None
    quick: bool = False

    @property
    def tracker(self) -> str:
        return self.trackers[0] if self.trackers else DEFAULT_TRACKER

    def scale_count(self, default_count: int) -> int:
        return max(default_count // 10, 3) if self.quick else default_count


def run_in_subprocess(name: str, options: Options) -> list[Measurement]:
    print(f"\n{name}: {SECTIONS[name].summary}", flush=True)
    start_time = perf_counter()
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        measurements = process.submit(_run_section, SECTIONS[name], options).result()
    print(f"  ({perf_counter() - start_time:.0f} s)")
    return measurements


def _run_section(section: Section, options: Options) -> list[Measurement]:
    """Run in an empty working directory, which also holds the window's preferences on Linux."""
    measure = resolve_name(f"{__package__}.{section.function}")
    measurements = []
    with TemporaryDirectory() as directory, chdir(directory):
        os.environ["XDG_STATE_HOME"] = directory
        for measurement in measure(options):
            print(f"  {measurement}", flush=True)
            measurements.append(measurement)
    return measurements
