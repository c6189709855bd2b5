"""A tracker with known faults, for the scenes of `support.turning`."""

import sys
from dataclasses import dataclass, replace
from typing import Annotated

from dcftrack.app.model.target import TrackerChoice
from dcftrack.trackers import Result, State
from dcftrack.trackers.parameters import ParameterSpec
from dcftrack.trackers.registry import TRACKERS, RegistryEntry
from support.turning import ThresholdTracker

DRIFT_PX = 0.5
"""To the right, per update."""
REDETECTION_DELAY = 6
"""The frames for which a target that has returned is still reported as lost."""
FAULTY = TrackerChoice("faulty", (("masks", True),))


class FaultyTracker(ThresholdTracker):
    def init(self, image, box):
        self._update_count = -1
        self._remaining_delay = 0
        return super().init(image, box)

    def update(self, image):
        result = super().update(image)
        self._update_count += 1
        if result.state is State.LOST:
            self._remaining_delay = REDETECTION_DELAY
        elif self._remaining_delay:
            self._remaining_delay -= 1
            return Result(result.box, 0.0, State.LOST)
        return replace(result, box=result.box.translate_by(DRIFT_PX * self._update_count, 0))


@dataclass(frozen=True)
class FaultyConfig:
    masks: Annotated[bool, ParameterSpec("Give masks.")] = False

    def create_tracker(self):
        return FaultyTracker(self.masks)


def register_faulty_tracker(monkeypatch):
    monkeypatch.setitem(sys.modules, "dcftrack.trackers.configs.faulty", sys.modules[__name__])
    monkeypatch.setitem(TRACKERS, "faulty", RegistryEntry("faulty.FaultyConfig", "For tests"))
