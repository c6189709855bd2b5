"""What targets mean to each other: copies, parts, occlusion, and identities that may have been swapped."""

import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ..geometry import Box
from ..results import State
from .foreground import measure_colour_distance
from .pixels import find_overlaps, measure_covered_fraction
from .target import SceneTarget, Sighting


@dataclass(frozen=True, kw_only=True)
class RelationConfig:
    min_copy_iou: float = 0.9
    """Of two first boxes. Such targets are copies, as for comparing trackers."""
    min_nested_fraction: float = 0.8
    """Of a box's area. A target that starts with more of it inside another may be a part of that one."""
    min_size_ratio: float = 0.5
    """Targets whose sizes differ more are not mistaken for each other."""
    min_occluded_fraction: float = 0.15
    """Of a box's area, covered by the box of a larger target."""
    max_occluded_confidence: float = 0.97
    """A tracker that is more confident sees its target, whatever covers its box."""
    max_occluded_sigma: float = 0.6
    """In target sizes. Once the prediction is less precise, the tracker is left to search for the target."""
    max_distractor_count: int = 8
    distractor_distance: float = 2.0
    """In target lengths. A tracker that is not searching is told only of targets this near."""

    doubt_distance: float = 0.35
    """In target lengths. Identities are in doubt if two targets are this near now and after `horizon_s`,"""
    horizon_s: float = 0.15
    doubt_angle: float = 0.7
    """and their headings differ by less than this many radians,"""
    doubt_colour_distance: float = 25.0
    """and their colours by less than this many grey levels."""
    max_missing_s: float = 0.3
    """So is the identity of a target that was missing for longer, and is found among several blobs."""
    doubt_s: float = 3.0
    """How long the rows are then uncertain."""


def link_target(config: RelationConfig, target: SceneTarget, others: list[SceneTarget]) -> None:
    """Record which of `others` the new `target` is a copy or a part of, or the reverse."""
    box = target.result.box
    for other in others:
        other_box = other.result.box
        if not box.compute_intersection_area(other_box):
            continue
        if target.first_box.compute_iou(other.first_box) > config.min_copy_iou:
            target.copies.add(other)
            other.copies.add(target)
        fraction = max(measure_covered_fraction(box, other_box), measure_covered_fraction(other_box, box))
        if fraction > config.min_nested_fraction:
            target.relatives.add(other)
            other.relatives.add(target)


def find_occlusions(config: RelationConfig, targets: list[SceneTarget]) -> None:
    """Set `occluded_fraction`. Of two overlapping targets, the smaller is taken to be the further."""
    for target in targets:
        target.occluded_fraction = 0.0
    if len(targets) < 2:
        return
    boxes = [target.predicted_box for target in targets]
    for index, other_index in np.argwhere(find_overlaps(boxes)).tolist():
        target, other = targets[index], targets[other_index]
        fraction = measure_covered_fraction(boxes[index], boxes[other_index])
        if other.result.state is State.LOST or not config.min_size_ratio < target.size / other.size < 1:
            continue
        if (
            other not in target.relatives
            and fraction > config.min_occluded_fraction
            and target.result.confidence <= config.max_occluded_confidence
            and target.motion.sigma < config.max_occluded_sigma * target.size
        ):
            target.occluded_fraction = min(target.occluded_fraction + fraction, 1.0)


def select_distractors(
    config: RelationConfig, target: SceneTarget, targets: list[SceneTarget], positions: np.ndarray
) -> tuple[Box, ...]:
    """Return the predicted boxes of the nearest other tracked targets. `positions` are those of `targets`."""
    if len(targets) < 2:
        return ()
    is_tracked = target.result.state is State.TRACKED
    distances = np.abs(positions - target.motion.position)
    indices = np.flatnonzero(
        distances < (config.distractor_distance * target.length if is_tracked else np.inf)
    )
    nearest = indices[distances[indices].argsort(stable=True)][: config.max_distractor_count + 1]
    return tuple(
        other.predicted_box
        for other in map(targets.__getitem__, nearest.tolist())
        if other is not target and other not in target.relatives and other.result.state is State.TRACKED
    )


def find_doubts(config: RelationConfig, sightings: dict[SceneTarget, Sighting]) -> None:
    """Set `doubt_s` where neither motion, heading nor colour tells a target from another object."""
    for target, sighting in sightings.items():
        if sighting.has_rivals and target.missing_s > config.max_missing_s:
            target.doubt_s = config.doubt_s
    groups = {sighting.blob: (target, *sighting.companions) for target, sighting in sightings.items()}
    for group in groups.values():
        for first, second in combinations(group, 2):
            if (first.follows_blob or second.follows_blob) and _are_interchangeable(config, first, second):
                first.doubt_s = second.doubt_s = config.doubt_s


def _are_interchangeable(config: RelationConfig, first: SceneTarget, second: SceneTarget) -> bool:
    one, other = first.silhouette, second.silhouette
    assert one and other
    offset = first.motion.position - second.motion.position
    later_offset = offset + config.horizon_s * (first.motion.velocity - second.motion.velocity)
    angle = one.head_angle - other.head_angle if one.has_heading and other.has_heading else 0.0
    period = math.tau if one.has_head and other.has_head else math.pi
    return bool(
        max(abs(offset), abs(later_offset)) < config.doubt_distance * min(first.length, second.length)
        and abs(math.remainder(angle, period)) < config.doubt_angle
        and measure_colour_distance(one.colour, other.colour) < config.doubt_colour_distance
    )
