"""Objects that match the target but were seen elsewhere while it was in view, and so are not it."""

from dataclasses import dataclass

from ..features.patch_sampler import PatchSampler
from ..geometry import Box
from ..parameters import Fraction
from .candidates import Proposal
from .scanner import Scanner, TileSweep


@dataclass(frozen=True, kw_only=True)
class DistractorConfig:
    max_count: int = 4
    first_tile_count: int = 48
    """Tiles that are scanned in the first frame."""
    scan_interval: int = 6
    """Frames between scans of one tile, while the target is tracked."""
    target_scan_interval: int = 8
    """One scan in this many measures the target's own score."""
    target_offset: float = 0.05
    """In search regions: the radius within which that score is measured."""
    first_score_factor: float = 0.75
    """The target's expected score over that of the first frame, which the filter fits best."""
    min_new_score: float = 0.5
    """Of the target's own score. An object above it becomes a distractor."""
    min_kept_score: float = 0.35
    """Of the target's own score. A distractor below it is dropped."""
    max_score_gain: float = 1.4
    """Over a distractor's best score. Above it, the target may be in front of the distractor."""
    max_offset: float = 0.2
    """In search regions: how far a distractor may move between scans."""
    min_overlap: Fraction = 0.4
    """Of a box's area. A box that overlaps a distractor more is on it."""


class DistractorTracker:
    def __init__(self, config: DistractorConfig, scanner: Scanner, frame: PatchSampler, target: Box) -> None:
        self._config = config
        self._scanner = scanner
        self._sweep = TileSweep(scanner, frame.bounds, target, (1.0,))
        self._distractors: list[Proposal] = []
        self.other_targets: tuple[Box, ...] = ()
        """Distractors that the scene locates."""
        self._scan_count = 0
        self._frames_until_scan = config.scan_interval
        self._target_score = config.first_score_factor * self._score_target(frame, target)
        for tile in self._sweep.take_tiles(config.first_tile_count):
            self._find_new_distractor(frame, tile, target)

    @property
    def boxes(self) -> list[Box]:
        return [distractor.box for distractor in self._distractors]

    def is_distractor(self, box: Box) -> bool:
        return any(
            other.compute_intersection_area(box) > self._config.min_overlap * box.w * box.h
            for other in (*self.boxes, *self.other_targets)
        )

    def update_with_target(self, frame: PatchSampler, target: Box, may_scan: bool) -> None:
        """When a scan is due, spend one tile on the target, on a known distractor, or on finding another."""
        self._frames_until_scan -= 1
        if self._frames_until_scan > 0 or not may_scan:
            return
        self._frames_until_scan = self._config.scan_interval
        self._scan_count += 1
        if self._scan_count % self._config.target_scan_interval == 2:
            self._target_score += (self._score_target(frame, target) - self._target_score) / 2
        elif self._distractors and self._scan_count % 2:
            self._relocate(frame, self._distractors.pop(0), target)
        else:
            self._find_new_distractor(frame, self._sweep.take_tiles(1, target)[0], target)

    def update_without_target(self, frame: PatchSampler) -> None:
        """Relocate every distractor, during a search."""
        distractors = self._distractors
        self._distractors = []
        for distractor in distractors:
            self._relocate(frame, distractor, None)

    def _score_target(self, frame: PatchSampler, target: Box) -> float:
        return self._scanner.scan_tile(frame, target, max_offset=self._config.target_offset).score

    def _relocate(self, frame: PatchSampler, distractor: Proposal, target: Box | None) -> None:
        config = self._config
        excluded = [target, *self.boxes] if target else self.boxes
        box, score = self._scanner.scan_tile(frame, distractor.box, excluded, config.max_offset)
        if config.min_kept_score * self._target_score < score < config.max_score_gain * distractor.score:
            # Without the target, a rising score may be its return, so the best score stays as it is.
            self._distractors.append(
                Proposal(box, max(distractor.score, score) if target else distractor.score)
            )

    def _find_new_distractor(self, frame: PatchSampler, tile: Box, target: Box) -> None:
        proposal = self._scanner.scan_tile(frame, tile, [target, *self.boxes])
        if proposal.score > self._config.min_new_score * self._target_score:
            self._distractors.append(proposal)
            if len(self._distractors) > self._config.max_count:
                self._distractors.remove(min(self._distractors, key=lambda distractor: distractor.score))
