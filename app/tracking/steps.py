"""What the scene did to each tracker, so that one run can be replayed without the other targets."""

import pickle
from dataclasses import replace
from typing import NamedTuple

from ...trackers import Result
from ...trackers.guidance import NO_GUIDANCE, Guidance


class Step(NamedTuple):
    """One update of one target."""

    guidance: Guidance | None = NO_GUIDANCE
    """None if the tracker was spared."""
    result: Result | None = None
    """The reported result without its mask, or None if the tracker's own was reported."""

    @classmethod
    def from_update(cls, guidance: Guidance | None, tracker_result: Result | None, result: Result) -> Step:
        return cls(guidance, None if result is tracker_result else replace(result, mask=None))


class StepLog:
    """The steps of one run, from its first update. Most are trivial, and take the size of a pointer."""

    def __init__(self) -> None:
        self._encoded_steps: list[bytes] = []
        self.size_bytes = 0

    def __len__(self) -> int:
        return len(self._encoded_steps)

    def get_step(self, update_count: int) -> Step | None:
        """Return the step after which the run had had `update_count` updates, if it is known."""
        if not 0 < update_count <= len(self):
            return None
        encoded = self._encoded_steps[update_count - 1]
        return Step(*pickle.loads(encoded)) if encoded else Step()

    def set_step(self, update_count: int, step: Step) -> bool:
        """Return whether it replaces another step, which discards all later ones. A gap is not recorded."""
        if update_count > len(self) + 1 or self.get_step(update_count) == step:
            return False
        discarded = self._encoded_steps[update_count - 1 :]
        encoded = b"" if step == Step() else pickle.dumps(tuple(step))
        self._encoded_steps[update_count - 1 :] = [encoded]
        self.size_bytes += _measure_size(encoded) - sum(map(_measure_size, discarded))
        return bool(discarded)


def _measure_size(encoded_step: bytes) -> int:
    return 8 + len(encoded_step)
