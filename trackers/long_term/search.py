"""One search for a missing target: where to look, and how good a candidate has to be."""

import math
from collections import deque
from dataclasses import dataclass

from ..features.patch_sampler import PatchSampler
from ..geometry import Box
from ..parameters import Positive
from .candidates import Candidate
from .scanner import Scanner, TileSweep

SIZE_FACTORS = (1.0, 1.0, 1.4, 0.7, 1.0, 2.0, 0.5)
"""Of the last confident box, in successive passes."""
NEIGHBOUR_TILE_COUNT = 9
COLOUR_PROPOSAL_STRIDE = 3
"""Each step scans one in this many of the colour model's proposals."""


@dataclass(frozen=True, kw_only=True)
class SearchConfig:
    """A step scans a bounded number of tiles and verifies one. Scores are verification scores."""

    tile_count: int = 8
    near_tile_count: int = 2
    """Of those, the tiles from the neighbourhood of the last confident box."""
    min_far_tile_count: int = 2
    colour_max_offset: float = 0.15
    colour_bonus: float = 0.12
    """A peak within that many search regions of a colour proposal is preferred by this much."""
    rejection_steps: int = 4
    """A rejected box is excluded for this many steps."""
    min_score_near: float = 0.64
    min_score_far: float = 0.72
    """A distant candidate needs more, since more background has had the chance to match."""
    near_distance: float = 3.0
    """In target sizes."""
    min_score_sudden: float = 0.95
    sudden_steps: Positive = 6.0
    """Targets seldom jump, so the threshold decays from `min_score_sudden` with this time constant."""
    failure_count: int = 20
    failure_margin: float = 0.12
    min_score: float = 0.5
    """After that many failures, a candidate that beats them by the margin passes, down to this score."""
    ignored_failure_count: int = 8
    """The newest failures do not count, since they may be the target on its way back."""
    similarity_bonus_onset: float = 0.33
    """A candidate's score gains its template similarity above this."""
    similarity_limit_factor: float = 1.7
    """Its score is at most this times its template similarity,"""
    similarity_limit_steps: Positive = 80.0
    """plus the square of the steps since the target was seen over this: it may come back changed."""
    min_similarity_lead: float = 0.1
    """Over the current box. With it, the score has neither the bonus nor the limit."""
    min_score_lead: float = 0.3
    """Over the current box, if the target is not lost."""
    plausible_ratio: float = 0.6
    """With this score ratio at the current box, the target counts as seen."""


class Search:
    """Spreads from `origin`, the last confident box."""

    def __init__(self, config: SearchConfig, scanner: Scanner, bounds: Box, origin: Box) -> None:
        self.origin = origin
        self.steps_since_seen = 0
        self._config = config
        self._scanner = scanner
        self._near_sweep = TileSweep(scanner, bounds, origin, SIZE_FACTORS, NEIGHBOUR_TILE_COUNT)
        self._far_sweep = TileSweep(scanner, bounds, origin, SIZE_FACTORS)
        self._rejected_boxes: deque[Box] = deque(maxlen=config.rejection_steps)
        self._failed_scores: deque[float] = deque(maxlen=config.failure_count)
        self._step_count = 0

    def propose_box(
        self,
        frame: PatchSampler,
        colour_proposals: list[Box],
        distractors: list[Box],
        current_box: Box | None,
    ) -> Box:
        """Scan this step's tiles and return the best position. Each distractor has used up a tile."""
        config = self._config
        colour_tiles = colour_proposals[self._step_count % COLOUR_PROPOSAL_STRIDE :: COLOUR_PROPOSAL_STRIDE]
        tiles = self._near_sweep.take_tiles(config.near_tile_count)
        remaining_count = config.tile_count - len(tiles) - len(colour_tiles) - len(distractors)
        tiles += self._far_sweep.take_tiles(max(remaining_count, config.min_far_tile_count))
        excluded = [*distractors, current_box] if current_box else distractors

        def scan_tile(tile: Box, max_offset: float, bonus: float) -> tuple[Box, float]:
            # A box that was rejected at the wrong size may still be the target.
            rejected = [box for box in self._rejected_boxes if math.isclose(box.w, tile.w, rel_tol=0.1)]
            box, score = self._scanner.scan_tile(frame, tile, [*excluded, *rejected], max_offset)
            return box, score + bonus

        proposals = [scan_tile(tile, 0.5, 0.0) for tile in dict.fromkeys(tiles)]
        proposals += [scan_tile(tile, config.colour_max_offset, config.colour_bonus) for tile in colour_tiles]
        return max(proposals, key=lambda proposal: proposal[1])[0]

    def accept_candidate(
        self, candidate: Candidate, current_score: float | None, current_similarity: float, expects_jump: bool
    ) -> bool:
        """`current_score` is that of the current box, or None if the target is lost."""
        score = self._adjust_score(candidate, None if current_score is None else current_similarity)
        threshold = self._compute_acceptance_threshold(candidate.box, expects_jump)
        if current_score is not None:
            threshold = max(threshold, current_score + self._config.min_score_lead)
        if score <= threshold:
            self._failed_scores.append(score)
        return score > threshold

    def finish_step(self, rejected_box: Box | None) -> None:
        self._step_count += 1
        self.steps_since_seen += 1
        if rejected_box:
            self._rejected_boxes.append(rejected_box)

    def _adjust_score(self, candidate: Candidate, current_similarity: float | None) -> float:
        config, similarity = self._config, candidate.template_similarity
        if similarity is None:
            return candidate.verification_score
        if current_similarity is not None and similarity > current_similarity + config.min_similarity_lead:
            return candidate.verification_score
        limit = (
            config.similarity_limit_factor * similarity
            + (self.steps_since_seen / config.similarity_limit_steps) ** 2
        )
        return min(candidate.verification_score + max(similarity - config.similarity_bonus_onset, 0), limit)

    def _compute_acceptance_threshold(self, box: Box, expects_jump: bool) -> float:
        config = self._config
        is_near = self.origin.measure_distance(box) < config.near_distance
        threshold = config.min_score_near if is_near else config.min_score_far
        if len(self._failed_scores) == config.failure_count:
            best_failure = max(list(self._failed_scores)[: -config.ignored_failure_count], default=math.inf)
            threshold = min(threshold, max(best_failure + config.failure_margin, config.min_score))
        if expects_jump:
            return threshold
        return threshold + (config.min_score_sudden - threshold) * math.exp(
            -self.steps_since_seen / config.sudden_steps
        )
