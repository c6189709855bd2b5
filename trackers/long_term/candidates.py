"""What a search proposes and what it has verified."""

from collections.abc import Callable
from typing import NamedTuple

from ..geometry import Box
from ..localization.localizer import Localization


class Proposal(NamedTuple):
    """A peak of the first filter alone, on low-resolution features."""

    box: Box
    score: float


class Candidate(NamedTuple):
    """What the whole model finds near a proposal."""

    localization: Localization
    verification_score: float
    template_similarity: float | None
    """None for a model without templates."""

    @property
    def box(self) -> Box:
        return self.localization.box


Verifier = Callable[[Box], Candidate]
