"""Messages and progress bars. They go to standard error, and bars only to a terminal."""

import sys
from contextlib import suppress

from tqdm import tqdm

from ..jobs.job import JobListener


def print_message(text: str) -> None:
    with suppress(OSError):  # A closed terminal or a full log must not abort the command.
        tqdm.write(text, sys.stderr)


def create_progress_bar(title: str, total: int | None, unit: str) -> tqdm:
    return tqdm(desc=title, total=total, unit=unit, disable=None, leave=False, dynamic_ncols=True)


class ConsoleJobListener(JobListener):
    """One bar at a time, for the job's current stage."""

    def __init__(self) -> None:
        self._stage: str | None = None
        self._bar: tqdm | None = None

    def report_preparation(self, stage: str, fraction: float | None) -> None:
        if fraction is not None:
            self._update_bar(stage, round(100 * fraction), 100, "%")
        elif stage != self._stage:
            self.close()
            self._stage = stage
            print_message(stage)

    def report_progress(self, stage: str, done: int, total: int | None) -> None:
        self._update_bar(stage, done, total, " frames")

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
        self._bar = None

    def _update_bar(self, stage: str, done: int, total: int | None, unit: str) -> None:
        if stage != self._stage or self._bar is None:
            self.close()
            self._stage = stage
            self._bar = create_progress_bar(stage, total, unit)
        self._bar.update(done - self._bar.n)
