"""Whether a candidate that matches the target can be told from the target's look-alikes."""

import math
from dataclasses import dataclass

from ..features.patch_sampler import PatchSampler
from ..geometry import Box
from .candidates import Candidate, Verifier
from .distractors import DistractorTracker
from .scanner import Scanner

MIN_DIVISOR = 0.01


@dataclass(frozen=True, kw_only=True)
class IdentityConfig:
    """Distances are between centres, in target sizes."""

    min_jump_distance: float = 0.7
    """A shorter move stays on the same object."""
    near_distance: float = 2.0
    """A move up to this is ordinary."""
    distance_per_step: float = 0.3
    """Among look-alikes, how much farther the target may be for each search step since it was seen."""
    plausible_fraction: float = 0.45
    """Of the candidate's template similarity. With more, the last position is still plausible."""
    plausible_fraction_per_step: float = 0.01
    """That fraction rises after the target was last seen, because the background matches a little too."""
    min_look_alike_fraction: float = 0.63
    """Of the candidate's score and similarity, in their geometric mean."""
    tile_count: int = 48
    peak_count: int = 2
    blob_count: int = 3
    """Look-alikes are sought at the best peaks of those tiles, and at the best colour proposals."""


class IdentityCheck:
    def __init__(self, config: IdentityConfig, scanner: Scanner, distractors: DistractorTracker) -> None:
        self._config = config
        self._scanner = scanner
        self._distractors = distractors
        self._has_look_alikes = False
        self.is_ambiguous = False
        """Whether the box has jumped among look-alikes. No later frame can settle which one it holds."""

    def accept_jump(
        self,
        frame: PatchSampler,
        candidate: Candidate,
        last_box: Box,
        current_similarity: float,
        steps_since_seen: int,
        colour_proposals: list[Box],
        verify: Verifier,
    ) -> bool:
        """Return whether the box may move from `last_box` to a candidate that passed verification."""
        config = self._config
        distance = last_box.measure_distance(candidate.box)
        if distance < config.min_jump_distance:
            return True
        if distance > config.near_distance and candidate.template_similarity is not None:
            fraction = config.plausible_fraction + config.plausible_fraction_per_step * steps_since_seen
            if current_similarity > fraction * candidate.template_similarity:
                return False
        is_in_reach = distance <= config.near_distance + config.distance_per_step * steps_since_seen
        if not self._has_look_alikes:
            # A distractor that has been followed is told apart by its track, if the jump is plausible.
            self._has_look_alikes = any(
                self._is_look_alike(rival, candidate)
                and not (is_in_reach and self._distractors.is_distractor(rival.box))
                for rival in map(verify, self._find_rivals(frame, candidate.box, colour_proposals))
            )
        if self._has_look_alikes and not is_in_reach:
            return False
        self.is_ambiguous = self._has_look_alikes
        return True

    def _find_rivals(self, frame: PatchSampler, box: Box, colour_proposals: list[Box]) -> list[Box]:
        """Colour complements the filter's peaks, since it does not depend on an object's orientation."""
        config = self._config
        centres = self._scanner.compute_tile_centres(frame.bounds, box)[: config.tile_count].tolist()
        peaks = [
            self._scanner.scan_tile(frame, Box.from_centre(x, y, box.w, box.h), [box]) for x, y in centres
        ]
        peaks.sort(key=lambda peak: -peak.score)
        blobs = [other for other in colour_proposals if box.measure_distance(other) > 1]
        return [*(peak.box for peak in peaks[: config.peak_count]), *blobs[: config.blob_count]]

    def _is_look_alike(self, rival: Candidate, candidate: Candidate) -> bool:
        if candidate.box.measure_distance(rival.box) < self._config.min_jump_distance:
            return False  # The localisation has converged on the candidate itself.
        fraction = rival.verification_score / max(candidate.verification_score, MIN_DIVISOR)
        if rival.template_similarity is not None and candidate.template_similarity is not None:
            product = max(fraction * rival.template_similarity, 0)
            fraction = math.sqrt(product / max(candidate.template_similarity, MIN_DIVISOR))
        return fraction > self._config.min_look_alike_fraction
