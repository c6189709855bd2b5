"""The time that each stage of an update takes."""

from time import perf_counter


class StageTimer:
    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}
        self._last_time = perf_counter()

    def record_stage(self, stage: str) -> None:
        """Add the time since the last call to this stage."""
        now = perf_counter()
        self.seconds[stage] = self.seconds.get(stage, 0.0) + now - self._last_time
        self._last_time = now
