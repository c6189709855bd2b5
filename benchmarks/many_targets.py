"""Twenty targets in the window, compared with `dcftrack track` on the same video."""

from collections.abc import Iterator
from statistics import median
from time import perf_counter

from dcftrack.app.model import edits
from dcftrack.app.model.target import TrackerChoice
from dcftrack.trackers import warm_up

from .commands import run_track_command
from .driving import open_window, run_until
from .inputs import HD, SyntheticVideo
from .measurements import Baseline, Measurement
from .sections import Options

VIDEO = SyntheticVideo(HD, 60, 20)
FIRST_FRAME = 300
"""Timing starts here, when the worker processes are in use on both sides."""
LAST_FRAME = 900
POLL_INTERVAL_MS = 100
"""Long, so that the measurement itself does not compete with the trackers for the GIL."""


def compare_with_command(options: Options) -> Iterator[Measurement]:
    """The window has its default panels, and plays at unlimited speed. The two sides alternate."""
    warm_up(options.tracker)
    rounds = [
        (_time_window(options.tracker), _time_command(options.tracker))
        for _ in range(1 if options.quick else 3)
    ]
    window_s, command_s = map(median, zip(*rounds, strict=True))
    ratios = ", ".join(f"{first / second:.2f}" for first, second in rounds)
    yield Measurement(
        f"{options.tracker}, {VIDEO}, {VIDEO.target_count} targets in the window, per frame",
        window_s,
        Baseline("dcftrack track", command_s),
        f"ratio in each round: {ratios}",
    )


def _time_command(tracker: str) -> float:
    """Return the seconds per frame."""
    short_s, long_s = (run_track_command(tracker, VIDEO, 0, end).seconds for end in (FIRST_FRAME, LAST_FRAME))
    return (long_s - short_s) / (LAST_FRAME - FIRST_FRAME)


def _time_window(tracker: str) -> float:
    """Return the seconds per frame."""
    with open_window(tracker) as driver:
        driver.open(VIDEO.video_path)
        session = driver.session
        for box in VIDEO.get_boxes(0):
            session.edit(edits.add_target, 0, box, TrackerChoice(tracker))
        driver.dock_layout.transport.speed.setCurrentText("Fastest")
        run_until(lambda: session.position >= FIRST_FRAME or driver.errors, session.play, POLL_INTERVAL_MS)
        start_time = perf_counter()
        start_position = session.position
        run_until(lambda: session.position >= LAST_FRAME or driver.errors, interval_ms=POLL_INTERVAL_MS)
        duration_s = perf_counter() - start_time
        frame_count = session.position - start_position
    return duration_s / frame_count
