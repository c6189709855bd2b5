"""What the long-term tracker needs of a target model."""

import math

from ..features.patch_sampler import PatchSampler
from ..geometry import Box
from ..localization.localizer import Localization
from ..target_model import TargetModel
from ..timing import StageTimer


class LongTermModel(TargetModel):
    """A model with no evidence beyond its peak score, as the published trackers have. See EcoLiveModel."""

    @property
    def is_drifting(self) -> bool:
        """Whether the box has stopped matching the first frame."""
        return False

    def localize_next(
        self, frame: PatchSampler, box: Box, previous: Localization, frame_index: int, timer: StageTimer
    ) -> Localization:
        """Like `localize`, for the frame after `previous`."""
        return self.localize(frame, box, timer)

    def compute_verification_score(self, localization: Localization, score_ratio: float) -> float:
        return score_ratio

    def compute_template_similarity(self, localization: Localization) -> float | None:
        return None

    def propose_boxes(self, frame: PatchSampler, box: Box) -> list[Box]:
        """Return likely positions in the whole frame for a box of this size, best first."""
        return []

    def assess_box(self, localization: Localization) -> float:
        """Take in an accepted localisation, and return an upper limit, above 0, for its normalised score."""
        return math.inf

    def can_learn(self, localization: Localization, is_trusted: bool) -> bool:
        """Return whether to learn from an uncertain frame. `is_trusted` means that no jump is in doubt."""
        return is_trusted

    def record_tracked(self, localization: Localization, normalised_score: float) -> None:
        """Called for each frame whose state is `tracked`."""

    def record_loss(self) -> None:
        """Called for each frame in which the target is lost."""

    def record_jump(self) -> None:
        """Called when the search has moved the box."""
